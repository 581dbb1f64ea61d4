//! Accepting a suggestion, and approving a call from now on.

use remit_shared::digest::Fingerprint;
use remit_shared::protocol::{Calls, KeyKind, PolicyFile, RecordedCall, Splice, Suggestion, Suggestions};

use super::{Console, story};
use crate::messages::{Action, Event, Offered, Request};

const TEXT: &str = "version: 1\n";

fn suggestions(values: &[&str]) -> Suggestions {
    let call = |preview: &str| {
        let (agent, tool) = (story::payout().agent, "create_payout".into());
        Calls { count: 1, first: vec![RecordedCall { agent, call: "c1".into(), tool, preview: preview.into() }] }
    };
    let suggestion = |value: &&str| Suggestion {
        id: Fingerprint::of(&[value.as_bytes()]),
        title: format!("Trust {value} as `account`.").into(),
        difference: vec![format!("+ known: {{account: [{value}]}}").into()],
        splice: Splice::between(TEXT, &format!("{TEXT}known: {{account: [{value}]}}\n")),
        saves: call("approved"),
        eases: Calls::default(),
        also_allows: call("unanswered \u{1b}[2J"),
    };
    let base = PolicyFile::new("policy.yaml".into(), TEXT.into());
    Suggestions { base, suggestions: values.iter().map(suggestion).collect(), notes: Vec::new() }
}

fn listed(mut console: Console) -> Console {
    let offered = Offered { changes: suggestions(&[]), learned: Ok(suggestions(&["a1", "b2"])) };
    console.press("E").receive(Event::Suggestions(Ok(offered)));
    console
}

fn asked_from_now_on() -> (Console, Event) {
    let mut console = Console::new();
    console.press("3f");
    let Some(Request::Lasting(approval)) = console.requests.pop() else { panic!("{}", console.screen()) };
    (console, Event::Lasting(approval, Ok(suggestions(&["a1"]))))
}

#[test]
fn only_the_selected_suggestion_is_written_and_only_once_confirmed() {
    let mut console = listed(Console::new());
    console.press("j").shows("+ known: {account: [b2]}").shows("unanswered \\u{1b}[2J").press("a⎋").sent_nothing();
    let [Action::Accept(None, edit)] = console.press("a✔").actions.as_slice() else { panic!() };
    assert_eq!(edit.text, "version: 1\nknown: {account: [b2]}\n");
    assert_eq!(edit.base, suggestions(&[]).base.fingerprint);
}

#[test]
fn from_now_on_shows_its_line_and_then_approves_and_writes() {
    let (mut console, reply) = asked_from_now_on();
    console.sent_nothing().receive(reply).shows("+ known: {account: [a1]}").sent_nothing().press("✔");
    assert!(matches!(console.actions.as_slice(), [Action::Accept(Some(_), edit)] if edit.text.contains("a1")));
}

#[test]
fn a_line_that_comes_late_opens_no_dialog_and_one_for_an_answered_call_is_not_written() {
    let (mut console, reply) = asked_from_now_on();
    console.press("1").receive(reply).lacks("a1").press("✔").sent_nothing();
    let (mut console, reply) = asked_from_now_on();
    console.receive(reply).hear(vec![], Some(vec![])).sent_nothing().press("✔").sent_nothing();
}

#[test]
fn a_viewer_can_write_no_line() {
    let mut first = story::first();
    first.watched.kind = KeyKind::Viewer;
    let mut console = listed(Console::showing(first, None));
    console.press("a✔3f✔").sent_nothing();
    assert!(!console.requests.iter().any(|request| matches!(request, Request::Lasting(_))));
}
