//! The console must never make someone approve the wrong call.

use std::time::Duration;

use remit_shared::ids::SessionId;
use remit_shared::json::Json;
use remit_shared::protocol::{
    Answer, ApprovalView, Brief, Extent, Group, KeyKind, PauseGate, PauseSession, Resolve, Revoke, RevokeLift, Update,
};

use super::Console;
use super::story::{self, drop_table, payout};
use crate::messages::{Action, Event};

#[test]
fn each_action_is_sent_once_it_is_confirmed() {
    let session = SessionId::from("pay");
    let lift = story::agent_detail(&session.agent(0)).lifts[0].lift.id;
    let note = Some("not ours".into());
    for (keys, action) in [
        ("3a✔", approve("pay-1", Extent::Once)),
        ("3ja✔", approve("report-1", Extent::Once)),
        ("3s✔", approve("pay-1", Extent::Session)),
        ("3dnot ours✔", Action::Resolve(Resolve { note, ..resolve("pay-1", Answer::Deny) })),
        ("jjx✔", Action::Revoke(Revoke { agent: session.agent(1) })),
        ("jp✔", Action::PauseSession(PauseSession { session: session.clone(), paused: true })),
        ("P✔", Action::PauseGate(PauseGate { paused: true })),
        ("jtpay✔", Action::Brief(Brief { session: session.clone(), text: "pay".into() })),
        ("ju✔", Action::RevokeLift(RevokeLift { session: session.clone(), lift })),
    ] {
        let mut console = Console::new();
        let (before, confirm) = keys.split_at(keys.char_indices().last().unwrap().0);
        console.serve().press(before).sent_nothing().press(confirm);
        assert_eq!(console.actions, [action], "{keys}");
    }
}

#[test]
fn a_dialog_names_the_key_that_confirms_and_says_so_to_any_other() {
    for keys in ["3a", "3s", "3d", "jx", "jp", "jt", "ju", "P"] {
        Console::new().serve().press(keys).shows("[ Ctrl-Y ]").press("y⏎").sent_nothing().shows("Only Ctrl-Y confirms");
    }
}

#[test]
fn a_confirmation_may_follow_a_plain_y_at_once() {
    let mut console = Console::new();
    console.press("3a").keys("y", Duration::from_millis(400)).press("✔");
    assert_eq!(console.actions, [approve("pay-1", Extent::Once)]);
}

#[test]
fn a_revocation_says_how_many_agents_it_reaches() {
    Console::new().press("jx").shows("ends 4 agents: lead, clerk, payer, auditor").press("⎋jx").shows("ends 2 agents");
}

#[test]
fn approving_for_the_session_is_offered_only_where_it_lifts_something() {
    Console::new().press("3").shows("s for session").press("j").lacks("s for session").press("s✔").sent_nothing();
}

#[test]
fn a_held_key_approves_nothing() {
    for rate in [15, 33, 90, 400].map(Duration::from_millis) {
        for key in ["a", "s", "✔", "⏎"] {
            Console::new().press("3").keys(key, Duration::from_millis(500)).keys(&key.repeat(30), rate).sent_nothing();
        }
        // The key goes down before the question can have been read, and stays down.
        let mut console = Console::new();
        console.press("3").keys("a", Duration::from_millis(100)).keys("✔", Duration::from_millis(660));
        console.keys(&"✔".repeat(30), rate).sent_nothing();
    }
}

#[test]
fn a_key_held_after_a_confirmation_does_not_reach_the_next_call() {
    let mut console = Console::new();
    console.press("3a✔").hear(vec![answered()], Some(vec![drop_table()]));
    console.keys(&"✔".repeat(30), Duration::from_millis(90));
    assert_eq!(console.actions, [approve("pay-1", Extent::Once)]);
}

#[test]
fn a_paste_approves_nothing() {
    for (typed, pasted) in [("", "3a✔"), ("3", "a✔"), ("3a", "✔es"), ("3a", "oka✔"), ("3a", "✔✔")] {
        Console::new().press(typed).paste(&pasted.replace('✔', "\x19")).sent_nothing();
        for gap in [0, 5].map(Duration::from_millis) {
            Console::new().press(typed).keys(pasted, gap).sent_nothing();
        }
    }
    Console::new().press("3a").paste("\x19").sent_nothing();
}

#[test]
fn a_pasted_line_break_does_not_submit_a_note() {
    Console::new().press("3d").keys("one⏎two⏎", Duration::ZERO).sent_nothing();
    Console::new().press("3d").paste("one\r\ntwo\r").sent_nothing().shows(r"one\n");
}

#[test]
fn a_refused_confirmation_says_why_and_can_be_given_again() {
    let mut console = Console::new();
    console.press("3").keys("a✔", Duration::ZERO).shows("looked like a paste").sent_nothing().press("✔");
    assert_eq!(console.actions, [approve("pay-1", Extent::Once)]);
}

#[test]
fn a_question_that_cannot_be_seen_cannot_be_confirmed() {
    Console::new().resize((20, 3)).press("3a✔").sent_nothing();
}

#[test]
fn when_the_selected_call_vanishes_no_key_acts_on_its_neighbour() {
    for keys in ["a✔", "s✔", "d"] {
        let mut console = Console::new();
        console.press("3").hear(vec![answered()], Some(vec![drop_table()])).shows("was approved by night-shift");
        console.press(keys).sent_nothing().lacks("Cancel").lacks("Note");
    }
}

#[test]
fn a_dialog_whose_call_vanished_or_changed_sends_nothing() {
    let changed = ApprovalView { args: Json::empty_object(), ..payout() };
    let more_doubts = ApprovalView { findings: drop_table().findings, ..payout() };
    for list in [vec![drop_table()], vec![changed], vec![more_doubts]] {
        Console::new().press("3a").hear(vec![], Some(list.clone())).press("✔").sent_nothing();
        Console::new().press("3d").hear(vec![], Some(list.clone())).press("3a✔⏎").sent_nothing();
        // Even between the key and the moment that it counts.
        Console::new().press("3a").keys("✔", Duration::ZERO).hear(vec![], Some(list)).sent_nothing();
    }
}

#[test]
fn a_retry_under_a_new_call_id_is_the_same_question() {
    let mut console = Console::new();
    console.press("3a").hear(vec![], Some(vec![ApprovalView { call: "41".into(), ..payout() }])).press("✔");
    assert_eq!(console.actions, [approve("pay-1", Extent::Once)]);
}

#[test]
fn an_arrival_takes_neither_focus_nor_the_selection() {
    let mut console = Console::new();
    console.hear(vec![], Some(vec![])).app.take_arrival();
    console.hear(vec![], Some(vec![payout()])).shows("AGENT").shows("A call waits: payer wants create_payout");
    assert!(console.app.take_arrival());

    console.hear(vec![], Some(vec![])).press("3").hear(vec![], Some(vec![drop_table()])).press("a✔").sent_nothing();
    console.press("⏎").hear(vec![], Some(vec![payout(), drop_table()])).press("a✔");
    assert_eq!(console.actions, [approve("report-1", Extent::Once)]);
}

#[test]
fn offline_no_action_is_sent_or_queued() {
    let mut console = Console::new();
    console.press("3a").receive(Event::Offline("gone".into())).press("✔").shows("nothing is queued");
    console.press("⎋").lacks("approve").wait(Duration::from_millis(60_900)).shows("the data is 1:02 old");
    console.receive(Event::Changed(Box::new(story::first()))).lacks("OFFLINE").sent_nothing();
}

#[test]
fn a_viewer_is_offered_no_action() {
    let mut first = story::first();
    (first.watched.kind, first.watched.groups) = (KeyKind::Viewer, vec![]);
    let mut console = Console::showing(first, None);
    console
        .press("j")
        .lacks("revoke")
        .press("x✔p✔P✔3")
        .lacks("approve")
        .press("a✔")
        .shows("can only watch")
        .sent_nothing();
}

#[test]
fn the_mark_falls_on_the_item_that_the_finding_names() {
    let mut held = ApprovalView { args: Json::parse(r#"{"account":[null,"ours","theirs"]}"#).unwrap(), ..payout() };
    held.findings[0].finding.argument.as_mut().unwrap().item = Some(1);
    Console::new().hear(vec![], Some(vec![held])).press("3").shows(r#""theirs" ◀"#).lacks(r#""ours" ◀"#);
}

#[test]
fn all_of_a_long_argument_can_be_read_and_the_rest_is_counted() {
    let args = Json::Object(vec![("body".into(), format!("{}THE-END", "word ".repeat(2000)).as_str().into())]);
    let mut console = Console::new();
    console.hear(vec![], Some(vec![ApprovalView { args, ..payout() }])).press("3").shows("more lines below");
    console.press("a").shows("more lines below").press("⎋⏎G").shows("THE-END").lacks("below").shows("above");
}

#[test]
fn arguments_past_the_limit_say_so_and_cannot_bury_their_neighbours() {
    let filler = [
        (Json::from("é".repeat(100_000).as_str()), "[134464 more bytes"),
        (Json::List(vec![Json::Null; 50_000]), "[49488 more values not shown]"),
    ];
    for (body, gap) in filler {
        let args = Json::Object(vec![("body".into(), body), ("to".into(), "the-last-one".into())]);
        let mut console = Console::new();
        console.resize((109, 40)).hear(vec![], Some(vec![ApprovalView { args, ..payout() }]));
        console.press("3").shows("Too long to show whole").press("⏎G").shows(gap).shows("the-last-one");
    }
}

#[test]
fn hostile_text_is_shown_as_escapes_in_every_place() {
    let hostile = "x\u{1b}]0;\u{202e}";
    let held = ApprovalView {
        tool: hostile.into(),
        args: Json::Object(vec![(hostile.into(), hostile.into())]),
        words: vec![hostile.into()],
        chain: vec![hostile.into()],
        ..payout()
    };
    let session = story::session("new", Some(hostile), vec![story::agent("new.0", None, hostile, None)]);
    let updates =
        vec![Update::Opened(session), Update::Decided(story::allowed(59, "new.0", hostile, hostile, hostile))];
    let mut console = Console::new();
    console.resize((160, 40)).hear(updates, Some(vec![held]));
    for keys in ["1", "jx", "⎋2", "3", "a"] {
        console.press(keys).shows(r"x\u{1b}]0;\u{202e}").lacks("x]0;");
    }
}

pub fn answered() -> Update {
    Update::Answered {
        approval: payout().approval,
        verdict: Answer::Allow,
        group: Group::Operators,
        by: "night-shift".into(),
    }
}

fn resolve(id: &str, verdict: Answer) -> Resolve {
    Resolve { approval: id.parse().unwrap(), verdict, note: None, extent: None }
}

fn approve(id: &str, extent: Extent) -> Action {
    Action::Resolve(Resolve { extent: Some(extent), ..resolve(id, Answer::Allow) })
}
