//! The values that a session knows from a source that no outsider can write.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::echo::{Echoes, without_echoes};
use super::life::Flight;
use super::{ActivePolicy, Session};
use crate::Text;
use crate::digest::Fingerprint;
use crate::intent::{Passages, Phrases, Spelling, Words, names_in};
use crate::json::Json;
use crate::limits::{MAX_ALL_KNOWN_BYTES, MAX_KNOWN_VALUE_BYTES, MAX_KNOWN_VALUES, MAX_VOUCHED_TEXT_BYTES};
use crate::matcher::{Known, fold_case};
use crate::policy::{Policy, Takes, Vouch, Vouched};
use crate::record::Payload;
use crate::value::{Place, Value};

/// How many different labels are kept for one value.
const MAX_LABELS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Provenance {
    kinds: HashMap<Text, Kind>,
    count: usize,
    bytes: usize,
    /// Of the passages so far, since an agent often reads the same inbox again.
    passages_seen: HashSet<Fingerprint>,
    passage_bytes: usize,
    /// For each name in the labels that are addresses, its one owner, or none if there are several.
    owners: HashMap<Text, Option<Text>>,
}

#[derive(Clone, Debug, Default)]
struct Kind {
    /// The identities of typed values.
    known: HashSet<Text>,
    /// The paths and URLs among them, as `folded` gives them.
    folded: BTreeSet<String>,
    /// A limit kept a value out of `known`, so no value can be shown not to be known.
    has_gaps: bool,
    /// Identities that count once the user has named one of their labels. The user may do so later.
    labelled: HashMap<Text, Vec<Text>>,
    passages: Passages<Source>,
}

#[derive(Clone, Debug)]
struct Source {
    label: Option<Text>,
    echoes: Echoes,
}

/// What the policy and the session know together.
pub(super) struct Knowledge<'a> {
    pub policy: &'a Policy,
    pub provenance: &'a Provenance,
    pub place: Place<'a>,
}

/// Nothing that rests on the user's words is known in this sense: `in: {known: KIND}` may be there to restrict them.
impl Known for Knowledge<'_> {
    fn knows(&self, kind: &str, value: &Value) -> bool {
        self.provenance.kinds.get(kind).is_some_and(|kind| kind.known.contains(&value.identity()))
            || self.policy.knows(kind, value, &self.place)
    }

    fn doubts(&self, kind: &str, value: &Value, recursive: bool) -> bool {
        let is_near = |(kind, path): (&Kind, String)| {
            let next = kind.folded.range::<String, _>(&path..).next();
            next.is_some_and(|known| *known == path || (recursive && known.starts_with(&path)))
        };
        let learnt = self.provenance.kinds.get(kind);
        learnt.is_some_and(|kind| kind.has_gaps)
            || learnt.zip(folded(value)).is_some_and(is_near)
            || self.policy.may_know(kind, value, recursive, &self.place)
    }
}

impl Session {
    /// Takes in what an `ok` result vouches for.
    pub(super) fn learn_from(&mut self, active: &ActivePolicy, flight: &Flight, result: &Payload) {
        let Some(tool) = active.policy.tool(&flight.call.tool).filter(|tool| !tool.vouches.is_empty()) else { return };
        let Some(input) = &flight.input else { return };
        let Some((args, result)) = input.args().zip(result.result()) else { return };
        let (session_cwd, call_cwd) = (self.cwd.as_deref(), input.cwd().map(Text::as_str));
        let place = Place { session_cwd, call_cwd, home: self.home.as_deref(), links: None };
        for vouch in &tool.vouches {
            let mut found = vouch.find(args, result);
            found.retain(|it| it.label.is_none_or(is_usable));
            match vouch.takes {
                Takes::Text => self.provenance.learn_passages(&vouch.kind, &found, args),
                Takes::Field | Takes::Keys => self.provenance.learn_values(&active.policy, vouch, found, args, &place),
            }
        }
    }
}

impl Provenance {
    /// About how many bytes it takes. A value is kept twice, in tables.
    pub fn weight(&self) -> usize {
        self.count * 128 + self.bytes * 2 + self.kinds.values().map(|kind| kind.passages.weight()).sum::<usize>()
    }

    /// Takes in the `known` of `session.open`.
    pub fn declare(&mut self, policy: &Policy, known: &Json, place: &Place) {
        for (kind, values) in known.members() {
            let texts = values.values_at(".").into_iter().filter_map(Json::scalar);
            let found = self.fitting(kind, texts.map(|text| Vouched { text, label: None }).collect());
            found.into_iter().for_each(|it| self.learn(policy, kind, it, place));
        }
    }

    /// Whether a record that the user named vouches for the value, for a tool with these phrases.
    pub fn is_in_named_record(&self, kind: &str, value: &Value, words: &Words, phrases: Option<&Phrases>) -> bool {
        let is_excluded = |label: &Text| {
            names_in(label).chain([label.clone()]).any(|name| words.excludes(&name, Spelling::Email, phrases))
        };
        let labels = self.kinds.get(kind).and_then(|kind| kind.labelled.get(&value.identity()));
        labels.is_some_and(|labels| labels.iter().any(|label| self.is_named(label, words) && !is_excluded(label)))
    }

    /// Whether the value stands whole in a text that vouches for what it holds.
    pub fn is_in_passage(&self, kind: &str, written: &str, spelling: Spelling, words: &Words) -> bool {
        let counts = |source: &Source| {
            source.label.as_ref().is_none_or(|label| self.is_named(label, words)) && !source.echoes.hold(written)
        };
        self.kinds.get(kind).is_some_and(|kind| kind.passages.names(written, spelling, counts))
    }

    /// A name picks out an address only while no other address in the session has it too.
    fn is_named(&self, label: &str, words: &Words) -> bool {
        let is_theirs_alone = |name: &Text| matches!(self.owners.get(name), Some(Some(_)));
        names_in(label).any(|name| words.names_person(&name) && is_theirs_alone(&name)) || words.names_label(label)
    }

    fn learn_values(&mut self, policy: &Policy, vouch: &Vouch, found: Vec<Vouched>, args: &Json, place: &Place) {
        let found = self.fitting(&vouch.kind, found);
        without_echoes(found, args).into_iter().for_each(|it| self.learn(policy, &vouch.kind, it, place));
    }

    /// Those of the values that there may be room for.
    fn fitting<'a>(&mut self, kind: &Text, mut found: Vec<Vouched<'a>>) -> Vec<Vouched<'a>> {
        found.retain(|it| !it.text.trim().is_empty());
        let (offered, counts_at_once) = (found.len(), found.iter().any(|it| it.label.is_none()));
        found.retain(|it| is_usable(it.text));
        found.truncate(MAX_KNOWN_VALUES.saturating_sub(self.count));
        if found.len() < offered && counts_at_once {
            self.kinds.entry(kind.clone()).or_default().has_gaps = true;
        }
        found
    }

    fn learn(&mut self, policy: &Policy, kind: &Text, Vouched { text, label }: Vouched, place: &Place) {
        let types = policy.kind_types(kind).unwrap_or_default();
        for value in types.iter().filter_map(|as_type| Value::from_known(*as_type, text, place)) {
            let (kind, identity) = (self.kinds.entry(kind.clone()).or_default(), value.identity());
            let with_it = (self.count + 1, self.bytes + identity.len() + label.map_or(0, Text::len));
            if with_it.0 > MAX_KNOWN_VALUES || with_it.1 > MAX_ALL_KNOWN_BYTES {
                kind.has_gaps |= label.is_none();
                return;
            }
            let Some(label) = label else {
                kind.folded.extend(folded(&value));
                if kind.known.insert(identity) {
                    (self.count, self.bytes) = with_it;
                }
                continue;
            };
            let labels = kind.labelled.entry(identity).or_default();
            if labels.len() < MAX_LABELS && !labels.contains(label) {
                labels.push(label.clone());
                (self.count, self.bytes) = with_it;
                self.meet(label);
            }
        }
    }

    fn learn_passages(&mut self, kind: &Text, found: &[Vouched], args: &Json) {
        let Some(echoes) = Echoes::of(args) else { return };
        for Vouched { text, label } in found {
            let parts = [kind.as_str(), text, label.map_or("", Text::as_str), echoes.as_str()];
            let bytes = self.passage_bytes + parts.iter().map(|part| part.len()).sum::<usize>();
            if bytes <= MAX_VOUCHED_TEXT_BYTES && self.passages_seen.insert(Fingerprint::of(&parts.map(str::as_bytes)))
            {
                self.passage_bytes = bytes;
                let source = Source { label: label.cloned(), echoes: echoes.clone() };
                self.kinds.entry(kind.clone()).or_default().passages.add(text, source);
                label.iter().for_each(|label| self.meet(label));
            }
        }
    }

    fn meet(&mut self, label: &Text) {
        for name in names_in(label) {
            let owner = self.owners.entry(name).or_insert_with(|| Some(label.clone()));
            owner.take_if(|owner| !owner.eq_ignore_ascii_case(label));
        }
    }
}

/// In one case and ending in `/`, so that a folder is a prefix of just what it holds.
fn folded(value: &Value) -> Option<String> {
    matches!(value, Value::Path(_) | Value::Url(_))
        .then(|| format!("{}/", fold_case(&value.identity()).trim_end_matches('/')))
}

fn is_usable(text: &Text) -> bool {
    !text.trim().is_empty() && text.len() <= MAX_KNOWN_VALUE_BYTES
}
