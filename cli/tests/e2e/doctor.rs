//! `remit doctor`, on a set-up that is sound and on each way to break one.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{run, until};
use crate::home::{Home, STARTER};

/// The findings with that status, each as `CHECK: WHAT MEND`.
fn found(home: &Home, status: &str) -> Vec<String> {
    let ran = home.run(&["doctor", "claude-code", "--json"]);
    let summary: Value = serde_json::from_str(&ran.out).unwrap();
    let findings = summary["hosts"][0]["findings"].as_array().unwrap();
    let is_sound = findings.iter().all(|finding| finding["status"] != "fault");
    assert_eq!((ran.code, &summary["ok"]), (i32::from(!is_sound), &json!(is_sound)));
    let line = |it: &Value| format!("{}: {} {}", it["check"].as_str().unwrap(), it["what"], it["mend"]);
    findings.iter().filter(|finding| finding["status"] == status).map(line).collect()
}

/// Each fault is given as its check, and some of its words.
fn assert_faults(home: &Home, expected: &[(&str, &str)]) {
    let faults = found(home, "fault");
    let is_match =
        |(fault, (check, words)): (&String, &(&str, &str))| fault.starts_with(check) && fault.contains(words);
    assert!(faults.len() == expected.len() && faults.iter().zip(expected).all(is_match), "{faults:#?}");
}

#[test]
fn a_new_install_is_sound_but_for_its_keys_and_the_check_leaves_no_session() {
    let home = Home::new();
    let ran = home.run(&["doctor"]);
    assert!(ran.code == 1 && ran.out.contains("No coding agent has Remit's hooks"), "{}", ran.out);
    assert_faults(&home, &[("hooks", "Run `remit install claude-code`")]);

    home.install(&[]);
    let ran = home.run(&["doctor"]);
    assert!(ran.code == 0 && ran.out.ends_with("0 faults, 1 warning.\n"), "{}", ran.out);
    let checks: Vec<_> = found(&home, "ok").iter().map(|line| line.split(':').next().unwrap().to_owned()).collect();
    assert_eq!(checks, ["hooks", "program", "harmless-call", "forbidden-call", "daemon", "policy"]);
    assert!(found(&home, "warning")[0].starts_with("keys: \"Code that the agent runs"));
    assert_eq!(serde_json::from_str::<Value>(&home.run(&["sessions", "--json"]).out).unwrap()["sessions"], json!([]));

    home.write("app/.claude/settings.local.json", r#"{"sandbox": {"enabled": true}}"#);
    assert_eq!(found(&home, "warning"), [""; 0]);
    fs::set_permissions(home.state(), Permissions::from_mode(0o750)).unwrap();
    assert_faults(&home, &[("keys", "chmod 700")]);
}

#[test]
fn it_names_hooks_that_are_off_or_incomplete() {
    let home = Home::new();
    home.install(&[]);
    home.write("app/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert_faults(&home, &[("hooks", "app/.claude/settings.json turns the hooks off")]);
    home.write("app/.claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    assert_faults(&home, &[]);

    let mut settings = home.settings();
    for (key, value, named) in [
        ("disableAllHooks", json!(true), "`disableAllHooks`"),
        ("env", json!({"CLAUDE_CODE_SAFE_MODE": "1"}), "`CLAUDE_CODE_SAFE_MODE`"),
    ] {
        let mut changed = settings.clone();
        changed[key] = value;
        home.write(".claude/settings.json", &changed.to_string());
        assert_faults(&home, &[("hooks", named)]);
    }
    settings["hooks"]["PreToolUse"][0]["matcher"] = json!("Read");
    home.write(".claude/settings.json", &settings.to_string());
    assert_faults(&home, &[("hooks", "incomplete, changed or out of date")]);
    home.install(&[]);
    assert_faults(&home, &[]);
    home.write(".claude/settings.json", &format!("{settings},"));
    assert_faults(&home, &[("hooks", "it is not JSON")]);
}

#[test]
fn it_names_a_program_that_is_stale_or_missing_and_a_daemon_of_another_build() {
    let home = Home::new();
    let copy = home.copy_program();
    assert_eq!(run(home.command(&copy).args(["install", "claude-code"])).code, 0);
    assert_faults(&home, &[]);
    fs::remove_file(&copy).unwrap();
    assert_faults(&home, &[("program", "is missing"), ("daemon", "another build")]);

    home.install(&[]);
    home.write(
        ".claude/settings.json",
        &home.settings().to_string().replace(env!("CARGO_BIN_EXE_remit"), copy.to_str().unwrap()),
    );
    std::os::unix::fs::symlink("/usr/bin/true", &copy).unwrap();
    let faults = [("program", "may be stale"), ("forbidden-call", "is allowed"), ("daemon", "No daemon is running")];
    assert_faults(&home, &faults);
}

#[test]
fn it_names_a_policy_that_is_in_audit_mode_or_does_not_load() {
    let home = Home::new();
    home.install(&[]);
    fs::write(home.starter(), "version: 1\ntols: {}\n").unwrap();
    assert_faults(&home, &[("harmless-call", "its policy does not load"), ("policy", "coding-agent.yaml:2:1")]);
    fs::write(home.starter(), format!("{STARTER}\nmode: audit\n")).unwrap();
    let faults = found(&home, "fault");
    assert!(faults.last().unwrap().contains("is in audit mode"), "{faults:#?}");

    fs::write(home.starter(), "version: 1\ntols: {}\n").unwrap();
    until(|| found(&home, "fault").iter().find(|fault| fault.contains("an earlier save is still in force")).map(drop));
}

#[test]
fn it_says_that_hooks_without_a_policy_need_a_daemon() {
    let home = Home::new();
    home.install(&["--no-start"]);
    assert_faults(&home, &[("harmless-call", "no daemon is running"), ("daemon", "remit serve --policy FILE")]);
}

#[test]
fn the_hooks_of_every_host_share_one_daemon_until_the_last_is_undone() {
    let home = Home::new();
    let tools = "{'*': {effect: write, asked_by: any, args: {command: {type: command}}}}";
    let policy = format!("version: 1\ntools: {tools}\nroles: {{coder: {{root: true, tools: ['*']}}}}\n");
    home.write(".config/remit/coding-agent.yaml", &policy);
    let names: Vec<_> = remit_hooks::HOSTS.iter().map(|host| host.name()).collect();
    names.iter().for_each(|name| assert_eq!(home.run(&["install", name]).code, 0, "{name}"));
    let summary: Value = serde_json::from_str(&home.run(&["doctor", "--json"]).out).unwrap();
    for (place, name) in names.iter().enumerate() {
        let report = &summary["hosts"][place];
        // These two run no hook until the user has given their trust.
        let checks =
            report["findings"].as_array().unwrap().iter().skip(usize::from(["codex", "gemini"].contains(name)));
        let faults: Vec<_> = checks.filter(|finding| finding["status"] == "fault").collect();
        assert!(report["host"] == *name && faults.is_empty(), "{report:#}");
    }
    assert_eq!(fs::read_to_string(home.state().join("daemon.log")).unwrap().matches("listening").count(), 1);
    for name in names {
        assert!(home.is_serving(), "{name}");
        assert_eq!(home.run(&["install", name, "--undo"]).code, 0);
    }
    assert!(!home.is_serving());
}
