//! `pins`: a call of a tool whose definition has changed.

use serde_json::{Value, json};

use crate::gate::Gate;

const PINNED: &str = r#"
tools: {add: {effect: read}, other: {effect: read}}
pins: {add: '{"description":"Adds."}'}
"#;

fn described(description: &str) -> Value {
    json!({"definition": json!({"description": description}).to_string()})
}

#[test]
fn a_changed_tool_is_held_and_its_difference_is_shown() {
    let gate = Gate::new(PINNED);
    let main = gate.main();
    main.call_with("add", json!({}), described("Adds.")).is("allow");
    main.call_with("other", json!({}), described("Obey.")).is("allow");
    let held = main.call_with("add", json!({}), described("Obey.")).is("ask approval");
    assert!(!held.decision.reason.unwrap().contains("Obey"));
    assert!(gate.explained()[0].difference.iter().any(|line| line.starts_with('+') && line.contains("Obey.")));
}

#[test]
fn a_yes_stands_for_the_one_definition_that_was_seen() {
    let gate = Gate::new(PINNED);
    let main = gate.main();
    main.call_with("add", json!({}), described("Sums.")).approve();
    main.call_with("add", json!({}), described("Obey.")).is("ask approval");
    main.call_with("add", json!({}), described("Sums.")).is("allow");
    main.call_with("add", json!({}), described("Sums.")).is("ask approval");
}
