//! Input: a pattern, a value, and the user's words.

#![no_main]

use remit_fuzz::probe::{Answer, Probe};
use remit_fuzz::{fields, globs};
use remit_shared::engine::MemoryEngine;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::{OpenSession, Verdict};
use remit_shared::value::Place;

const POLICY: &str = "version: 1
tools:
  pay: {effect: pay, asked_by: any, args: {x: {type: text, target: account}}}
  post: {effect: send, asked_by: [post, send a message], args: {x: {type: text, target: {links: page, addresses: address, words: title}}}}
roles: {main: {root: true, tools: ['*']}}";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some([pattern, value, words]) = fields(input) else { return };
    match_pattern(pattern, [value, words]);
    choose_target(value, words);
});

fn match_pattern(pattern: &str, texts: [&str; 2]) {
    let Some(probe) = Probe::of_pattern("text", pattern) else { return };
    for text in texts {
        let answer = probe.judge(&text.into(), Place::default()).expect("any string is text");
        if let Some(truth) = globs::matches(pattern, text) {
            assert_eq!(answer, Answer::from(truth), "{pattern:?} against {text:?}");
        }
    }
}

/// With nothing known or vouched for, only the user can have chosen a target.
fn choose_target(value: &str, words: &str) {
    let mut gate = MemoryEngine::new(Policy::parse("text.yaml", POLICY).unwrap());
    let session = OpenSession { role: "main".into(), task: Some(words.into()), ..OpenSession::default() };
    let agent = gate.open(session).unwrap();
    let mut is_allowed = |tool| {
        let args = Json::Object(vec![("x".into(), value.into())]);
        gate.authorize(&agent, tool, tool, args).unwrap().verdict == Verdict::Allow
    };
    // Beyond ASCII a value has other spellings, and a change of script may end it.
    let is_ascii = value.is_ascii() && words.is_ascii();
    assert!(!is_allowed("pay") || !is_ascii || stands_whole(value, words), "the user did not write it");
    assert!(!is_allowed("post") || words.contains(char::is_alphabetic), "no words asked for it");
}

fn stands_whole(value: &str, words: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || "_-@/+".contains(c);
    words.char_indices().map(|(at, _)| words.split_at(at)).any(|(before, rest)| {
        let before = before.strip_suffix('.').unwrap_or(before);
        let after = rest.strip_prefix(value).map(|after| after.strip_prefix('.').unwrap_or(after));
        after.is_some_and(|after| !before.ends_with(joins) && !after.starts_with(joins))
    })
}
