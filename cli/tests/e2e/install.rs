//! `remit install`, on settings in a temporary home folder.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Ran, remit, run};
use crate::home::{Home, STARTER};

const OWN: &str = r#"{
  "model": "opus",
  "hooks": {
    "PreToolUse": [
      {
        "matcher": "Bash",
        "hooks": [
          {
            "type": "command",
            "command": "./lint.sh"
          }
        ]
      }
    ]
  },
  "big": 12345678901234567890.10
}
"#;

fn install(home: &Path, flags: &[&str]) -> Ran {
    let mut command = remit();
    command.env("HOME", home).env_remove("CLAUDE_CONFIG_DIR").env_remove("XDG_CONFIG_HOME").current_dir(home);
    run(command.args(["install", "claude-code", "--state", "my state"]).args(flags))
}

#[test]
fn it_merges_shows_the_change_and_undoes_it() {
    let home = TempDir::new().unwrap();
    let (home, file) = (home.path(), home.path().join("kept.json"));
    fs::write(&file, OWN).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(home.join(".claude")).unwrap();
    symlink(&file, home.join(".claude/settings.json")).unwrap();
    assert!(install(home, &["--dry-run"]).out.contains(r#"+PreSkillShellCommand: {"type":"command""#));
    assert_eq!(fs::read_to_string(&file).unwrap(), OWN);

    install(home, &["--role", "first"]);
    assert!(install(home, &["--role", "coder"]).out.contains("--role coder --state '"));
    assert!(install(home, &[]).out.contains("already has"));
    let text = fs::read_to_string(&file).unwrap();
    let groups = &serde_json::from_str::<Value>(&text).unwrap()["hooks"]["PreToolUse"];
    assert_eq!((&groups[0]["matcher"], &groups[2], text.contains("first")), (&json!("Bash"), &Value::Null, false));

    assert_eq!(install(home, &["--undo"]).code, 0);
    assert_eq!(fs::read_to_string(&file).unwrap(), OWN);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn it_takes_a_missing_or_marked_file_and_leaves_a_bad_one() {
    let home = TempDir::new().unwrap();
    let (home, file) = (home.path(), home.path().join(".claude/settings.json"));
    assert_eq!((install(home, &[]).code, file.exists()), (0, true));
    fs::write(&file, "\u{feff}{\r\n}\r\n").unwrap();
    assert_eq!(install(home, &[]).code, 0);
    let bad = [("{,}", "not JSON"), ("[]", "an object"), (r#"{"hooks":{"PreToolUse":1}}"#, "a list")];
    for (text, cause) in bad.into_iter().chain([(r#"{"disableAllHooks":true}"#, "would turn Remit off")]) {
        fs::write(&file, text).unwrap();
        let ran = install(home, &[]);
        assert!(ran.code == 1 && ran.err.contains(cause), "{}", ran.err);
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
}

#[test]
fn it_upgrades_an_earlier_install_and_prints_no_other_setting() {
    let home = TempDir::new().unwrap();
    let (home, file) = (home.path(), home.path().join("team.json"));
    let hooks = ["/old/remit hook claude-code --role coder", "notify --key PRIVATE"].map(|it| json!({"command": it}));
    let earlier = json!({"env": {"KEY": "PRIVATE"}, "hooks": {"PreToolUse": [{"hooks": hooks}]}});
    fs::write(&file, earlier.to_string()).unwrap();
    let change = |flags: &[&str]| {
        let ran = install(home, &[&["--settings", "team.json"], flags].concat());
        assert!(ran.code == 0 && !ran.out.contains("PRIVATE") && ran.out.contains("\n-PreToolUse: "), "{}", ran.out);
        serde_json::from_str::<Value>(&fs::read_to_string(&file).unwrap()).unwrap()
    };
    assert_eq!((change(&["--dry-run"]), change(&["--undo", "--dry-run"])), (earlier.clone(), earlier));

    let upgraded = change(&[]);
    assert!(!upgraded.to_string().contains("/old/remit"));
    for (event, on_failure) in [("PreSkillShellCommand", json!("block")), ("SessionStart", Value::Null)] {
        let hook = &upgraded["hooks"][event][0]["hooks"][0];
        assert_eq!(hook["onFailure"], on_failure);
        assert!(hook["command"].as_str().unwrap().ends_with("/team.json"), "{hook}");
    }
    assert_eq!(change(&["--undo"])["hooks"], json!({"PreToolUse": [{"hooks": [hooks[1]]}]}));
}

#[test]
fn it_writes_the_starter_and_renews_it_only_while_it_is_unedited() {
    let home = Home::new();
    assert!(home.install(&["--dry-run"]).out.contains("would be written"));
    assert_eq!(home.path("").read_dir().unwrap().count(), 1, "only the project");
    home.install(&[]);
    assert_eq!(fs::read_to_string(home.starter()).unwrap(), STARTER);

    let edited = format!("{STARTER}# Mine.\n");
    fs::write(home.starter(), &edited).unwrap();
    assert!(home.install(&[]).out.contains("is kept"));
    assert_eq!(fs::read_to_string(home.starter()).unwrap(), edited);

    // As if an earlier version had written that text.
    let hash = remit_shared::digest::Fingerprint::of(&[edited.as_bytes()]);
    fs::write(home.path(".config/remit/.coding-agent.hash"), hash.to_string()).unwrap();
    assert!(home.install(&[]).out.contains("was replaced"));
    assert_eq!(fs::read_to_string(home.starter()).unwrap(), STARTER);
}

#[test]
fn it_changes_nothing_for_a_policy_that_the_hooks_could_not_use() {
    let home = Home::new();
    home.write("broken.yaml", "version: 1\ntols: {}\n");
    home.write("desk.yaml", crate::harness::POLICY);
    for (file, cause) in
        [("broken.yaml", "broken.yaml:2"), ("desk.yaml", "no root role `coder`"), ("no.yaml", "no.yaml")]
    {
        let ran = home.run(&["install", "claude-code", "--policy", &format!("../{file}")]);
        assert!(ran.code == 1 && ran.err.contains(cause), "{}", ran.err);
    }
    assert!(!home.path(".claude").exists() && !home.state().exists());
}

#[test]
fn it_denies_the_state_and_the_key_and_takes_out_only_its_own_rules() {
    let home = Home::new();
    let (state, key) = (home.path("st[a]te").display().to_string(), home.path("my.key").display().to_string());
    let own = format!("{:#}\n", json!({"permissions": {"deny": ["Bash(rm *)", format!("Read(/{key})")]}}));
    home.write(".claude/settings.json", &own);
    home.install(&["--state", "../earlier"]);
    home.install(&["--state", &state, "--url", "unix:/run/remit/remit.sock", "--key-file", &key]);

    let (settings, pattern) = (home.settings(), state.replace('[', r"\[").replace(']', r"\]"));
    let [read_key, edit_key] = ["Read", "Edit"].map(|tool| format!("{tool}(/{key})"));
    let [read, edit] = ["Read", "Edit"].map(|tool| format!("{tool}(/{pattern}/**)"));
    assert_eq!(settings["permissions"]["deny"], json!(["Bash(rm *)", read_key, read, edit, read_key, edit_key]));
    assert_eq!(settings["sandbox"], json!({"filesystem": {"denyRead": [state, key], "denyWrite": [state, key]}}));
    assert!(!home.hook_line().contains("--start"));

    home.install(&["--undo"]);
    assert_eq!(fs::read_to_string(home.path(".claude/settings.json")).unwrap(), own);
}

#[test]
fn installing_again_keeps_each_flag_that_is_not_given() {
    let home = Home::new();
    let url = format!("unix:{}", home.path("other.sock").display());
    let first = ["--url", &url, "--key-file", "../a.key", "--state", "../st", "--role", "intern", "--hold", "2m"];
    home.install(&first);
    let (settings, line) = (home.settings(), home.hook_line());
    let again = home.install(&[]).out;
    assert!(again.contains("already has") && again.contains("keep their --role intern, --state "), "{again}");
    assert_eq!((home.settings(), home.starter().exists()), (settings, false));

    home.install(&["--key-file", "../b.key"]);
    assert_eq!(home.hook_line(), line.replace("a.key", "b.key"));
    assert!(!home.settings().to_string().contains("a.key"));

    home.write("mine.yaml", STARTER);
    home.install(&["--policy", "../mine.yaml", "--role", "coder"]);
    assert!(home.hook_line().contains("/st --hold 2m --start"), "{}", home.hook_line());
}

#[test]
fn a_flag_that_was_edited_by_hand_is_kept_unless_its_path_is_uncertain() {
    let home = Home::new();
    let hook = json!({"command": "remit hook claude-code --role=intern --state $HOME/st"});
    home.write(".claude/settings.json", &json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}).to_string());
    let ran = home.run(&["install", "claude-code"]);
    assert!(ran.code == 1 && ran.err.contains("give --state again"), "{}", ran.err);
    home.install(&["--state", "../st"]);
    assert!(home.hook_line().contains("--role intern"));
}

#[test]
fn the_same_command_with_undo_undoes_it() {
    let home = Home::new();
    home.write("mine.yaml", STARTER);
    for flags in [&["--policy", "../mine.yaml"][..], &["--no-start", "--role", "desk", "--hold", "1m"]] {
        home.install(flags);
        home.install(&[flags, &["--undo"]].concat());
        assert_eq!(home.settings(), json!({}));
    }
}

#[test]
fn a_host_that_cannot_ask_holds_a_call_briefly_and_the_user_is_told_of_the_console() {
    for host in ["claude-code", "codex", "gemini", "copilot", "opencode"] {
        let said = Home::new().run(&["install", host]).out;
        assert_eq!((said.contains("`remit console`"), said.contains("30s")), (true, host != "claude-code"), "{said}");
    }
}
