use remit_shared::policy::{Act, Policy};
use remit_shared::policy_tests;

const DESK: &str = "\
version: 1
tools:
  refund:
    effect: pay
    args: {order: {type: text, target: order}, sum: {type: money, max: 9}, lines.code: {type: text, optional: true}}
    cost: {eur: sum}
roles:
  lead: {root: true, tools: [refund], delegates: {roles: [clerk]}}
  clerk: {tools: [refund]}
compositions: [{name: twice, pattern: [{action: refund}, {action: refund}]}]
tests:
  - name: refunds
    known: {order: [007]}
    steps:
      - {delegate: clerk, budget: {eur: 5}}
      - {call: refund, by: clerk, args: {order: 007, sum: 1.50, lines: [{code: 1e3}]}, expect: allow,
         result: {id: 007, count: 12, done: true, note: no, text: '12'}}
      - {wait: 1h}
      - {call: refund, args: {order: 8, sum: 1}, expect: deny, check: composition, rule: twice}
";

#[test]
fn a_scalar_in_a_test_is_read_as_its_argument_s_type() {
    let policy = Policy::parse("p.yaml", DESK).unwrap();
    let [(_, Act::Open(open)), _, (line, Act::Call(call)), ..] = policy.tests[0].steps.as_slice() else { panic!() };
    assert_eq!((open.role.as_str(), line.line, call.by), ("lead", 16, 1));
    assert_eq!(open.known.as_ref().unwrap().to_string(), r#"{"order":["007"]}"#);
    assert_eq!(call.args.to_string(), r#"{"order":"007","sum":1.50,"lines":[{"code":"1e3"}]}"#);
    let result = r#"{"id":"007","count":12,"done":true,"note":"no","text":"12"}"#;
    assert_eq!(call.result.as_ref().unwrap().to_string(), result);
}

#[test]
fn a_typo_in_a_test_fails_the_load() {
    let edits = [
        ("known:", "knwon:", "13:5: unknown key `knwon`"),
        ("{order: [", "{ordr: [", "13:13: unknown kind `ordr`"),
        ("known: {order: [007]}", "role: clerk", "13:11: `clerk` cannot open a session"),
        ("known: {order: [007]}", "cwd: app", "13:10: expected an absolute path, found `app`"),
        ("clerk: {tools", "clerk: {root: true, tools", "12:5: a test needs `role`"),
        ("delegate: clerk", "delegate: clerks", "15:20: unknown role `clerks`"),
        ("delegate: clerk", "delegate: lead", "15:20: two agents are named `lead`"),
        ("{eur: 5}", "{usd: 5}", "15:35: this `budget` is not valid"),
        ("by: clerk", "by: clark", "16:28: unknown agent `clark`"),
        ("call: refund, by", "call: refnd, by", "16:16: unknown tool `refnd`"),
        ("call: refund, by", "cal: refund, by", "16:10: unknown key `cal`"),
        ("call: refund, by", "by", "16:9: this step does nothing"),
        ("order: 8", "ordre: 8", "19:31: unknown argument `ordre`"),
        ("expect: deny, ", "", "19:9: a call needs `expect`"),
        ("expect: deny", "expect: denied", "19:58: unknown verdict `denied`"),
        ("expect: deny", "expect: allow", "19:72: `check` means nothing here"),
        ("rule: twice", "rule: twise", "19:90: unknown rule `twise`"),
        ("rule: twice", "answer: allow", "19:92: `answer` means nothing here"),
        ("rule: twice", "outcome: ok", "19:93: `outcome` means nothing here"),
        ("wait: 1h", "wait: 1h, say: Go", "18:20: unknown key `say`"),
        ("tests:\n", "tests:\n  - {name: idle, steps: [wait: 1h]}\n", "12:25: this test cannot fail"),
        ("tests:\n", "tests:\n  - {name: refunds, steps: [delegate: clerk]}\n", "13:5: two tests are named `refunds`"),
    ];
    let error = |from, to| Policy::parse("p", &DESK.replacen(from, to, 1)).map(drop).map_err(|it| it.to_string());
    let wrong = edits.map(|(from, to, wanted)| (error(from, to), Err(format!("p:{wanted}"))));
    let wrong: Vec<_> = wrong.iter().filter(|(found, wanted)| found != wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_test_says_who_must_approve_and_what_the_user_confirmed() {
    let failure = |steps: &str| {
        let policy = format!(
            "version: 1
intent: {{confirmations: true}}
tools: {{refund: {{effect: write, asked_by: [refund], args: {{sum: {{type: money, max: 9}}}}}}}}
roles: {{lead: {{root: true, tools: [refund]}}}}
compositions:
  - {{name: large, pattern: [{{action: refund, sum: {{over: 5}}}}], verdict: ask, approvers: {{groups: [audit, finance], count: 2}}}}
tests: [{{name: it, steps: [{{propose: 'Shall I refund it?'}}, {steps}]}}]"
        );
        let failed = policy_tests::check(Policy::parse("p.yaml", &policy).unwrap(), Default::default()).err();
        failed.map(|failed| failed.to_string()).unwrap_or_default()
    };
    let large =
        |expected| failure(&format!("{{say: Yes}}, {{call: refund, args: {{sum: 6}}, expect: ask, {expected}}}"));
    assert_eq!(large("approvers: [finance, audit], yeses: 2"), "");
    for (wrong, expected) in [("yeses: 1", "ask, needing 1"), ("approvers: finance", "ask, put to finance")] {
        let both = format!("expected {expected} and got ask by composition, needing 2 from audit or finance");
        assert!(large(wrong).contains(&both), "{}", large(wrong));
    }
    let small = |reply| failure(&format!("{{say: {reply}}}, {{call: refund, args: {{sum: 1}}, expect: allow}}"));
    assert_eq!(small("Yes"), "");
    assert!(small("No").contains("expected allow and got ask by intent"));
}
