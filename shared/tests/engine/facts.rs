//! What a session believes after each kind of result. A fact that is unknown permits nothing, whichever way it is asked
//! about.

use remit_shared::engine::{ActivePolicy, Request, Session, Turn};
use remit_shared::ledger::Rows;
use remit_shared::limits::{MAX_FACT_BYTES, MAX_FACTS};
use remit_shared::protocol::{Outcome, Verdict};
use remit_shared::record::{Change, Event, Payload, Salt};
use remit_shared::replay::Replay;
use serde_json::{Value, json};

use self::Belief::{Absent, Present, Unknown};
use crate::gate::{Agent, Gate, exact, params, policy};

const POLICY: &str = "
tools:
  get: {effect: read, facts: {item: {key: args.id, fields: [price]}}}
  list: {effect: read, facts: {item: {from: data.items, key: id, fields: [price]}}}
  create: {effect: write, facts: {item: {key: id, fields: [price]}}}
  glance: {effect: read, facts: {item: {key: args.id, fields: [price], within: 10m}}}
  recent: {effect: read, facts: {item: {from: data.items, key: id, within: 10m}}}
  find: {effect: read, facts: {item: {key: id, fields: [id, price]}}}
  reprice: {effect: write, facts: {item: {key: args.id, fields: [price]}}}
  if_any: {effect: write}
  if_present: {effect: write}
  if_absent: {effect: write}
  if_none: {effect: write}
  buy: {effect: write}
conditions:
  - {name: present, call: {action: if_present}, require: args.id in facts.item}
  - {name: absent, call: {action: if_absent}, require: '!(args.id in facts.item)'}
  - {name: none, call: {action: if_none}, require: '!facts.item.exists(id, id == args.id)'}
  - {name: any, call: {action: if_any}, require: 'facts.item.map(id, id).filter(id, true).exists(id, id == args.id)'}
  - {name: priced, call: {action: buy}, require: 'args.price == facts.item[args.id].price'}
";

#[derive(Debug, PartialEq)]
enum Belief {
    Present,
    Absent,
    Unknown,
}

fn allows(agent: &Agent, tool: &str, id: &str) -> bool {
    agent.call(tool, json!({"id": id})).decision.verdict == Verdict::Allow
}

fn belief(agent: &Agent, id: &str) -> Belief {
    match (allows(agent, "if_present", id), allows(agent, "if_absent", id)) {
        (true, false) => Present,
        (false, true) => Absent,
        (false, false) => Unknown,
        (true, true) => panic!("{id} is both present and absent"),
    }
}

fn get(agent: &Agent, id: &str, result: Value) {
    agent.call("get", json!({"id": id})).returns(Outcome::Ok, result);
}

fn list(agent: &Agent, page: u32, ids: &[&str]) {
    let items: Value = ids.iter().map(|id| json!({"id": id, "price": 5})).collect();
    agent.call("list", json!({"page": page})).returns(Outcome::Ok, json!({"data": {"items": items}}));
}

#[test]
fn a_later_result_for_a_key_replaces_the_earlier_whatever_it_holds() {
    for (result, at_first, after_a_record) in [
        (json!({"price": 6}), Present, Present),
        (json!("{\"price\": 6}"), Present, Present),
        (json!([{"price": 6}, {"price": 6}]), Present, Present),
        (json!(null), Absent, Absent),
        (json!([]), Absent, Absent),
        (json!("Error: try again"), Unknown, Unknown),
        (json!({"error": "try again"}), Unknown, Unknown),
        (json!("{\"price\": 5, \"price\": 6}"), Unknown, Unknown),
        (json!([{"price": 5}, {"price": 6}]), Unknown, Unknown),
        (json!({"price": "x".repeat(MAX_FACT_BYTES)}), Unknown, Unknown),
    ] {
        let gate = Gate::new(POLICY);
        let agent = gate.main();
        get(&agent, "old", json!({"price": 5}));
        ["new", "old"].into_iter().for_each(|id| get(&agent, id, result.clone()));
        assert_eq!([belief(&agent, "new"), belief(&agent, "old")], [at_first, after_a_record], "{result:.80}");
        agent.call("buy", json!({"id": "old", "price": 5})).is("deny condition");
        assert_eq!(belief(&agent, "other"), Absent);
        assert_eq!(allows(&agent, "if_none", "old"), belief(&agent, "old") == Absent, "{result:.80}");
    }
}

#[test]
fn only_an_ok_result_counts_and_only_in_its_session() {
    let gate = Gate::new(POLICY);
    let agent = gate.main();
    get(&agent, "a", json!({"price": 5}));
    for outcome in [Outcome::Failed, Outcome::Unknown] {
        agent.call("get", json!({"id": "a"})).returns(outcome, json!({"price": 6}));
    }
    agent.call("buy", json!({"id": "a", "price": 5})).is("allow");
    assert_eq!(belief(&gate.main(), "a"), Absent);
}

#[test]
fn a_result_that_is_cut_or_left_out_makes_its_key_unknown_until_it_is_read_again() {
    for result in [None, Some(Payload::reported(exact(json!({"price": 5})), true, Salt::default()))] {
        let gate = Gate::new(POLICY);
        let agent = gate.main();
        get(&agent, "a", json!({"price": 5}));
        let call = agent.call("get", json!({"id": "a"})).id();
        agent.turn(|turn| turn.report(0, call, Outcome::Ok, result, None)).unwrap();
        assert_eq!([belief(&agent, "a"), belief(&agent, "b")], [Unknown, Absent]);
        assert!(!allows(&agent, "if_none", "b"));
        assert!(gate.findings()[0].reason.contains("Read the record again with `get` or `list`"));
        get(&agent, "a", json!({"price": 5}));
        assert_eq!(belief(&agent, "a"), Present);
    }
}

#[test]
fn an_unread_listing_may_have_held_any_key() {
    let gate = Gate::new(POLICY);
    let agent = gate.main();
    list(&agent, 1, &["a", "b"]);
    agent.call("list", json!({"page": 2})).ok();
    get(&agent, "b", json!({"price": 5}));
    assert_eq!(["a", "b", "c"].map(|id| belief(&agent, id)), [Unknown, Present, Unknown]);
    list(&agent, 2, &["d"]);
    assert_eq!(["a", "b", "c", "d"].map(|id| belief(&agent, id)), [Present, Present, Absent, Present]);
}

#[test]
fn a_record_that_the_same_read_no_longer_returns_is_not_believed() {
    let gate = Gate::new(POLICY);
    let agent = gate.main();
    list(&agent, 1, &["a", "b"]);
    list(&agent, 2, &["c"]);
    list(&agent, 1, &["b"]);
    for id in ["d", "e"] {
        agent.call("create", json!({})).returns(Outcome::Ok, json!({"id": id, "price": 5}));
    }
    assert_eq!(["a", "b", "c", "d"].map(|id| belief(&agent, id)), [Unknown, Present, Present, Present]);
    assert!(allows(&agent, "if_none", "a") && !allows(&agent, "if_none", "b"));
}

#[test]
fn a_number_and_its_digits_are_one_key() {
    let gate = Gate::new(POLICY);
    let agent = gate.main();
    agent.call("create", json!({})).returns(Outcome::Ok, json!({"id": 17, "price": 5}));
    for id in [json!(17), json!("17"), json!(17.0)] {
        agent.call("buy", json!({"id": id, "price": 5})).is("allow");
    }
}

#[test]
fn a_fact_past_its_time_is_unknown_and_brings_back_no_earlier_one() {
    let gate = Gate::new(POLICY);
    let agent = gate.main();
    ["a", "b"].into_iter().for_each(|id| get(&agent, id, json!({"price": 5})));
    agent.call("glance", json!({"id": "a"})).returns(Outcome::Ok, json!({"price": 6}));
    gate.wait("599s");
    assert_eq!(belief(&agent, "a"), Present);
    gate.wait("1s");
    assert_eq!(belief(&agent, "a"), Unknown);
    let [finding] = gate.findings().try_into().unwrap();
    assert!(finding.message.ends_with("it is too old") && finding.reason.contains("Read the record again"));
    assert!(!allows(&agent, "if_none", "a") && !allows(&agent, "if_any", "a") && allows(&agent, "if_any", "b"));
}

#[test]
fn a_listing_past_its_time_shows_no_key_to_be_absent() {
    let gate = Gate::new(POLICY);
    let agent = gate.main();
    let recent = |items: Value| agent.call("recent", json!({})).returns(Outcome::Ok, json!({"data": {"items": items}}));
    recent(json!([{"id": "a"}]));
    gate.wait("10m");
    assert_eq!(["a", "b"].map(|id| belief(&agent, id)), [Unknown, Unknown]);
    recent(json!([]));
    assert!(belief(&agent, "b") == Absent && allows(&agent, "if_none", "a"));
    gate.wait("10m");
    assert!(belief(&agent, "b") == Unknown && !allows(&agent, "if_none", "b"));
}

#[test]
fn an_unclear_listing_shows_no_key_to_be_absent_until_a_clear_one() {
    for unclear in [
        json!("Error: rate limited"),
        json!({"error": "rate limited"}),
        json!({"data": {"items": null}, "errors": ["rate limited"]}),
        json!("{\"data\": {\"items\": [{\"id\": \"a\""),
        json!({"items": [{"id": "a", "price": 5}]}),
        json!({"data": {"items": [{"ID": "a", "price": 5}]}}),
        json!({"data": {"items": [{"id": "c", "price": 5}, "and more"]}}),
    ] {
        for is_first in [true, false] {
            let gate = Gate::new(POLICY);
            let agent = gate.main();
            get(&agent, "known", json!({"price": 5}));
            if !is_first {
                list(&agent, 1, &["a"]);
            }
            agent.call("list", json!({"page": 1})).returns(Outcome::Ok, unclear.clone());
            assert_eq!(["a", "b", "known"].map(|id| belief(&agent, id)), [Unknown, Unknown, Present], "{unclear}");
            assert!(!allows(&agent, "if_none", "a") && allows(&agent, "if_any", "known"), "{unclear}");
            list(&agent, 1, &["a"]);
            assert!(belief(&agent, "b") == Absent && allows(&agent, "if_none", "b"), "{unclear}");
        }
    }
}

#[test]
fn other_arguments_mend_only_a_listing_that_never_worked() {
    for (page, other) in [(99, Absent), (2, Unknown)] {
        let gate = Gate::new(POLICY);
        let agent = gate.main();
        list(&agent, 2, &["b"]);
        agent.call("list", json!({"page": page})).returns(Outcome::Ok, json!("Error"));
        list(&agent, 1, &["a"]);
        assert_eq!(belief(&agent, "other"), other);
    }
}

#[test]
fn an_error_that_repeats_the_key_is_no_record() {
    for (tool, error) in [
        ("find", json!({"id": "a", "error": "not found"})),
        ("list", json!({"data": {"items": [{"id": "a", "message": "not found"}]}})),
        ("recent", json!({"data": {"items": [{"id": "a", "error": "not found"}]}})),
    ] {
        let gate = Gate::new(POLICY);
        let agent = gate.main();
        for _ in 0..2 {
            agent.call(tool, json!({"id": "a"})).returns(Outcome::Ok, error.clone());
            assert_eq!(belief(&agent, "a"), Unknown, "{tool}");
            get(&agent, "a", json!({"price": 5}));
        }
    }
}

fn costs(agent: &Agent, id: &str, price: u32) -> bool {
    agent.call("buy", json!({"id": id, "price": price})).decision.verdict == Verdict::Allow
}

#[test]
fn a_record_is_unknown_from_when_a_write_of_it_is_allowed_until_its_outcome_is_known() {
    for (tool, argument) in [("reprice", "id"), ("create", "id"), ("create", "item")] {
        for (outcome, price) in [
            (Some(Outcome::Ok), Some(6)),
            (Some(Outcome::Failed), Some(5)),
            (Some(Outcome::Unknown), None),
            (None, None),
        ] {
            let gate = Gate::new(POLICY);
            let agent = gate.main();
            list(&agent, 1, &["a", "b"]);
            let write = agent.call(tool, json!({argument: "a"})).is("allow");
            get(&agent, "a", json!({"price": 5}));
            assert_eq!(["a", "b"].map(|id| belief(&agent, id)), [Unknown, Present]);
            assert!(!allows(&agent, "if_none", "c") && !allows(&agent, "if_any", "a") && allows(&agent, "if_any", "b"));
            match outcome {
                Some(outcome) => write.returns(outcome, json!({"id": "a", "price": 6})),
                None => gate.wait("61m"),
            }
            assert_eq!([5, 6].into_iter().find(|price| costs(&agent, "a", *price)), price, "{tool} {outcome:?}");
            list(&agent, 1, &["a", "b"]);
            assert!(costs(&agent, "a", 5) && allows(&agent, "if_none", "c"), "{tool} {outcome:?}");
        }
    }
}

#[test]
fn a_read_that_began_before_a_write_ended_does_not_replace_it() {
    let gate = Gate::new(POLICY);
    let agent = gate.main();
    let slow = [(); 2].map(|()| agent.call("get", json!({"id": "a"})));
    agent.call("reprice", json!({"id": "a"})).returns(Outcome::Ok, json!({"price": 6}));
    for read in slow {
        read.returns(Outcome::Ok, json!({"price": 5}));
        assert!(costs(&agent, "a", 6));
        get(&agent, "a", json!({"price": 6}));
    }
}

#[test]
fn two_writes_that_ran_at_once_must_agree() {
    for (second, expected) in [(6, Present), (7, Unknown)] {
        let gate = Gate::new(POLICY);
        let agent = gate.main();
        let writes = [6, second].map(|price| (agent.call("reprice", json!({"id": "a"})), price));
        writes.into_iter().for_each(|(write, price)| write.returns(Outcome::Ok, json!({"price": price})));
        assert_eq!(belief(&agent, "a"), expected);
    }
}

#[test]
fn the_advised_listing_mends_a_write_with_no_result() {
    let gate = Gate::new(POLICY);
    let agent = gate.main();
    list(&agent, 1, &["a"]);
    agent.call("create", json!({})).ok();
    assert!(belief(&agent, "a") == Unknown && !allows(&agent, "if_none", "b"));
    assert!(gate.findings()[0].reason.contains("Read the records again with `list`"));
    list(&agent, 1, &["a"]);
    assert!(belief(&agent, "a") == Present && allows(&agent, "if_none", "b"));
}

#[test]
fn past_the_bound_no_key_is_absent_and_those_that_were_kept_stay_current() {
    let gate = Gate::new(POLICY);
    let agent = gate.main();
    let weight = || agent.turn(|turn| Ok(turn.session().weight())).unwrap();
    let before = weight();
    let ids: Vec<String> = (0..MAX_FACTS).map(|number| number.to_string()).collect();
    list(&agent, 1, &ids.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(weight() - before > MAX_FACTS * 100);
    assert_eq!(belief(&agent, "extra"), Absent);

    get(&agent, "extra", json!({"price": 5}));
    assert_eq!(["extra", "never", "7"].map(|id| belief(&agent, id)), [Unknown, Unknown, Present]);
    assert!(!allows(&agent, "if_none", "extra"));
    get(&agent, "7", json!({"price": 6}));
    agent.call("buy", json!({"id": "7", "price": 5})).is("deny condition");
    agent.call("buy", json!({"id": "7", "price": 6})).is("allow");
}

/// A session that reads a price of 5 and buys at it, with or without that result.
fn recorded(is_erased: bool) -> Vec<Event> {
    let gate = Gate::new(POLICY);
    let agent = gate.main();
    get(&agent, "a", json!({"price": 5}));
    agent.call("buy", json!({"id": "a", "price": 5})).is("allow");
    let mut events = gate.events();
    for event in events.iter_mut().filter(|_| is_erased) {
        if let Change::Reported(report) = &mut event.change {
            report.result.as_mut().unwrap().erase();
        }
    }
    events
}

#[test]
fn replay_gives_the_values_or_says_that_the_verdict_is_undetermined() {
    let replayed = |is_erased| {
        let mut replay = Replay::new(Some(policy(&POLICY.replace("args.price ==", "args.price <"))));
        recorded(is_erased).iter().for_each(|event| _ = replay.add(event).unwrap());
        replay.finish()
    };
    let [changed] = replayed(false).changed.try_into().unwrap();
    let values: Vec<String> = changed.operands.iter().map(ToString::to_string).collect();
    assert_eq!(values, ["args.price is 5", "facts.item[args.id].price is 5"]);
    let report = replayed(true);
    assert_eq!((report.changed.len(), report.undetermined.len()), (0, 1));
}

#[test]
fn after_a_restart_an_erased_result_permits_nothing() {
    let active = ActivePolicy::new(policy(POLICY), Default::default());
    for (is_erased, verdict) in [(false, Verdict::Allow), (true, Verdict::Deny)] {
        let events = recorded(is_erased);
        let mut session = Session::new(events[1].session.clone());
        events[1..].iter().for_each(|event| _ = session.apply(&active, event.at, &event.change));
        let call = params(&json!({"token": "", "call": "x", "tool": "if_present", "args": {"id": "a"}}));
        let (mut rows, mut new) = (Rows::default(), Vec::new());
        let now = events.last().unwrap().at + "1s".parse().unwrap();
        let mut turn = Turn::begin(&active, &mut session, &mut rows, now, &mut new).unwrap();
        let request = Request::new(call, Salt::default()).unwrap();
        assert_eq!(turn.authorize(0, request).unwrap().verdict, verdict);
    }
}
