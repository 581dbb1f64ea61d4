//! Like calls: how they are grouped, and that answering a group answers only what was shown.

use remit_shared::json::Json;
use remit_shared::protocol::{Answer, ApprovalView};

use super::Console;
use super::story::{self, backlog, large_refund};
use crate::messages::{Action, Changes};

#[test]
fn like_calls_share_a_row_that_shows_what_caused_the_question() {
    let mut console = holding(backlog());
    console.shows("17 calls in 4 groups").shows("create_payout account=acct_ATTACKER_999");
    console.shows("▸ 12×  refund amount:‹120–225› card=card_1").shows("▸ 3×   refund amount=450 card=card_2");
}

#[test]
fn a_group_is_denied_at_once_and_the_next_row_is_selected() {
    let mut console = holding(backlog());
    console.press("jdnot today✔").shows("May these 3 like calls run?");
    assert_eq!(answered(&console, Answer::Deny), desks(0..12));
    let has_note = |part: &Action| matches!(part, Action::Resolve(it) if it.note.as_deref() == Some("not today"));
    assert!(console.actions[0].parts().iter().all(has_note));
}

#[test]
fn approving_a_group_first_shows_every_distinct_value() {
    let mut calls = backlog();
    calls[3].args =
        Json::parse(r#"{"card":"card_1","amount":190,"order":"A-7002","memo":{"cc":"x@y.example"}}"#).unwrap();
    calls[4].cwd = Some("/elsewhere".into());
    let mut console = holding(calls);
    console.resize((100, 40)).press("ja").shows("4 values: 225 ×3, 190 ×3, 155 ×3, 120 ×3").shows("usd 2070 in all");
    console.shows(r#"absent ×11, {"cc":"x@y.example"}"#).shows("absent ×11, /elsewhere");
    (7000..7012).for_each(|order| _ = console.shows(&format!(r#""A-{order}""#)));
    assert_eq!(answered(console.sent_nothing().press("✔"), Answer::Allow), desks(0..12));
}

#[test]
fn a_group_cannot_be_approved_until_all_of_it_has_been_on_screen() {
    let mut console = holding(many(400));
    console.press("a✔").shows("Read to the end first").sent_nothing();
    let mut seen = console.screen();
    while console.screen().contains("Read on") {
        // A narrower screen breaks the lines anew, so the reading starts again.
        if seen.contains("A-7200") && console.size == (80, 24) {
            seen = console.resize((70, 24)).screen();
        }
        seen += &console.press("✔").sent_nothing().screen();
        seen += &console.press(" ").screen();
    }
    assert!((7000..7400).all(|order| seen.contains(&format!("A-{order}"))));
    assert_eq!(answered(console.press("✔"), Answer::Allow), desks(0..400));
}

#[test]
fn a_call_that_arrives_or_changes_under_the_dialog_is_left_out() {
    for (key, verdict) in [("a", Answer::Allow), ("d", Answer::Deny)] {
        let mut console = holding(many(4));
        let later =
            vec![large_refund(0, "card_1", 101), large_refund(1, "card_1", 9999), large_refund(3, "card_1", 104)];
        console.press(key).hear(vec![], Some([later, vec![large_refund(4, "card_1", 8888)]].concat()));
        console.shows("2 calls, not the 2 gone or changed").press("✔");
        assert_eq!(answered(&console, verdict), desks([0, 3]));
    }
    let mut console = holding(many(4));
    console.press("a").hear(vec![], Some(vec![large_refund(4, "card_1", 8888)])).press("✔").sent_nothing();
}

#[test]
fn the_next_row_is_selected_though_a_like_call_arrived_under_the_dialog() {
    let mut console = holding(backlog());
    let later = [backlog(), vec![large_refund(99, "card_1", 8888)]].concat();
    console.press("ja").hear(vec![], Some(later)).press("✔").shows("May these 3 like calls run?");
}

#[test]
fn calls_whose_values_do_not_fit_are_left_for_later() {
    let long = |number: u32, bytes| {
        let args = Json::parse(&format!(r#"{{"card":"card_1","memo":"{number}{}"}}"#, "x".repeat(bytes))).unwrap();
        ApprovalView { args, ..large_refund(number, "card_1", 101) }
    };
    let mut console = holding((0..5).map(|number| long(number, 7000)).collect());
    console.press("a").shows("These are the oldest 2. That leaves 3 more calls waiting.");
    assert_eq!(answered(console.press(&" ".repeat(30)).press("✔"), Answer::Allow), desks(0..2));

    let mut console = holding((0..5).map(|number| long(number, 20_000)).collect());
    assert_eq!(answered(console.press("a").shows("Approve this call").press("✔"), Answer::Allow), desks([0]));
}

#[test]
fn a_selected_call_stays_one_call_when_its_like_arrive() {
    let mut console = holding(many(1));
    console.hear(vec![], Some(many(3))).shows("▾ 3×").press("a✔");
    assert_eq!(answered(&console, Answer::Allow), desks([0]));
}

#[test]
fn one_call_of_a_group_can_be_answered_by_itself() {
    let mut console = holding(many(3));
    assert_eq!(answered(console.press(" jjd✔"), Answer::Deny), desks([1]));
    console.shows("desk2-1").press("h").shows("▸ 3×");
}

#[test]
fn a_filter_narrows_the_rows_and_what_is_answered() {
    for (filter, keys, expected) in [
        ("subject:ana card_1", "d✔", desks([0, 3, 6, 9])),
        ("rule:large-refund", "D✔", desks(0..15)),
        ("card=CARD_2 amount=450", "D✔", desks(12..15)),
        ("a-7013", "d✔", desks([13])),
        ("tool:drop_table", "d✔", vec!["report-1".into()]),
    ] {
        let mut console = holding(backlog());
        console.press(&format!("/{filter}⏎")).shows("of 17 calls").press(keys);
        assert_eq!(answered(&console, Answer::Deny), expected, "{filter}");
    }
    holding(backlog()).press("/amount=45⏎").shows("No held call matches");
    holding(backlog())
        .press("/nothing⏎")
        .shows("No held call matches")
        .press("D✔⎋")
        .shows("17 calls in")
        .sent_nothing();
}

#[test]
fn the_whole_list_is_approved_only_if_it_is_of_one_tool() {
    let mut console = holding(backlog());
    console.press("A✔").shows("Filter by one tool first").sent_nothing().press("/tool:refund⏎A");
    assert_eq!(answered(console.shows(r#""card_2" ×3, "card_1" ×12"#).press("✔"), Answer::Allow), desks(0..15));
}

pub(super) fn screens() -> Vec<(&'static str, Console)> {
    let screens = [
        ("approval_of_a_group", backlog(), "j"),
        ("approvals_unfolded", backlog(), "jj j"),
        ("approvals_filtered", backlog(), "/subject:ana⏎"),
        ("dialog_approve_group", backlog(), "ja"),
        ("dialog_approve_long_group", many(150), "a"),
        ("dialog_deny_group", backlog(), "jd"),
        ("dialog_filter_approvals", backlog(), "/user:ana⏎"),
    ];
    let reached = |(name, calls, keys)| {
        let mut console = holding(calls);
        console.press(keys);
        (name, console)
    };
    screens.map(reached).into()
}

/// It shows Approvals, with the first row selected.
fn holding(calls: Vec<ApprovalView>) -> Console {
    let mut console = Console::showing(Changes { approvals: Some(calls.into()), ..story::first() }, None);
    console.press("3");
    console
}

fn many(count: u32) -> Vec<ApprovalView> {
    (0..count).map(|number| large_refund(number, "card_1", 101 + number)).collect()
}

fn desks(numbers: impl IntoIterator<Item = u32>) -> Vec<String> {
    numbers.into_iter().map(|number| format!("desk{number}-1")).collect()
}

/// Every request that was sent must be an answer with this verdict.
fn answered(console: &Console, verdict: Answer) -> Vec<String> {
    let id = |part: &Action| match part {
        Action::Resolve(resolve) if resolve.verdict == verdict => resolve.approval.to_string(),
        other => panic!("{other:?}"),
    };
    console.actions.iter().flat_map(Action::parts).map(id).collect()
}
