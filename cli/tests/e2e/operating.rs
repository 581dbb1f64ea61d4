//! Stopping a user, the log, the statistics, periods, and checking an export against a head.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use remit_shared::protocol::Selection;
use remit_shared::record::{Change, Event};
use remit_shared::recording::{Reader, Writer};
use serde_json::{Value, json};

use crate::harness::{Agent, Gate, POLICY, brief, refund, until};
use crate::monitoring::get;

const LARGE: &str = "compositions: [{name: large, pattern: [{action: refund, amount: {over: 50}}], verdict: ask}]\n";

pub fn open(gate: &Gate, subject: &str) -> Agent {
    gate.admit("session.open", json!({"role": "desk", "task": "Refund card_1.", "subject": subject}))
}

pub fn look(agent: &mut Agent) -> String {
    agent.authorize("open_file", json!({"path": "a"}))
}

fn ask_large(agent: &mut Agent) -> String {
    agent.decide("refund", refund(60))["approval"].as_str().unwrap().into()
}

pub fn log(gate: &Gate, flags: &[&str]) -> Vec<Value> {
    let ran = gate.run(&[&["log", "--json"], flags].concat());
    assert_eq!(ran.code, 0, "{}", ran.err);
    ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// These fields of each entry, with spaces between them.
fn fields(entries: &[Value], names: &[&str]) -> Vec<String> {
    let entry = |entry: &Value| names.iter().filter_map(|name| entry[name].as_str()).collect::<Vec<_>>().join(" ");
    entries.iter().map(entry).collect()
}

/// A time just after the log's last entry.
fn after_the_last_entry(gate: &Gate) -> String {
    let at = log(gate, &[]).last().unwrap()["at"].as_i64().unwrap();
    jiff::Timestamp::from_microsecond(at + 1).unwrap().to_string()
}

#[test]
fn a_paused_subject_stays_stopped_and_its_held_call_goes_on_afterwards() {
    let mut gate = Gate::start(POLICY);
    let mut held = open(&gate, "ann");
    let approval = held.hold("logs");
    assert_eq!(gate.json(&["pause", "--subject", "ann"]), json!({"subject": "ann", "paused": true, "sessions": 1}));
    gate.json(&["pause", "--subject", "unrelated"]);
    gate.save(&format!("{POLICY}{LARGE}"));
    gate.restart();
    held.link = gate.agents();
    let (mut later, mut other, mut nobody) = (open(&gate, "ann"), open(&gate, "bo"), gate.open());
    assert_eq!([look(&mut later), look(&mut other), look(&mut nobody)], ["deny:identity", "allow", "allow"]);
    assert_eq!(later.link.error("agent.delegate", json!({"token": later.token, "role": "desk"})), -32002);
    let paused = gate.json(&["paused"])["subjects"].clone();
    assert_eq!(fields(paused.as_array().unwrap(), &["subject", "by"]), ["ann operator", "unrelated operator"]);
    assert_eq!(paused[0]["at"], log(&gate, &["--type", "pause"])[0]["at"]);

    gate.json(&["approve", &approval]);
    assert_eq!(brief(&held.wait()), "deny:identity");
    gate.json(&["resume", "--subject", "ann"]);
    assert_eq!([brief(&held.wait()), look(&mut later)], ["allow", "allow"]);

    // This session began after the pause, and after a later policy.
    let export = gate.run(&["export", "--session", later.session()]).out;
    assert!(!export.contains("unrelated"));
    std::fs::write(gate.folder.path().join("later.jsonl"), export).unwrap();
    for source in [&[][..], &["later.jsonl"], &["--policy", "policy.yaml", "later.jsonl"]] {
        assert_eq!(gate.json(&[&["replay"], source].concat())["changed"], json!([]), "{source:?}");
    }
}

#[test]
fn only_an_operator_pauses_a_subject_and_it_must_be_one() {
    let gate = Gate::start(POLICY);
    let pause = |subject: &str| json!({"subject": subject, "paused": true});
    assert_eq!(gate.agents().error("subject.pause", pause("ann")), -32001);
    for subject in [String::new(), "x".repeat(257)] {
        assert_eq!(gate.operator().error("subject.pause", pause(&subject)), -32602);
    }
    (0..2).for_each(|_| _ = gate.operator().ask("subject.pause", pause("a\0b")));
    assert_eq!(look(&mut open(&gate, "a\0b")), "deny:identity");
    assert_eq!(log(&gate, &["--type", "pause"]).len(), 1);
}

#[test]
fn the_log_says_what_happened_and_who_did_it() {
    let gate = Gate::start(&format!("{POLICY}{LARGE}"));
    let mut agent = open(&gate, "ann");
    let key = gate.operator().ask("key.add", json!({"name": "night", "kind": "operator"}));
    let mut night = gate.connect(key["key"].as_str().unwrap()).unwrap();
    look(&mut agent);
    let approval = ask_large(&mut agent);
    let since = after_the_last_entry(&gate);
    night.ask("approval.resolve", json!({"approval": approval, "verdict": "deny"}));
    let (base, text) = (night.ask("policy.read", json!({}))["fingerprint"].clone(), "approvals: {timeout: 1ms}\n");
    gate.reload(|| _ = night.ask("policy.publish", json!({"text": format!("{POLICY}{text}"), "base": base})));
    agent.hold("logs");
    assert_eq!(brief(&agent.wait()), "deny:approval");
    night.ask("subject.pause", json!({"subject": "ann", "paused": true}));
    gate.json(&["revoke", &agent.id]);
    gate.operator().ask("key.revoke", json!({"name": "night"}));

    let names = ["type", "verdict", "tool", "rule", "subject", "key", "by"];
    let expected = [
        "policy_loaded",
        "key_added night operator",
        "decision allow open_file ann",
        "decision ask refund large ann",
        "answer deny refund large ann night",
        "policy_published night",
        "policy_loaded",
        "decision ask erase ann",
        "lapse deny erase ann",
        "pause ann night",
        "revoke ann operator",
        "key_revoked night operator",
    ];
    assert_eq!(fields(&log(&gate, &[]), &names), expected);
    assert_eq!(fields(&log(&gate, &["--since", &since]), &names), expected[4..]);
    assert_eq!(fields(&log(&gate, &["--until", &since]), &names), expected[..4]);
    assert_eq!(gate.run(&["log"]).out.lines().count(), expected.len());
    for (flags, types) in [
        (&["--verdict", "deny"][..], &["answer", "lapse"][..]),
        (&["--by", "night"], &["answer", "policy_published", "pause"]),
        (&["--rule", "large"], &["decision", "answer"]),
        (&["--tool", "erase", "--type", "lapse,answer"], &["lapse"]),
        (&["--subject", "bo"], &[]),
    ] {
        assert_eq!(fields(&log(&gate, flags), &["type"]), types, "{flags:?}");
    }
    assert!(gate.run(&["log", "--since", "1h", "--until", "2h"]).err.contains("must be earlier"));
}

#[test]
fn what_an_agent_writes_is_one_field_of_one_line_of_the_log() {
    let gate = Gate::start(POLICY);
    open(&gate, "ann\" by=root").authorize("a\n\u{1b}[2J\u{202e}", json!({"text": "private"}));
    let shown = gate.run(&["log", "--type", "decision"]).out;
    assert!(shown.contains(r#" tool="a\n\u{1b}[2J\u{202e}" subject="ann\" by=root" "#), "{shown}");
    for out in [shown, gate.run(&["log", "--type", "decision", "--json"]).out] {
        assert!(out.is_ascii() && out.matches(char::is_control).eq(["\n"]) && !out.contains("private"), "{out}");
    }
}

#[test]
fn a_followed_log_goes_on_with_the_record() {
    let gate = Gate::start(POLICY);
    let mut follower = gate.command(&["log", "--follow"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next().unwrap();
    look(&mut gate.open());
    let second = lines.next().unwrap();
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert!(first.contains("policy_loaded") && second.contains("tool=open_file"), "{first}\n{second}");
}

#[test]
fn the_statistics_follow_each_question_of_a_period_to_its_end() {
    let gate = Gate::start(&format!("{POLICY}{LARGE}"));
    let mut agents = [(); 4].map(|()| open(&gate, "ann"));
    let approvals = agents.each_mut().map(ask_large);
    let parent = gate.admit("agent.delegate", json!({"token": agents[3].token, "role": "desk"}));
    let mut child = gate.admit("agent.delegate", json!({"token": parent.token, "role": "desk"}));
    // The same call again is no new question.
    assert_eq!(child.hold("logs"), child.hold("logs"));
    let end = after_the_last_entry(&gate);
    for (approval, answer) in approvals.iter().zip(["approve", "approve", "deny"]) {
        gate.json(&[answer, approval]);
    }
    assert_eq!(brief(&agents[0].wait()), "allow");
    gate.json(&["revoke", &parent.id]);
    let counts = |flags: &[&str]| -> Vec<Value> {
        let names = ["rule", "tool", "asked", "approved", "refused", "lapsed", "other", "waiting"];
        let row = |row: &Value| names.iter().map(|name| row[name].clone()).collect();
        gate.json(&[&["stats"], flags].concat())["rules"].as_array().unwrap().iter().map(row).collect()
    };
    let erase = json!(["approval", "erase", 1, 0, 0, 0, 1, 0]);
    assert_eq!(counts(&["--until", &end]), [json!(["large", null, 4, 2, 1, 0, 0, 1]), erase.clone()]);
    assert!(counts(&["--since", &end]).is_empty() && counts(&["--subject", "bo"]).is_empty());

    // The grant that lapses unused was still approved.
    gate.save(&format!("{POLICY}{LARGE}approvals: {{timeout: 1ms}}\n"));
    until(|| (log(&gate, &["--type", "lapse"]).len() == 2).then_some(()));
    assert_eq!(counts(&[]), [json!(["large", null, 4, 2, 1, 1, 0, 0]), erase]);
    let stats = gate.operator().ask("stats", json!({}));
    assert_eq!((&stats["calls"], &stats["asked"], &stats), (&json!(6), &json!(5), &gate.json(&["stats"])));
    assert!(stats["median_ms"].as_u64().unwrap() <= stats["p90_ms"].as_u64().unwrap());
    assert!(gate.run(&["stats"]).out.contains("67%"));
}

#[test]
fn a_period_takes_in_the_sessions_that_were_at_work_in_it() {
    let gate = Gate::start(POLICY);
    let (mut early, mut lasting) = (gate.open(), gate.open());
    assert_eq!([look(&mut early), look(&mut lasting)], ["allow", "allow"]);
    let since = after_the_last_entry(&gate);
    look(&mut lasting);
    let export = gate.run(&["export", "--since", &since]).out;
    assert!(export.contains(lasting.session()) && !export.contains(early.session()));
    let micros = since.parse::<jiff::Timestamp>().unwrap().as_microsecond();
    assert_eq!(gate.operator().ask("session.export", json!({"since": micros}))["recording"], export);
    gate.run(&["export", "--output", "all.jsonl"]);
    for source in [&[][..], &["all.jsonl"]] {
        let calls = |flag| gate.json(&[&["replay", flag, &since], source].concat())["calls"].clone();
        assert_eq!([calls("--since"), calls("--until")], [1, 2]);
    }
}

/// Edits a recording's events and makes its hashes anew, as anyone can.
fn forged(text: &str, edit: impl FnOnce(&mut Vec<Event>)) -> Vec<u8> {
    let mut events: Vec<Event> = Reader::new(text.as_bytes()).unwrap().map(Result::unwrap).collect();
    edit(&mut events);
    let mut writer = Writer::from_record(Vec::new(), Selection::default().into(), true).unwrap();
    events.iter().for_each(|event| writer.add(event).unwrap());
    writer.finish().unwrap()
}

#[test]
fn an_export_is_checked_against_the_head_of_its_record() {
    let mut gate = Gate::start(POLICY);
    let (mut sealed, other) = (gate.open(), gate.open());
    look(&mut sealed);
    gate.terminate();
    gate.restart();
    look(&mut gate.open());
    let saved = gate.json(&["verify"]);
    look(&mut gate.open());
    let (head, text) = (saved["head"].as_str().unwrap(), gate.run(&["export"]).out);
    let check = |bytes: Vec<u8>| {
        std::fs::write(gate.folder.path().join("r.jsonl"), bytes).unwrap();
        assert_eq!(gate.run(&["verify", "r.jsonl"]).code, 0);
        gate.run(&["verify", "r.jsonl", "--head", head, "--state", "nowhere"])
    };
    assert!(check(forged(&text, |_| {})).out.contains(&format!("the first {}", saved["events"])));

    let edit_decision = |events: &mut Vec<Event>, index: usize, edit: fn(&mut Change)| {
        edit(&mut events.iter_mut().filter(|it| matches!(it.change, Change::Decided(_))).nth(index).unwrap().change);
    };
    let rename: fn(&mut Change) = |change| {
        if let Change::Decided(decided) = change {
            decided.tool = "refund".into();
        }
    };
    let reword: fn(&mut Change) = |change| change.payload_mut().unwrap().attach(Default::default(), "{}".into());
    let covered = saved["events"].as_u64().unwrap() as usize;
    for forgery in [
        forged(&text, |events| edit_decision(events, 0, rename)),
        forged(&text, |events| edit_decision(events, 1, rename)),
        forged(&text, |events| edit_decision(events, 0, reword)),
        forged(&text, |events| events.retain(|event| event.session.as_str() != other.session())),
        forged(&text, |events| events.insert(1, Event { session: "added".into(), ..events[1].clone() })),
        forged(&text, |events| events.truncate(covered - 1)),
    ] {
        let ran = check(forgery);
        assert!(ran.code == 1 && ran.err.contains("not the record that had this head"), "{}{}", ran.out, ran.err);
    }
}

#[test]
fn an_export_of_some_sessions_is_checked_against_its_own_head() {
    let gate = Gate::start(POLICY);
    let [ann, bo] = ["ann", "bo"].map(|subject| {
        look(&mut open(&gate, subject));
        let wrote = gate.run(&["export", "--subject", subject, "--output", subject]).out;
        wrote.split_whitespace().last().unwrap().to_owned()
    });
    let record = gate.json(&["verify"])["head"].as_str().unwrap().to_owned();
    assert_eq!(gate.json(&["verify", "ann", "--head", &ann])["covered"], 3);
    assert!(gate.run(&["verify", "ann", "--head", &bo]).err.contains("another recording"));
    assert!(gate.run(&["verify", "ann", "--head", &record]).err.contains("a whole record"));
    assert!(gate.run(&["verify", "--head", &ann]).err.contains("name the file"));
    assert_eq!(gate.run(&["export", "--subject", "ann", "--head", &record]).code, 0);
    assert!(gate.run(&["export", "--subject", "ann", "--head", &format!("9{record}")]).err.contains("cut off"));
}

#[test]
fn metrics_name_the_rule_and_time_an_answer_across_a_restart() {
    let mut gate = Gate::start(&format!("{POLICY}{LARGE}"));
    let earlier = ask_large(&mut gate.open());
    gate.restart();
    let later = ask_large(&mut gate.open());
    gate.json(&["approve", &earlier]);
    gate.json(&["deny", &later]);
    let metrics = get(&gate, "/metrics").1;
    for sample in [
        r#"remit_rule_decisions_total{rule="large",verdict="ask"} 1"#,
        r#"remit_rule_resolutions_total{rule="large",resolution="approved"} 1"#,
        r#"remit_rule_resolutions_total{rule="large",resolution="refused"} 1"#,
        r#"remit_rule_resolutions_total{rule="large",resolution="lapsed"} 0"#,
        r#"remit_answer_seconds_count{rule="large"} 2"#,
    ] {
        assert!(metrics.lines().any(|line| line == sample), "{sample} in {metrics}");
    }

    let rules: String = (0..150).map(|n| format!("  - {{name: n{n}, pattern: [{{action: open_file}}]}}\n")).collect();
    gate.save(&format!("{POLICY}compositions:\n{rules}"));
    let metrics = get(&gate, "/metrics").1;
    assert_eq!((metrics.matches(r#"seconds_count{rule="n"#).count(), metrics.contains("large")), (100, false));
}
