//! Costs and limits that an expression gives.

use remit_shared::protocol::Outcome;
use serde_json::{Value, json};

use crate::gate::{Agent, Call, Gate};

const SHOP: &str = "
tools:
  get_order: {effect: read, args: {id: {type: text}}, facts: {order: {key: args.id, fields: [total]}}}
  refund: {effect: pay, args: &refund {order: {type: text}, sum: {type: money, max: 999}}, cost: {usd: sum}}
  large_refund: {effect: pay, approval: always, args: *refund, cost: {usd: sum}}
  reorder: {effect: pay, args: {order: {type: text}}, cost: {eur: {compute: 'facts.order[args.order].total'}}}
  split: {effect: pay, args: {parts: {type: number}}, cost: {eur: {compute: '100 / args.parts'}}}
roles: {main: {root: true, tools: ['*'], delegates: {roles: [main]}, budget: {eur: 100}}}
budgets: [{name: per-order, meter: usd, by: args.order, limit: {compute: 'facts.order[args.order].total'}}]
";

fn look<'a>(agent: &'a Agent<'a>, total: impl Into<Value>) -> &'a Agent<'a> {
    agent.call("get_order", json!({"id": "A"})).returns(Outcome::Ok, json!({"total": total.into()}));
    agent
}

fn refund<'a>(agent: &'a Agent, sum: impl Into<Value>) -> Call<'a> {
    agent.call("refund", json!({"order": "A", "sum": sum.into()}))
}

fn reorder<'a>(agent: &'a Agent) -> Call<'a> {
    agent.call("reorder", json!({"order": "A"}))
}

#[test]
fn a_missing_fact_denies_and_names_the_tool_that_gives_it() {
    let gate = Gate::new(SHOP);
    let main = gate.main();
    for call in [refund(&main, 1), reorder(&main)] {
        let reason = call.is("deny budget").decision.reason.unwrap();
        assert!(
            reason.contains("Call `get_order` first. If it returns the record that this call's `order`"),
            "{reason}"
        );
    }
}

#[test]
fn what_is_not_a_cost_or_a_limit_denies() {
    for total in [json!("plenty"), json!(null), json!([1]), json!(-1)] {
        let gate = Gate::new(SHOP);
        let main = gate.main();
        refund(look(&main, total), "0.01").is("deny budget");
        reorder(&main).is("deny budget");
        main.call("split", json!({"parts": 0})).is("deny budget");
    }
}

#[test]
fn an_amount_that_a_tool_gave_as_text_is_a_cost_and_a_limit() {
    let gate = Gate::new(SHOP);
    let main = gate.main();
    refund(look(&main, "40.00"), "40.01").is("deny budget");
    refund(&main, 40).is("allow");
    for verdict in ["allow", "allow", "deny budget"] {
        reorder(&main).is(verdict);
    }
}

#[test]
fn the_model_is_told_which_budget_is_in_the_way_and_no_amount() {
    let gate = Gate::new(SHOP);
    let main = gate.main();
    let reason = refund(look(&main, 40), 41).is("deny budget").decision.reason.unwrap();
    assert!(reason.starts_with("This does not fit the budget `per-order` (`usd` for each `order`)."), "{reason}");
    assert!(!reason.contains(|c: char| c.is_ascii_digit()), "{reason}");
}

#[test]
fn a_pool_is_held_to_the_limit_that_the_calling_session_last_read() {
    let gate = Gate::new(SHOP);
    let (first, second) = (gate.main(), gate.main());
    let paid = refund(look(&first, 40), 25).is("allow");
    refund(&second, 1).is("deny budget");
    refund(look(&second, 30), "5.01").is("deny budget");
    refund(&second, 5).is("allow");
    paid.failed();
    refund(&first, 36).is("deny budget");
    refund(&first, 35).is("allow");
}

#[test]
fn a_failure_refunds_what_was_charged_though_the_fact_has_changed() {
    let gate = Gate::new(SHOP);
    let main = gate.main();
    let child = main.delegate(json!({"role": "main", "budget": {"eur": 60}}));
    reorder(look(&main, 40)).is("allow").ok();
    let failing = reorder(&child).is("allow");
    reorder(look(&main, 70)).is("deny budget");
    gate.reload(SHOP);
    failing.failed();
    look(&main, 61);
    reorder(&main).is("deny budget");
    look(&main, 60);
    reorder(&child).is("allow");
}

#[test]
fn rounding_goes_against_the_caller() {
    // Both come to 19 places exactly. A quotient that does not end is rounded by the expression, to 12.
    let shop =
        SHOP.replace("limit: {compute: 'facts.order[args.order].total'", "limit: {compute: '0.6666666666666666669'");
    let gate = Gate::new(&shop.replace("100 / args.parts", "99.9999999999999999999 / args.parts"));
    let main = gate.main();
    for verdict in ["allow", "allow", "deny budget"] {
        main.call("split", json!({"parts": 3})).is(verdict);
    }
    refund(&main, "0.666666666666666667").is("deny budget");
    refund(&main, "0.666666666666666666").is("allow");
}

#[test]
fn a_computed_limit_without_by_keeps_what_a_fixed_one_had_counted() {
    let with_limit = |limit| SHOP.replace("by: args.order, limit: {compute: 'facts.order[args.order].total'}", limit);
    let gate = Gate::new(&with_limit("limit: 50"));
    let main = gate.main();
    let paid = refund(&main, 50).is("allow");
    gate.reload(&with_limit("limit: {compute: \"subject != null && subject == 'vip' ? 80 : 50\"}"));
    refund(&main, 1).is("deny budget");
    refund(&gate.open(json!({"role": "main", "subject": "vip"})), 30).is("allow");
    paid.failed();
    refund(&main, 21).is("deny budget");
    refund(&main, 20).is("allow");
}

#[test]
fn a_limit_is_never_stored_or_told_and_is_shown_only_if_it_is_no_secret() {
    for (marking, shown) in [("", vec!["917.53"]), ("secret: [total], ", vec![])] {
        let gate = Gate::new(&SHOP.replace("facts: {", &format!("{marking}facts: {{")));
        let main = gate.main();
        refund(look(&main, 917.53), 918).is("deny budget");
        let findings = gate.findings();
        assert!(!format!("{findings:?}").contains("917.53"), "{findings:?}");
        assert_eq!(findings[0].causes[0].tool, "get_order");
        let operand = gate.explained()[0].operands[0].to_string();
        assert!(operand.starts_with("facts.order[args.order].total is "), "{operand}");
        assert_eq!(operand.ends_with("917.53"), marking.is_empty(), "{operand}");

        refund(&main, 1).is("allow");
        main.call("large_refund", json!({"order": "A", "sum": 2})).is("ask approval");
        let of_approval = main.turn(|turn| Ok(turn.approvals()?)).unwrap().remove(0).budgets;
        for gauges in [of_approval, main.turn(|turn| turn.describe(0)).unwrap().budgets] {
            let limits: Vec<String> = gauges.iter().filter(|it| it.lasting).map(|it| it.limit.to_string()).collect();
            assert_eq!(limits, shown);
        }
    }
}
