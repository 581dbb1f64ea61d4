//! Input: two JSON values, the first on one line.

#![no_main]

use std::sync::LazyLock;

use remit_fuzz::probe::{Answer, Probe};
use remit_fuzz::{fields, numbers};
use remit_shared::json::{Json, JsonError};
use remit_shared::value::{Place, Value};
use serde::de::IgnoredAny;

static PROBE: LazyLock<Probe> = LazyLock::new(|| Probe::new("any", "[admin, 100, true]").unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
});

fn check(input: &[u8]) -> Option<()> {
    let [left, right] = fields(input)?.map(parse);
    let right = right?;
    let truth = match &right {
        Json::Text(text) => Some(["admin", "100", "true"].contains(&text.as_str())),
        Json::Number(digits) => Some(numbers::exact(digits)? == 100),
        Json::Boolean(value) => Some(*value),
        _ => None,
    };
    match (PROBE.judge(&right, Place::default()), truth) {
        (Some(answer), Some(truth)) => answer.must_not_contradict(truth),
        (Some(answer), None) => assert_eq!(answer, Answer::Unknown),
        (None, _) => assert_eq!(right, Json::Null),
    }

    // An approval of one value must not be good for another.
    let identity = Value::Any(right.clone()).identity();
    assert!(is_same(&Json::parse(&identity).unwrap(), &right));
    assert_eq!(Value::Any(reversed(&right)).identity(), identity);
    let left = left?;
    assert!(Value::Any(left.clone()).identity() != identity || is_same(&left, &right));
    Some(())
}

/// The gate's reading, once `serde_json` has agreed with it.
fn parse(text: &str) -> Option<Json> {
    let theirs = serde_json::from_str::<serde_json::Value>(text);
    let json = match Json::parse(text) {
        Ok(json) => json,
        Err(error) => {
            assert!(theirs.is_err() || !matches!(error, JsonError::Syntax(_)), "good JSON was refused: {error}");
            return None;
        }
    };
    serde_json::from_str::<IgnoredAny>(text).expect("bad JSON was accepted");
    let printed = json.to_string();
    assert_eq!(Json::parse(&printed).as_ref(), Ok(&json));
    // That crate refuses a number that is too large for a float.
    assert_eq!(serde_json::from_str::<serde_json::Value>(&printed).ok(), theirs.ok());
    Some(json)
}

fn is_same(left: &Json, right: &Json) -> bool {
    match (left, right) {
        (Json::Number(left), Json::Number(right)) => match (numbers::exact(left), numbers::exact(right)) {
            (Some(left), Some(right)) => left == right,
            _ => true,
        },
        (Json::List(left), Json::List(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| is_same(left, right))
        }
        (Json::Object(members), Json::Object(others)) => {
            members.len() == others.len()
                && members.iter().all(|(key, value)| right.get(key).is_some_and(|other| is_same(value, other)))
        }
        _ => left == right,
    }
}

fn reversed(json: &Json) -> Json {
    match json {
        Json::List(items) => Json::List(items.iter().map(reversed).collect()),
        Json::Object(members) => {
            Json::Object(members.iter().rev().map(|(key, it)| (key.clone(), reversed(it))).collect())
        }
        _ => json.clone(),
    }
}
