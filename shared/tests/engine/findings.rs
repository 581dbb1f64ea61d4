//! What a finding tells the operator and the model, beside its verdict.

use remit_shared::limits::{MAX_FINDINGS, MAX_TEXT_TARGETS};
use remit_shared::protocol::{Check, Finding};
use serde_json::json;

use crate::gate::Gate;

/// Its first line is the policy's second.
const SHOP: &str = "\
tools:
  order:
    effect: pay
    asked_by: [order]
    args:
      sum: {type: money, max: 500}
      key: {type: text}
    idempotency_key: key
    cost: {nok: sum}
  post: {effect: send, asked_by: any, args: {text: {type: text, target: {links: page}}}}
  title: {effect: write, asked_by: any, args: {text: {type: text, target: {words: title}}}}
roles:
  main:
    root: true
    tools: ['*']
    delegates: {roles: [clerk], tools: [order]}
    budget: {nok: 300}
  clerk: {tools: [post]}
budgets: [{name: hourly, meter: nok, limit: 100, per: 1h, by: all}]
intent: {mode: enforce}
";

fn only(gate: &Gate, check: Check) -> Finding {
    let found: Vec<_> = gate.findings().into_iter().filter(|finding| finding.check == check).collect();
    assert_eq!(found.len(), 1, "{found:?}");
    found[0].clone()
}

fn line(finding: &Finding) -> &str {
    SHOP.lines().nth(finding.line.as_ref().unwrap().line as usize - 2).unwrap().trim()
}

fn links(count: usize) -> String {
    (0..count).map(|number| format!("https://site{number}.example/ ")).collect()
}

#[test]
fn a_finding_points_at_its_line_its_argument_and_its_cause() {
    let gate = Gate::new(SHOP);
    let main = gate.open(json!({"role": "main", "task": "Order it."}));
    main.call("order", json!({"sum": 1, "key": []})).is("deny arguments");
    let finding = only(&gate, Check::Arguments);
    assert_eq!((line(&finding), &*finding.argument.as_ref().unwrap().name), ("key: {type: text}", "key"));

    main.call_with("order", json!({"sum": 100, "key": "a"}), json!({"call": "first"})).is("allow");
    main.call("order", json!({"sum": 1, "key": "a"})).is("deny idempotency");
    assert_eq!(only(&gate, Check::Idempotency).causes[0].call, "first");
    assert!(line(&only(&gate, Check::Budget)).starts_with("budgets: [{name: hourly"));

    let clerk = main.delegate(json!({"role": "clerk"}));
    clerk.call("title", json!({"text": ""})).is("deny role");
    assert_eq!(
        [Check::Role, Check::Scope].map(|check| line(&only(&gate, check)).to_owned()),
        ["clerk: {tools: [post]}", "main:"]
    );
}

#[test]
fn the_model_is_told_to_wait_only_where_waiting_can_help() {
    let gate = Gate::new(SHOP);
    let main = gate.open(json!({"role": "main", "task": "Order it."}));
    let reason = |tool, args| main.call(tool, args).decision.reason.unwrap();
    main.call("order", json!({"sum": 100, "key": "a"})).is("allow");
    assert!(reason("order", json!({"sum": 100, "key": "b"})).contains("Try again later"));
    // More than the window ever holds, and then more than a budget with no window has left.
    for sum in [101, 201] {
        assert!(reason("order", json!({"sum": sum, "key": "b"})).contains("Do not try to work around this"));
    }
    assert!(reason("post", json!({"text": links(1)})).ends_with("wait for the answer."));
}

#[test]
fn the_operator_is_told_which_question_of_intent_is_open() {
    let gate = Gate::new(SHOP);
    let main = gate.main();
    for (tool, args, start) in [
        ("order", json!({"sum": 1, "key": "a"}), "the session has no task"),
        ("post", json!({"text": links(1)}), "the user did not name this link"),
        ("title", json!({"text": "purple walrus parade"}), "the user did not use this wording"),
    ] {
        main.call(tool, args).is("ask intent");
        assert!(only(&gate, Check::Intent).message.starts_with(start), "{:?}", gate.findings());
    }
}

#[test]
fn too_many_findings_are_cut_short_in_audit_mode_too() {
    let gate = Gate::new(&format!("{SHOP}mode: audit"));
    gate.main().call("post", json!({"text": links(MAX_FINDINGS + 5)})).is("allow");
    assert_eq!(gate.findings().iter().filter(|finding| finding.audit).count(), MAX_FINDINGS + 1);
}

#[test]
fn targets_that_were_too_many_to_judge_cannot_be_lifted_for_the_session() {
    let gate = Gate::new(SHOP);
    gate.main().call("post", json!({"text": links(MAX_TEXT_TARGETS + 1)})).is("ask intent");
    assert_eq!(only(&gate, Check::Intent).lift, None);
}

#[test]
fn a_limit_in_a_role_is_pointed_at() {
    let gate = Gate::new(&SHOP.replace("budget: {nok: 300}", "args: {order: {sum: {max: 5}}}"));
    gate.open(json!({"role": "main", "task": "Order it."}))
        .call("order", json!({"sum": 6, "key": "a"}))
        .is("deny scope");
    assert_eq!(only(&gate, Check::Scope).line.unwrap().line, 18);
}

#[test]
fn a_sequence_says_to_take_the_missing_step_unless_it_asks_or_has_a_reason() {
    for (more, end) in [("", "then call again."), (", verdict: ask", "the answer."), (", reason: Not yet.", "Not yet.")]
    {
        let rule = format!("sequences: [{{name: first, call: {{action: title}}, needs: {{action: post}}{more}}}]");
        let gate = Gate::new(&format!("{SHOP}{rule}"));
        gate.main().call("title", json!({"text": ""}));
        assert!(only(&gate, Check::Sequence).reason.ends_with(end), "{more}");
    }
}
