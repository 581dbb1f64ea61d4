//! Calls that the user may answer, and what the console shows of their answers.

use remit_shared::protocol::{
    Answer, AnswerView, ApprovalView, DecisionDetail, DecisionView, Group, HeldState, Need, Outcome, Update, Verdict,
};

use super::Console;
use super::story::{self, payout};
use crate::messages::Event;

#[test]
fn an_operator_can_only_deny_what_is_the_users_to_approve() {
    let mut console = Console::new();
    let needs = vec![Need { groups: vec![Group::User], count: 1, given: vec![], may: vec![] }];
    console
        .resize((100, 40))
        .hear(vec![], Some(vec![ApprovalView { approvers: vec![Group::User], needs, ..payout() }]));
    console
        .press("3")
        .shows("0 of 1 from the user")
        .shows("Your yes would not count. You may deny it.")
        .press("a✔s✔")
        .sent_nothing();
    assert_eq!(console.press("d✔").actions.len(), 1);
}

#[test]
fn a_card_that_the_user_answered_says_so() {
    for (verdict, ending) in [(Answer::Deny, "was denied by the user."), (Answer::Host, "was put to the user")] {
        let answered =
            Update::Answered { approval: payout().approval, verdict, group: Group::User, by: "agent".into() };
        Console::new().press("3").hear(vec![answered], Some(vec![])).shows(ending);
    }
}

#[test]
fn a_call_that_was_put_to_the_user_shows_what_came_of_it() {
    let row = DecisionView { host_asks: true, ..story::allowed(60, "pay.0", "lead", "Bash", "command=make") };
    assert_eq!(row.verdict, Verdict::Allow);
    let answer = AnswerView { verdict: Answer::Host, group: Group::User, by: "agent".into(), at: row.at, note: None };
    for (outcome, shown) in [
        (None, "no answer reported yet"),
        (Some(Outcome::Ok), "ok, so the user said yes"),
        (Some(Outcome::Failed), "not run"),
        (Some(Outcome::Unknown), "it may have had its effect"),
    ] {
        let (decision, answer) = (row.clone(), Some(answer.clone()));
        let detail = DecisionDetail { decision, answer, outcome, ..story::decision_detail(30) };
        let mut console = Console::new();
        console.resize((100, 40)).hear(vec![Update::Decided(row.clone())], None).press("2").shows("? user");
        console.press("⏎").receive(Event::Decision(60, Ok(Box::new(detail))));
        console.shows("put to the user, at the agent's own prompt").shows(shown);
    }
}

#[test]
fn a_held_call_is_said_to_be_charged_only_if_it_was_let_through() {
    for (held, outcome, cost) in [
        (HeldState::Waiting, "Outcome    held", Some("Would cost")),
        (HeldState::Allowed, "not reported yet", Some("Charged")),
        (HeldState::Refused, "not run: it was refused", None),
        (HeldState::Lapsed, "not run: it lapsed unanswered", None),
        (HeldState::Ended, "not run: its agent ended first", None),
        (HeldState::Denied, "not run: it was denied", None),
    ] {
        let detail = DecisionDetail { held: Some(held), outcome: None, ..story::decision_detail(50) };
        let mut console = Console::new();
        console.resize((100, 40)).press("2⏎").receive(Event::Decision(50, Ok(Box::new(detail)))).shows(outcome);
        assert_eq!(["Would cost", "Charged"].into_iter().find(|label| console.screen().contains(label)), cost);
    }
}
