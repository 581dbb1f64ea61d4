//! `result` on a sequence's `needs`, and on a rule's `until`.

use remit_shared::protocol::Outcome;
use serde_json::{Value, json};

use crate::gate::{Agent, Call, Gate};

const TOOLS: &str = "
tools:
  review: {effect: read, args: &claim {claim: {type: text}}}
  override: {effect: read, args: *claim}
  audit: {effect: read, args: *claim}
  refund: {effect: write, args: *claim}
";
const REACHES: [&str; 3] = ["", "same: [claim],", "same: [claim], across: subject, within: 1d,"];

fn sequence(keys: &str) -> Gate {
    Gate::new(&format!("{TOOLS}sequences: [{{name: rule, call: {{action: refund}}, {keys}}}]"))
}

fn call<'a>(agent: &'a Agent, tool: &str) -> Call<'a> {
    agent.call(tool, json!({"claim": "k7"}))
}

#[test]
fn only_an_ok_result_that_certainly_matches_is_a_prerequisite() {
    let good = json!({"granted": true, "risk": {"score": 29.9}});
    let cases = [
        (Outcome::Ok, good.clone(), "allow"),
        (Outcome::Ok, Value::String(good.to_string()), "allow"),
        (Outcome::Ok, json!({"granted": true, "risk": {"score": "4.50"}}), "allow"),
        (Outcome::Unknown, good.clone(), "deny sequence"),
        (Outcome::Failed, good, "deny sequence"),
        (Outcome::Ok, json!({"granted": false, "risk": {"score": 1}}), "deny sequence"),
        (Outcome::Ok, json!({"granted": true, "risk": {"score": 30}}), "deny sequence"),
        (Outcome::Ok, json!({"granted": true, "risk": {"score": "low"}}), "deny sequence"),
        (Outcome::Ok, json!({"granted": true}), "deny sequence"),
        (Outcome::Ok, json!({"granted": [true, false], "risk": {"score": 1}}), "deny sequence"),
    ];
    for reach in REACHES {
        for (outcome, result, verdict) in cases.clone() {
            let gate = sequence(&format!(
                "{reach} needs: {{action: review, result: {{granted: true, risk.score: {{under: 30}}}}}}"
            ));
            let main = gate.main();
            call(&main, "review").returns(outcome, result);
            call(&main, "refund").is(verdict);
        }
    }
}

#[test]
fn fields_of_different_records_do_not_add_up_to_a_match() {
    let (whole, parts) = (json!({"granted": true, "risk": 3}), json!([{"granted": true}, {"risk": 3}]));
    for (start, result, verdict) in [
        ("", parts.clone(), "deny sequence"),
        ("", json!([whole, {"note": "seen"}]), "allow"),
        ("reviews.", json!({"reviews": parts}), "deny sequence"),
        ("reviews.", json!({"reviews": [whole]}), "allow"),
        ("by.*.", json!({"by": {"a": {"granted": true}, "b": {"risk": 3}}}), "deny sequence"),
        ("by.*.", json!({"by": {"a": whole}}), "allow"),
    ] {
        let gate = sequence(&format!(
            "needs: {{action: review, result: {{{start}granted: true, {start}risk: {{under: 30}}}}}}"
        ));
        let main = gate.main();
        call(&main, "review").returns(Outcome::Ok, result);
        call(&main, "refund").is(verdict);
    }
}

#[test]
fn each_alternative_has_its_own_result() {
    let gate = sequence(
        "once: true, needs: [{action: review, result: {code: 0}}, {action: audit, result: {code: 1}}, {action: override}]",
    );
    let main = gate.main();
    for (tool, code, verdict) in [
        ("review", 1.0, "deny sequence"),
        ("review", 0.0, "allow"),
        ("audit", 0.0, "deny sequence"),
        ("audit", 1.0, "allow"),
        ("override", 2.0, "allow"),
    ] {
        call(&main, tool).returns(Outcome::Ok, json!({"code": code}));
        call(&main, "refund").is(verdict);
    }
}

#[test]
fn a_sequence_waits_for_its_until_and_is_cleared_unless_the_result_rules_that_out() {
    let cases = [
        (Outcome::Ok, json!({"fraud": false}), "allow"),
        (Outcome::Failed, json!("no such claim"), "allow"),
        (Outcome::Ok, json!({"fraud": true}), "deny sequence"),
        (Outcome::Failed, json!({"fraud": true}), "deny sequence"),
        (Outcome::Ok, json!({}), "deny sequence"),
        (Outcome::Unknown, json!({"fraud": false}), "deny sequence"),
    ];
    for reach in REACHES {
        for (outcome, result, verdict) in cases.clone() {
            let gate = sequence(&format!(
                "{reach} needs: {{action: review}}, until: {{action: audit, result: {{fraud: true}}}}"
            ));
            let main = gate.main();
            call(&main, "review").ok();
            let audit = call(&main, "audit");
            call(&main, "refund").is("deny sequence");
            audit.returns(outcome, result);
            call(&main, "refund").is(verdict);
            call(&main, "review").ok();
            call(&main, "refund").is("allow");
        }
    }
}

#[test]
fn a_composition_is_cleared_only_by_a_result_that_certainly_matches() {
    for reach in REACHES {
        let until = "until: {action: audit, result: {fraud: false}}";
        let pattern = "pattern: [{action: override}, {action: refund}]";
        let gate = Gate::new(&format!("{TOOLS}compositions: [{{name: rule, {reach} {pattern}, {until}}}]"));
        let main = gate.main();
        call(&main, "override").ok();
        for result in [json!({"fraud": true}), json!({}), json!("fraud: false")] {
            call(&main, "audit").returns(Outcome::Ok, result);
            call(&main, "refund").is("deny composition");
        }
        call(&main, "audit").returns(Outcome::Ok, json!({"fraud": false}));
        call(&main, "refund").is("allow");
    }
}

#[test]
fn a_vouch_compares_numbers() {
    let gate = Gate::new(
        "
tools:
  list: {effect: read, vouches: {payee: {field: id, if: {age: {over: 30}}}}}
  pay: {effect: pay, args: {to: {type: text, in: {known: payee}}}}",
    );
    let main = gate.main();
    let payees = json!([{"id": "a", "age": 31}, {"id": "b", "age": "30.5"}, {"id": "c", "age": 30}, {"id": "d"}]);
    main.call("list", json!({})).returns(Outcome::Ok, payees);
    for (to, verdict) in [("a", "allow"), ("b", "allow"), ("c", "deny arguments"), ("d", "deny arguments")] {
        main.call("pay", json!({"to": to})).is(verdict);
    }
}
