//! Lasting budgets that are divided by an argument.

use remit_shared::protocol::{Gauge, Outcome};
use serde_json::{Value, json};

use crate::gate::{Agent, Call, Gate};

const TOOLS: &str = "
tools:
  pay:
    effect: pay
    args: {vendor: {type: email, optional: true}, sum: {type: money, max: 500}}
    cost: {eur: sum}
  order: {effect: pay, approval: always, args: {vendor: {type: email}}, cost: {eur: {estimate: 30}}}
  mail: {effect: send, args: {to: {type: email, list: true}}, cost: {mails: 1}}
  fetch: {effect: read, args: {url: {type: url}}}
";

fn with(budget: &str) -> String {
    format!("{TOOLS}budgets: [{{name: each, {budget}}}]")
}

fn per_vendor() -> String {
    with("meter: eur, limit: 100, by: args.vendor")
}

fn pay<'a>(agent: &'a Agent, vendor: impl Into<Value>, sum: u32) -> Call<'a> {
    agent.call("pay", json!({"vendor": vendor.into(), "sum": sum}))
}

#[test]
fn each_value_has_one_pool_however_it_is_spelt_and_whoever_asks() {
    let gate = Gate::new(&per_vendor());
    pay(&gate.main(), "a@x.test", 60).is("allow").ok();
    gate.wait("900d");
    let other = gate.open(json!({"role": "main", "subject": "bo"}));
    pay(&other, "A@X.TEST", 41).is("deny budget");
    assert_eq!(gate.findings()[0].message, "41 eur does not fit: each for this vendor has 40 of 100 left");
    pay(&other, "b@x.test", 100).is("allow");
    pay(&other, "A@X.TEST", 40).is("allow");
}

#[test]
fn a_pool_may_be_one_subjects_and_have_a_window() {
    let gate = Gate::new(&with("meter: eur, limit: 100, per: 10m, by: [subject, args.vendor]"));
    let [ann, bo] = ["ann", "bo"].map(|subject| gate.open(json!({"role": "main", "subject": subject})));
    pay(&ann, "a@x.test", 100).is("allow");
    pay(&bo, "a@x.test", 100).is("allow");
    pay(&ann, "a@x.test", 1).is("deny budget");
    gate.wait("10m");
    pay(&ann, "a@x.test", 100).is("allow");
}

#[test]
fn a_call_without_the_argument_is_denied_unless_it_is_free() {
    let gate = Gate::new(&per_vendor());
    let main = gate.main();
    assert!(pay(&main, Value::Null, 1).is("deny budget").decision.reason.unwrap().contains("`vendor`"));
    pay(&main, Value::Null, 0).is("allow");
}

#[test]
fn each_value_of_a_list_is_charged_in_full_and_once() {
    let gate = Gate::new(&with("meter: mails, limit: 2, by: args.to"));
    let main = gate.main();
    let mail = |to: &[&str]| main.call("mail", json!({"to": to}));
    mail(&["a@x.test", "A@x.test"]).is("allow");
    let both = mail(&["a@x.test", "b@x.test"]).is("allow");
    mail(&["c@x.test", "a@x.test"]).is("deny budget");
    both.failed();
    mail(&["c@x.test", "a@x.test"]).is("allow");
    mail(&[]).is("deny budget");
}

#[test]
fn on_calls_it_counts_the_tools_that_have_the_argument() {
    let gate = Gate::new(&with("meter: calls, limit: 1, by: args.url"));
    let main = gate.main();
    main.call("fetch", json!({"url": "https://x.test/a"})).is("allow");
    main.call("fetch", json!({"url": "http://X.test/a#again"})).is("deny budget");
    main.call("fetch", json!({"url": "https://x.test/b"})).is("allow");
    pay(&main, "a@x.test", 1).is("allow");
    pay(&main, "a@x.test", 1).is("allow");
}

#[test]
fn a_report_corrects_the_pool_that_was_charged_even_after_a_reload_has_added_it() {
    let gate = Gate::new(TOOLS);
    let main = gate.main();
    let paid = pay(&main, "a@x.test", 70).is("allow");
    let ordered = main.call("order", json!({"vendor": "a@x.test"})).approve().collect().is("allow");
    pay(&main, "b@x.test", 100).is("allow");
    gate.reload(&per_vendor());
    pay(&main, "a@x.test", 1).is("deny budget");
    paid.failed();
    ordered.report(Outcome::Ok, Some(json!({"eur": 45}))).unwrap();
    pay(&main, "b@x.test", 1).is("deny budget");
    pay(&main, "a@x.test", 56).is("deny budget");
    pay(&main, "a@x.test", 55).is("allow");
}

#[test]
fn an_operator_sees_the_held_calls_pool_and_the_sessions_latest() {
    let gate = Gate::new(&per_vendor());
    let main = gate.main();
    let shown = |gauges: Vec<Gauge>| gauges.iter().map(|it| format!("{} {:?}", it.spent, it.by)).collect::<Vec<_>>();
    let of_agent = || shown(main.turn(|turn| turn.describe(0)).unwrap().budgets);
    assert_eq!(of_agent(), [""; 0]);
    pay(&main, "a@x.test", 60).is("allow");
    pay(&main, "b@x.test", 5).is("allow");
    main.call("order", json!({"vendor": "a@x.test"})).is("ask approval");
    assert_eq!(shown(main.turn(|turn| Ok(turn.approvals()?)).unwrap().remove(0).budgets), [r#"60 ["vendor"]"#]);
    assert_eq!(of_agent(), [r#"5 ["vendor"]"#]);
}
