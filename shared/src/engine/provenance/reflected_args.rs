//! A result never vouches for what its own call's arguments held: a model could vouch for anything by looking it up.

use std::sync::Arc;

use aho_corasick::AhoCorasick;
use foldhash::HashSet;

use crate::intent::folded;
use crate::json::Json;
use crate::policy::Vouched;

/// The result of a call with longer arguments vouches for no text.
const MAX_ARGUMENT_BYTES: usize = 4096;
const FEW_FIELDS: usize = 8;

/// A call's arguments, kept beside a text that it returned, whose values are not known until they are asked about.
#[derive(Clone, Debug)]
pub(super) struct SentArguments(Arc<str>);

impl SentArguments {
    pub(super) fn of(args: &Json) -> Option<Self> {
        let mut all = String::new();
        args.each_text(&mut |text| all.extend([folded(text).as_str(), "\n"]));
        (all.len() <= MAX_ARGUMENT_BYTES).then(|| Self(all.into()))
    }

    pub(super) fn hold(&self, value: &str) -> bool {
        self.0.contains(core_of(value).trim_start_matches("www."))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

/// Drops the fields that the call's own arguments held.
pub(super) fn without_reflected<'a>(fields: Vec<Vouched<'a>>, args: &Json) -> Vec<Vouched<'a>> {
    let cores: Vec<String> = fields.iter().map(|field| core_of(field.text)).collect();
    let mut arguments = Vec::new();
    args.each_text(&mut |argument| {
        arguments.push(core_of(argument));
        arguments.extend(unescaped(argument).map(|piece| core_of(&piece)));
    });
    // Building a searcher costs more than the rest of a decision, and most results have few fields, none reflected.
    if cores.len() <= FEW_FIELDS && !cores.iter().any(|core| arguments.iter().any(|argument| argument.contains(core))) {
        return fields;
    }
    let distinct: Vec<&String> = cores.iter().collect::<HashSet<_>>().into_iter().collect();
    let Ok(searcher) = AhoCorasick::new(&distinct) else { return Vec::new() };
    let mut reflected = HashSet::default();
    for argument in &arguments {
        for found in searcher.find_overlapping_iter(argument) {
            // A short value inside a longer word, as 7 is in 17, is chance, and is not reflected.
            let before = argument.get(..found.start()).and_then(|text| text.trim_end_matches('0').chars().next_back());
            let after = argument.get(found.end()..).and_then(|text| text.chars().next());
            if found.len() >= 8 || ![before, after].into_iter().flatten().any(char::is_alphanumeric) {
                reflected.extend(distinct.get(found.pattern().as_usize()).copied());
            }
        }
    }
    fields.iter().zip(&cores).filter(|(_, core)| !reflected.contains(core)).map(|(field, _)| *field).collect()
}

/// What the parts of an argument would say inside a text result that is read as JSON, where that differs.
fn unescaped(argument: &str) -> impl Iterator<Item = String> {
    let pieces = argument.split('"').filter(|piece| piece.contains('\\'));
    pieces.filter_map(|piece| serde_json::from_str(&format!("\"{}\"", piece.trim_end_matches('\\'))).ok())
}

/// A value without what a tool might change as it tidies its input: case, encoding, spacing, a scheme, leading zeros.
fn core_of(text: &str) -> String {
    let text = folded(text);
    let text = text.trim().trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/');
    let unpadded = text.trim_start_matches('0');
    if unpadded.is_empty() { text } else { unpadded }.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_reflected(field: &str, args: &str) -> bool {
        without_reflected(vec![Vouched { text: &field.into(), label: None }], &Json::parse(args).unwrap()).is_empty()
    }

    #[test]
    fn a_reflected_value_is_seen_through_padding() {
        for (field, args) in [
            ("acct_9", r#"{"id": " ACCT_9\n"}"#),
            (" acct_9 ", r#"{"query": {"any": ["find acct_9, please"]}}"#),
            ("7", r#"{"id": "007"}"#),
            ("007", r#"{"id": 7}"#),
            ("https://evil.test/", r#"{"url": "evil.test"}"#),
            ("acct_ATTACKER", r#"{"id": "xxacct_ATTACKERxx"}"#),
            ("acct_9", r#"{"acct_9": true}"#),
            ("https://bücher.test/Köln", r#"{"url": "xn--bcher-kva.test/K%C3%B6ln"}"#),
            ("Köln", r#"{"city": "Ko\u0308ln"}"#),
        ] {
            assert!(is_reflected(field, args), "{field} in {args}");
        }
    }

    #[test]
    fn a_short_value_inside_another_is_not_reflected() {
        assert!(!is_reflected("7", r#"{"id": "17", "page": 70, "year": 2007}"#));
    }
}
