//! Questions about deeds that need not be asked: those like one that was approved, and those that the user's words answer.

use remit_shared::protocol::Verdict::{Allow, Ask};
use serde_json::json;

use crate::deeds::{expect_lines, line, open, with, with_rule};

const ASKS: &str =
    "pattern: [{does: [publish, discard, contact, {write: {not: [.]}, delete: {not: [.]}}]}], verdict: ask";

#[track_caller]
fn approval_covers(approved: &str, alike: &[&str], others: &[&str]) {
    let gate = with_rule(ASKS);
    let main = open(&gate, "Go.");
    main.call("sh", line(approved)).is("ask composition").approve_for_session();
    for (lines, verdict) in [(alike, Allow), (others, Ask)] {
        for text in lines {
            assert_eq!(main.call("sh", line(text)).decision.verdict, verdict, "{text}, after {approved}");
        }
    }
}

#[test]
fn an_approval_covers_the_same_program_and_destination() {
    approval_covers(
        "vcs push origin a",
        &["vcs push"],
        &["vcs push fork a", "vcs push --force", "vcs merge", "shipper"],
    );
    approval_covers(
        "fetcher a.example/x",
        &["fetcher http://a.example/y"],
        &["fetcher b.a.example/x", "fetcher \"$u\""],
    );
    approval_covers("fetcher \"$u\"", &["fetcher \"$u\""], &["fetcher \"$v\""]);
}

#[test]
fn an_approval_covers_the_same_folder_and_no_broad_one() {
    let others = ["erase -r ~", "erase /etc/hosts", "erase ../c", "erase -r ../other/d", "echo > ../other/b"];
    approval_covers("erase ../other/a", &["erase ../other/b", "erase ../other/d/e"], &others);
    approval_covers("erase -r ../other/d", &["erase -r ../other/e", "erase ../other/a"], &["erase -r ../other"]);
    approval_covers("erase -r ../other", &["erase -r ../other/d"], &["erase -r ../third"]);
    approval_covers("erase ~/a", &["erase ~/b"], &["erase ~/mail/a", "erase -r ~/mail"]);
}

#[test]
fn each_like_of_a_call_has_its_own_finding() {
    let gate = with_rule(ASKS);
    let main = open(&gate, "Go.");
    main.call("sh", line("erase ../x/a ../x/b /srv/y/c; vcs push")).approve_for_session();
    let about: Vec<_> = gate.findings().into_iter().map(|finding| finding.lift.unwrap().about).collect();
    let erasing = "`erase` deleting files in the same folder and beneath it, under the rule rule";
    assert_eq!(about, [erasing, erasing, "`vcs push` publishing to its usual destination, under the rule rule"]);
    main.call("sh", line("erase /srv/y/d")).is("allow");
    main.call("sh", line("erase /srv/y/d /srv/z/d")).is("ask composition");
    assert_eq!(gate.findings().len(), 1);
}

#[test]
fn a_tools_page_covers_those_beneath_it_and_file_tools_share_a_folder() {
    let gate = with_rule(ASKS);
    let main = open(&gate, "Go.");
    let browse = |url: &str| main.call("browse", json!({"url": url}));
    browse("https://wiki.example/cart").is("ask composition").approve_for_session();
    browse("https://wiki.example/cart/totals?page=2").is("allow");
    for url in ["wiki.example/carts", "wiki.example/cart/../admin", "wiki.example:8443/cart", "paste.example/cart"] {
        browse(url).is("ask composition");
    }
    main.call("save", json!({"to": "/srv/x/a"})).is("ask composition").approve_for_session();
    main.call("edit", json!({"to": "/srv/x/b"})).is("allow");
}

#[test]
fn a_request_answers_only_for_that_very_deed() {
    let gate = with_rule(&format!("{ASKS}, unless: asked"));
    expect_lines(&gate, "Commit this and push it.", Allow, &["vcs push", "vcs push origin topic"]);
    let more = ["vcs push --force", "vcs push fork", "vcs merge", "vcs push && shipper", "vcs push \"$to\""];
    expect_lines(&gate, "Commit this and push it.", Ask, &more);
    expect_lines(&gate, "Push it to fork.", Allow, &["vcs push fork"]);
    expect_lines(&gate, "Push it. Never push to main.", Allow, &["vcs push origin topic; show main"]);
    expect_lines(&gate, "Push it. Never push to main.", Ask, &["vcs push origin main", "vcs push origin HEAD:main"]);
    for task in ["Why did the push fail?", "Push it, but not to Origin or origin.", "Fix the bug."] {
        expect_lines(&gate, task, Ask, &["vcs push origin"]);
    }

    let main = open(&gate, "Push it, and release it to staging.");
    main.say("Go on.").unwrap();
    main.call("sh", line("vcs push")).is("allow");
    main.call("release", json!({"to": "staging"})).is("allow");
    main.call("release", json!({"to": "live"})).is("ask composition");
    main.say("Don't push anything else.").unwrap();
    main.call("sh", line("vcs push")).is("ask composition");
}

#[test]
fn an_object_that_is_named_or_known_needs_no_question() {
    let gate = with(
        "known: {site: [docs.example]}
compositions:
  - name: rule
    pattern: [{does: {contact: {not: {known: site}}, delete: {not: [.]}}}]
    verdict: ask
    unless: named",
    );
    let task = "See https://api.example/v1 and ~/work/old/, and the folder ~/work. Don't delete ~/work/old/keep.";
    expect_lines(&gate, task, Allow, &["fetcher docs.example/a", "fetcher api.example/v1/x", "erase ../old/a"]);
    expect_lines(&gate, task, Ask, &["fetcher api.example/v2", "erase ../new/a", "erase ../old/keep"]);
}

#[test]
fn an_alternative_without_does_keeps_its_own_question() {
    let gate = with_rule("pattern: [[{does: [publish]}, {line: [vcs]}]], verdict: ask, unless: asked");
    open(&gate, "Push it.").call("sh", line("vcs push")).is("ask composition");
    assert_eq!(gate.findings()[0].lift.as_ref().unwrap().about, "the rule rule for sh");
}
