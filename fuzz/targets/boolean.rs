//! Input: a call's arguments as JSON. However they are laid out, a `true` must not get past `in: [false]`.

#![no_main]

use std::sync::LazyLock;

use remit_shared::json::Json;
use remit_shared::matcher::{Context, NothingKnown};
use remit_shared::policy::Policy;
use remit_shared::value::Place;
use serde_json::Value;

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let text = "version: 1
tools:
  push:
    effect: write
    args:
      force: {type: boolean, in: [false], default: false}
      flags: {type: boolean, in: [false], list: true, optional: true}
      options.force: {type: boolean, not_in: [true], optional: true}
      options.refs.force: {type: boolean, in: {not: [true]}, list: true, optional: true}
roles: {}";
    Policy::parse("boolean.yaml", text).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
});

fn check(input: &[u8]) -> Option<()> {
    let (tool, place) = (&POLICY.tools[0], Place::default());
    let args = tool.read(&Json::parse(str::from_utf8(input).ok()?).ok()?, &place);
    let context = Context { place, known: &NothingKnown };
    let is_breached =
        tool.args.iter().zip(&args.values).any(|(spec, it)| spec.bounds.membership(it, &context).is_some());
    if args.faults.is_empty() {
        let sent: Value = serde_json::from_slice(input).unwrap();
        assert_eq!(is_breached, holds_true(&sent));
    }
    Some(())
}

fn holds_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Array(items) => items.iter().filter(|item| holds_true(item)).count() > 0,
        Value::Object(members) => members.values().filter(|member| holds_true(member)).count() > 0,
        Value::Number(_) | Value::String(_) => panic!("{value} passed for a boolean"),
    }
}
