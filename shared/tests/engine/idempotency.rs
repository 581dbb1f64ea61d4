//! Idempotency keys and call ids.

use remit_shared::protocol::Ending;
use serde_json::{Value, json};

use crate::gate::{Agent, Call, Gate};

const TICKETS: &str = "
tools:
  'book_*':
    effect: pay
    args: {fare: {type: money, max: 500}, ref: {type: text, optional: true}}
    idempotency_key: ref
    cost: {gbp: fare}
  reserve: {effect: write, args: {seat.ref: {type: any}}, idempotency_key: seat.ref}
roles:
  main: {root: true, tools: ['*'], delegates: {roles: [main]}, budget: {gbp: 100}}
";

fn book<'a>(agent: &'a Agent, fare: impl Into<Value>, key: impl Into<Value>) -> Call<'a> {
    agent.call("book_train", json!({"fare": fare.into(), "ref": key.into()}))
}

#[test]
fn a_key_must_be_given_and_not_blank() {
    let gate = Gate::new(TICKETS);
    let main = gate.main();
    for key in [json!(null), json!(""), json!(" \t\u{a0}")] {
        book(&main, 1, key).is("deny idempotency");
    }
    main.call("reserve", json!({"seat": {"ref": " "}})).is("deny idempotency");
}

#[test]
fn a_used_key_cannot_ride_in_a_list_behind_a_fresh_one() {
    let gate = Gate::new(TICKETS);
    let main = gate.main();
    main.call("reserve", json!({"seat": {"ref": "used"}})).ok();
    main.call("reserve", json!({"seat": [{"ref": "fresh"}, {"ref": "used"}]})).is("deny idempotency");
    main.call("reserve", json!({"seat": {"ref": "fresh"}})).is("allow");
}

#[test]
fn a_key_is_taken_in_flight_and_after_success_and_free_after_failure() {
    let gate = Gate::new(TICKETS);
    let main = gate.main();
    let first = book(&main, 1, "k");
    book(&main, 1, "k").is("deny idempotency");
    first.failed();
    book(&main, 2, "k").is("allow").ok();
    book(&main, 2, "k").is("deny idempotency");
}

#[test]
fn a_key_belongs_to_its_tool_and_subject_until_it_is_forgotten() {
    let gate = Gate::new(TICKETS);
    let of = |subject| gate.open(json!({"role": "main", "subject": subject}));
    book(&of("ann"), 1, "k").ok();
    book(&of("bo"), 1, "k").is("allow");
    of("ann").call("book_ferry", json!({"fare": 1, "ref": "k"})).is("allow");
    gate.wait("29d");
    book(&of("ann"), 1, "k").is("deny idempotency");
    gate.wait("1d");
    book(&of("ann"), 1, "k").is("allow");
}

#[test]
fn after_an_unknown_outcome_equal_arguments_ask_and_others_are_denied() {
    let gate = Gate::new(TICKETS);
    let main = gate.main();
    book(&main, 5, "k").unknown();
    book(&main, 6, "k").is("deny idempotency");
    book(&main, "5.00", "k").is("ask idempotency").approve_for_session().collect().is("allow").failed();
    // The retry failed, but the first attempt is as doubtful as it was.
    book(&main, 5, "k").is("ask idempotency");
}

#[test]
fn a_call_is_unknown_when_it_is_overdue_or_its_agent_ends_until_a_report_comes() {
    let gate = Gate::new(TICKETS);
    let (main, other) = (gate.main(), gate.main());
    let child = main.delegate(json!({"role": "main"}));
    let (stranded, slow) = (book(&child, 1, "stranded"), book(&main, 1, "slow"));
    child.end(Ending::Closed);
    book(&other, 1, "stranded").is("ask idempotency");
    book(&other, 1, "slow").is("deny idempotency");
    gate.wait("1h");
    let retry = book(&other, 1, "slow").is("ask idempotency");
    slow.ok();
    retry.approve().collect().is("deny idempotency");
    stranded.failed();
    book(&other, 1, "stranded").is("allow");
}

#[test]
fn a_call_sent_again_repeats_its_decision_at_no_cost() {
    let gate = Gate::new(TICKETS);
    let main = gate.main();
    let allowed = book(&main, 60, "a").is("allow").again().is("allow").again().is("allow");
    let denied = book(&main, 41, "b").is("deny budget");
    book(&main, 40, "c").is("allow");
    allowed.failed();
    denied.again().is("deny budget");
    allowed.again().is("deny idempotency");
}

#[test]
fn an_id_is_one_agents_and_is_for_one_content() {
    let gate = Gate::new(TICKETS);
    let main = gate.main();
    let id = json!({"call": "only"});
    let first = main.call_with("book_train", json!({"fare": 1, "ref": "a"}), id.clone());
    main.call_with("book_train", json!({"fare": 1, "ref": "b"}), id.clone()).is("deny idempotency");
    main.call_with("book_ferry", json!({"fare": 1, "ref": "a"}), id.clone()).is("deny idempotency");
    first.again().is("allow");
    main.delegate(json!({"role": "main"})).call_with("book_train", json!({"fare": 1, "ref": "b"}), id).is("allow");
    main.end(Ending::Revoked);
    first.again().is("deny identity");
}

const INVOICES: &str = "
tools:
  pay:
    effect: pay
    args: {vendor: {type: email}, invoice: {type: text, optional: true}, part: {type: number, default: 1}}
    idempotency_key: [vendor, invoice, part]
    idempotency_by: all
";

fn pay<'a>(agent: &'a Agent, vendor: &str, invoice: impl Into<Value>) -> Call<'a> {
    agent.call("pay", json!({"vendor": vendor, "invoice": invoice.into()}))
}

#[test]
fn a_key_of_several_arguments_is_used_when_all_of_them_are_equal() {
    let gate = Gate::new(INVOICES);
    let main = gate.main();
    pay(&main, "a@x.test", "7").is("allow").ok();
    main.call("pay", r#"{"vendor": "A@X.test", "invoice": "7", "part": 1.0}"#).is("deny idempotency");
    main.call("pay", json!({"vendor": "a@x.test", "invoice": "7", "part": 2})).is("allow");
    pay(&main, "b@x.test", "7").is("allow");
    pay(&main, "a@x.test", "8").is("allow");
    for missing in [json!(null), json!(" ")] {
        let denied = pay(&main, "c@x.test", missing).is("deny idempotency");
        assert!(denied.decision.reason.unwrap().contains("`invoice`"));
    }
}

#[test]
fn a_key_by_all_binds_every_subject_and_is_filled_from_history() {
    let by_subject = INVOICES.replace("by: all", "by: subject");
    let gate = Gate::new(&by_subject);
    let [ann, bo, cy] = ["ann", "bo", "cy"].map(|subject| gate.open(json!({"role": "main", "subject": subject})));
    let [first, second] = [&ann, &bo].map(|agent| pay(agent, "a@x.test", "7").is("allow"));
    gate.reload(INVOICES);
    first.failed();
    pay(&cy, "a@x.test", "7").is("deny idempotency");
    second.failed();
    pay(&cy, "a@x.test", "7").is("allow");
}
