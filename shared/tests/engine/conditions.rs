//! Conditions: their verdicts, what each party is told, and what an approval covers.

use remit_shared::protocol::{Check, Outcome};
use serde_json::{Value, json};

use crate::gate::{Agent, Gate};

const TOOLS: &str = "
tools:
  get_order:
    effect: read
    args: {id: {type: text}}
    facts: {order: {key: args.id, fields: [total, owner, pin, card.last]}}
    secret: [pin]
  refund:
    effect: pay
    args:
      order: {type: text}
      amount: {type: money, max: 1000}
      to: {type: text, default: ann}
      note: {type: text, optional: true}
      code: {type: text, optional: true, secret: true}
      parts.sum: {type: money, max: 1000, optional: true}
";
const BOTH: &str = "args.amount <= order.total && args.to == order.owner";

/// `more` holds further keys of the condition.
fn policy(require: &str, more: &str) -> String {
    let lets = "let: {order: 'facts.order[args.order]'}";
    format!("{TOOLS}conditions: [{{name: fair, call: {{action: refund}}, {lets}, require: \"{require}\", {more}}}]")
}

fn read(agent: &Agent, id: &str, total: u32) {
    let order = json!({"total": total, "owner": "ann", "pin": 73, "card": {"last": "4242", "memo": "x"}});
    agent.call("get_order", json!({"id": id})).is("allow").returns(Outcome::Ok, order);
}

fn refund(order: &str, amount: u32) -> Value {
    json!({"order": order, "amount": amount})
}

/// The values that an operator sees under each finding of the latest decision.
fn values(gate: &Gate) -> Vec<String> {
    let operands = gate.explained().into_iter().map(|explained| explained.operands);
    operands.map(|operands| operands.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")).collect()
}

#[test]
fn the_operator_sees_the_values_and_neither_the_record_nor_the_model_does() {
    let gate = Gate::new(&policy(BOTH, ""));
    let agent = gate.main();
    read(&agent, "A", 417);
    agent.call("refund", refund("A", 417)).is("allow");
    let reason = agent.call("refund", refund("A", 953)).is("deny condition").decision.reason.unwrap();
    assert!(reason.starts_with("This `amount` does not meet the rule `fair`. Do not try"), "{reason}");
    assert_eq!(values(&gate), ["args.amount is 953, order.total is 417"]);

    let [finding] = gate.findings().try_into().unwrap();
    assert_eq!(finding.message, "fair: `args.amount <= order.total` is false");
    assert_eq!(finding.causes.iter().map(|cause| cause.tool.as_str()).collect::<Vec<_>>(), ["get_order"]);
}

#[test]
fn the_model_is_told_which_tool_to_call_first_if_it_may_call_one() {
    let mend = "Call `get_order` first. If it returns the record that this call's `order` names, call again.";
    for require in [BOTH, "args.order in facts.order"] {
        let gate = Gate::new(&policy(require, "reason: Be fair."));
        let told = |agent: Agent| agent.call("refund", refund("A", 1)).is("deny condition").decision.reason.unwrap();
        assert_eq!(told(gate.main()), format!("Be fair. {mend}"));
        assert_eq!(told(gate.open(json!({"role": "main", "scope": {"tools": ["refund"]}}))), "Be fair.");
    }
}

#[test]
fn a_call_held_for_want_of_a_fact_has_one_question_and_passes_once_that_is_read() {
    let gate = Gate::new(&policy(BOTH, "verdict: ask"));
    let agent = gate.main();
    let reason = agent.call("refund", refund("A", 1)).is("ask condition").decision.reason.unwrap();
    assert!(reason.contains("Call `get_order`") && gate.findings().len() == 1, "{reason}");
    read(&agent, "A", 1);
    agent.call("refund", refund("A", 1)).is("allow");
    assert_eq!(agent.questions(), 0);
}

#[test]
fn the_model_is_never_sent_to_a_tool_that_does_more_than_read() {
    for (effect, is_named) in [("read", true), ("write", false), ("pay", false), ("send", false), ("delete", false)] {
        let gate = Gate::new(&policy(BOTH, "").replace("effect: read", &format!("effect: {effect}")));
        let reason = gate.main().call("refund", refund("A", 1)).decision.reason.unwrap();
        assert_eq!(reason.contains("get_order"), is_named, "{reason}");
    }
}

#[test]
fn the_model_is_told_each_argument_of_the_clause() {
    let gate = Gate::new(&policy("args.to == args.order", ""));
    let reason = gate.main().call("refund", refund("A", 1)).is("deny condition").decision.reason.unwrap();
    assert!(reason.starts_with("This call's `to` and `order` do not meet the rule `fair`."), "{reason}");
}

#[test]
fn arguments_are_read_as_the_tool_will_take_them() {
    for (require, more, verdict) in [
        ("args.to == 'ann'", json!({}), "allow"),
        ("args.to == 'ann'", json!({"to": null}), "allow"),
        ("args.to == 'ann'", json!({"to": "bo"}), "deny condition"),
        ("!has(args.note)", json!({"note": null}), "allow"),
        ("!has(args.note)", json!({"note": ""}), "deny condition"),
        ("args.note != 'x'", json!({}), "deny condition"),
        ("args.amount == 0.3", json!({"amount": "0.30"}), "allow"),
        ("sum(args.parts.map(it, it.sum)) == 0.3", json!({"parts": [{"sum": "0.1"}, {"sum": 0.2}]}), "allow"),
        ("tool == 'refund' && role == 'main' && subject == 'ann'", json!({}), "allow"),
    ] {
        let gate =
            Gate::new(&format!("{TOOLS}conditions: [{{name: r, call: {{action: refund}}, require: \"{require}\"}}]"));
        let mut args = refund("A", 1);
        args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        gate.open(json!({"role": "main", "subject": "ann"})).call("refund", args).is(verdict);
    }
}

#[test]
fn a_dotted_field_keeps_only_that_part() {
    let gate = Gate::new(&policy("order.card == {'last': '4242'}", ""));
    let agent = gate.main();
    read(&agent, "A", 1);
    agent.call("refund", refund("A", 1)).is("allow");
}

#[test]
fn no_value_that_comes_from_a_secret_is_shown() {
    for (require, shown) in [
        ("args.amount == order.pin", "args.amount is 5, order.pin is [secret]"),
        ("args.amount == order.pin + 1", "args.amount is 5, order.pin + 1 is [secret]"),
        ("args.amount == order.total", "args.amount is 5, order.total is 40"),
        ("args.code == order.owner", "args.code is [secret], order.owner is \"ann\""),
    ] {
        let gate = Gate::new(&policy(require, ""));
        let agent = gate.main();
        read(&agent, "A", 40);
        agent.call("refund", json!({"order": "A", "amount": 5, "code": "q7"})).is("deny condition");
        assert_eq!(values(&gate), [shown]);
    }
}

#[test]
fn whoever_approves_sees_every_clause_that_fails() {
    let gate = Gate::new(&policy(BOTH, "verdict: ask"));
    let agent = gate.main();
    read(&agent, "A", 40);
    let held = agent.call("refund", json!({"order": "A", "amount": 50, "to": "bo"})).is("ask condition");
    let [card] = agent.turn(|turn| Ok(turn.approvals()?)).unwrap().try_into().unwrap();
    assert_eq!(card.findings, gate.explained());
    assert_eq!(values(&gate), ["args.amount is 50, order.total is 40", "args.to is \"bo\", order.owner is \"ann\""]);
    held.approve().collect().is("allow");
}

#[test]
fn a_grant_does_not_cover_a_fact_that_has_changed_since() {
    for (later_total, verdict) in [(40, "allow"), (10, "ask condition"), (60, "allow")] {
        // Without a lift, only the finding itself tells the two questions apart.
        let gate =
            Gate::new(&policy(BOTH, "verdict: ask").replace("effect: pay", "effect: pay\n    for_session: false"));
        let agent = gate.main();
        read(&agent, "A", 40);
        let held = agent.call("refund", refund("A", 50)).is("ask condition");
        held.approve();
        read(&agent, "A", later_total);
        held.collect().is(verdict);
    }
}

#[test]
fn a_yes_for_the_session_covers_only_the_same_arguments_and_facts() {
    let gate = Gate::new(&policy("order.total < 30", "verdict: ask"));
    let agent = gate.main();
    ["A", "B"].into_iter().for_each(|id| read(&agent, id, 40));
    let held = agent.call("refund", refund("A", 1)).is("ask condition");
    assert_eq!(
        gate.findings()[0].lift.as_ref().unwrap().about,
        "the rule fair for refund with the same order and facts"
    );
    held.approve_for_session();
    read(&agent, "A", 40);
    agent.call("refund", refund("A", 2)).is("allow");
    agent.call("refund", refund("B", 2)).is("ask condition");
    read(&agent, "A", 41);
    agent.call("refund", refund("A", 3)).is("ask condition");
}

#[test]
fn the_time_is_that_of_the_call_and_then_of_the_collection() {
    let hours = "{name: hours, call: {action: refund}, require: \"now.getHours('Europe/Berlin') < 10\"}";
    let large = "{name: large, call: {action: refund}, require: args.amount < 100, verdict: ask}";
    let gate = Gate::new(&format!("{TOOLS}conditions: [{hours}, {large}]"));
    let agent = gate.main();
    gate.wait("59m");
    let held = agent.call("refund", refund("A", 100)).is("ask condition");
    gate.wait("2m");
    held.approve().collect().is("deny condition");
}

#[test]
fn a_condition_has_its_own_mode_and_approvers() {
    let gate = Gate::new(&policy(BOTH, "mode: audit"));
    gate.main().call("refund", refund("A", 1)).is("allow");
    assert_eq!(gate.findings().iter().map(|it| (it.check, it.audit)).collect::<Vec<_>>(), [(Check::Condition, true)]);

    let gate = Gate::new(&policy("args.amount < 5", "verdict: ask, approvers: {groups: [user]}, reason: It is a lot."));
    let question = gate.main().call("refund", refund("A", 9)).is("ask condition").decision.question.unwrap();
    assert!(question.text.contains("fair: `args.amount < 5` is false (\"9\"). It is a lot."), "{}", question.text);
}

#[test]
fn a_reload_takes_facts_from_the_whole_history() {
    let gate = Gate::new(&TOOLS.replace("    facts:", "    # facts:"));
    let agent = gate.main();
    read(&agent, "A", 40);
    gate.reload(&policy(BOTH, ""));
    agent.call("refund", refund("A", 41)).is("deny condition");
    agent.call("refund", refund("A", 40)).is("allow");
}
