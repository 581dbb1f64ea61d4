//! Approver keys and quorums, through the daemon and the commands.

use serde_json::{Value, json};

use crate::harness::{Agent, Gate, brief, until};

const FORBIDDEN: i64 = -32001;
pub const POLICY: &str = "
version: 1
tools:
  pay: {effect: pay, asked_by: any, args: {sum: {type: money, max: 9000}}, cost: {eur: sum}}
roles:
  desk: {root: true, tools: [pay]}
budgets: [{name: daily, meter: eur, limit: 1000000, per: 24h, by: all}]
compositions:
  - {name: large, pattern: [{action: pay, sum: {over: 100}}], verdict: ask, approvers: {groups: [finance], count: 2}}
";

pub fn add_approver(gate: &Gate, name: &str) -> String {
    gate.json(&["keys", "add", name, "--kind", "approver", "--group", "finance"])["key"].as_str().unwrap().into()
}

/// The agent, and its call's approval.
pub fn held(gate: &Gate, sum: u32) -> (Agent, String) {
    let mut agent = gate.open();
    let approval = agent.decide("pay", json!({"sum": sum}))["approval"].as_str().unwrap().into();
    (agent, approval)
}

pub fn yes(approval: &str) -> Value {
    json!({"approval": approval, "verdict": "allow"})
}

/// What `remit approve` prints.
fn approve(gate: &Gate, key: &str, approval: &str) -> String {
    let file = gate.folder.path().join("approver.key");
    std::fs::write(&file, key).unwrap();
    let ran = gate.run(&["approve", approval, "--key-file", file.to_str().unwrap()]);
    ran.out + &ran.err
}

#[test]
fn two_keys_approve_across_a_restart_and_the_record_replays_alike() {
    let mut gate = Gate::start(POLICY);
    let (mut agent, approval) = held(&gate, 500);
    assert!(gate.run(&["approvals"]).out.contains("too few keys may approve"));
    let [first, second] = ["first", "second"].map(|name| add_approver(&gate, name));
    assert!(approve(&gate, &first, &approval).contains("still waits. It has 1 of 2 from finance (first)."));
    gate.restart();
    assert!(approve(&gate, &first, &approval).contains("first has already approved"));
    let listed = gate.run(&["approvals"]).out;
    assert!(listed.contains("yeses  1 of 2 from finance (first)\n         may approve: second\n\n"), "{listed}");
    assert_eq!(approve(&gate, &second, &approval), format!("Approved {approval}.\n"));
    agent.link = gate.agents();
    assert_eq!(brief(&agent.wait()), "allow");
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));
}

#[test]
fn a_yes_goes_with_its_key_and_a_new_key_of_that_name_does_not_bring_it_back() {
    let gate = Gate::start(POLICY);
    let [first, second] = ["first", "second"].map(|name| add_approver(&gate, name));
    let ((mut granted, whole), (_waiting, partial)) = (held(&gate, 500), held(&gate, 600));
    for (key, approval) in [(&first, &whole), (&second, &whole), (&first, &partial)] {
        gate.connect(key).unwrap().ask("approval.resolve", yes(approval));
    }
    gate.json(&["keys", "revoke", "first"]);
    let again = add_approver(&gate, "first");
    let need = json!({"groups": ["finance"], "count": 2, "may": ["second", "first"]});
    assert_eq!(gate.json(&["approvals"])["approvals"][0]["needs"], json!([need]));
    assert_eq!(brief(&granted.wait()), "deny:approval");
    assert_eq!(granted.authorize("pay", json!({"sum": 500})), "ask:composition");
    assert!(approve(&gate, &again, &partial).contains("1 of 2"));
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));
}

#[test]
fn an_edit_wakes_the_agents_whose_calls_it_settles() {
    let gate = Gate::start(POLICY);
    let [(mut freed, _), (_left, approval), (mut denied, _)] = [200, 600, 8000].map(|sum| held(&gate, sum));
    [&mut freed, &mut denied].into_iter().for_each(|agent| agent.link.send(2, "call.await", agent.last_call()));
    gate.save(&POLICY.replace("over: 100", "over: 500").replace("max: 9000", "max: 5000"));
    let verdicts = [freed, denied].map(|mut agent| brief(&agent.link.receive()["result"]));
    assert_eq!(verdicts, ["allow", "deny:ceiling"]);
    let waiting = until(|| gate.json(&["approvals"])["approvals"].as_array().filter(|all| all.len() == 1).cloned());
    assert_eq!(waiting[0]["approval"], approval);
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));
}

/// The methods are read from the protocol's table, so a new one is covered too.
#[test]
fn an_approver_key_may_call_what_a_viewer_may_and_answer() {
    let gate = Gate::start(POLICY);
    let viewer = gate.json(&["keys", "add", "wall", "--kind", "viewer"])["key"].as_str().unwrap().to_owned();
    let mut links = [viewer, add_approver(&gate, "first")].map(|key| gate.connect(&key).unwrap());
    let table = include_str!("../../../shared/src/protocol/methods.rs").lines();
    let methods = table.filter_map(|line| Some(line.strip_prefix("    \"")?.split_once("\": ")?.0));
    let mut differing = Vec::new();
    for method in methods {
        let is_forbidden = links.each_mut().map(|link| {
            link.send(1, method, json!({}));
            link.receive()["error"]["code"] == FORBIDDEN
        });
        differing.extend((is_forbidden[0] != is_forbidden[1]).then_some(method));
    }
    assert_eq!(differing, ["approval.resolve"]);
    let watched = links[1].ask("watch", json!({}));
    assert_eq!([&watched["key"], &watched["kind"], &watched["groups"][0]], ["first", "approver", "finance"]);
}

#[test]
fn only_an_approver_key_has_groups_and_never_a_built_in_one() {
    let gate = Gate::start(POLICY);
    for (kind, groups) in [
        ("approver", json!([])),
        ("approver", json!(["operators"])),
        ("approver", json!(["user"])),
        ("approver", json!(["a b"])),
        ("viewer", json!(["finance"])),
    ] {
        assert_eq!(gate.operator().error("key.add", json!({"name": "new", "kind": kind, "groups": groups})), -32602);
    }
}
