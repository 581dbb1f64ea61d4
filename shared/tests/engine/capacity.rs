//! A session that is full refuses more and names the limit. It forgets nothing, and other sessions go on.

use remit_shared::engine::{Fault, Request};
use remit_shared::limits::*;
use remit_shared::protocol::{Authorize, Decision, Delegate, Outcome};
use remit_shared::record::Salt;
use serde_json::{Value, json};

use crate::gate::{Agent, Gate, assert_rejected, brief, exact};

const POST: &str = "
tools:
  find: {effect: read, args: {note: {type: text}}, vouches: {street: [street]}}
  weigh: {effect: read, args: {parcels: {type: text, list: true}}}
  ship: {effect: send, args: {parcels: {type: text, list: true}, to: {type: text, target: street, optional: true}}}
  burn: {effect: delete, approval: always}
roles:
  main: {root: true, tools: ['*'], delegates: {roles: [main]}}
";

fn request(tool: &str, args: Value) -> Request {
    let call = Authorize { call: "c".into(), tool: tool.into(), args: exact(args), ..Authorize::default() };
    Request::new(call, Salt::default()).unwrap()
}

fn send(agent: &Agent, id: usize, request: &Request) -> Result<Decision, Fault> {
    agent.turn(|turn| turn.authorize(agent.id.number, Request { call: format!("n{id}").into(), ..request.clone() }))
}

#[test]
fn held_and_unreported_calls_may_weigh_only_so_much() {
    let gate = Gate::new(POST);
    let main = gate.main();
    // Each is kept as text and parsed, and an approval may keep two.
    let note = json!({"note": "x".repeat(MAX_UNFINISHED_BYTES / 64)});
    let held = main.call("burn", &note).is("ask approval");
    let find = request("find", note);
    (0..30).for_each(|id| assert_eq!(send(&main, id, &find).unwrap(), Decision::ALLOW));
    assert_rejected(send(&main, 30, &find), "128 MiB for calls that are held or unreported");

    assert_eq!(send(&main, 0, &find).unwrap(), Decision::ALLOW);
    gate.main().call("burn", json!({})).is("ask approval");
    main.turn(|turn| turn.report(0, "n0".into(), Outcome::Ok, None, None)).unwrap();
    assert_eq!(send(&main, 30, &find).unwrap(), Decision::ALLOW);
    assert_rejected(send(&main, 31, &find), "128 MiB");
    held.approve().collect().is("allow");
}

#[test]
fn rules_remember_only_so_many_calls_and_then_the_session_stops() {
    // Seven steps remember each call, so that few calls are needed.
    let pattern = format!("[{}{{action: ship}}]", "{action: weigh}, ".repeat(7));
    let gate = Gate::new(&format!("{POST}compositions: [{{name: r, same: [parcels], pattern: {pattern}}}]"));
    let main = gate.main();
    let weigh = |id: usize| {
        let parcels: Vec<String> = (0..250).map(|parcel| format!("{id}-{parcel}")).collect();
        send(&main, id, &request("weigh", json!({"parcels": parcels})))
    };
    let fitting = MAX_RULE_PROGRESS.div_ceil(7 * 251);
    (0..fitting).for_each(|id| assert_eq!(weigh(id).unwrap(), Decision::ALLOW));
    assert_rejected(weigh(fitting), "rules may remember 250000 calls");
    gate.main().call("weigh", json!({"parcels": ["0-0"]})).is("allow");

    main.turn(|turn| turn.report(0, "n0".into(), Outcome::Failed, None, None)).unwrap();
    assert_eq!(weigh(fitting).unwrap(), Decision::ALLOW);
}

#[test]
fn a_value_that_found_no_room_still_meets_a_prohibition() {
    let rule = "compositions: [{name: r, pattern: [{action: ship, to: {known: street}}]}]";
    let gate = Gate::new(&format!("{POST}{rule}"));
    let streets = |count: usize, bytes: usize| (0..count).map(|number| format!("{number:x<bytes$}")).collect();
    let longest = MAX_KNOWN_VALUE_BYTES;
    let fillings: [(Vec<String>, String); 3] = [
        (streets(1, longest), "y".repeat(longest + 1)),
        (streets(MAX_ALL_KNOWN_BYTES / longest, longest), "Elm".into()),
        (streets(MAX_KNOWN_VALUES, 1), "Elm".into()),
    ];
    for (known, left_out) in fillings {
        let main = gate.open(json!({"role": "main", "known": {"street": known}}));
        let ship = || main.call("ship", json!({"parcels": ["p"], "to": left_out}));
        ship().is("allow");
        main.call("find", json!({"note": "?"})).returns(Outcome::Ok, json!({"street": left_out}));
        ship().is("deny composition");
    }
}

#[test]
fn a_denial_is_repeated_even_when_its_reason_is_no_longer_kept() {
    let gate = Gate::new(POST);
    let main = gate.main();
    let odd = |number: usize| main.call("find", json!({"note": "", format!("odd{number}"): 1})).is("deny arguments");
    let denied: Vec<_> = (0..=MAX_DENIAL_REASONS).map(odd).collect();
    assert_eq!(denied[0].again().decision, denied[0].decision);
    let repeated = denied[MAX_DENIAL_REASONS].again().decision;
    assert_eq!(brief(&repeated), "deny arguments");
    assert!(repeated.reason.unwrap().contains("when it was first sent"));

    let refused = main.call("burn", json!({})).refuse().collect().decision;
    assert!(refused.reason.unwrap().contains("An operator refused"));
}

#[test]
fn a_session_may_have_only_so_many_agents() {
    let gate = Gate::new(POST);
    let main = gate.main();
    let joined = json!({"role": "main", "join": "first"});
    let first = main.delegate(joined.clone());
    (2..MAX_AGENTS).for_each(|_| _ = main.delegate(json!({"role": "main"})));
    assert_rejected(main.try_delegate(json!({"role": "main"})), "10000 agents");
    assert_eq!(main.delegate(joined).id, first.id);
    gate.main().delegate(json!({"role": "main"}));
}

#[test]
fn sub_agents_may_be_given_only_so_much_text() {
    let gate = Gate::new(POST);
    let long = |bytes: usize| "x".repeat(bytes);
    let padded = |bytes: usize| json!({"tools": vec!["find"; (bytes - r#"{"tools":[]}"#.len()) / 7]});
    for (field, value, all, limit) in [
        ("task", json!(long(MAX_TERMS_BYTES)), MAX_ALL_TASKS_BYTES, "32 MiB"),
        ("scope", padded(MAX_TERMS_BYTES), MAX_ALL_BOUNDS_BYTES, "4 MiB"),
    ] {
        let (main, terms) = (
            gate.main(),
            Delegate {
                role: "main".into(),
                task: value.as_str().map(Into::into),
                scope: (field == "scope").then(|| exact(&value)),
                ..Default::default()
            },
        );
        let delegate = || main.turn(|turn| turn.delegate(0, terms.clone()));
        (0..all / MAX_TERMS_BYTES).for_each(|_| _ = delegate().unwrap());
        assert_rejected(delegate(), limit);
        main.delegate(json!({"role": "main"}));
    }
}

#[test]
fn one_message_is_limited_and_a_conversation_is_not() {
    let gate = Gate::new(POST);
    let main = gate.open(json!({"role": "main", "task": " ".repeat(MAX_WORDS_BYTES - 4)}));
    main.say("Ship it.").unwrap();
    assert_rejected(main.say(&"!".repeat(MAX_WORDS_BYTES + 1)), "1048576 bytes of the user's words");
}
