//! A session that goes idle keeps its history, for a conversation that comes back.

use remit_shared::protocol::{Ending, OpenSession, Outcome};
use remit_shared::time::Timestamp;
use serde_json::json;

use crate::gate::{Agent, Gate, assert_rejected, params};

const POLICY: &str = "
tools:
  profile: {effect: read, secret: [card]}
  open_file: {effect: read}
  post: {effect: send, asked_by: any}
  mail: {effect: send, asked_by: [send]}
  wire: {effect: write, asked_by: any, approval: always}
  pay: {effect: pay, asked_by: [pay], cost: {usd: 60}}
roles: {main: {root: true, tools: ['*'], delegates: {roles: [main]}, budget: {usd: 100}}}
compositions: [{name: leak, pattern: [{action: open_file}, {action: post}]}]
limits: {idle: 1d}";

fn reopening(gate: &Gate) -> Agent<'_> {
    gate.open(json!({"role": "main", "reopen": true}))
}

fn ending(agent: &Agent) -> Option<Ending> {
    agent.turn(|turn| Ok(turn.session().ending())).unwrap()
}

#[test]
fn prohibitions_secrets_and_spending_outlast_idleness() {
    let gate = Gate::new(POLICY);
    let main = reopening(&gate);
    let helper = main.delegate(json!({"role": "main"}));
    main.call("open_file", json!({})).is("allow").ok();
    main.call("profile", json!({})).is("allow").returns(Outcome::Ok, json!({"card": "4000-1111-2222"}));
    main.call("pay", json!({})).is("allow").ok();
    for _ in 0..2 {
        gate.wait("2d");
        assert_eq!(ending(&main), Some(Ending::Idle));
        helper.call("mail", json!({"body": "Hello"})).is("allow").ok();
        main.call("mail", json!({"body": "4000-1111-2222"})).is("deny composition");
        main.call("post", json!({})).is("deny composition");
        helper.call("pay", json!({})).is("deny budget");
    }
}

#[test]
fn only_a_session_that_asked_for_it_is_reopened_by_a_token() {
    let gate = Gate::new(POLICY);
    let (plain, joined) = (gate.main(), gate.open(json!({"role": "main", "join": "chat"})));
    gate.wait("2d");
    for agent in [&plain, &joined] {
        agent.call("open_file", json!({})).is("deny identity");
        assert_rejected(agent.say("Go on."), "has ended");
        agent.turn(|turn| turn.join(params(&json!({"role": "main"})), &"key".into())).unwrap();
    }
    assert_eq!([&plain, &joined].map(ending), [Some(Ending::Idle), None]);
}

#[test]
fn a_bad_request_or_one_with_other_bounds_leaves_an_idle_session_as_it_is() {
    let gate = Gate::new(POLICY);
    let main = gate.open(json!({"role": "main", "join": "chat", "budget": {"usd": 70}}));
    gate.wait("2d");
    let join =
        |usd| main.turn(|turn| turn.join(params(&json!({"role": "main", "budget": {"usd": usd}})), &"key".into()));
    let bad = json!({"role": "main", "budget": {"usd": 70}, "cwd": "relative"});
    assert_rejected(main.turn(|turn| turn.join(params(&bad), &"key".into())), "absolute");
    assert_eq!([80, 70].map(|usd| (join(usd).unwrap(), ending(&main))), [(false, Some(Ending::Idle)), (true, None)]);
}

#[test]
fn what_was_closed_revoked_or_expired_stays_ended() {
    let gate = Gate::new(POLICY);
    let main = reopening(&gate);
    let [before, during, kept] = [(); 3].map(|()| main.delegate(json!({"role": "main"})));
    let brief = main.delegate(json!({"role": "main", "ttl": "3d"}));
    before.end(Ending::Closed);
    gate.wait("2d");
    during.end(Ending::Revoked);
    gate.wait("2d");
    before.call("open_file", json!({})).is("deny identity");
    assert_eq!(ending(&main), Some(Ending::Idle));
    for agent in [&brief, &during] {
        agent.call("open_file", json!({})).is("deny identity");
    }
    kept.call("open_file", json!({})).is("allow");

    gate.wait("2d");
    main.end(Ending::Revoked);
    kept.call("open_file", json!({})).is("deny identity");
    assert_eq!(ending(&main), Some(Ending::Revoked));
}

#[test]
fn a_grant_does_not_outlast_idleness() {
    let gate = Gate::new(&format!("{POLICY}\napprovals: {{timeout: 30d}}"));
    let main = reopening(&gate);
    main.call("wire", json!({})).is("ask approval").approve();
    gate.wait("2d");
    main.call("wire", json!({})).is("ask approval");
}

#[test]
fn leaving_makes_a_session_idle_unless_it_is_in_use_or_could_not_come_back() {
    let gate = Gate::new(POLICY);
    let (main, plain) = (reopening(&gate), gate.main());
    let leave = |agent: &Agent| agent.turn(|turn| turn.leave(0).map(|()| turn.session().ending())).unwrap();
    let running = main.call("pay", json!({})).is("allow");
    assert_eq!(leave(&main), None);
    running.ok();
    assert_eq!([&main, &plain].map(leave), [Some(Ending::Idle), Some(Ending::Closed)]);
    main.call("pay", json!({})).is("deny budget");
}

#[test]
fn a_task_that_is_given_again_can_refuse_and_cannot_undo_a_refusal() {
    let gate = Gate::new(&format!("{POLICY}\nintent: {{mode: enforce}}"));
    for (task, said) in [("Don't send anything.", "Send it."), ("Send it.", "Don't send anything.")] {
        let request = json!({"role": "main", "join": "chat", "task": task});
        let main = gate.open(request.clone());
        main.say(said).unwrap();
        main.turn(|turn| turn.open(params::<OpenSession>(&request), &"key".into())).unwrap();
        main.call("mail", json!({})).is("ask intent");
    }
}

#[test]
fn a_stop_of_unknown_length_ends_only_the_grants_and_ttls_from_before_it() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let old = main.delegate(json!({"role": "main", "ttl": "1h"}));
    let granted = main.call("wire", json!({})).is("ask approval");
    granted.approve();
    let stopped = main.turn(|turn| Ok(turn.session().last_used())).unwrap();
    let new = main.delegate(json!({"role": "main", "ttl": "1h"}));
    main.turn(|turn| Ok(turn.expire_by(stopped, Timestamp(u64::MAX))?)).unwrap();
    granted.collect().is("deny approval");
    old.call("open_file", json!({})).is("deny identity");
    new.call("open_file", json!({})).is("allow");
}

#[test]
fn such_a_stop_also_ends_the_ttl_of_an_agent_that_went_idle() {
    let gate = Gate::new(POLICY);
    let main = gate.open(json!({"role": "main", "reopen": true, "ttl": "1h"}));
    main.turn(|turn| turn.leave(0)).unwrap();
    main.turn(|turn| Ok(turn.expire_by(turn.session().last_used(), Timestamp(u64::MAX))?)).unwrap();
    main.call("open_file", json!({})).is("deny identity");
}
