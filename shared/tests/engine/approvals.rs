//! Questions, grants, refusals and lifts.

use remit_shared::protocol::{Answer, Ending, Extent, Outcome};
use serde_json::{Value, json};

use crate::gate::{Agent, Call, Gate, assert_rejected};

const GRANTS: &str = "
tools:
  award:
    effect: pay
    asked_by: any
    args: {to: {type: text, target: person}, sum: {type: money, max: 900}, key: {type: text}}
    idempotency_key: key
    cost: {chf: sum}
  gossip: {effect: read}
  dissolve: {effect: delete, asked_by: any, approval: always}
roles:
  main: {root: true, tools: ['*'], delegates: {roles: [main]}, budget: {chf: 1000}}
known: {person: [ida]}
compositions:
  - {name: large, pattern: [{action: [award], sum: {over: 500}}], verdict: ask}
  - {name: swayed, pattern: [{action: gossip}, {action: [award, dissolve]}], verdict: ask}
intent: {mode: enforce}
";

fn award<'a>(agent: &'a Agent, to: &str, sum: impl Into<Value>, key: &str) -> Call<'a> {
    agent.call("award", json!({"to": to, "sum": sum.into(), "key": key}))
}

#[test]
fn a_held_call_waits_and_its_grant_is_collected_by_awaiting_or_asking_again() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    let held = main.call("dissolve", json!({})).is("ask approval");
    assert_eq!(held.again().decision, held.decision);
    assert_rejected(held.report(Outcome::Ok, None), "only a call that was allowed");
    held.approve().collect().is("allow").collect().is("allow");
    main.call("dissolve", json!({})).is("ask approval").approve().again().is("allow");
}

#[test]
fn a_held_call_reserves_nothing_and_is_checked_afresh() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    let held = award(&main, "ida", 600, "a").is("ask composition");
    let rival = award(&main, "ida", 500, "a").is("allow");
    held.approve().collect().is("deny idempotency");
    rival.failed();
    award(&main, "ida", 600, "a").is("ask composition");
}

#[test]
fn a_grant_is_for_one_use_by_one_agent_with_equal_arguments() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    award(&main, "ida", 600, "a").approve();
    award(&main.delegate(json!({"role": "main"})), "ida", 600, "a").is("ask composition");
    award(&main, "ida", 601, "a").is("ask composition");
    award(&main, "ida", 600, "b").is("ask composition");
    award(&main, "ida", "600.00", "a").is("allow").failed();
    award(&main, "ida", 600, "a").is("ask composition");
}

#[test]
fn a_finding_that_the_operator_did_not_see_opens_a_new_approval() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    let held = award(&main, "ida", 600, "a");
    main.call("gossip", json!({})).ok();
    let again = held.approve().collect().is("ask composition");
    assert_ne!(again.decision.approval, held.decision.approval);
    again.approve().collect().is("allow");
}

#[test]
fn a_retry_under_a_new_id_takes_over_the_question_or_its_grant() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    let [first, second] = [(); 2].map(|()| main.call("dissolve", json!({})));
    assert_eq!((&second.decision.approval, main.questions()), (&first.decision.approval, 1));
    first.collect().is("deny approval");
    second.approve();
    main.call("dissolve", json!({})).is("allow");
    second.again().is("deny approval");
}

#[test]
fn approving_for_the_session_lifts_what_was_shown_and_nothing_else() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    award(&main, "uwe", 1, "a").is("ask intent").approve_for_session();
    award(&main.delegate(json!({"role": "main"})), "uwe", 2, "b").is("allow");
    award(&main, "eve", 2, "c").is("ask intent");
    award(&main, "uwe", 600, "d").is("ask composition");
    award(&gate.main(), "uwe", 2, "e").is("ask intent");

    main.call("gossip", json!({})).ok();
    award(&main, "ida", 1, "f").is("ask composition").approve_for_session();
    award(&main, "ida", 2, "g").is("allow");
    main.call("dissolve", json!({})).is("ask composition").approve_for_session().collect().is("allow");
    main.call("dissolve", json!({})).is("ask approval");
}

#[test]
fn a_revoked_lift_asks_again() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    award(&main, "uwe", 1, "a").approve_for_session();
    let lift = gate.findings()[0].lift.clone().unwrap();
    main.turn(|turn| turn.revoke_lift(lift.id, &"operator".into())).unwrap();
    award(&main, "uwe", 1, "b").is("ask intent");
}

#[test]
fn a_refusal_holds_in_the_session_under_any_key_until_the_user_says_more() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    let child = main.delegate(json!({"role": "main"}));
    let refused = award(&main, "ida", 600, "a");
    refused.refuse().collect().is("deny approval");
    main.say(" ").unwrap();
    assert_rejected(child.say("Go on"), "only the root");
    award(&child, "ida", "600.0", "b").is("deny approval");
    assert_eq!(main.questions(), 0);
    award(&gate.main(), "ida", 600, "a").is("ask composition");
    main.say("Please do try that again").unwrap();
    refused.again().is("deny approval");
    award(&main, "ida", 600, "a").is("ask composition");
}

#[test]
fn a_question_and_a_grant_each_lapse_and_may_be_asked_again() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    let [unanswered, collected, forgotten] = ["a", "b", "c"].map(|key| award(&main, "uwe", 1, key));
    gate.wait("9m");
    collected.approve();
    forgotten.approve();
    gate.wait("9m");
    unanswered.again().is("deny approval");
    collected.collect().is("allow");
    gate.wait("1m");
    forgotten.collect().is("deny approval");
    award(&main, "uwe", 1, "a").is("ask intent");
}

#[test]
fn an_approval_that_no_longer_waits_cannot_be_answered() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    let child = main.delegate(json!({"role": "main"}));
    let [approved, refused, lapsed] = [1, 2, 3].map(|sum| award(&main, "uwe", sum, "k"));
    let orphaned = award(&child, "uwe", 4, "k");
    approved.approve();
    refused.refuse();
    child.end(Ending::Revoked);
    orphaned.collect().is("deny identity");
    for call in [approved, refused, orphaned] {
        assert_rejected(call.answer(Answer::Allow, Extent::Once), "not waiting");
    }
    gate.wait("10m");
    assert_rejected(lapsed.answer(Answer::Allow, Extent::Once), "not waiting");
}

#[test]
fn a_retry_that_is_sent_again_repeats_its_own_decision() {
    let gate = Gate::new(GRANTS);
    let main = gate.main();
    let gossip = main.call("gossip", json!({}));
    main.call("dissolve", json!({})).is("ask composition");
    gossip.failed();
    main.call("dissolve", json!({})).is("ask approval").again().is("ask approval");
}
