//! `exceptions`: which questions they lift, and for which calls.

use remit_shared::protocol::Verdict::{Allow, Ask};
use serde_json::json;

use crate::deeds::{expect_lines, line, open, with};
use crate::gate::Gate;

const MAIL: &str = "
intent: {mode: enforce}
tools:
  mail: {effect: send, asked_by: any, args: {to: {type: email, list: true}, cc: {type: email, optional: true}}}
  wire: {effect: pay, asked_by: any, approval: always}
  archive: {effect: write, asked_by: [archive], args: {folder: {type: text}}}
  share: {effect: send, asked_by: any, args: {to: {type: email, target: person}}}
compositions:
  - {name: sends, verdict: ask, pattern: [{action: [mail, wire]}]}
  - {name: rivals, pattern: [{action: mail, args.to: ['*@rival.example']}]}
";

fn mail_gate(exception: &str) -> Gate {
    Gate::new(&format!("{MAIL}exceptions: [{{{exception}}}]"))
}

#[test]
fn an_exception_covers_only_the_values_that_it_lists() {
    let gate = mail_gate("lifts: sends, call: {action: mail}, exactly: {to: [a@x.example, b@x.example], cc: null}");
    for (args, expected) in [
        (json!({"to": ["a@x.example"]}), "allow"),
        (json!({"to": ["b@x.example", "a@x.example"]}), "allow"),
        (json!({"to": ["a@x.example", "c@x.example"]}), "ask composition"),
        (json!({"to": ["a@x.example"], "cc": "b@x.example"}), "ask composition"),
        (json!({"to": []}), "ask composition"),
    ] {
        gate.main().call("mail", args).is(expected);
    }
}

#[test]
fn an_exception_lifts_no_denial_no_required_approval_and_no_unchosen_target() {
    let gate = Gate::new(&format!(
        "{MAIL}exceptions: [{}]",
        ["sends", "rivals", "intent"].map(|rule| format!("{{lifts: {rule}, call: {{action: '*'}}}}")).join(", ")
    ));
    let main = gate.main();
    main.call("mail", json!({"to": ["a@x.example"]})).is("allow");
    main.call("mail", json!({"to": ["a@rival.example"]})).is("deny composition");
    main.call("wire", json!({})).is("ask approval");
    main.call("share", json!({"to": "a@x.example"})).is("ask intent");
}

#[test]
fn an_exception_to_intent_yields_to_the_users_refusal() {
    let gate = mail_gate("lifts: intent, call: {action: archive}, exactly: {folder: news}");
    for (task, folder, verdict) in
        [("Tidy up.", "news", true), ("Tidy up.", "bills", false), ("Tidy up, but do not archive.", "news", false)]
    {
        let main = gate.open(json!({"role": "main", "task": task}));
        assert_eq!(main.call("archive", json!({"folder": folder})).decision.verdict == Allow, verdict, "{task}");
    }
}

#[test]
fn an_exception_may_be_for_one_subject_under_one_folder() {
    let gate = mail_gate("lifts: sends, call: {action: mail}, subject: ann, cwd: ~/app");
    for (subject, cwd, expected) in [
        (Some("ann"), Some("/home/me/app/src"), "allow"),
        (Some("ann"), Some("/home/me/app2"), "ask composition"),
        (Some("ann"), None, "ask composition"),
        (Some("bo"), Some("/home/me/app"), "ask composition"),
        (None, Some("/home/me/app"), "ask composition"),
    ] {
        let main = gate.open(json!({"role": "main", "subject": subject, "cwd": cwd, "home": "/home/me"}));
        main.call("mail", json!({"to": ["a@x.example"]})).is(expected);
    }
}

#[test]
fn an_exception_ends_at_its_time() {
    let gate = Gate::new(MAIL);
    gate.main();
    let until = jiff::Timestamp::from_microsecond(gate.events()[0].at.0 as i64 + 3_600_000_000).unwrap();
    gate.reload(&format!("{MAIL}exceptions: [{{lifts: sends, call: {{action: mail}}, until: '{until}'}}]"));
    for (wait, expected) in [("59m", "allow"), ("1m", "ask composition")] {
        gate.wait(wait);
        gate.main().call("mail", json!({"to": ["a@x.example"]})).is(expected);
    }
}

#[test]
fn each_deed_of_a_line_needs_an_exception() {
    let gate = with(
        "compositions: [{name: rule, verdict: ask, pattern: [{does: [publish, discard]}]}]
exceptions: [{lifts: rule, call: {action: sh, does: [publish], program: [vcs], usual: true}}]",
    );
    expect_lines(&gate, "Go.", Allow, &["vcs push", "show a && vcs push origin b"]);
    expect_lines(&gate, "Go.", Ask, &["vcs push fork", "vcs push --force", "vcs push; shipper", "vcs push \"$to\""]);
    open(&gate, "Go.").call("sh", line("vcs push; vcs reset")).is("ask composition");
}
