//! Each limit is where the manual says, and errs against the caller.

use remit_shared::limits::{MAX_FINDINGS, MAX_HELD_CALLS, MAX_NAME_BYTES};
use serde_json::json;

use crate::gate::{Gate, assert_rejected};

const POST: &str = "
tools:
  weigh: {effect: read}
  stamp: {effect: read}
  ship: {effect: send, asked_by: any}
  burn: {effect: delete, approval: always}
  invite: {effect: send, asked_by: any, args: {to: {type: text, list: true, target: guest}}}
";

#[test]
fn a_session_may_hold_only_so_many_calls() {
    let gate = Gate::new(POST);
    let main = gate.main();
    let burn = |sack: usize| main.call("burn", json!({"sack": sack}));
    let held: Vec<_> = (0..MAX_HELD_CALLS).map(|sack| burn(sack).is("ask approval")).collect();
    burn(99).is("deny approval");
    burn(1).is("ask approval");
    main.call("weigh", json!({})).is("allow");
    gate.main().call("burn", json!({})).is("ask approval");
    held[0].refuse();
    burn(99).is("ask approval");
}

#[test]
fn the_operator_is_told_when_findings_are_left_off() {
    let gate = Gate::new(&format!("{POST}intent: {{mode: enforce}}"));
    let guests: Vec<String> = (0..100).map(|number| format!("guest-{number}")).collect();
    let main = gate.main();
    let held = main.call("invite", json!({"to": guests})).is("ask intent");
    assert_eq!(gate.findings().len(), MAX_FINDINGS + 1);
    assert!(gate.findings()[MAX_FINDINGS].message.contains("more findings"));
    held.approve().collect().is("allow");
}

#[test]
fn past_64_unreported_calls_at_a_step_a_failure_no_longer_clears_it() {
    for (count, expected) in [(64, "allow"), (65, "deny composition")] {
        let gate =
            Gate::new(&format!("{POST}compositions: [{{name: r, pattern: [{{action: weigh}}, {{action: ship}}]}}]"));
        let main = gate.main();
        let running: Vec<_> = (0..count).map(|_| main.call("weigh", json!({}))).collect();
        running.iter().for_each(|call| call.failed());
        main.call("ship", json!({})).is(expected);
    }
}

#[test]
fn a_once_rule_remembers_1024_unused_calls() {
    let rule = "sequences: [{name: r, call: {action: ship}, needs: {action: stamp}, once: true}]";
    let gate = Gate::new(&format!("{POST}{rule}"));
    let main = gate.main();
    (0..1025).for_each(|_| main.call("stamp", json!({})).ok());
    (0..1024).for_each(|_| main.call("ship", json!({})).is("allow").ok());
    main.call("ship", json!({})).is("deny sequence");
}

#[test]
fn a_charge_leaves_its_window_at_most_a_hundredth_late() {
    let gate = Gate::new(POST);
    let main = gate.open(json!({"role": "main", "budget": {"calls": {"limit": 2, "per": "100s"}}}));
    for (pause, expected) in [("1s", "allow"), ("900ms", "allow"), ("99500ms", "deny budget"), ("500ms", "allow")] {
        gate.wait(pause);
        main.call("weigh", json!({})).is(expected);
    }
}

#[test]
fn a_name_that_is_too_long_is_refused_with_the_limit() {
    let gate = Gate::new(POST);
    for field in ["name", "subject", "join"] {
        gate.open(json!({"role": "main", field: "x".repeat(MAX_NAME_BYTES)}));
        assert_rejected(gate.try_open(json!({"role": "main", field: "x".repeat(MAX_NAME_BYTES + 1)})), "256 bytes");
    }
}
