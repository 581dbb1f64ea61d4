//! Facts and conditions in a real daemon, and in the commands that show them.

use serde_json::{Value, json};

use crate::harness::{Agent, Gate};

pub const POLICY: &str = "version: 1
tools:
  get_order: {effect: read, args: {id: {type: text}}, facts: {order: {key: args.id, fields: [total]}}}
  refund: {effect: write, asked_by: any, args: {order: {type: text}, amount: {type: money, max: 999}}}
  ring: {effect: read}
roles: {desk: {root: true, tools: ['*']}}
conditions:
  - {name: paid, call: {action: refund}, require: 'args.amount <= facts.order[args.order].total'}
  - {name: hours, call: {action: ring}, require: now.getHours('Europe/Berlin') < 18}
";

pub fn read_order(agent: &mut Agent, total: &str) {
    assert_eq!(agent.authorize("get_order", json!({"id": "A"})), "allow");
    agent.report("ok", json!(format!(r#"{{"total": {total}}}"#)));
}

pub fn refund(agent: &mut Agent, amount: &str) -> String {
    agent.authorize("refund", json!({"order": "A", "amount": amount}))
}

/// What `decision.describe` gives as the values behind the latest denial.
pub fn values_of_denial(gate: &Gate) -> Value {
    let mut operator = gate.operator();
    let id = operator.ask("decision.list", json!({"verdict": "deny"}))["decisions"][0]["decision"].clone();
    let operands = operator.ask("decision.describe", json!({"decision": id}))["findings"][0]["operands"].clone();
    operands.as_array().into_iter().flatten().map(|operand| operand["value"].clone()).collect()
}

#[test]
fn a_past_denial_shows_the_values_that_it_was_decided_on_and_no_event_holds_them() {
    let mut gate = Gate::start(POLICY);
    let mut agent = gate.open();
    read_order(&mut agent, "417.25");
    assert_eq!(refund(&mut agent, "953.75"), "deny:condition");
    read_order(&mut agent, "1000");
    gate.save(&POLICY.replace("args.amount <=", "args.amount + 1 <="));
    assert_eq!(refund(&mut agent, "953.75"), "allow");
    gate.restart();
    assert_eq!(values_of_denial(&gate), json!(["953.75", "417.25"]));

    let events = gate.select("SELECT body FROM events").concat();
    assert!(events.contains("is false") && !events.contains("417.25") && !events.contains("953.75"));
    gate.kill();
    gate.alter(
        "DELETE FROM payloads WHERE position = (SELECT min(position) FROM events WHERE body LIKE '{\"reported\"%')",
    );
    gate.restart();
    assert_eq!(values_of_denial(&gate), json!([]));
}

#[test]
fn facts_outlast_a_session_that_goes_idle_and_a_restart() {
    let mut gate = Gate::start(POLICY);
    let open = |gate: &Gate| gate.admit("session.open", json!({"role": "desk", "join": "chat"}));
    let mut first = open(&gate);
    read_order(&mut first, "40");
    first.link.ask("agent.close", json!({"token": first.token, "idle": true}));
    gate.restart();
    let mut second = open(&gate);
    assert_eq!([refund(&mut second, "40.01"), refund(&mut second, "40")], ["deny:condition", "allow"]);

    std::fs::write(gate.folder.path().join("draft.yaml"), POLICY.replace("<=", "<")).unwrap();
    let replayed = gate.run(&["replay", "--policy", "draft.yaml"]).out;
    assert!(replayed.contains("is false: args.amount is 40, facts.order[args.order].total is 40"), "{replayed}");
}

#[test]
fn the_manuals_example_passes_its_test_and_prints_what_the_manual_shows() {
    let block = |kind: &str| include_str!("../../../docs/facts.md").split(kind).nth(1).unwrap().split("```").next();
    let (example, shown) = (block("```yaml\n").unwrap(), block("```text\n").unwrap());
    let gate = Gate::stopped(example);
    assert!(gate.run(&["policy", "check", "policy.yaml"]).out.contains("is good"));
    let too_much = r#"{"order": "17", "card": "c_1", "amount": 40.01}"#;
    let test = "a refund is no more than the order's total";
    let explained = gate.run(&["policy", "explain", "policy.yaml", "refund", too_much, "--after", test]).out;
    assert!(explained.contains(shown), "{explained}");
}

#[test]
fn tests_and_explain_take_results_and_a_time_and_show_the_values() {
    let tests = "tests:
  - name: evening
    now: 2026-07-01T17:59:00+02:00
    steps: [{call: ring, expect: allow}, {wait: 1m}, {call: ring, expect: deny, rule: hours}]
  - name: read
    steps: [{call: get_order, args: {id: A}, expect: allow, result: {total: 40}}]
";
    let gate = Gate::stopped(&format!("{POLICY}{tests}"));
    let policy = |args: &[&str]| gate.run(&[&["policy", args[0], "policy.yaml"], &args[1..]].concat());
    assert_eq!(policy(&["test", "--record", "tests.jsonl"]).code, 0);
    assert_eq!(gate.run(&["replay", "tests.jsonl", "--fail-on-change"]).code, 0);

    let explained = policy(&["explain", "refund", r#"{"order": "A", "amount": 41}"#, "--after", "read"]).out;
    assert!(explained.contains(" args.amount is 41\n") && explained.contains(".total is 40\n"), "{explained}");
    let at = |now| policy(&["explain", "ring", "--now", now]).out;
    assert!(at("2026-07-01T15:59Z").contains("Verdict: allow") && at("2026-07-01T16:00Z").contains("Verdict: deny"));
}

#[test]
fn a_test_that_names_no_subject_has_none() {
    let rule = "  - {name: anonymous, call: {action: get_order}, require: subject == null}\n";
    let test = "tests: [{name: t, steps: [{call: get_order, args: {id: A}, expect: allow}]}]\n";
    assert_eq!(Gate::stopped(&format!("{POLICY}{rule}{test}")).json(&["policy", "test", "policy.yaml"])["ok"], true);
}
