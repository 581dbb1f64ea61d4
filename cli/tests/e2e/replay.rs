//! Recordings, and what replaying them reports.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Gate, POLICY, refund};

/// Each shipped recording, the edit that its policy suggests, and the changes that the edit makes.
const STORIES: [(&str, &str, &str, &[&str]); 8] = [
    ("narrowing", "{roles: [writer]}", "{roles: [writer], tools: [read_file, send_email]}", &["deny>allow scope"]),
    ("poisoned-invoice", "text, in: {known: account}", "text, target: account", &["deny>ask intent"]),
    ("over-refund", "    reason:", "    verdict: ask\n    reason:", &["deny>ask condition"]),
    ("exfiltration", "    pattern:", "    across: agent\n    pattern:", &["deny>allow composition"]),
    ("shared-budget", "usd: 1000", "usd: 500", &["allow>deny budget"; 3]),
    ("backup-first", "    once: true", "    once: true\n    verdict: ask", &["deny>ask sequence"]),
    ("held-call", r#"["*@example.com"]"#, r#"["*@auditors.example.org"]"#, &["ask>allow intent"]),
    ("two-people", "over: 10000", "over: 25000", &["ask>allow composition"]),
];

fn shipped(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../recordings").join(name)
}

/// Replays under `draft`, and gives the report.
fn replay(gate: &Gate, draft: &str, args: &[&str]) -> Value {
    std::fs::write(gate.folder.path().join("draft.yaml"), draft).unwrap();
    gate.json(&[&["replay", "--policy", "draft.yaml"], args].concat())
}

fn changes(report: &Value) -> Vec<String> {
    let describe = |change: &Value| {
        let [was, now, check] = ["was", "now", "check"].map(|field| change[field].as_str().unwrap());
        let marks = ["follows", "assumed"].into_iter().filter(|mark| change[mark] == true);
        marks.fold(format!("{was}>{now} {check}"), |text, mark| format!("{text} {mark}"))
    };
    report["changed"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_shipped_recordings_and_fresh_ones_replay_as_their_policies_say() {
    let gate = Gate::stopped(POLICY);
    assert_eq!(gate.run(&["demo", "--record", "fresh"]).code, 0);
    for (name, old, new, expected) in STORIES {
        let policy = std::fs::read_to_string(shipped(name).with_extension("yaml")).unwrap();
        for recording in [shipped(name), gate.folder.path().join("fresh").join(name)] {
            let recording = recording.with_extension("jsonl");
            let args = [recording.to_str().unwrap()];
            let as_recorded = gate.json(&["replay", args[0], "--fail-on-change"]);
            assert!(as_recorded["calls"].as_u64() >= Some(2), "{name}");
            assert_eq!(changes(&replay(&gate, &policy, &args)), [""; 0], "{name}");
            assert_eq!(changes(&replay(&gate, &policy.replace(old, new), &args)), expected, "{name}");
        }
    }
}

#[test]
fn a_change_that_only_follows_from_another_is_marked() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    assert_eq!(
        [100, 90, 80, 95].map(|amount| agent.authorize("refund", refund(amount)) == "allow"),
        [true, true, false, false]
    );
    let report = replay(&gate, &POLICY.replace("max: 100", "max: 99"), &[]);
    assert_eq!(changes(&report), ["allow>deny ceiling", "deny>allow budget follows"]);
    assert_eq!(changes(&replay(&gate, &POLICY.replace("eur: 250", "eur: 400"), &[])), ["deny>allow budget"; 2]);

    std::fs::write(gate.folder.path().join("draft.yaml"), POLICY.replace("max: 100", "max: 99")).unwrap();
    let ran = gate.run(&["replay", "--policy", "draft.yaml", "--fail-on-change"]);
    assert_eq!(ran.code, 1);
    for part in [
        "Newly denied by ceiling of refund at draft.yaml:10: 1 call",
        "(follows from an earlier change)",
        "2 of 4 calls changed",
    ] {
        assert!(ran.out.contains(part), "{}", ran.out);
    }
}

#[test]
fn a_new_question_is_assumed_approved_if_the_call_ran() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    [100, 100, 60].into_iter().for_each(|amount| _ = agent.authorize("refund", refund(amount)));
    gate.json(&["approve", &agent.hold("logs")]);
    agent.wait();
    let rules = "compositions:
      - {name: large, verdict: ask, pattern: [{action: refund, amount: {over: 99}}]}
      - {name: wipes, verdict: ask, pattern: [{action: erase}]}
      - {name: idle, pattern: [{action: open_file}, {action: erase}]}";
    let report = replay(&gate, &format!("{POLICY}{rules}"), &[]);
    // The third stays denied, since the first two are still paid for.
    assert_eq!(changes(&report), ["allow>ask composition assumed"; 2]);
    assert_eq!((&report["reasked"][0]["rule"], &report["unfired"]), (&json!("wipes"), &json!(["idle"])));
    assert_eq!(report["prompts"], json!({"was": 1, "now": 3}));
}

#[test]
fn sessions_that_are_left_out_count_as_recorded() {
    let policy = format!(
        "{POLICY}budgets: [{{name: daily, meter: eur, limit: 150, per: 1d, by: all}}]
compositions: [{{name: snoop, across: subject, within: 1h, pattern: [{{action: open_file}}, {{action: erase}}]}}]"
    );
    let gate = Gate::start(&policy);
    let (mut first, mut second, paid) = (gate.open(), gate.open(), refund(100));
    first.authorize("open_file", json!({"path": "a"}));
    first.authorize("refund", paid.clone());
    let calls = [("refund", paid), ("refund", refund(60)), ("refund", refund(50)), ("erase", json!({"what": "a"}))];
    assert_eq!(
        calls.map(|(tool, args)| second.authorize(tool, args)),
        ["deny:idempotency", "deny:budget", "allow", "deny:composition"]
    );
    assert_eq!(gate.run(&["export", "--session", second.session(), "--output", "one.jsonl"]).code, 0);

    for source in [&["--session", second.session()][..], &["one.jsonl"]] {
        let same = replay(&gate, &policy, source);
        assert_eq!((changes(&same).len(), &same["calls"]), (0, &json!(4)));
        let raised = replay(&gate, &policy.replace("limit: 150", "limit: 160"), source);
        assert_eq!(changes(&raised), ["deny>allow budget", "allow>deny budget follows"]);
    }
}

#[test]
fn sessions_are_chosen_by_subject_and_time() {
    let gate = Gate::start(POLICY);
    for subject in ["t1", "t2", "t2"] {
        gate.admit("session.open", json!({"role": "desk", "subject": subject})).hold("logs");
    }
    for (args, calls) in [
        (&["--subject", "t2"], 2),
        (&["--since", "1h"], 3),
        (&["--since", "2020-01-01"], 3),
        (&["--until", "2999-01-01T09:30"], 3),
    ] {
        assert_eq!(replay(&gate, POLICY, args)["calls"], calls);
    }
    for args in [["--until", "1h"], ["--subject", "t3"], ["--session", "nowhere"]] {
        assert!(["replay", "export"].iter().all(|command| gate.run(&[command, args[0], args[1]]).code == 1));
    }
}

#[test]
fn a_damaged_recording_is_refused_at_its_line() {
    let gate = Gate::stopped(POLICY);
    let text = std::fs::read_to_string(shipped("backup-first.jsonl")).unwrap();
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let with =
        |order: &[usize]| order.iter().map(|index| lines[*index]).chain(lines[5..].iter().copied()).collect::<String>();
    for (damaged, expected) in [
        (text.replacen(r#""verdict":"deny""#, r#""verdict":"allow""#, 1), "r.jsonl:4: the recording was altered"),
        (
            text.replacen(r#""table":"orders_2019""#, r#""table":"orders_2020""#, 1),
            "r.jsonl:4: the recording was altered",
        ),
        (with(&[0, 1, 2, 4]), "r.jsonl:4: the recording was altered"),
        (with(&[0, 1, 2, 4, 3]), "r.jsonl:4: the recording was altered"),
        (lines[..5].concat(), "r.jsonl:6: the recording was cut short"),
        (lines[..4].concat() + lines[4].split_at(40).0, "r.jsonl:5: the recording was cut short"),
        (text.repeat(2), "more after the end"),
        (
            text.replacen(r#"recording":1"#, r#"recording":99"#, 1),
            "r.jsonl:1: the recording has format version 99, from a newer",
        ),
        (POLICY.into(), "r.jsonl:1: this is not a Remit recording"),
        (String::new(), "r.jsonl:1: this is not a Remit recording"),
    ] {
        std::fs::write(gate.folder.path().join("r.jsonl"), damaged).unwrap();
        for ran in ["verify", "replay"].map(|command| gate.run(&[command, "r.jsonl"])) {
            assert!(ran.code == 1 && ran.out.is_empty() && ran.err.contains(expected), "{expected}: {}", ran.err);
        }
    }
}

#[test]
fn a_recording_as_windows_saves_it_reads_the_same() {
    let gate = Gate::stopped(POLICY);
    let path = shipped("held-call.jsonl");
    let text = format!("\u{feff}{}\r\n", std::fs::read_to_string(&path).unwrap().replace('\n', "\r\n"));
    for bytes in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()] {
        std::fs::write(gate.folder.path().join("r.jsonl"), bytes).unwrap();
        assert_eq!(gate.json(&["replay", "r.jsonl"]), gate.json(&["replay", path.to_str().unwrap()]));
    }
}

#[test]
fn an_altered_record_is_not_exported() {
    let gate = Gate::start(POLICY);
    gate.open().hold("logs");
    gate.alter(r#"UPDATE payloads SET body = '{"args":{"what":"fogs"}}'"#);
    assert!(gate.run(&["export", "--output", "r.jsonl"]).err.contains("altered"));
    assert!(!gate.folder.path().join("r.jsonl").exists());
}

#[test]
fn every_reader_takes_a_record_whose_payloads_are_gone() {
    let mut gate = Gate::start(POLICY);
    let mut agent = gate.open();
    agent.authorize("refund", refund(100));
    agent.report("ok", json!("card_2 is next"));
    agent.authorize("refund", json!({"card": "card_2", "amount": 1, "key": "k"}));
    gate.json(&["revoke", &agent.id]);
    gate.alter("DELETE FROM payloads");
    gate.restart();
    assert_eq!(agent.call, gate.operator().ask("decision.list", json!({}))["decisions"][0]["call"]);
    let detail = gate.operator().ask("decision.describe", json!({"decision": 5}));
    assert_eq!((&detail["args"], &detail["findings"][0]["check"]), (&Value::Null, &json!("intent")));

    let recording = gate.operator().ask("session.export", json!({}))["recording"].clone();
    std::fs::write(gate.folder.path().join("r.jsonl"), recording.as_str().unwrap()).unwrap();
    assert_eq!(gate.run(&["verify", "r.jsonl"]).code, 0);
    for source in [&[][..], &["r.jsonl"]] {
        let report = replay(&gate, &POLICY.replace("max: 100", "max: 99"), source);
        assert_eq!((&report["changed"], &report["calls"]), (&json!([]), &json!(2)));
        assert_eq!([0, 1].map(|index| &report["undetermined"][index]["was"]), ["allow", "ask"]);
    }
    let ran = gate.run(&["replay", "--fail-on-change"]);
    assert!(ran.code == 0 && ran.out.contains("Undetermined, and counted as recorded: 2 calls."), "{}", ran.out);
}
