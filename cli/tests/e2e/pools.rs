//! Budgets by an argument, keys of several arguments and rules on results, in a real store.

use serde_json::{Value, json};

use crate::harness::{Agent, Gate, fresh};

const TOOLS: &str = "version: 1
tools:
  sign_off: {effect: read}
  pay:
    effect: pay
    asked_by: any
    args: {vendor: {type: text}, invoice: {type: text}, sum: {type: money, max: 500}}
    cost: {eur: sum}
roles: {desk: {root: true, tools: ['*']}}
";
const LASTING: &str = "
budgets: [{name: each, meter: eur, limit: 100, by: args.vendor}]
sequences:
  - {name: signed, across: subject, within: 1h, call: {action: pay, sum: {over: 90}}, needs: {action: sign_off, result: {granted: true}}}
";

pub fn policy() -> String {
    TOOLS.replace("    cost:", "    idempotency_key: [vendor, invoice]\n    idempotency_by: all\n    cost:") + LASTING
}

pub fn pay(agent: &mut Agent, vendor: &str, invoice: &str, sum: u32) -> String {
    agent.authorize("pay", json!({"vendor": vendor, "invoice": invoice, "sum": sum}))
}

pub fn open_for_a_new_subject(gate: &Gate) -> Agent {
    gate.admit("session.open", json!({"role": "desk", "subject": fresh()}))
}

#[test]
fn a_reload_fills_pools_and_keys_from_history_and_a_restart_keeps_them() {
    let mut gate = Gate::start(TOOLS);
    let mut first = gate.open();
    first.authorize("sign_off", json!({}));
    first.report("ok", json!({"granted": true}));
    assert_eq!(pay(&mut first, "acme", "A", 60), "allow");
    first.report("ok", Value::Null);
    assert_eq!(pay(&mut first, "acme", "B", 40), "allow");
    gate.save(&policy());
    gate.restart();

    let mut other = open_for_a_new_subject(&gate);
    assert_eq!(pay(&mut other, "acme", "A", 1), "deny:idempotency");
    assert_eq!(pay(&mut other, "acme", "C", 1), "deny:budget");
    assert_eq!(pay(&mut other, "zeta", "A", 100), "deny:sequence");
    assert_eq!(pay(&mut gate.open(), "zeta", "A", 100), "allow");
    first.link = gate.agents();
    first.report("failed", Value::Null);
    assert_eq!([41, 40].map(|sum| pay(&mut other, "acme", "B", sum)), ["deny:budget", "allow"]);
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));
}

#[test]
fn a_recording_replays_pools_unless_their_argument_is_secret() {
    const VENDOR: &str = "vendor-4f9c21d7";
    for (marking, undetermined) in [("", 0), (", secret: true", 2)] {
        let policy = policy().replace("vendor: {type: text", &format!("vendor: {{type: text{marking}"));
        let gate = Gate::start(&policy);
        let verdicts = [("A", 60), ("B", 41)].map(|(invoice, sum)| pay(&mut gate.open(), VENDOR, invoice, sum));
        assert_eq!(verdicts, ["allow", "deny:budget"]);
        assert_eq!(gate.json(&["replay", "--policy", "policy.yaml"])["changed"], json!([]));

        assert_eq!(gate.run(&["export", "--output", "all.jsonl"]).code, 0);
        let replayed = gate.json(&["replay", "all.jsonl"]);
        assert_eq!(replayed["changed"], json!([]));
        assert_eq!(replayed["undetermined"].as_array().unwrap().len(), undetermined);
        let recording = std::fs::read_to_string(gate.folder.path().join("all.jsonl")).unwrap();
        assert_eq!(recording.contains(VENDOR), marking.is_empty());
    }
}

#[test]
fn the_tests_in_the_manual_pass() {
    let (_, example) = include_str!("../../../docs/budgets.md").split_once("```yaml\n").unwrap();
    let gate = Gate::stopped(example.split_once("```").unwrap().0);
    assert_eq!(gate.json(&["policy", "test", "policy.yaml"])["ok"], true);
}
