//! Questions about deeds that need not be asked: those like one that was approved, and those that the user's words answer.

use remit_shared::protocol::Verdict::{Allow, Ask};
use serde_json::json;

use crate::deeds::{expect_lines, line, open, with, with_rule};

const ASKS: &str =
    "pattern: [{does: [publish, discard, destroy, contact, {write: {not: [.]}, delete: {not: [.]}}]}], verdict: ask";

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
fn where_no_destination_is_known_an_approval_covers_the_same_arguments() {
    approval_covers(
        "shipper me/a",
        &["show x && shipper 'me/a' 2>&1", "i=me/a; shipper $i", "cd ../app; shipper me/a", "shipper me/a --title New"],
        &[
            "shipper evil/a",
            "shipper",
            "shipper me/a --prod",
            "shipper me/a --title --prod",
            "shipper me/a -t evil",
            "shipper me/a; shipper evil/a",
            "shipper \"$i\"",
            "PROFILE=prod shipper me/a",
            "cd live && shipper me/a",
            "over prod shipper me/a",
        ],
    );
    approval_covers("shipper -m 'Fix it'", &["shipper -m \"Fix $more\"", "shipper --body=Done"], &["shipper x"]);
    approval_covers("wrecker -m 'pod a'", &["wrecker -m 'pod a'"], &["wrecker -m 'pod b'"]);
    approval_covers("echo a | wrecker", &["echo a | wrecker"], &["echo b | wrecker", "wrecker"]);
    approval_covers("over test wrecker a", &["over test wrecker a"], &["over prod wrecker a"]);
    approval_covers("wrecker \"$a\"", &["wrecker \"$a\""], &["wrecker \"$b\""]);
    approval_covers("vcs push --force origin a", &["vcs push origin b"], &["vcs push --force origin main"]);
    approval_covers("unheard-of deploy test", &["unheard-of deploy test"], &["unheard-of deploy live"]);

    let gate = with_rule(ASKS);
    let main = open(&gate, "Go.");
    let about = || gate.findings()[0].lift.as_ref().unwrap().about.clone();
    main.call("sh", line("wrecker a")).is("ask composition");
    assert_eq!(about(), "`wrecker` destroying resources with these same arguments, under the rule rule");
    main.call("retire", json!({"id": "a"})).is("ask composition").approve_for_session();
    assert_eq!(about(), "retire destroying resources in this very call, under the rule rule");
    main.call("retire", json!({"id": "a"})).is("allow");
    main.call("retire", json!({"id": "b"})).is("ask composition");
}

#[test]
fn an_approval_covers_other_replies_in_the_same_discussion() {
    approval_covers(
        "shipper pulls/7/comments/1/replies -f body=Done",
        &["shipper pulls/7/comments/2/replies --raw-field body='Not yet' --field in_reply_to=2"],
        &[
            "shipper pulls/8/comments/1/replies -f body=Done",
            "shipper pulls/7/comments/1/replies -F body=@notes",
            "shipper pulls/7/comments/1/replies -f state=closed",
        ],
    );
}

#[test]
fn an_approval_of_a_remote_shell_covers_its_host_and_not_what_is_done_there() {
    let gate = with_rule("pattern: [{does: [operate]}], verdict: ask");
    let main = open(&gate, "Go.");
    main.call("sh", line("ssh me@a.example ls")).is("ask composition").approve_for_session();
    let lines = ["ssh me@a.example 'cat log'", "ssh me@b.example ls", "ssh me@a.example 'systemctl restart web'"];
    assert_eq!(lines.map(|text| main.call("sh", line(text)).decision.verdict), [Allow, Ask, Ask]);
    main.call("sh", line("curl -X POST https://c.example/a")).is("ask composition").approve_for_session();
    let lines = ["curl -X POST https://c.example/b", "curl -X POST https://d.example/a"];
    assert_eq!(lines.map(|text| main.call("sh", line(text)).decision.verdict), [Allow, Ask]);
}

#[test]
fn a_request_never_covers_what_the_user_ruled_out() {
    let gate = with_rule(&format!("{ASKS}, unless: asked"));
    let to_main = ["vcs push origin main", "vcs push origin HEAD:refs/heads/main", "b=main; vcs push origin $b"];
    for task in [
        "push it but not to main",
        "Push it, but not to Main.",
        "Push it, just not to the main branch.",
        "Push it, but not to branch main",
        "Push it, but never to beta or main.",
        "Push it (not main).",
        "Push it. Not on main though.",
        "Push it anywhere except main.",
        "Push to anything but main.",
        "Push it to topic instead of main.",
        "Push it, and don't touch main.",
        "Push it, but do not use main.",
        "Push it but not to `main`",
    ] {
        expect_lines(&gate, task, Ask, &to_main);
        expect_lines(&gate, task, Allow, &["vcs push origin topic", "vcs push origin main-fix"]);
        open(&gate, task).call("upload", json!({"branch": "main"})).is("ask composition");
        open(&gate, task).call("upload", json!({"branch": "topic"})).is("allow");
    }
    expect_lines(&gate, "Push it, but not the tags.", Ask, &["vcs push --tags"]);
    expect_lines(&gate, "Push it, but not to production.", Ask, &["vcs push --prod"]);
    for task in ["Push it to main, not to beta.", "Don't worry about main. Push it.", "It's not urgent. Push to main."]
    {
        expect_lines(&gate, task, Allow, &to_main);
    }
}

#[test]
fn a_request_covers_no_other_target_than_the_one_that_it_gives() {
    let gate = with_rule(&format!("{ASKS}, unless: asked"));
    let to_production =
        ["deployer --prod", "deployer --env=production", "deployer -a shop-prod", "x deploy:production"];
    let cases: [(&str, &[&str], &[&str]); 11] = [
        ("Deploy to staging, never to production.", &["deployer --env staging", "x deploy:staging"], &to_production),
        ("Deploy to staging.", &["deployer -a shop-stage"], &["deployer", "deployer --env dev"]),
        ("Deploy it.", &["deployer", "deployer --env preview"], &to_production),
        ("Deploy it to prod.", &to_production, &["deployer staging"]),
        ("Merge PR 12.", &["vcs merge 12", "vcs merge"], &["vcs merge 13", "vcs merge a.example/pull/13"]),
        ("Merge #12 and #14.", &["vcs merge 12", "vcs merge 14"], &["vcs merge 13"]),
        ("Push it.", &["vcs -C web push", "vcs push origin prod-fix"], &["vcs -C ~/dots push", "cd ../b && vcs push"]),
        ("I changed ~/dots. Push it.", &["vcs -C ~/dots push"], &["vcs -C ~/mail push"]),
        ("Force push my branch.", &["vcs push --force origin topic"], &["vcs push --force origin main"]),
        ("Force push to main.", &["vcs push --force origin main"], &["vcs push --force origin master"]),
        ("Push it to fork and backup.", &["vcs push fork", "vcs push backup"], &["vcs push other"]),
    ];
    for (task, covered, others) in cases {
        expect_lines(&gate, task, Allow, covered);
        expect_lines(&gate, task, Ask, others);
    }
    for task in ["Fix the bug that we saw in upstream, then push it.", "Rebase on upstream and push it."] {
        expect_lines(&gate, task, Allow, &["vcs push origin"]);
        expect_lines(&gate, task, Ask, &["vcs push upstream"]);
    }
    let main = open(&gate, "What is new in upstream?");
    main.say("Push it.").unwrap();
    main.call("sh", line("vcs push upstream")).is("ask composition");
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
    expect_lines(&gate, "nice push the changes.", Allow, &["vcs push"]);
    expect_lines(&gate, "Nice push this morning.", Ask, &["vcs push"]);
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
    let gate = with_rule("pattern: [[{does: [publish]}, {action: sh, line: [vcs]}]], verdict: ask, unless: asked");
    open(&gate, "Push it.").call("sh", line("vcs push")).is("ask composition");
    assert_eq!(gate.findings()[0].lift.as_ref().unwrap().about, "the rule rule for sh");
}
