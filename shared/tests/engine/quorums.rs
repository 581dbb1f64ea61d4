//! Calls that need the yeses of named groups, or of several keys.

use remit_shared::engine::Fault;
use remit_shared::protocol::{Answer, ApprovalView, Extent, Group, Need, Resolve};
use serde_json::json;

use crate::gate::{Agent, Call, Gate, assert_rejected};

pub const POLICY: &str = "
tools:
  pay: {effect: pay, args: {sum: {type: money, max: 90000}, to: {type: text, optional: true}}}
  wire: {effect: pay, approval: always, approvers: {groups: [finance], count: 2, timeout: 2h}}
compositions:
  - {name: large, pattern: [{action: pay, sum: {over: 100}}], verdict: ask, approvers: {groups: [finance], timeout: 1h}}
  - {name: huge, pattern: [{action: pay, sum: {over: 1000}}], verdict: ask, approvers: {groups: [finance], count: 2}}
  - {name: abroad, pattern: [{action: pay, to: [abroad]}], verdict: ask, approvers: {groups: [legal]}}
  - {name: wires, pattern: [{action: wire}], verdict: ask, approvers: {count: 3}}
";

pub fn pay<'a>(agent: &'a Agent, sum: u32) -> Call<'a> {
    agent.call("pay", json!({"sum": sum, "to": "home"}))
}

/// `key` is a name and its groups, as in `ann:finance,legal`. It returns what the call still needs.
pub fn answer(agent: &Agent, call: &Call, key: &str, verdict: Answer, extent: Extent) -> Result<Vec<String>, Fault> {
    let (name, groups) = key.split_once(':').unwrap();
    let groups: Vec<Group> = groups.split(',').map(|group| group.parse().unwrap()).collect();
    let request =
        Resolve { approval: call.decision.approval.clone().unwrap(), verdict, note: None, extent: Some(extent) };
    let unmet = agent.turn(|turn| turn.resolve_as(request, &name.into(), &groups))?;
    Ok(unmet.iter().map(Need::to_string).collect())
}

pub fn yes(agent: &Agent, call: &Call, key: &str) -> Result<Vec<String>, Fault> {
    answer(agent, call, key, Answer::Allow, Extent::Once)
}

pub fn view(agent: &Agent) -> ApprovalView {
    agent.turn(|turn| Ok(turn.approvals()?)).unwrap().pop().unwrap()
}

pub fn needs(agent: &Agent) -> Vec<String> {
    view(agent).needs.iter().map(Need::to_string).collect()
}

fn revoke(agent: &Agent, key: &str) {
    agent.turn(|turn| Ok(turn.withdraw_yeses(|name, _| name != key)?)).unwrap();
}

#[test]
fn a_quorum_takes_different_keys_of_its_groups() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let held = pay(&main, 5000);
    assert_eq!(needs(&main), ["0 of 2 from finance"]);
    assert_rejected(yes(&main, &held, "operator:operators"), "do not let an operator approve");
    assert_rejected(yes(&main, &held, "cy:legal"), "not put to a group of cy");
    assert_eq!(yes(&main, &held, "ann:finance").unwrap(), ["1 of 2 from finance (ann)"]);
    assert_rejected(yes(&main, &held, "ann:finance"), "ann has already approved");
    gate.reload(POLICY);
    let finance = ["finance".parse().unwrap()];
    assert_eq!(["ann", "bo"].map(|key| view(&main).may_approve(key, &finance)), [false, true]);
    held.collect().is("ask composition");
    assert_eq!(yes(&main, &held, "bo:legal,finance").unwrap(), [""; 0]);
    held.collect().is("allow");
}

#[test]
fn each_finding_has_its_own_yeses_and_one_key_can_count_for_both() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let held = main.call("pay", json!({"sum": 200, "to": "abroad"}));
    assert_eq!(yes(&main, &held, "ann:finance").unwrap(), ["0 of 1 from legal"]);
    assert_rejected(yes(&main, &held, "bo:finance"), "no further yes");
    yes(&main, &held, "cy:legal").unwrap();
    held.collect().is("allow");

    let held = main.call("pay", json!({"sum": 200, "to": "abroad"}));
    yes(&main, &held, "di:finance,legal").unwrap();
    held.collect().is("allow");
}

#[test]
fn the_nearest_setting_wins_key_by_key_and_the_shortest_timeout_holds() {
    let gate = Gate::new(POLICY);
    let wait = |view: ApprovalView| view.expires.since(view.asked).as_secs() / 60;
    let [wire, large, huge] = [(); 3].map(|()| gate.main());
    wire.call("wire", json!({}));
    let (patient, brief) = (pay(&large, 200), pay(&huge, 5000));
    assert_eq!(needs(&wire), ["0 of 3 from finance"]);
    assert_eq!([&wire, &large, &huge].map(|agent| wait(view(agent))), [120, 60, 10]);
    yes(&huge, &brief, "ann:finance").unwrap();
    gate.wait("11m");
    brief.collect().is("deny approval");
    patient.collect().is("ask composition");
}

#[test]
fn one_no_ends_it_from_an_operator_or_a_group_that_was_asked() {
    let gate = Gate::new(POLICY);
    for key in ["operator:operators", "bo:finance", "ann:finance"] {
        let main = gate.main();
        let held = pay(&main, 5000);
        yes(&main, &held, "ann:finance").unwrap();
        assert_rejected(answer(&main, &held, "cy:legal", Answer::Deny, Extent::Once), "not put to a group of cy");
        answer(&main, &held, key, Answer::Deny, Extent::Once).unwrap();
        held.collect().is("deny approval");
    }
}

#[test]
fn a_key_named_as_the_subject_may_refuse_and_may_not_approve() {
    let gate = Gate::new(POLICY);
    let main = gate.open(json!({"role": "main", "subject": "Ann@example.com"}));
    let held = pay(&main, 200);
    assert_rejected(yes(&main, &held, "ann@example.com:finance"), "works for");
    answer(&main, &held, "ann@example.com:finance", Answer::Deny, Extent::Once).unwrap();
}

#[test]
fn a_retry_takes_over_the_yeses_and_another_call_starts_with_none() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    yes(&main, &pay(&main, 5000), "ann:finance").unwrap();
    let retry = pay(&main, 5000);
    assert_eq!(needs(&main), ["1 of 2 from finance (ann)"]);
    pay(&main, 5001);
    assert_eq!(needs(&main), ["0 of 2 from finance"]);
    yes(&main, &retry, "bo:finance").unwrap();
    retry.collect().is("allow");
    pay(&main, 5000).is("ask composition");
}

#[test]
fn what_needs_several_yeses_is_never_lifted() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let held = pay(&main, 5000);
    let lifts: Vec<bool> = view(&main).findings.iter().map(|it| it.finding.lift.is_some()).collect();
    assert_eq!(lifts, [false, false]);
    answer(&main, &held, "ann:finance", Answer::Allow, Extent::Session).unwrap();
    answer(&main, &held, "bo:finance", Answer::Allow, Extent::Session).unwrap();
    gate.reload(&POLICY.replace("[finance], count: 2}", "[finance]}"));
    pay(&main, 6000).is("ask composition");

    answer(&main, &pay(&main, 200), "ann:finance", Answer::Allow, Extent::Session).unwrap();
    pay(&main, 300).is("allow");
    gate.reload(&POLICY.replace("timeout: 1h", "count: 2"));
    pay(&main, 400).is("ask composition");
}

#[test]
fn a_lift_covers_only_the_tools_whose_approvers_gave_it() {
    let tool = "effect: send, asked_by: any, args: {to: {type: email, target: person}}";
    let tools = format!("tools: {{mail: {{{tool}}}, invoice: {{{tool}, approvers: {{groups: [finance]}}}}}}");
    let gate = Gate::new(&format!("intent: {{mode: enforce}}\n{tools}"));
    let (main, to) = (gate.main(), json!({"to": "x@example.org"}));
    main.call("mail", &to).approve_for_session().collect().ok();
    main.call("mail", &to).is("allow");
    let held = main.call("invoice", &to).is("ask intent");
    answer(&main, &held, "ann:finance", Answer::Allow, Extent::Session).unwrap();
    held.collect().ok();
    main.call("invoice", &to).is("allow");
    main.call("mail", &to).is("allow");
}

#[test]
fn a_revoked_keys_yes_counts_for_no_call_that_has_yet_to_run() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let (granted, lasting, waiting) = (pay(&main, 200), pay(&main, 300), pay(&main, 5000));
    yes(&main, &granted, "ann:finance").unwrap();
    answer(&main, &lasting, "ann:finance", Answer::Allow, Extent::Session).unwrap();
    lasting.collect().is("allow");
    yes(&main, &waiting, "ann:finance").unwrap();
    revoke(&main, "bo");
    assert_eq!(needs(&main), ["1 of 2 from finance (ann)"]);

    revoke(&main, "ann");
    gate.reload(POLICY);
    assert_eq!(needs(&main), ["0 of 2 from finance"]);
    granted.collect().is("deny approval");
    pay(&main, 400).is("ask composition");
    assert_eq!(yes(&main, &waiting, "ann:finance").unwrap(), ["1 of 2 from finance (ann)"]);
}
