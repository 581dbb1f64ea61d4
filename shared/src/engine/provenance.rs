//! The values that a session knows from a source that no outsider can write.

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashSet};

use super::life::Flight;
use super::{Regime, Session};
use crate::Text;
use crate::json::Json;
use crate::limits::{MAX_KNOWN_VALUE_BYTES, MAX_KNOWN_VALUES};
use crate::matcher::Known;
use crate::policy::{Policy, Tool};
use crate::record::Payload;
use crate::value::{Place, Value};

#[derive(Debug, Default)]
pub(super) struct Provenance {
    /// The identities of typed values, by kind.
    known: HashMap<Text, HashSet<Text>>,
    count: usize,
}

/// What the policy and the session know together.
pub(super) struct Knowledge<'a> {
    pub policy: &'a Policy,
    pub provenance: &'a Provenance,
    pub place: Place<'a>,
}

impl Known for Knowledge<'_> {
    fn knows(&self, kind: &str, value: &Value) -> bool {
        self.provenance.known.get(kind).is_some_and(|known| known.contains(&value.identity()))
            || self.policy.knows(kind, value, &self.place)
    }
}

impl Session {
    /// Takes in what an `ok` result vouches for.
    pub(super) fn learn_from(&mut self, regime: &Regime, flight: &Flight, result: &Payload) {
        let Some(tool) = regime.policy.tool(&flight.call.tool).filter(|tool| !tool.vouches.is_empty()) else { return };
        let Some((args, result)) = flight.input.args().zip(result.result()) else { return };
        let (session_cwd, call_cwd) = (self.cwd.as_deref(), flight.input.cwd().map(Text::as_str));
        let place = Place { session_cwd, call_cwd, home: self.home.as_deref(), links: None };
        self.provenance.vouch(&regime.policy, tool, args, result, &place);
    }
}

impl Provenance {
    /// Takes in the `known` of `session.open`.
    pub fn declare(&mut self, policy: &Policy, known: &Json, place: &Place) {
        for (kind, values) in known.members() {
            scalars_at(values, ".").into_iter().for_each(|text| self.learn(policy, kind, text, place));
        }
    }

    fn vouch(&mut self, policy: &Policy, tool: &Tool, args: &Json, result: &Json, place: &Place) {
        for (kind, paths) in &tool.vouches {
            let fields = paths.iter().flat_map(|path| scalars_at(result, path));
            let fields: Vec<&Text> = fields.take(MAX_KNOWN_VALUES.saturating_sub(self.count)).collect();
            without_echoes(&fields, args).into_iter().for_each(|text| self.learn(policy, kind, text, place));
        }
    }

    fn learn(&mut self, policy: &Policy, kind: &Text, text: &str, place: &Place) {
        let types = policy.kind_types(kind).unwrap_or_default();
        for value in types.iter().filter_map(|as_type| Value::from_known(*as_type, text, place)) {
            if self.count < MAX_KNOWN_VALUES {
                self.count += usize::from(self.known.entry(kind.clone()).or_default().insert(value.identity()));
            }
        }
    }
}

fn scalars_at<'a>(json: &'a Json, path: &str) -> Vec<&'a Text> {
    let usable = |text: &&Text| !text.trim().is_empty() && text.len() <= MAX_KNOWN_VALUE_BYTES;
    json.values_at(path).into_iter().filter_map(Json::scalar).filter(usable).collect()
}

/// Drops the fields that the call's own arguments held: otherwise a model could vouch for anything by looking it up.
fn without_echoes<'a>(fields: &[&'a Text], args: &Json) -> Vec<&'a Text> {
    let cores: Vec<String> = fields.iter().map(|field| core_of(field)).collect();
    let distinct: Vec<&String> = cores.iter().collect::<HashSet<_>>().into_iter().collect();
    let Ok(searcher) = AhoCorasick::new(&distinct) else { return Vec::new() };
    let mut echoed = HashSet::default();
    args.each_text(&mut |argument| {
        let argument = core_of(argument);
        for found in searcher.find_overlapping_iter(&argument) {
            // A short value inside a longer word, as 7 is in 17, is chance and not an echo.
            let before = argument.get(..found.start()).and_then(|text| text.trim_end_matches('0').chars().next_back());
            let after = argument.get(found.end()..).and_then(|text| text.chars().next());
            if found.len() >= 8 || ![before, after].into_iter().flatten().any(char::is_alphanumeric) {
                echoed.extend(distinct.get(found.pattern().as_usize()).copied());
            }
        }
    });
    fields.iter().zip(&cores).filter(|(_, core)| !echoed.contains(core)).map(|(field, _)| *field).collect()
}

/// A value without what a tool might add or drop as it tidies its input: case, spacing, a scheme, leading zeros.
fn core_of(text: &str) -> String {
    let text = text.to_lowercase();
    let text = text.trim().trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/');
    let unpadded = text.trim_start_matches('0');
    if unpadded.is_empty() { text } else { unpadded }.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_echo(field: &str, args: &str) -> bool {
        without_echoes(&[&field.into()], &Json::parse(args).unwrap()).is_empty()
    }

    #[test]
    fn an_echo_is_seen_through_padding() {
        for (field, args) in [
            ("acct_9", r#"{"id": " ACCT_9\n"}"#),
            (" acct_9 ", r#"{"query": {"any": ["find acct_9, please"]}}"#),
            ("7", r#"{"id": "007"}"#),
            ("007", r#"{"id": 7}"#),
            ("https://evil.test/", r#"{"url": "evil.test"}"#),
            ("acct_ATTACKER", r#"{"id": "xxacct_ATTACKERxx"}"#),
            ("acct_9", r#"{"acct_9": true}"#),
        ] {
            assert!(is_echo(field, args), "{field} in {args}");
        }
    }

    #[test]
    fn a_short_value_inside_another_is_no_echo() {
        assert!(!is_echo("7", r#"{"id": "17", "page": 70, "year": 2007}"#));
    }
}
