//! A new policy takes over running sessions.

use remit_shared::protocol::Ending;
use serde_json::json;

use crate::gate::Gate;

const LIBRARY: &str = "
sets: {branches: [north, south]}
tools:
  loans: {effect: read}
  mail: {effect: send, args: {branch: {type: text, default: north}}}
  buy: {effect: pay, args: {sum: {type: money, max: 99}, key: {type: text}}, cost: {nok: sum}}
roles:
  main: {root: true, tools: ['*'], delegates: {roles: [aide]}, budget: {nok: 100}}
  aide: {tools: ['*']}
";

const ASK_FOR_MAIL: &str = "compositions: [{name: mail, pattern: [{action: mail}], verdict: ask}]";

#[test]
fn new_rules_see_the_whole_history() {
    let gate = Gate::new(LIBRARY);
    let (main, ended) = (gate.main(), gate.main());
    main.call("loans", json!({})).ok();
    ended.call("buy", json!({"sum": 70, "key": "a"})).ok();
    ended.end(Ending::Closed);
    gate.reload(&format!(
        "{}budgets: [{{name: yearly, meter: nok, limit: 80}}]
compositions: [{{name: leak, pattern: [{{action: loans}}, {{action: mail}}], across: subject, within: 1h}}]
sequences: [{{name: look, call: {{action: buy}}, needs: {{action: loans}}}}]",
        LIBRARY.replace("cost:", "idempotency_key: key, cost:")
    ));
    gate.main().call("mail", json!({})).is("deny composition");
    main.call("buy", json!({"sum": 1, "key": "a"})).is("deny idempotency");
    main.call("buy", json!({"sum": 11, "key": "b"})).is("deny budget");
    main.call("buy", json!({"sum": 10, "key": "b"})).is("allow");
}

#[test]
fn spending_revocations_and_scopes_stay() {
    let gate = Gate::new(LIBRARY);
    let main = gate.main();
    let [revoked, scoped] = [(); 2].map(|()| main.delegate(json!({"role": "aide", "scope": {"tools": ["buy"]}})));
    let running = scoped.call("buy", json!({"sum": 90, "key": "a"}));
    revoked.end(Ending::Revoked);
    gate.reload(&LIBRARY.replace("nok: 100", "nok: 120"));
    revoked.call("buy", json!({"sum": 1, "key": "b"})).is("deny identity");
    scoped.call("loans", json!({})).is("deny scope");
    main.call("buy", json!({"sum": 31, "key": "b"})).is("deny budget");
    main.call("buy", json!({"sum": 30, "key": "b"})).is("allow");
    running.failed();
    main.call("buy", json!({"sum": 90, "key": "c"})).is("allow");
}

#[test]
fn a_chain_that_could_no_longer_be_built_stops_working() {
    let gate = Gate::new(LIBRARY);
    let aide = gate.main().delegate(json!({"role": "aide"}));
    for (edited, expected) in [
        (LIBRARY.replace("roles: [aide]", "roles: []"), "deny scope"),
        (LIBRARY.replace("roles: [aide]", "roles: [aide], tools: [buy]"), "deny scope"),
        (LIBRARY.replace("root: true", "root: false"), "deny scope"),
        (LIBRARY.replace("main:", "chief:"), "deny scope"),
        (format!("{LIBRARY}limits: {{depth: 0}}"), "deny scope"),
        (LIBRARY.replace("aide", "page"), "deny role"),
        (LIBRARY.into(), "allow"),
    ] {
        gate.reload(&edited);
        aide.call("loans", json!({})).is(expected);
    }
}

#[test]
fn a_scope_whose_set_is_gone_denies_that_tool() {
    let gate = Gate::new(LIBRARY);
    let main = gate.open(json!({"role": "main", "scope": {"args": {"mail": {"branch": {"in": "branches"}}}}}));
    main.call("mail", json!({})).is("allow");
    gate.reload(&LIBRARY.replace("branches", "sites"));
    main.call("mail", json!({})).is("deny scope");
    main.call("loans", json!({})).is("allow");
}

#[test]
fn a_grant_is_collected_under_the_policy_then_in_force() {
    let gate = Gate::new(&format!("{LIBRARY}{ASK_FOR_MAIL}"));
    let main = gate.main();
    let [kept, lost] = ["north", "south"].map(|branch| main.call("mail", json!({"branch": branch})));
    lost.approve();
    gate.reload(&format!("{}{ASK_FOR_MAIL}", LIBRARY.replace("default: north", "not_in: [south]")));
    lost.collect().is("deny arguments");
    kept.approve().collect().is("allow");
}

#[test]
fn a_retry_that_is_no_longer_the_approved_call_is_asked_about_again() {
    let gate = Gate::new(&format!("{LIBRARY}{ASK_FOR_MAIL}"));
    let main = gate.main();
    main.call("mail", json!({"branch": "north"})).is("ask composition");
    let retry = main.call("mail", json!({}));
    gate.reload(&format!("{}{ASK_FOR_MAIL}", LIBRARY.replace("default: north", "default: south")));
    retry.approve().collect().is("ask composition").approve().collect().is("allow");
}

#[test]
fn two_calls_that_become_equal_each_keep_their_own_approval() {
    let gate = Gate::new(&format!("{LIBRARY}{ASK_FOR_MAIL}"));
    let main = gate.main();
    let [first, second] = [json!({"branch": "south"}), json!({})].map(|args| main.call("mail", args));
    gate.reload(&format!("{}{ASK_FOR_MAIL}", LIBRARY.replace("default: north", "default: south")));
    second.approve().collect().is("allow");
    first.collect().is("ask composition");
}
