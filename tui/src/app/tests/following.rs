//! Keeping up with the gate: selections that hold, pages without gaps, bounded memory, and no timer when idle.

use std::time::Duration;

use remit_shared::protocol::{DecisionView, Decisions, Ending, Snapshot, Update, WatchReply};

use super::{Console, story};
use crate::messages::{Changes, Event, Request};
use crate::model::MAX_RECENT_DECISIONS;

#[test]
fn arriving_sessions_move_neither_the_selection_nor_its_row() {
    let mut console = Console::new();
    let row = |console: &Console| console.screen().lines().position(|line| line.contains("▾ clerk")).unwrap();
    let before = row(console.press("jj"));
    console.hear((0..50).map(opened).collect(), None);
    assert_eq!(row(&console), before);
    console.press("x").shows("ends 2 agents: clerk, payer");
}

#[test]
fn an_ending_reaches_the_subtree_and_no_further() {
    let mut console = Console::new();
    console.hear(vec![Update::Ended { agent: "pay.1".parse().unwrap(), ending: Ending::Revoked }], None);
    let agents = &console.app.daemon.model().sessions.get(&"pay".into()).unwrap().view.agents;
    let endings: Vec<_> = agents.iter().map(|agent| agent.ended).collect();
    assert_eq!(endings, [None, Some(Ending::Revoked), None, Some(Ending::Revoked)]);
}

#[test]
fn sessions_are_found_by_filter_and_the_count_stays() {
    Console::new().press("/READER⏎").shows("“Summarise").lacks("“Pay").shows("2 waiting").press("⎋").shows("“Pay");
}

#[test]
fn old_decisions_and_ended_sessions_are_let_go() {
    let mut console = Console::new();
    let ended = |number| Update::Ended { agent: format!("s{number}.0").parse().unwrap(), ending: Ending::Closed };
    console.hear((0..500).flat_map(|number| [opened(number), ended(number)]).collect(), None);
    console.hear((100..5000).map(|id| Update::Decided(numbered(id))).collect(), None);
    let model = console.app.daemon.model();
    assert_eq!((model.sessions.live(), model.sessions.iter().count()), (2, 202));
    assert_eq!(model.decisions.len(), MAX_RECENT_DECISIONS);
}

#[test]
fn a_frozen_stream_holds_still_and_then_catches_up() {
    let mut console = Console::new();
    console.press("2 ").hear(vec![Update::Decided(numbered(100))], None).lacks("#100").shows("frozen, 1 newer");
    console.press(" ").shows("#100").shows("following");
}

#[test]
fn after_a_restart_the_store_fills_the_stream_with_no_gap_or_repeat() {
    let mut console = Console::new();
    let snapshot = Snapshot { sessions: vec![], decisions: (107..110).map(numbered).collect() };
    let watched = WatchReply { snapshot: Some(snapshot), ..story::watched() };
    console.press("2").receive(Event::Offline("gone".into())).requests.clear();
    console.receive(Event::Changed(Box::new(Changes { watched, approvals: Some(vec![].into()) })));
    while let Some(Request::Page(query)) = console.requests.pop() {
        let before = query.before.unwrap();
        let decisions = (100..before).rev().take(3).map(numbered).collect();
        console.receive(Event::Page(query, Ok(Decisions { decisions, next: (before > 103).then(|| before - 3) })));
    }
    let screen = console.shows("That is the oldest.").shows("0 waiting").screen();
    let shown: Vec<u64> = screen.split_whitespace().filter_map(|word| word.strip_prefix('#')?.parse().ok()).collect();
    assert_eq!(shown, Vec::from_iter((100..110).rev()));
}

#[test]
fn a_page_for_an_earlier_filter_is_dropped() {
    let mut console = Console::new();
    let Some(Request::Page(stale)) = console.press("2").requests.pop() else { panic!("no page was asked for") };
    console
        .press("v")
        .receive(Event::Page(stale, Ok(Decisions { decisions: vec![numbered(1)], next: None })))
        .lacks("#1");
}

#[test]
fn an_agent_is_described_again_only_when_its_session_changes() {
    let mut console = Console::new();
    let in_session = |agent| vec![Update::Decided(story::allowed(100, agent, "lead", "read_file", ""))];
    console.requests.clear();
    assert_eq!(console.hear(in_session("report.0"), None).requests, []);
    assert_eq!(console.hear(in_session("pay.2"), None).requests, [Request::Agent("pay.0".parse().unwrap())]);
}

#[test]
fn the_clock_runs_only_while_something_counts() {
    let mut console = Console::new();
    console.shows("9:40 left").wait(Duration::from_millis(10_500)).shows("9:29 left");
    assert_eq!(console.hear(vec![], Some(vec![])).app.next_wake(), None);
}

fn opened(number: u32) -> Update {
    let root = story::agent(&format!("s{number}.0"), None, "lead", None);
    Update::Opened(story::session(&format!("s{number}"), None, vec![root]))
}

fn numbered(id: u64) -> DecisionView {
    story::allowed(id, "pay.0", "lead", "read_file", &format!("#{id}"))
}
