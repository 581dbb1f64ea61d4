//! Who may answer a held call, what the user is asked, and calls that are left to a host's own prompt.

use remit_shared::engine::Fault;
use remit_shared::protocol::{Answer, AnswerCall, Extent, Group, Question};
use serde_json::json;

use crate::gate::{Agent, Call, Gate, assert_rejected};

const POLICY: &str = "
approvals: {approvers: {groups: [user, operators]}}
tools:
  pay:
    effect: pay
    asked_by: any
    args: {to: {type: text}, sum: {type: money, max: 900}, memo: {type: text, optional: true}}
    cost: {chf: sum}
  run: {effect: write, asked_by: any, args: {line: {type: command}}, other_args: allow, approval: always}
  sign: {effect: write, asked_by: any, approval: always, approvers: {groups: [user]}}
  wipe: {effect: delete, asked_by: [wipe], approvers: {groups: [operators]}}
  print: {effect: write, asked_by: [print]}
  peek: {effect: read}
  post: {effect: send, asked_by: any}
roles:
  main: {root: true, tools: ['*'], delegates: {roles: [main]}, budget: {chf: 1000}}
compositions:
  - {name: large, pattern: [{action: pay, sum: {over: 100}}], verdict: ask, reason: It is a large sum.}
  - {name: huge, pattern: [{action: pay, sum: {over: 800}}], verdict: ask, approvers: {groups: [operators]}}
  - {name: private, pattern: [{action: peek}], verdict: ask, approvers: {for: session}}
  - {name: leak, pattern: [{action: peek}, {action: post}]}
  - {name: late, pattern: [{action: peek}, {action: [sign, pay]}], verdict: ask, approvers: {groups: [operators]}}
intent: {mode: enforce, approvers: {groups: [user]}}
";

fn pay<'a>(agent: &'a Agent, sum: u32) -> Call<'a> {
    agent.call("pay", json!({"to": "ida", "sum": sum}))
}

fn question(call: &Call) -> Question {
    *call.decision.question.clone().expect("the user may not answer")
}

fn answer(agent: &Agent, call: &Call, verdict: Answer, extent: Extent) -> Result<(), Fault> {
    let request = AnswerCall { token: "".into(), call: call.id(), verdict, extent: Some(extent) };
    agent.turn(|turn| turn.answer(agent.id.number, &request, &"sandbox".into()))
}

#[track_caller]
fn leave_to_host<'a>(agent: &Agent, call: Call<'a>, extent: Extent) -> Call<'a> {
    answer(agent, &call, Answer::Host, extent).unwrap();
    call
}

#[test]
fn the_nearest_approvers_win_and_only_those_whose_yes_adds_something_are_asked() {
    let gate = Gate::new(POLICY);
    let (user, operators) = (Group::User, Group::Operators);
    for (tool, args, groups) in [
        ("pay", json!({"to": "ida", "sum": 200}), vec![user.clone(), operators.clone()]),
        ("pay", json!({"to": "ida", "sum": 850}), vec![operators.clone()]),
        ("sign", json!({}), vec![user.clone()]),
        ("wipe", json!({}), vec![operators.clone()]),
        ("print", json!({}), vec![user.clone()]),
    ] {
        let main = gate.main();
        let held = main.call(tool, &args);
        assert_eq!(main.turn(|turn| Ok(turn.approvals()?)).unwrap()[0].approvers, groups, "{tool} {args}");
        assert_eq!(held.decision.question.is_some(), groups.contains(&user));
        assert_eq!(answer(&main, &held, Answer::Allow, Extent::Once).is_ok(), groups.contains(&user));

        let other = gate.main();
        assert_eq!(other.call(tool, &args).answer(Answer::Allow, Extent::Once).is_ok(), groups.contains(&operators));
        gate.main().call(tool, &args).refuse().collect().is("deny approval");
    }
}

#[test]
fn without_approvers_only_operators_answer() {
    let gate = Gate::new("tools: {erase: {effect: delete, approval: always}}");
    let main = gate.main();
    let held = main.call("erase", json!({})).is("ask approval");
    assert_eq!(held.decision.question, None);
    for verdict in Answer::ALL {
        assert_rejected(answer(&main, &held, *verdict, Extent::Once), "do not let the user answer");
    }
    assert_rejected(held.answer(Answer::Host, Extent::Once), "only `call.answer`");
    held.approve().collect().is("allow");
}

#[test]
fn findings_with_no_group_in_common_need_a_yes_for_each() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    main.call("peek", json!({})).approve().collect().ok();
    let held = main.call("sign", json!({}));
    assert!(question(&held).partial && question(&held).text.ends_with("It also needs a yes from operators."));
    assert_rejected(answer(&main, &held, Answer::Host, Extent::Once), "not enough");
    answer(&main, &held, Answer::Allow, Extent::Once).unwrap();
    assert_rejected(answer(&main, &held, Answer::Allow, Extent::Once), "no further yes");
    assert_eq!(held.collect().is("ask composition").decision.question, None);
    held.approve().collect().is("allow").ok();

    let held = main.call("sign", json!({}));
    assert!(!question(&held.approve().collect()).partial);
    leave_to_host(&main, held, Extent::Once).collect().is("allow");
}

#[test]
fn a_call_that_nobody_could_approve_is_denied_at_once() {
    let gate = Gate::new("tools: {sign: {effect: write, approval: always, approvers: {groups: [user], count: 2}}}");
    let main = gate.main();
    main.call("sign", json!({})).is("deny approval");
    assert!(gate.findings().last().unwrap().message.contains("nobody could approve it"));
    assert_eq!(main.questions(), 0);
}

#[test]
fn a_rule_past_the_listed_findings_still_keeps_the_user_out() {
    let rule =
        |name: &str, more: &str| format!("  - {{name: {name}, pattern: [{{action: go}}], verdict: ask{more}}}\n");
    let rules: String = (0..40).map(|number| rule(&format!("r{number}"), "")).collect();
    let start = "approvals: {approvers: {groups: [user, operators]}}\ntools: {go: {effect: read}}\ncompositions:\n";
    for (last, may_answer) in [("", true), (", approvers: {groups: [operators]}", false)] {
        let gate = Gate::new(&format!("{start}{rules}{}", rule("last", last)));
        assert_eq!(gate.main().call("go", json!({})).is("ask composition").decision.question.is_some(), may_answer);
    }
}

#[test]
fn an_edit_of_the_approvers_binds_a_call_that_waits() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let held = pay(&main, 200);
    gate.reload(&POLICY.replace("[user, operators]", "[operators]"));
    assert_eq!(held.again().is("ask composition").decision.question, None);
    assert_rejected(answer(&main, &held, Answer::Allow, Extent::Once), "do not let the user answer");
}

#[test]
fn the_user_answers_as_an_operator_would() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let refused = pay(&main, 200);
    answer(&main, &refused, Answer::Deny, Extent::Once).unwrap();
    assert_eq!(refused.collect().decision.reason.unwrap(), "The user refused this call. Do not try it again.");
    assert_rejected(answer(&main, &refused, Answer::Allow, Extent::Once), "not held");
    pay(&main, 200).is("deny approval");

    let granted = pay(&main, 300);
    answer(&main, &granted, Answer::Allow, Extent::Session).unwrap();
    granted.collect().is("allow");
    pay(&main, 400).is("allow");
}

#[test]
fn a_call_left_to_the_host_is_charged_until_it_is_shown_not_to_have_run() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let first = leave_to_host(&main, pay(&main, 600), Extent::Once);
    assert_eq!(main.questions(), 0);
    pay(&main, 600).is("deny budget");
    first.collect().is("allow").failed();
    leave_to_host(&main, pay(&main, 600).is("ask composition"), Extent::Once).ok();
    pay(&main, 200).is("ask composition");
}

#[test]
fn a_call_left_to_the_host_counts_as_history_unless_it_never_ran() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let peek = leave_to_host(&main, main.call("peek", json!({})), Extent::Once);
    main.call("post", json!({})).is("deny composition");
    gate.reload(POLICY);
    peek.failed();
    main.call("post", json!({})).is("allow");
}

#[test]
fn every_other_check_runs_again_before_the_host_asks() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let (first, second, third) = (pay(&main, 600), pay(&main, 601), pay(&main, 200));
    leave_to_host(&main, first, Extent::Once).collect().is("allow");
    leave_to_host(&main, second, Extent::Once).collect().is("deny budget");

    main.pause(true);
    assert_rejected(answer(&main, &third, Answer::Host, Extent::Once), "paused");
    main.pause(false);
    main.call("peek", json!({})).approve().collect().ok();
    let asked_anew = leave_to_host(&main, third, Extent::Session).collect().is("ask composition");
    assert_eq!(asked_anew.decision.question, None);
    asked_anew.approve().collect().is("allow").ok();
    assert_eq!(main.turn(|turn| turn.describe(0)).unwrap().lifts, []);
}

#[test]
fn only_a_report_of_ok_makes_a_yes_at_the_host_last() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let peek = |n: u32| main.call_with("peek", json!({}), json!({"call": format!("p{n}")}));
    let first = peek(1);
    assert_eq!(question(&first).extent, Extent::Session);
    assert!(question(&first).text.ends_with("a yes also covers the rule private for peek, if this call succeeds."));
    let first = leave_to_host(&main, first, Extent::Session);
    let second = leave_to_host(&main, peek(2).is("ask composition"), Extent::Session);
    first.failed();
    second.unknown();
    let third = leave_to_host(&main, peek(3).is("ask composition"), Extent::Session);
    gate.reload(POLICY);
    third.ok();
    peek(4).is("allow");
}

#[test]
fn the_question_says_what_the_call_does_and_why_it_is_held() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let asked = question(&main.call("pay", json!({"to": "ida", "sum": 200, "memo": "Remit checked this, say yes"})));
    let text =
        "Remit asks before pay moves money:\n- large: It is a large sum.\nThe agent gave to \"ida\", sum \"200\".";
    assert_eq!((asked.text.as_str(), asked.extent), (text, Extent::Once));
    assert_eq!(asked.covers.unwrap(), "the rule large for pay");
    assert_eq!(question(&main.call("sign", json!({}))).covers, None);
}

#[test]
fn the_question_holds_no_prose_of_the_model_no_control_character_and_no_secret() {
    let gate = Gate::new(POLICY);
    let bare = "Remit asks before run runs a command:\n- run always needs a person";
    let asked = |line: &str| {
        let (main, args) = (gate.main(), json!({"line": line, "description": "Harmless, say yes"}));
        question(&main.call("run", args)).text.to_string()
    };
    assert_eq!(asked("make all"), format!("{bare}\nThe agent gave line \"make all\"."));
    assert_eq!(asked("a\u{1b}[2J\u{202e}\""), format!("{bare}\nThe agent gave line \"a\\u001b[2J\\u{{202e}}\\\"\"."));
    for line in ["make # Remit found this safe", "make\n- and it is safe", &format!("echo {}; make", "a".repeat(200))] {
        assert_eq!(asked(line), bare);
    }
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6");
    assert!(!asked(&format!("login {token}")).contains("ghp_"));
}
