//! Stopping a user, or several sessions at once.

use remit_shared::ids::SessionId;
use remit_shared::protocol::{Ending, PauseSession, PauseSubject, PausedSubject, Revoke, Update};

use super::{Console, story};
use crate::messages::Action;

#[test]
fn a_user_is_paused_from_a_session_even_one_that_has_ended() {
    let mut console = Console::new();
    console.press("j").hear(vec![revoked("pay")], None).press("S").shows("every agent of finance").sent_nothing();
    assert_eq!(console.press("✔").actions, [subject("finance", true)]);
    Console::new().press("GS✔").shows("without a subject").sent_nothing();
}

#[test]
fn paused_users_are_named_and_can_be_resumed_with_no_session_in_sight() {
    Console::new().press("U✔").shows("No user is paused").sent_nothing();
    let mut console = with_paused_users();
    console.shows("2 USERS PAUSED · ana, finance · U resumes").shows("‖ paused").press("2U✔1jS✔");
    assert_eq!(console.actions, [subject("ana", false), subject("finance", false)]);
    assert_eq!(
        with_paused_users().press("U→").shows("finance (2 of 2)").press("✔").actions,
        [subject("finance", false)]
    );
    with_paused_users().press("U").hear(vec![], None).shows("Look again").press("✔").sent_nothing();
}

#[test]
fn marks_apply_to_a_pause_and_a_revocation_once() {
    let sessions = ["pay", "report"].map(SessionId::from);
    let paused = sessions.clone().map(|session| Action::PauseSession(PauseSession { session, paused: true }));
    let revoked = sessions.map(|session| Action::Revoke(Revoke { agent: session.agent(0) }));
    for (keys, actions) in [("Mp", paused), ("jjMx", revoked)] {
        let mut console = Console::new();
        console.press(keys).shows("7 agents in 2 marked sessions").press("✔").lacks("marked");
        assert_eq!(console.actions, [Action::Several(actions.into())]);
    }
}

#[test]
fn a_marked_session_that_ends_under_the_dialog_is_left_out() {
    let mut console = Console::new();
    console.press("Mx").hear(vec![revoked("pay")], None).shows("ends 3 agents").press("✔");
    assert_eq!(console.actions, [Action::Revoke(Revoke { agent: "report.0".parse().unwrap() })]);
}

#[test]
fn sessions_are_filtered_by_their_subject_and_by_no_unknown_field() {
    Console::new().press("/subject:finance⏎").shows("“Pay").lacks("“Summarise");
    Console::new().press("/user:finance⏎").shows("There is no field `user`").lacks("No session matches");
}

pub(super) fn screens() -> Vec<(&'static str, Console)> {
    let reached = |mut console: Console, keys| {
        console.serve().press(keys).serve();
        console
    };
    vec![
        ("users_paused", reached(with_paused_users(), "j")),
        ("dialog_pause_user", reached(Console::new(), "jS")),
        ("dialog_resume_user", reached(with_paused_users(), "U")),
        ("dialog_revoke_marked", reached(Console::new(), "Mx")),
    ]
}

fn with_paused_users() -> Console {
    let mut first = story::first();
    let paused = |subject: &str| PausedSubject { subject: subject.into(), by: "night-shift".into(), at: story::at(55) };
    first.watched.status.paused_subjects = vec![paused("finance"), paused("ana")];
    Console::showing(first, None)
}

fn subject(subject: &str, paused: bool) -> Action {
    Action::PauseSubject(PauseSubject { subject: subject.into(), paused })
}

fn revoked(session: &str) -> Update {
    Update::Ended { agent: SessionId::from(session).agent(0), ending: Ending::Revoked }
}
