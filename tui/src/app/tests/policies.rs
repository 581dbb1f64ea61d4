//! The earlier policies, and restoring one.

use remit_shared::digest::Fingerprint;
use remit_shared::protocol::{KeyKind, PolicyFile, PolicyPeriod, RestorePolicy, StoredPolicy};
use remit_shared::time::Duration;

use super::{Console, story};
use crate::messages::{Action, Changes, Event, PolicyHistory, Request};

#[test]
fn the_policy_before_the_one_in_force_is_restored_once_that_is_confirmed() {
    let mut console = listed(Console::new());
    console.shows("-   pay: {effect: pay, max: 900}").shows("+   pay: {effect: pay, max: 500}");
    console.press("L⎋").sent_nothing().press("L✔");
    let (hash, base) = (policy(500).hash, policy(900).files[0].fingerprint);
    assert_eq!(console.actions, [Action::Restore(RestorePolicy { hash, base })]);
    console.press("⎋").lacks("restoring");
}

#[test]
fn only_a_policy_whose_difference_is_on_screen_can_be_restored() {
    let mut console = listed(Console::new());
    console.press("j").shows("Reading the record").press("L✔").sent_nothing();
    console.receive(Event::Policy(policy(500).hash, Ok(policy(500)))).press("L✔").sent_nothing();
    console.press("g").receive(Event::Policy(policy(900).hash, Ok(policy(900))));
    console.shows("this is the policy in force").press("L✔").sent_nothing();
}

#[test]
fn a_viewer_reads_them_and_restores_none() {
    let mut first = story::first();
    first.watched.kind = KeyKind::Viewer;
    listed(Console::showing(first, None)).shows("published by night").press("L✔").sent_nothing();
}

#[test]
fn a_new_policy_in_force_stops_the_dialog_and_renews_the_list() {
    let (mut console, mut watched) = (listed(Console::new()), story::watched());
    watched.status.hash = policy(7).hash;
    console.requests.clear();
    console
        .press("L")
        .receive(Event::Changed(Box::new(Changes { watched, approvals: None })))
        .press("✔")
        .sent_nothing();
    assert_eq!(console.requests, [Request::PolicyHistory]);
}

pub(super) fn screens() -> [(&'static str, Console); 2] {
    let mut restoring = listed(Console::new());
    restoring.press("L");
    [("policies", listed(Console::new())), ("dialog_restore", restoring)]
}

fn listed(mut console: Console) -> Console {
    let now = story::watched().now;
    let period = |max, hours: u64, by: Option<&str>, restored| PolicyPeriod {
        hash: policy(max).hash,
        since: now - Duration::from_secs(hours * 3600),
        by: by.map(Into::into),
        restored,
    };
    let periods = vec![
        period(900, 1, Some("night"), false),
        period(500, 30, Some("operator"), true),
        period(100, 50, None, false),
    ];
    let history = PolicyHistory { periods, in_force: policy(900), file: policy(900).files.remove(0) };
    console.press("H").receive(Event::PolicyHistory(Ok(history)));
    assert_eq!(console.requests.last(), Some(&Request::Policy(policy(500).hash)));
    console.receive(Event::Policy(policy(500).hash, Ok(policy(500))));
    console
}

/// The one with 900 is in force.
fn policy(max: u32) -> StoredPolicy {
    let root = format!("version: 1\ninclude: [roles.yaml]\ntools:\n  pay: {{effect: pay, max: {max}}}\n");
    let roles = format!("roles:\n  lead: {{root: true, budget: {{usd: {}}}}}\n", max * 2);
    let hash = if max == 900 { story::watched().status.hash } else { Fingerprint::of(&[root.as_bytes()]) };
    let file = |name: &str, text: String| PolicyFile::new(format!("/etc/remit/{name}").into(), text.into());
    StoredPolicy { hash, files: vec![file("policy.yaml", root), file("roles.yaml", roles)] }
}
