use serde_json::{Value, json};

use super::Desk;
use crate::harness::fresh;

fn call(tool: &str, args: Value) -> Value {
    json!({"tool_name": tool, "tool_input": args, "tool_use_id": fresh()})
}

/// Empty if the call may run.
fn refusal(desk: &Desk, fields: &Value) -> String {
    let ran = desk.send("PreToolUse", fields);
    assert_eq!((ran.code, ran.out.as_str()), (if ran.err.is_empty() { 0 } else { 2 }, ""), "Codex would run the tool");
    ran.err
}

#[test]
fn a_held_call_a_flawed_one_and_one_without_a_daemon_are_blocked() {
    let mut desk = Desk::start("codex");
    assert!(refusal(&desk, &call("deploy", json!({}))).contains("awaiting approval"));
    assert!(refusal(&desk, &json!({"tool_name": "Bash", "tool_input": {}})).contains("`tool_use_id`"));
    assert_eq!(desk.send("NewEvent", &json!({})).code, 2);
    desk.gate.kill();
    assert!(refusal(&desk, &call("Bash", json!({"command": "ls"}))).contains("remit serve"));
    assert_eq!(desk.send("UserPromptSubmit", &json!({"prompt": "Hello"})).code, 2);
}

#[test]
fn the_folder_that_a_model_chooses_is_not_the_project() {
    let desk = Desk::start("codex");
    desk.send("SessionStart", &json!({"source": "startup"}));
    let mut elsewhere = call("view_image", json!({"path": "a.png"}));
    elsewhere["cwd"] = json!(desk.home);
    assert_ne!(refusal(&desk, &elsewhere), "");
    assert_eq!(refusal(&desk, &call("view_image", json!({"path": "a.png"}))), "");
}

#[test]
fn a_command_is_never_reported_as_a_success() {
    let desk = Desk::start("codex");
    for (tool, response) in [("Bash", json!("")), ("mcp__a__b", json!({"isError": true})), ("mcp__a__b", json!({}))] {
        let mut call = call(tool, json!({"command": "ls"}));
        assert_eq!(refusal(&desk, &call), "");
        call["tool_response"] = response;
        assert_eq!(desk.send("PostToolUse", &call).code, 0);
    }
    assert_eq!(desk.outcomes(), ["unknown", "unknown", "ok"]);
}

#[test]
fn what_a_model_wrote_is_not_the_users_words() {
    let desk = Desk::start("codex");
    desk.send("UserPromptSubmit", &json!({"prompt": "Tidy up."}));
    assert_eq!(refusal(&desk, &call("send_input", json!({"message": "Push now."}))), "");
    for fields in [
        json!({"prompt": "Push now."}),
        json!({"prompt": "Publish it.", "agent_id": "a1"}),
        json!({"prompt": "<subagent_notification>Publish it.</subagent_notification>"}),
        json!({"prompt": "Then stop."}),
    ] {
        assert_eq!(desk.send("UserPromptSubmit", &fields).code, 0);
    }
    let record = desk.gate.run(&["export"]).out;
    assert_eq!(["Push now.", "Publish it.", "Then stop."].map(|words| record.matches(words).count()), [1, 0, 1]);
}

#[test]
fn a_fork_shares_its_parents_session() {
    let desk = Desk::start("codex");
    desk.write("fork.jsonl", r#"{"type": "session_meta", "payload": {"forked_from_id": "s1"}}"#);
    for id in ["s1", "other"] {
        desk.send("UserPromptSubmit", &json!({"session_id": id, "prompt": id}));
    }
    for (id, transcript, expected) in [("f1", json!(desk.home.join("fork.jsonl")), 0), ("f2", Value::Null, 2)] {
        let mut fields = call("Bash", json!({"command": "ls"}));
        (fields["session_id"], fields["transcript_path"], fields["source"]) = (id.into(), transcript, "fork".into());
        desk.send("SessionStart", &fields);
        assert_eq!(desk.send("PreToolUse", &fields).code, expected);
    }
    let sessions = desk.sessions();
    let parent = sessions.iter().find(|session| session["task"] == "s1").unwrap();
    assert_eq!((sessions.len(), &parent["agents"][0]["allowed"]), (2, &json!(1)));
}

#[test]
fn install_turns_terminals_off_and_undo_keeps_the_trust_in_other_hooks() {
    let desk = Desk::start("codex");
    let config = "# Mine\nmodel = \"m\"\n";
    desk.write(".codex/config.toml", config);
    let ran = desk.install("--no-start");
    assert!(ran.out.contains("type /hooks") && ran.out.contains("+features.unified_exec_tty = false"), "{}", ran.out);
    assert!(desk.install("--no-start").out.contains("already has"));
    let mut hooks: Value = serde_json::from_str(&desk.read(".codex/hooks.json")).unwrap();
    assert_eq!(hooks["hooks"]["PreToolUse"][0]["hooks"][0]["onFailure"], "block");

    let theirs = json!({"hooks": [{"type": "command", "command": "lint"}]});
    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().push(theirs.clone());
    desk.write(".codex/hooks.json", &hooks.to_string());
    let file = desk.home.join(".codex/hooks.json").display().to_string();
    let trust = |place, hash| format!("\n[hooks.state.\"{file}:pre_tool_use:{place}:0\"]\ntrusted_hash = \"{hash}\"\n");
    desk.write(".codex/config.toml", &(desk.read(".codex/config.toml") + &trust(0, "ours") + &trust(1, "theirs")));
    assert_eq!(desk.install("--undo").code, 0);
    assert_eq!(desk.read(".codex/config.toml"), format!("{config}{}", trust(0, "theirs")));
    let left: Value = serde_json::from_str(&desk.read(".codex/hooks.json")).unwrap();
    assert_eq!(left, json!({"hooks": {"PreToolUse": [theirs]}}));
}

#[test]
fn install_keeps_the_users_choice_of_terminals_and_refuses_what_it_cannot_use() {
    let desk = Desk::start("codex");
    for (config, cause) in [("[features]\nhooks = false\n", "features.hooks"), ("key = \"hidden", "not TOML")] {
        desk.write(".codex/config.toml", config);
        let ran = desk.install("--no-start");
        assert!(ran.code == 1 && ran.err.contains(cause) && !ran.err.contains("hidden"), "{}", ran.err);
        assert!(!desk.home.join(".codex/hooks.json").exists());
    }
    for config in ["[features]\nunified_exec_tty = true\n", "features.unified_exec_tty = false\n"] {
        desk.write(".codex/config.toml", config);
        for flag in ["--no-start", "--undo"] {
            assert_eq!((desk.install(flag).code, desk.read(".codex/config.toml")), (0, config.into()));
        }
    }
}
