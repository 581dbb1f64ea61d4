//! Every view and dialog, as it looks.

use ratatui::style::{Color, Modifier};
use remit_shared::protocol::{DaemonView, DecisionView, KeyKind, Mode, Snapshot, Update, Verdict, WatchReply};

use super::replay::{self, Bench};
use super::{Console, groups, pauses, quorums, story};
use crate::messages::{Action, Changes, Event};
use crate::widgets::theme;

const SIZES: [(u16, u16); 2] = [(80, 24), (160, 36)];

/// Each screen's name, and the keys that lead to it.
const SCREENS: &[(&str, &str)] = &[
    ("sessions", ""),
    ("sessions_folded", "jj "),
    ("agent", "jj⏎"),
    ("decisions", "2"),
    ("decisions_filtered", "2v"),
    ("decision_denied", "2jjjj⏎"),
    ("decision_allowed", "2G⏎"),
    ("approval_of_a_target", "3"),
    ("approval_of_an_action", "3j"),
    ("help", "?"),
    ("dialog_approve", "3a"),
    ("dialog_approve_for_session", "3s"),
    ("dialog_deny", "3dNot ours"),
    ("dialog_revoke", "jjx"),
    ("dialog_revoke_lift", "ju"),
    ("dialog_pause", "jp"),
    ("dialog_pause_all", "P"),
    ("dialog_task", "jt"),
    ("dialog_filter_sessions", "/"),
    ("dialog_filter_decisions", "2/verdict:no⏎"),
];

#[test]
fn every_screen_at_two_sizes() {
    for (name, mut console) in all() {
        let pictures = SIZES.map(|size| console.resize(size).screen());
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, pictures.join("\n"));
        });
    }
}

#[test]
fn no_size_causes_a_panic_or_hides_the_count() {
    let widths = [0, 1, 2, 7, 39, 40, 41, 57, 109, 110, 150, 400];
    for (name, mut console) in all() {
        for size in widths.into_iter().flat_map(|width| [0, 1, 2, 11, 12, 13, 17, 60].map(|height| (width, height))) {
            let screen = console.resize(size).screen();
            assert!(
                size.0 < 39 || size.1 == 0 || [" waiting", "no daemon"].iter().any(|it| screen.contains(it)),
                "{name} at {size:?}:\n{screen}"
            );
        }
    }
}

#[test]
fn no_run_of_keys_causes_a_panic() {
    let keys: Vec<char> = "123jjkgG⏎⏎⎋⇥→ hlzoxptuvcasdmMSUAD✔✔✔P?/".chars().collect();
    let (mut console, mut seed) = (Console::new(), 1_usize);
    for _ in 0..1500 {
        seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345) % (1 << 31);
        console.size = [(80, 24), (40, 12), (0, 0), (150, 13)][(seed >> 8) % 4];
        console.press(&keys[(seed >> 16) % keys.len()].to_string()).serve();
    }
    assert!(!console.actions.is_empty(), "the keys should reach as far as actions");
}

#[test]
fn no_run_of_keys_causes_a_panic_in_a_replay() {
    let keys: Vec<char> = "jjkgG⏎⎋⇥→ hlnNLDr✔?".chars().collect();
    for (mut seed, (_, mut bench)) in (1_usize..).zip(replay::screens()) {
        for _ in 0..150 {
            seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345) % (1 << 31);
            bench.size = [(80, 24), (40, 12), (0, 0), (150, 13)][(seed >> 8) % 4];
            bench.press(&keys[(seed >> 16) % keys.len()].to_string());
            assert!(bench.work().actions.iter().all(|action| matches!(action, Action::Publish(_))));
        }
    }
}

#[test]
fn without_colour_the_selection_and_the_doubtful_value_still_stand_out() {
    let mut console = Console::new();
    theme::remove_colour(&mut console.press("3").frame);
    let cells = &console.frame.content;
    assert!(cells.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    let reversed = cells.iter().filter(|cell| cell.modifier.contains(Modifier::REVERSED));
    let reversed: String = reversed.map(|cell| cell.symbol()).collect();
    assert!(reversed.contains("create_payout account=") && reversed.contains("acct_ATTACKER_999"), "{reversed}");
}

#[test]
fn a_long_banner_wraps_and_keeps_its_path() {
    let path = format!("/tmp/{}/policy.yaml", "folder".repeat(20));
    let console = Console::showing(story::first(), Some(&format!("Edit {path}")));
    assert!(console.screen().replace("\n ", "").contains(&path));
}

pub(super) fn all() -> Vec<(&'static str, Bench)> {
    let reached = SCREENS.iter().map(|(name, keys)| {
        let mut console = Console::new();
        for key in keys.chars() {
            console.serve().press(&key.to_string());
        }
        console.serve();
        (*name, console)
    });
    reached
        .chain([("empty", empty()), ("troubled", troubled()), ("answered_elsewhere", answered_elsewhere())])
        .chain([("approval_of_a_condition", held_by_a_condition())])
        .chain(super::policies::screens())
        .chain(groups::screens())
        .chain(quorums::screens())
        .chain(pauses::screens())
        .map(|(name, console)| (name, Bench::of(console)))
        .chain(replay::screens())
        .collect()
}

fn held_by_a_condition() -> Console {
    let mut console =
        Console::showing(Changes { approvals: Some(vec![story::refund()].into()), ..story::first() }, None);
    console.press("3");
    console
}

fn empty() -> Console {
    let watched = WatchReply { snapshot: Some(Snapshot::default()), ..story::watched() };
    Console::showing(Changes { watched, approvals: None }, Some("Edit /tmp/demo/policy.yaml to see a reload."))
}

/// Everything that the header can warn of, at once.
fn troubled() -> Console {
    let mut first = story::first();
    let post = story::decision_detail(20).decision;
    let audited = DecisionView { decision: 55, verdict: Verdict::Allow, would: Some(Verdict::Deny), ..post };
    first.watched.updates.push(Update::Decided(audited));
    (first.watched.key, first.watched.kind) = ("wall".into(), KeyKind::Viewer);
    (first.watched.status.mode, first.watched.status.paused) = (Mode::Audit, true);
    first.watched.status.error = Some("/etc/remit/policy.yaml:12:5: no set is named `merchant`".into());
    let mut console = Console::showing(first, None);
    console.receive(Event::Offline("the connection broke".into())).press("2").serve();
    console
}

#[test]
fn a_daemon_that_lags_is_named_with_its_policy_and_the_cause() {
    let mut first = story::first();
    let daemon = |name: &str, lag: Option<&str>| DaemonView {
        name: name.into(),
        policy: Default::default(),
        lag: lag.map(Into::into),
    };
    first.watched.status.daemons = vec![daemon("east:7341", None), daemon("west:7341", Some("it has fallen silent"))];
    let alert = "1 OF 2 DAEMONS BEHIND · west:7341 has policy 00000000 · it has fallen silent";
    Console::showing(first, None).resize(SIZES[1]).shows(alert).shows("2 daemons");
}

fn answered_elsewhere() -> Console {
    let mut console = Console::new();
    console.press("3a").hear(vec![super::safety::answered()], Some(vec![story::drop_table()]));
    console
}
