//! Held calls are decided again after a policy edit, or an approval for the session.

use remit_shared::protocol::{Answer, Extent};
use remit_shared::replay::Replay;
use serde_json::json;

use crate::gate::{Agent, Gate, policy};
use crate::quorums::{POLICY, answer, needs, pay, view, yes};

/// Returns how many events that added.
fn review(gate: &Gate, agent: &Agent) -> usize {
    let before = gate.events().len();
    agent.turn(|turn| Ok(turn.review()?)).unwrap();
    gate.events().len() - before
}

fn edit(gate: &Gate, agent: &Agent, from: &str, to: &str) -> usize {
    assert!(POLICY.contains(from));
    gate.reload(&POLICY.replace(from, to));
    review(gate, agent)
}

#[test]
fn an_edit_frees_denies_or_leaves_each_call_and_records_only_what_changed() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let (freed, left, denied) = (pay(&main, 200), pay(&main, 600), pay(&main, 80000));
    gate.reload(&POLICY.replace("over: 100}", "over: 500}").replace("90000", "9000"));
    assert_eq!((review(&gate, &main), review(&gate, &main), main.questions()), (2, 0, 1));
    freed.collect().is("allow");
    assert_eq!(left.collect().decision, left.decision);
    denied.collect().is("deny ceiling");
}

#[test]
fn a_call_that_an_edit_freed_is_asked_about_again_if_the_edit_is_undone_first() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let held = pay(&main, 200);
    edit(&gate, &main, "over: 100}", "over: 500}");
    gate.reload(POLICY);
    held.collect().is("ask composition");
    assert_eq!(main.questions(), 1);
}

#[test]
fn a_pause_neither_hides_an_edit_nor_denies_a_held_call() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let (freed, left) = (pay(&main, 200), pay(&main, 600));
    main.pause(true);
    assert_eq!(edit(&gate, &main, "over: 100}", "over: 500}"), 1);
    freed.collect().is("deny identity");
    main.pause(false);
    freed.collect().is("allow");
    left.collect().is("ask composition");
}

#[test]
fn an_approval_for_the_session_frees_like_calls_and_drops_its_question_from_others() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let (first, like) = (pay(&main, 200), pay(&main, 300));
    let abroad = main.call("pay", json!({"sum": 400, "to": "abroad"}));
    answer(&main, &first, "ann:finance", Answer::Allow, Extent::Session).unwrap();
    assert_eq!(review(&gate, &main), 2);
    like.collect().is("allow");
    assert_eq!(needs(&main), ["0 of 1 from legal"]);

    // The grant does not cover the question that was dropped, once that is back.
    yes(&main, &abroad, "cy:legal").unwrap();
    let lift = main.turn(|turn| turn.describe(0)).unwrap().lifts[0].lift.id;
    main.turn(|turn| turn.revoke_lift(lift, &"operator".into())).unwrap();
    abroad.collect().is("ask composition");
}

#[test]
fn yeses_are_counted_under_the_policy_in_force() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let held = pay(&main, 5000);
    yes(&main, &held, "ann:finance").unwrap();
    assert_eq!(edit(&gate, &main, "[finance], count: 2}", "[finance], count: 3}"), 0);
    assert_eq!(needs(&main), ["1 of 3 from finance (ann)"]);
    edit(&gate, &main, "[finance], count: 2}", "[board], count: 2}");
    assert_eq!(needs(&main), ["1 of 1 from finance (ann)", "0 of 2 from board"]);
    assert_eq!(edit(&gate, &main, "[finance], count: 2}", "[finance]}"), 1);
    held.collect().is("allow");
}

#[test]
fn yeses_that_were_enough_only_under_an_undone_edit_grant_nothing() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let held = pay(&main, 5000);
    yes(&main, &held, "ann:finance").unwrap();
    edit(&gate, &main, "[finance], count: 2}", "[finance]}");
    gate.reload(POLICY);
    held.collect().is("ask composition");
}

#[test]
fn a_finding_that_nobody_was_shown_makes_a_new_question_without_the_yeses() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let held = pay(&main, 5000);
    yes(&main, &held, "ann:finance").unwrap();
    edit(&gate, &main, "to: [abroad]", "to: [home]");
    assert_eq!(needs(&main), ["0 of 2 from finance", "0 of 1 from legal"]);
    assert_ne!(Some(view(&main).approval), held.decision.approval);
    assert_eq!(held.collect().decision.approval, Some(view(&main).approval));
}

#[test]
fn a_grant_must_have_the_yeses_that_the_policy_asks_for_when_it_is_used() {
    let edits = [
        ("[finance], timeout: 1h", "[finance], count: 2", "ask composition"),
        ("[finance], timeout: 1h", "[board]", "ask composition"),
        ("[finance], timeout: 1h", "[finance, board]", "allow"),
        ("name: abroad, pattern: [{action: pay, to: [abroad]", "name: far, pattern: [{action: pay, to: [far]", "allow"),
    ];
    for ((from, to, expected), is_retried) in edits.into_iter().flat_map(|edit| [(edit, false), (edit, true)]) {
        let gate = Gate::new(POLICY);
        let main = gate.main();
        let call = || main.call("pay", json!({"sum": 200, "to": "abroad"}));
        let held = call();
        yes(&main, &held, "ann:finance").and(yes(&main, &held, "cy:legal")).unwrap();
        edit(&gate, &main, from, to);
        if is_retried { call() } else { held.collect() }.is(expected);
    }
}

#[test]
fn a_replay_under_stricter_approvers_counts_each_question_once() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let held = pay(&main, 200);
    yes(&main, &held, "ann:finance").unwrap();
    held.collect().ok();
    let mut replay = Replay::new(Some(policy(&POLICY.replace("[finance], timeout: 1h", "[board], count: 3"))));
    gate.events().iter().for_each(|event| _ = replay.add(event).unwrap());
    let report = replay.finish();
    assert_eq!((report.changed.len(), report.prompts.was, report.prompts.now), (0, 1, 1));
}
