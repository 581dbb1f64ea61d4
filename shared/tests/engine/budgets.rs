//! Budgets, and what outcomes do to them.

use remit_shared::protocol::{Ending, Outcome};
use serde_json::json;

use crate::gate::{Agent, Call, Gate, assert_rejected};

const FLEET: &str = "
tools:
  locate: {effect: read}
  refuel: {effect: pay, args: {price: {type: money, max: 1000}}, cost: {eur: price}}
  tolls: {effect: pay, args: {legs.fee: {type: number}}, cost: {eur: legs.fee}}
  wash: {effect: pay, cost: {eur: 10, litres: 200}}
  plan: {effect: read, cost: {tokens: {estimate: 40}}}
roles:
  main: {root: true, tools: ['*'], delegates: {roles: [driver]}, budget: {eur: 100, tokens: 100}}
  driver: {tools: ['*'], delegates: {roles: [driver]}}
";

fn refuel<'a>(agent: &'a Agent, price: &str) -> Call<'a> {
    agent.call("refuel", json!({"price": price}))
}

#[test]
fn a_whole_tree_draws_on_one_pool_before_any_report() {
    let gate = Gate::new(FLEET);
    let main = gate.main();
    let left = main.delegate(json!({"role": "driver"})).delegate(json!({"role": "driver"}));
    let right = main.delegate(json!({"role": "driver"}));
    refuel(&left, "70").is("allow");
    left.end(Ending::Closed);
    refuel(&right, "30.01").is("deny budget");
    assert_eq!(gate.findings()[0].ancestor.as_ref(), Some(&main.id));
    refuel(&right, "30").is("allow");
    refuel(&main, "0.01").is("deny budget");
    refuel(&gate.main(), "100").is("allow");
}

#[test]
fn a_requested_budget_applies_as_well_as_the_roles() {
    let gate = Gate::new(FLEET);
    refuel(&gate.open(json!({"role": "main", "budget": {"eur": 500}})), "101").is("deny budget");
    let thrifty = gate.open(json!({"role": "main", "budget": {"eur": 0.3}}));
    refuel(&thrifty, "0.1").is("allow");
    refuel(&thrifty, "0.2").is("allow");
    refuel(&thrifty, "0.0000000000000000000001").is("deny budget");
}

#[test]
fn a_list_costs_its_sum_and_no_item_may_be_negative() {
    let gate = Gate::new(FLEET);
    let main = gate.main();
    main.call("tolls", json!({"legs": [{"fee": 60}, {"fee": 41}]})).is("deny budget");
    main.call("tolls", json!({"legs": [{"fee": 160}, {"fee": -60}]})).is("deny ceiling");
    main.call("tolls", json!({"legs": [{"fee": 60}, {}]})).is("deny arguments");
    main.call("tolls", json!({"legs": [{"fee": 60}, {"fee": 40}]})).is("allow");
}

#[test]
fn a_call_that_does_not_fit_one_meter_is_charged_on_none() {
    let gate = Gate::new(FLEET);
    let main = gate.open(json!({"role": "main", "budget": {"litres": 199, "calls": 1}}));
    main.call("wash", json!({})).is("deny budget");
    refuel(&main, "100").is("allow");
}

#[test]
fn a_window_slides() {
    let gate = Gate::new(FLEET);
    let main = gate.open(json!({"role": "main", "budget": {"calls": {"limit": 2, "per": "1m"}}}));
    for (pause, expected) in [("1s", "allow"), ("40s", "allow"), ("19s", "deny budget"), ("1s", "allow")] {
        gate.wait(pause);
        main.call("locate", json!({})).is(expected);
    }
    main.call("locate", json!({})).is("deny budget");
}

#[test]
fn only_a_failure_refunds_and_never_on_calls() {
    let gate = Gate::new(FLEET);
    let main = gate.open(json!({"role": "main", "budget": {"calls": 4}}));
    let driver = main.delegate(json!({"role": "driver"}));
    refuel(&driver, "100").failed();
    refuel(&driver, "50").unknown();
    refuel(&driver, "50").ok();
    refuel(&main, "1").is("deny budget");
    main.call("locate", json!({})).failed();
    main.call("locate", json!({})).is("deny budget");
}

#[test]
fn only_the_first_report_of_an_allowed_call_counts() {
    let gate = Gate::new(FLEET);
    let main = gate.main();
    let (paid, refunded) = (refuel(&main, "60"), refuel(&main, "40"));
    paid.unknown();
    paid.failed();
    refunded.failed();
    refunded.failed();
    let denied = refuel(&main, "41").is("deny budget");
    assert_rejected(denied.report(Outcome::Failed, None), "only a call that was allowed");
    refuel(&main, "40").is("allow");
}

#[test]
fn a_late_report_still_counts() {
    let gate = Gate::new(FLEET);
    let main = gate.main();
    let driver = main.delegate(json!({"role": "driver"}));
    let slow = refuel(&driver, "100");
    gate.wait("2h");
    driver.end(Ending::Revoked);
    refuel(&main, "1").is("deny budget");
    slow.failed();
    refuel(&main, "100").is("allow");
}

#[test]
fn a_reported_cost_replaces_an_estimate_and_an_overrun_blocks_that_meter() {
    let gate = Gate::new(FLEET);
    let main = gate.main();
    for tokens in [1, 1, 1, 500] {
        main.call("plan", json!({})).is("allow").report(Outcome::Ok, Some(json!({"tokens": tokens}))).unwrap();
    }
    main.call("plan", json!({})).is("deny budget");
    main.call("locate", json!({})).is("allow");
}

#[test]
fn a_report_cannot_lower_a_cost_that_was_known() {
    let gate = Gate::new(FLEET);
    let main = gate.main();
    let call = refuel(&main, "100");
    assert_rejected(call.report(Outcome::Ok, Some(json!({"eur": -5}))), "not negative");
    assert_rejected(call.report(Outcome::Ok, Some(json!({"euros": 5}))), "no meter");
    call.report(Outcome::Ok, Some(json!({"eur": 0}))).unwrap();
    refuel(&main, "1").is("deny budget");
}

#[test]
fn lasting_budgets_span_sessions_by_subject_or_for_all() {
    let gate = Gate::new(&format!(
        "{FLEET}budgets:
  - {{name: each, meter: eur, limit: 50, per: 1d, by: subject}}
  - {{name: everyone, meter: eur, limit: 170, by: all}}"
    ));
    let spend = |subject: Option<&str>, price, expected| {
        let main = gate.open(json!({"role": "main", "subject": subject}));
        refuel(&main, price).is(expected);
        main.end(Ending::Closed);
    };
    spend(Some("north"), "50", "allow");
    spend(Some("north"), "1", "deny budget");
    spend(None, "50", "allow");
    spend(None, "1", "deny budget");
    gate.wait("1d");
    spend(Some("north"), "50", "allow");
    spend(Some("south"), "21", "deny budget");
    assert_eq!(gate.findings()[0].rule.as_deref(), Some("everyone"));
    spend(Some("south"), "20", "allow");
}

#[test]
fn two_lasting_budgets_on_one_meter_each_count_a_call_once() {
    let budgets = "budgets: [{name: soft, meter: eur, limit: 60}, {name: hard, meter: eur, limit: 80}]";
    let gate = Gate::new(&format!("{FLEET}{budgets}"));
    let main = gate.main();
    refuel(&main, "30").is("allow");
    refuel(&main, "30").is("allow");
    refuel(&main, "1").is("deny budget");
}

#[test]
fn an_overrun_enters_the_window_when_it_is_reported() {
    let gate = Gate::new(FLEET);
    let main = gate.open(json!({"role": "main", "budget": {"tokens": {"limit": 50, "per": "1m"}}}));
    let slow = main.call("plan", json!({}));
    gate.wait("2m");
    slow.report(Outcome::Ok, Some(json!({"tokens": 55}))).unwrap();
    main.call("plan", json!({})).is("deny budget");
    gate.wait("1m");
    main.call("plan", json!({})).is("allow");
}

#[test]
fn an_overrun_stops_what_may_cost_and_not_what_is_free() {
    let gate = Gate::new(
        "tools:
  free: {effect: read, cost: {usd: 0}}
  unpriced: {effect: read, cost: {usd: {estimate: 0}}}
  paid: {effect: read, cost: {usd: {estimate: 1}}}
roles: {main: {root: true, tools: ['*'], budget: {usd: 2}}}
budgets: [{name: ever, meter: usd, limit: 2}]",
    );
    let main = gate.main();
    main.call("paid", json!({})).is("allow").report(Outcome::Ok, Some(json!({"usd": 3}))).unwrap();
    for (tool, verdict) in [("free", "allow"), ("unpriced", "deny budget"), ("paid", "deny budget")] {
        main.call(tool, json!({})).is(verdict);
    }
}
