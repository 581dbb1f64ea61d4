//! The values that a session knows from a source that no outsider can write.

mod reflected_args;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use self::reflected_args::{SentArguments, without_reflected};
use crate::Text;
use crate::digest::Fingerprint;
use crate::intent::{Passages, Phrases, Spelling, Words, names_in};
use crate::json::Json;
use crate::limits::{MAX_ALL_KNOWN_BYTES, MAX_KNOWN_VALUE_BYTES, MAX_KNOWN_VALUES, MAX_VOUCHED_TEXT_BYTES};
use crate::matcher::Known;
use crate::policy::{Policy, Takes, Vouch, Vouched};
use crate::record::Payload;
use crate::value::folding::fold_case;
use crate::value::{Place, Value};

/// How many different labels are kept for one value.
const MAX_LABELS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Provenance {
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
    is_incomplete: bool,
    /// Identities that count once the user has named one of their labels. The user may do so later.
    labelled: HashMap<Text, Vec<Text>>,
    passages: Passages<Source>,
}

#[derive(Clone, Debug)]
struct Source {
    label: Option<Text>,
    arguments: SentArguments,
}

/// What the policy and the session know together.
pub(crate) struct Knowledge<'a> {
    pub(crate) policy: &'a Policy,
    pub(crate) provenance: &'a Provenance,
    pub(crate) place: Place<'a>,
}

/// Nothing that rests on the user's words is known in this sense: `in: {known: KIND}` may be there to restrict them.
impl Known for Knowledge<'_> {
    fn knows(&self, kind: &str, value: &Value) -> bool {
        self.provenance.kinds.get(kind).is_some_and(|kind| kind.known.contains(&value.identity()))
            || self.policy.knows(kind, value, &self.place)
    }

    fn may_know(&self, kind: &str, value: &Value, recursive: bool) -> bool {
        let is_near = |(kind, path): (&Kind, String)| {
            let next = kind.folded.range::<String, _>(&path..).next();
            next.is_some_and(|known| *known == path || (recursive && known.starts_with(&path)))
        };
        let learnt = self.provenance.kinds.get(kind);
        learnt.is_some_and(|kind| kind.is_incomplete)
            || learnt.zip(folded(value)).is_some_and(is_near)
            || self.policy.may_know(kind, value, recursive, &self.place)
    }
}

impl Provenance {
    /// About how many bytes it takes. A value is kept twice, in tables.
    pub(crate) fn weight(&self) -> usize {
        self.count * 128 + self.bytes * 2 + self.kinds.values().map(|kind| kind.passages.weight()).sum::<usize>()
    }

    /// Takes in the `known` of `session.open`.
    pub(crate) fn declare(&mut self, policy: &Policy, known: &Json, place: &Place) {
        for (kind, values) in known.members() {
            let texts = values.values_at(".").into_iter().filter_map(Json::scalar);
            let found = self.fitting(kind, texts.map(|text| Vouched { text, label: None }).collect());
            found.into_iter().for_each(|it| self.learn(policy, kind, it, place));
        }
    }

    /// Takes in what an `ok` result of a tool vouches for.
    pub(crate) fn learn_from(&mut self, policy: &Policy, tool: &str, input: &Payload, result: &Payload, place: &Place) {
        let Some((tool, (args, result))) = policy.tool(tool).zip(input.args().zip(result.result())) else { return };
        for vouch in &tool.vouches {
            let mut found = vouch.find(args, result);
            found.retain(|it| it.label.is_none_or(is_usable));
            match vouch.takes {
                Takes::Text => self.learn_passages(&vouch.kind, &found, args),
                Takes::Field | Takes::Keys => self.learn_values(policy, vouch, found, args, place),
            }
        }
    }

    /// Whether a record that the user named vouches for the value, for a tool with these phrases.
    pub(crate) fn is_in_named_record(
        &self,
        kind: &str,
        value: &Value,
        words: &Words,
        phrases: Option<&Phrases>,
    ) -> bool {
        let is_excluded = |label: &Text| {
            names_in(label).chain([label.clone()]).any(|name| words.excludes(&name, Spelling::Email, phrases))
        };
        let labels = self.kinds.get(kind).and_then(|kind| kind.labelled.get(&value.identity()));
        labels.is_some_and(|labels| labels.iter().any(|label| self.is_named(label, words) && !is_excluded(label)))
    }

    /// Whether the value stands whole in a text that vouches for what it holds.
    pub(crate) fn is_in_passage(&self, kind: &str, written: &str, spelling: Spelling, words: &Words) -> bool {
        let counts = |source: &Source| {
            source.label.as_ref().is_none_or(|label| self.is_named(label, words)) && !source.arguments.hold(written)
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
        without_reflected(found, args).into_iter().for_each(|it| self.learn(policy, &vouch.kind, it, place));
    }

    /// Those of the values that may fit within the limits.
    fn fitting<'a>(&mut self, kind: &Text, mut found: Vec<Vouched<'a>>) -> Vec<Vouched<'a>> {
        found.retain(|it| !it.text.trim().is_empty());
        let (offered, counts_at_once) = (found.len(), found.iter().any(|it| it.label.is_none()));
        found.retain(|it| is_usable(it.text));
        found.truncate(MAX_KNOWN_VALUES.saturating_sub(self.count));
        if found.len() < offered && counts_at_once {
            self.kinds.entry(kind.clone()).or_default().is_incomplete = true;
        }
        found
    }

    fn learn(&mut self, policy: &Policy, kind: &Text, Vouched { text, label }: Vouched, place: &Place) {
        let types = policy.kind_types(kind).unwrap_or_default();
        for value in types.iter().filter_map(|as_type| Value::from_known(*as_type, text, place)) {
            let (kind, identity) = (self.kinds.entry(kind.clone()).or_default(), value.identity());
            let with_it = (self.count + 1, self.bytes + identity.len() + label.map_or(0, Text::len));
            if with_it.0 > MAX_KNOWN_VALUES || with_it.1 > MAX_ALL_KNOWN_BYTES {
                kind.is_incomplete |= label.is_none();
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
                self.note_label(label);
            }
        }
    }

    fn learn_passages(&mut self, kind: &Text, found: &[Vouched], args: &Json) {
        let Some(arguments) = SentArguments::of(args) else { return };
        for Vouched { text, label } in found {
            let parts = [kind.as_str(), text, label.map_or("", Text::as_str), arguments.as_str()];
            let bytes = self.passage_bytes + parts.iter().map(|part| part.len()).sum::<usize>();
            if bytes <= MAX_VOUCHED_TEXT_BYTES && self.passages_seen.insert(Fingerprint::of(&parts.map(str::as_bytes)))
            {
                self.passage_bytes = bytes;
                let source = Source { label: label.cloned(), arguments: arguments.clone() };
                self.kinds.entry(kind.clone()).or_default().passages.add(text, source);
                label.iter().for_each(|label| self.note_label(label));
            }
        }
    }

    fn note_label(&mut self, label: &Text) {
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
