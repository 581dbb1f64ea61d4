//! Replaying a record that lacks some of its payloads.

use remit_shared::engine::MemoryEngine;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Answer, OpenSession, Outcome, Verdict};
use remit_shared::record::{Change, Event};
use remit_shared::replay::Replay;
use serde_json::{Value, json};

use crate::gate::exact;

const POLICY: &str = "
version: 1
tools:
  look: {effect: read, vouches: {account: [payee]}}
  profile: {effect: read, secret: [card]}
  read: {effect: read, args: {file: {type: text}}}
  mail: {effect: send, asked_by: any, args: {body: {type: text}}}
  wire: {effect: pay, asked_by: any, args: {to: {type: text, in: {known: account}}}}
  give: {effect: pay, asked_by: any, args: {to: {type: text, target: account}}}
  pay:
    effect: pay
    asked_by: any
    args: {amount: {type: money, max: 100}, key: {type: text}}
    idempotency_key: key
    cost: {usd: amount}
  wipe: {effect: delete, asked_by: any, approval: always, args: {what: {type: text}}}
roles:
  desk: {root: true, tools: [look, profile, read, mail, wire, give, pay, wipe], budget: {usd: 200}}
";

/// Plays calls in one session, approving those that are held. A name that starts with `-` loses its arguments, and one
/// that ends with `-` its result.
fn record(policy: &str, calls: &[(&str, Value)]) -> Vec<Event> {
    let mut gate = MemoryEngine::new(Policy::parse("policy.yaml", policy).unwrap());
    let agent = gate.open(OpenSession { role: "desk".into(), ..Default::default() }).unwrap();
    for (number, (name, args)) in calls.iter().enumerate() {
        let id = format!("{number}:{name}");
        let mut decision = gate.authorize(&agent, &id, name.trim_matches('-'), exact(args.clone())).unwrap();
        if let Some(approval) = &decision.approval {
            gate.answer(approval, Answer::Allow).unwrap();
            decision = gate.resume(&agent, &id).unwrap();
        }
        if decision.verdict == Verdict::Allow {
            let result = exact(json!({"payee": "acct_1", "card": "4000-1234-5678"}));
            gate.report(&agent, &id, Outcome::Ok, Some(result)).unwrap();
        }
    }
    let mut events = gate.take_events();
    for event in &mut events {
        match &mut event.change {
            Change::Decided(decided) if decided.call.contains(":-") => decided.input.erase(),
            Change::Reported(report) if report.call.ends_with('-') => report.result.as_mut().unwrap().erase(),
            _ => {}
        }
    }
    events
}

/// The numbers of the changed calls, and of the undetermined ones.
fn replay(events: &[Event], draft: &str) -> (String, String) {
    let mut replay = Replay::new(Some(Policy::parse("draft.yaml", draft).unwrap()));
    events.iter().for_each(|event| _ = replay.add(event).unwrap());
    let report = replay.finish();
    assert_eq!(report.reasked, []);
    let changed = report.changed.iter().map(|it| it.call.split_at(1).0).collect();
    (changed, report.undetermined.iter().map(|it| it.call.split_at(1).0).collect())
}

fn pay(amount: u32, key: &str) -> Value {
    json!({"amount": amount, "key": key})
}

fn found(changed: &str, undetermined: &str) -> (String, String) {
    (changed.into(), undetermined.into())
}

#[test]
fn a_call_without_its_arguments_counts_as_recorded_unless_they_cannot_matter() {
    let events = record(POLICY, &[("-pay", pay(100, "a")), ("pay", pay(50, "b")), ("pay", pay(40, "c"))]);
    assert_eq!(replay(&events, &POLICY.replace("max: 100", "max: 45")), found("1", "0"));
    assert_eq!(replay(&events, &POLICY.replace("usd: 200", "usd: 160")), found("2", "0"));
    assert_eq!(replay(&events, &POLICY.replace("give, pay,", "give,")), found("012", ""));
}

#[test]
fn a_key_is_in_doubt_unless_the_record_shows_that_it_was_fresh() {
    let events = record(POLICY, &[("-pay", pay(1, "a")), ("pay", pay(1, "a")), ("pay", pay(1, "b"))]);
    assert_eq!(replay(&events, POLICY), found("", "01"));
    assert_eq!(replay(&events, &POLICY.replace("idempotency_key: key", "idempotency_key: amount")), found("", "012"));
}

#[test]
fn what_an_absent_result_may_have_vouched_for_is_in_doubt() {
    let to = json!({"to": "acct_1"});
    let calls = [("wire", to.clone()), ("look-", json!({})), ("wire", to.clone()), ("give", to), ("pay", pay(1, "a"))];
    assert_eq!(replay(&record(POLICY, &calls), POLICY), found("", "23"));
}

#[test]
fn a_send_is_in_doubt_if_it_was_not_cleared_of_the_same_secrets() {
    let mail = |body: &str| ("mail", json!({"body": body}));
    let events = record(POLICY, &[("profile-", json!({})), mail("hello acct_1"), mail("4000 1234 5678")]);
    assert_eq!(replay(&events, POLICY), found("", "2"));
    assert_eq!(replay(&events, &POLICY.replace("secret: [card]", "secret: [card, payee]")), found("", "12"));
    let silence = format!("{POLICY}compositions: [{{name: silence, pattern: [{{action: mail}}]}}]");
    assert_eq!(replay(&events, &silence), found("1", ""));
}

#[test]
fn a_rule_is_in_doubt_only_if_it_judges_the_absent_arguments() {
    let events = record(POLICY, &[("-read", json!({"file": "notes"})), ("mail", json!({"body": "hello"}))]);
    for across in ["session", "subject, within: 1h"] {
        let rule = |step| {
            format!("{POLICY}compositions: [{{name: r, across: {across}, pattern: [{step}, {{action: mail}}]}}]")
        };
        assert_eq!(replay(&events, &rule("{action: read}")), found("1", "0"));
        assert_eq!(replay(&events, &rule("{action: read, file: 'keys*'}")), found("", "01"));
    }
}

#[test]
fn an_absent_held_call_keeps_its_answer_when_the_draft_asks_other_questions() {
    let policy = format!("{POLICY}sequences: [{{name: s, call: {{action: mail}}, needs: {{action: wipe}}}}]");
    let calls = [("pay", pay(1, "a")), ("-wipe", json!({"what": "logs"})), ("mail", json!({"body": "done"}))];
    let draft = policy.replace("idempotency_key: key", "idempotency_key: key\n    approval: always");
    assert_eq!(replay(&record(&policy, &calls), &draft), found("0", "1"));
}

#[test]
fn a_rule_about_deeds_is_undetermined_after_a_call_whose_arguments_are_absent() {
    let typed = POLICY.replace("{file: {type: text}}", "{file: {type: path}}");
    let draft =
        format!("{typed}compositions: [{{name: r, pattern: [{{does: {{read: '**/.env'}}}}, {{action: mail}}]}}]");
    let played = |read: &str, file: &str| {
        replay(&record(&typed, &[(read, json!({"file": file})), ("mail", json!({"body": "Hello"}))]), &draft)
    };
    assert_eq!(played("read", "notes"), (String::new(), String::new()));
    assert_eq!(played("read", ".env"), ("1".into(), String::new()));
    assert_eq!(played("-read", "notes"), (String::new(), "01".into()));
}

#[test]
fn a_pool_that_an_erased_call_may_have_drawn_on_is_undetermined() {
    let draft = format!("{POLICY}budgets: [{{name: each, meter: usd, limit: 50, by: args.key}}]");
    let calls = |first| [(first, pay(10, "a")), ("pay", pay(10, "b")), ("pay", pay(51, "c"))];
    assert_eq!(replay(&record(POLICY, &calls("pay")), &draft), found("2", ""));
    assert_eq!(replay(&record(POLICY, &calls("-pay")), &draft), found("2", "01"));
    // The record shows that nothing had drawn on the second call's pool.
    assert_eq!(replay(&record(&draft, &calls("-pay")), &draft), found("", "0"));
}

#[test]
fn a_rule_that_reads_an_erased_result_is_undetermined() {
    for reach in ["", "across: subject, within: 1h,"] {
        let needs = "needs: {action: look, result: {payee: [acct_2]}}";
        let draft = format!("{POLICY}sequences: [{{name: rule, {reach} call: {{action: pay}}, {needs}}}]");
        for (look, expected) in [("look", found("1", "")), ("look-", found("", "1"))] {
            assert_eq!(replay(&record(POLICY, &[(look, json!({})), ("pay", pay(1, "a"))]), &draft), expected);
        }
    }
}

#[test]
fn a_cost_or_a_limit_that_reads_an_erased_fact_is_undetermined() {
    let giving =
        POLICY.replace("look: {effect: read,", "look: {effect: read, facts: {bank: {key: payee, fields: [card]}},");
    let costing = giving.replace("{usd: amount}", "{usd: {compute: 'size(facts.bank) * 201'}}");
    let limiting = format!("{giving}budgets: [{{name: cap, meter: usd, limit: {{compute: 'size(facts.bank)'}}}}]");
    for draft in [costing, limiting] {
        for (look, expected) in [("look", found("1", "")), ("look-", found("", "1"))] {
            assert_eq!(replay(&record(POLICY, &[(look, json!({})), ("pay", pay(2, "a"))]), &draft), expected);
        }
    }
}
