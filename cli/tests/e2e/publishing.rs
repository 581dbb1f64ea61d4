//! Publishing a policy by command, listing the earlier ones, and restoring one.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Gate, POLICY, Ran, refund, until};

const TEST: &str = "tests:\n  - {name: large refunds stop, task: Refund card_1., steps: [{call: refund, args: {card: card_1, amount: 101, key: k}, expect: deny, check: ceiling}]}\n";

fn with_max(max: u32) -> String {
    POLICY.replace("max: 100", &format!("max: {max}"))
}

fn publish(gate: &Gate, draft: &str) -> Ran {
    fs::write(gate.folder.path().join("draft.yaml"), draft).unwrap();
    gate.run(&["policy", "publish", "draft.yaml"])
}

fn hash(gate: &Gate) -> String {
    gate.status()["hash"].as_str().unwrap().into()
}

#[test]
fn a_draft_that_fails_its_tests_changes_nothing_even_in_audit_mode() {
    let gate = Gate::start(POLICY);
    let before = gate.json(&["policy", "history"]);
    for mode in ["", "mode: audit\n"] {
        let ran = publish(&gate, &format!("{}{mode}{TEST}", with_max(200)));
        assert!(ran.code == 1 && ran.err.contains("\"large refunds stop\" expected deny by ceiling"), "{}", ran.err);
    }
    assert_eq!(
        (gate.json(&["policy", "history"]), fs::read_to_string(gate.policy()).unwrap()),
        (before, POLICY.into())
    );
    assert_eq!(publish(&gate, &format!("{}mode: audit\n{TEST}", with_max(50))).code, 0);
}

#[test]
fn a_drafts_tests_meet_the_daemons_protected_files() {
    let gate = Gate::start(POLICY);
    let step = json!({"call": "open_file", "args": {"path": gate.state().join("operator.key")}, "expect": "deny"});
    let ran = publish(&gate, &format!("{POLICY}tests: [{{name: keys are kept, steps: [{step}]}}]\n"));
    assert_eq!(ran.code, 0, "{}", ran.err);
}

#[test]
fn an_earlier_policy_is_restored_though_its_tests_fail_and_the_history_says_by_whom() {
    let first_text = with_max(200) + TEST;
    let mut gate = Gate::start(&first_text);
    let first = hash(&gate);
    let said = publish(&gate, &with_max(7)).out;
    let (second, start) = (hash(&gate), first.get(..8).unwrap());
    assert!(said.contains(&format!("remit policy restore {start}")), "{said}");
    assert_eq!(gate.open().authorize("refund", refund(8)), "deny:ceiling");
    assert_eq!(gate.run(&["policy", "show", start]).out, first_text);

    assert_eq!(gate.json(&["policy", "restore", start]), json!({"hash": first, "replaced": second}));
    assert_ne!(gate.open().authorize("refund", refund(8)), "deny:ceiling");
    gate.restart();
    let listed = gate.json(&["policy", "history"]);
    let brief = |period: &Value| json!([period["hash"], period["by"], period["restored"]]);
    let periods: Vec<_> = listed["policies"].as_array().unwrap().iter().map(brief).collect();
    assert_eq!(
        periods,
        [json!([first, "operator", true]), json!([second, "operator", null]), json!([first, null, null])]
    );
    assert_eq!(gate.json(&["policy", "history", "--limit", "1"])["policies"], json!([listed["policies"][0]]));
    assert_eq!(gate.run(&["verify"]).code, 0);
}

#[test]
fn only_an_operator_restores_and_only_what_was_in_force() {
    let gate = Gate::start(POLICY);
    let key = gate.operator().ask("key.add", json!({"name": "wall", "kind": "viewer"}));
    let mut viewer = gate.connect(key["key"].as_str().unwrap()).unwrap();
    let policy = viewer.ask("policy.get", json!({}));
    let restore = json!({"hash": policy["hash"], "base": policy["files"][0]["fingerprint"]});
    assert_eq!(
        (viewer.error("policy.restore", restore), gate.agents().error("policy.list", json!({}))),
        (-32001, -32001)
    );
    let stale = json!({"hash": policy["hash"], "base": "0".repeat(32)});
    assert_eq!(gate.operator().error("policy.restore", stale), -32002);
    for (hash, cause) in [("ab", "at least 4"), ("nothing", "no policy's hash"), (&"0".repeat(32), "never in force")] {
        let ran = gate.run(&["policy", "restore", hash]);
        assert!(ran.code == 1 && ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
fn edits_that_are_not_in_force_are_lost_only_on_request() {
    let gate = Gate::alone(POLICY);
    fs::write(gate.policy(), "version: 1\ntoals: {}\n").unwrap();
    assert!(gate.run(&["policy", "restore", &hash(&gate)]).err.contains("--discard-edits"));
    assert_eq!(gate.run(&["policy", "restore", &hash(&gate), "--discard-edits"]).code, 0);
    assert_eq!(fs::read_to_string(gate.policy()).unwrap(), POLICY);
    until(|| gate.status()["error"].is_null().then_some(()));
}

#[test]
fn a_policy_is_never_restored_with_other_includes() {
    let mut gate = Gate::stopped(&format!("{POLICY}include: [more.yaml]\n"));
    let (more, text) = (gate.folder.path().join("more.yaml"), "tools: {look: {effect: read}}\n");
    fs::write(&more, text).unwrap();
    gate.restart();
    let first = hash(&gate);
    gate.reload(|| fs::write(&more, "tools: {peek: {effect: read}}\n").unwrap());
    assert_eq!(gate.run(&["policy", "show", &first, "--file", "more.yaml"]).out, text);
    let ran = gate.run(&["policy", "restore", &first]);
    // A shared store has the included files too.
    match gate.store {
        Some(_) => assert_eq!(hash(&gate), first),
        None => assert!(ran.code == 1 && ran.err.contains("more.yaml has changed"), "{}", ran.err),
    }
}
