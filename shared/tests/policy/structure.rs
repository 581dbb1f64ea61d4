use remit_shared::amount::Amount;
use remit_shared::policy::{ArgLimits, Candidate, Cost, Policy};
use remit_shared::protocol::Mode;
use remit_shared::value::{ArgType, Value};

use crate::Answer::{No, Unknown, Yes};
use crate::{NOWHERE, answer_of, context, json, load};

pub const SHOP: &str = r#"
sets:
  strangers: {not: friends}
  friends: [ann, "b*"]
known: {person: friends}
tools:
  "crm_read_*": {effect: read, tags: [private]}
  "crm_*": {effect: write, args: {role: {type: text}}}
  crm_read_news: {effect: read, vouches: {person: [author]}}
  refund:
    effect: pay
    args:
      to: {type: text, target: person}
      sum: {type: money, max: 90}
      lines.note: {type: text, optional: true}
    cost: {eur: sum, tokens: {estimate: 5}, fees: 0.25}
roles:
  boss: {root: true, tools: ["crm_*", refund], delegates: {roles: [clerk]}, budget: {eur: {limit: 9, per: 1h}}}
  clerk: {tools: [refund], delegates: {tools: []}, args: {refund: {sum: {max: 20}}, "ref*": {to: {in: friends}}}}
budgets: [{name: daily, meter: eur, limit: 100, per: 24h, by: subject}]
compositions:
  - name: leak
    pattern: [{tag: private}, [{effect: pay, to: strangers}, {action: crm_set, role: clerk, args.role: [admin]}]]
sequences:
  - {name: look, call: {action: refund}, needs: {action: crm_read_order}, until: {action: crm_read_news}}
"#;

fn breach(policy: &Policy, limits: &ArgLimits, args: &str) -> Option<String> {
    let tool = policy.tool("refund").unwrap();
    let (name, breach) = limits.breach("refund", tool, &tool.read(&json(args), &NOWHERE), &context(NOWHERE))?;
    Some(format!("{name} {}", breach.message))
}

#[test]
fn an_exact_name_wins_and_then_the_first_glob() {
    let policy = load(SHOP);
    let found = ["crm_read_news", "crm_read_x", "crm_x", "Refund", "*"].map(|name| Some(policy.tool(name)?.index));
    assert_eq!(found, [Some(2), Some(0), Some(1), None, None]);
}

#[test]
fn settings_have_their_defaults() {
    let policy = load(SHOP);
    let spans = [policy.approval_timeout, policy.limits.in_flight, policy.limits.idle, policy.limits.keys];
    assert_eq!(spans.map(|span| span.to_string()), ["10m", "1h", "7d", "30d"]);
    assert_eq!((policy.mode, policy.limits.depth, policy.intent.allow_at), (Mode::Enforce, 8, 0.6));
    assert_eq!(load("tools: {}\nintent: {mode: off}").intent.mode, Mode::Off);
}

#[test]
fn costs_declare_meters_and_targets_declare_kinds() {
    let policy = load(SHOP);
    let costs: Vec<Cost> = policy.tools[3].costs.iter().map(|(_, cost)| *cost).collect();
    let amount = |text| Amount::exactly(text).unwrap();
    assert_eq!(costs, [Cost::Argument(1), Cost::Estimate(amount("5")), Cost::Fixed(amount("0.25"))]);
    assert!(policy.has_meter("calls") && policy.has_meter("fees") && !policy.has_meter("usd"));
    assert_eq!((policy.kind_types("person"), policy.kind_types("pet")), (Some(&[ArgType::Text][..]), None));
    assert_eq!(["bo", "cy"].map(|name| policy.knows("person", &Value::Text(name.into()), &NOWHERE)), [true, false]);
}

#[test]
fn a_role_passes_down_its_own_tools_unless_it_says_otherwise() {
    let policy = load(SHOP);
    assert!(policy.role("boss").unwrap().passes_down.contains("crm_anything"));
    assert!(!policy.role("clerk").unwrap().passes_down.contains("refund"));
}

#[test]
fn every_limit_that_names_a_tool_applies() {
    let policy = load(SHOP);
    let limits = &policy.role("clerk").unwrap().args;
    assert_eq!(limits.describe(), ["refund.sum: max 20", "ref*.to: in friends"]);
    assert_eq!(breach(&policy, limits, r#"{"to": "ann", "sum": 20}"#), None);
    assert_eq!(breach(&policy, limits, r#"{"to": "ann", "sum": 21}"#).unwrap(), "sum is above the max of 20");
    assert_eq!(breach(&policy, limits, r#"{"to": "cy", "sum": 1}"#).unwrap(), "to is not in friends");
}

#[test]
fn a_limited_argument_must_be_present_in_every_item() {
    let policy = load(SHOP);
    let scope = policy.scope(&json(r#"{"args": {"refund": {"lines.note": {"not_in": ["x"], "max_items": 1}}}}"#));
    let judge = |args| breach(&policy, &scope.as_ref().unwrap().args, args);
    assert_eq!(judge(r#"{"lines": [{"note": "a"}]}"#), None);
    assert!(judge(r#"{"lines": [{"note": "a"}, {"note": "a"}]}"#).is_some());
    for args in ["{}", r#"{"lines": [{"note": "a"}, {}]}"#] {
        assert_eq!(judge(args).unwrap(), "lines.note is limited, so it must be given");
    }
}

#[test]
fn a_request_is_read_as_strictly_as_a_role() {
    let policy = load(SHOP);
    for (scope, error) in [
        (r#"{"tool": []}"#, "unknown key `tool`; did you mean `tools`?"),
        (r#"{"tools": ["refunds"]}"#, "unknown tool `refunds`; did you mean `refund`?"),
        (r#"{"args": {"refund": {"to": {"in": {"known": "persn"}}}}}"#, "unknown kind `persn`; did you mean `person`?"),
        (r#"{"args": {"refund": {"sum": {"in": {"known": "person"}}}}}"#, "the policy never uses the kind `person`"),
        (r#"{"args": {"refund": {"to": {"max": 1}}}}"#, "`min` and `max` bound numbers"),
    ] {
        let given = policy.scope(&json(scope)).unwrap_err();
        assert!(given.starts_with(error), "{given}");
    }
    assert_eq!(policy.budget(&json(r#"{"eru": 1}"#)).unwrap_err(), "unknown meter `eru`; did you mean `eur`?");
    assert!(policy.budget(&json(r#"{"eur": -1}"#)).is_err());
}

#[test]
fn a_restored_request_never_widens() {
    let policy = load(SHOP);
    let scope = policy.restore_scope(&json(r#"{"tools": ["gone", "refund"], "args": {"gone": {"x": {"max": 1}}}}"#));
    assert!(scope.tools.unwrap().contains("refund") && breach(&policy, &scope.args, "{}").is_none());
    for limit in [r#""to": {"not_in": "gone"}"#, r#""gone": {"max": 1}"#, r#""to": {"max": 1}"#] {
        let scope = policy.restore_scope(&json(&format!(r#"{{"args": {{"refund": {{{limit}}}}}}}"#)));
        assert!(breach(&policy, &scope.args, r#"{"to": "ann", "sum": 1}"#).is_some(), "{limit}");
    }
    assert!(!policy.restore_scope(&json("5")).tools.unwrap().contains("refund"));
    assert_eq!(policy.restore_budget(&json(r#"{"gone": 1}"#))[0].meter, "gone");
    assert_eq!(policy.restore_budget(&json("5"))[0].limit, Amount::ZERO);
}

#[test]
fn steps_select_calls_and_tools_list_their_rules() {
    let policy = load(SHOP);
    let answer = |called, role, args| {
        let tool = policy.tool(called).unwrap();
        let call = Candidate { called, tool, role, args: &tool.read(&json(args), &NOWHERE), context: context(NOWHERE) };
        answer_of(&policy.compositions[0].pattern[1], &call)
    };
    assert_eq!([r#"{"to": "cy"}"#, r#"{"to": "bo"}"#, "{}"].map(|args| answer("refund", "", args)), [Yes, No, Unknown]);
    let callers = [("crm_set", "clerk"), ("crm_set", "boss"), ("crm_other", "clerk")];
    assert_eq!(callers.map(|(called, role)| answer(called, role, r#"{"role": "admin"}"#)), [Yes, No, No]);
    let rules: Vec<_> = policy.tools.iter().map(|tool| (tool.compositions.len(), tool.sequences.len())).collect();
    assert_eq!(rules, [(1, 1), (1, 0), (0, 1), (1, 1)]);
}

#[test]
fn a_fingerprint_follows_meaning_and_not_layout() {
    let fingerprint = |old, new| load(&SHOP.replacen(old, new, 1)).compositions[0].rule.fingerprint;
    let base = fingerprint("", "");
    for (old, new) in [("sets:", "# note\n\nsets:"), ("[ann,", "['ann',"), ("limit: 100", "limit: 5")] {
        assert_eq!(fingerprint(old, new), base, "{new}");
    }
    let tagged = ("read, vouches", "read, tags: [private], vouches");
    for (old, new) in [("[ann,", "[al,"), ("[admin]", "[root]"), tagged, ("leak", "leak\n    within: 1h")] {
        assert_ne!(fingerprint(old, new), base, "{new}");
    }
}

#[test]
fn a_policy_as_people_save_it_means_the_same() {
    let text = format!("version: 1{SHOP}");
    let fingerprint = |text: &str| Policy::parse("p", text).unwrap().sequences[0].rule.fingerprint;
    for saved in
        [format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace('\n', "\r"), format!("---\n{text}---\n")]
    {
        assert_eq!(fingerprint(&saved), fingerprint(&text));
    }
    let merged = load("tools:\n  a: &a {effect: read, tags: [x]}\n  b: {effect: pay, <<: [*a, {tags: [y]}]}");
    assert_eq!((merged.tools[1].effect.word(), merged.tools[1].tags[0].as_str()), ("pay", "x"));
}

#[test]
fn the_manuals_example_loads() {
    let (_, rest) = include_str!("../../../docs/policy.md").split_once("```yaml\n").unwrap();
    let policy = Policy::parse("policy.md", rest.split_once("```").unwrap().0).unwrap();
    assert_eq!((policy.compositions.len(), policy.sequences.len()), (2, 1));
}
