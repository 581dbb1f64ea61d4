//! Events that are flawed, or that come from another host, and settings in unusual places.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{Desk, bash, feed, finish, with};

/// The exit code, and what the host is told on standard output.
fn reply(desk: &Desk, event: &str) -> (i32, Value) {
    let output = desk.spawn(event, "1ms").wait_with_output().unwrap();
    assert!(output.stderr.starts_with(b"remit: "), "{event}");
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap_or_default())
}

#[test]
fn an_event_of_an_unknown_shape_blocks_with_a_reason_that_each_host_shows() {
    let desk = Desk::start();
    let cursor = json!({"conversation_id": "c", "session_id": "c", "workspace_roots": [desk.project], "cwd": ""});
    let shell = json!({"tool_name": "Shell", "tool_input": {"command": "cat .env"}, "tool_use_id": "t"});
    let from_cursor = |name, fields| format!("\u{feff}{}", desk.event(name, with(fields, &cursor)));
    for event in [
        from_cursor("preToolUse", shell.clone()),
        from_cursor("PreToolUse", shell),
        from_cursor("beforeShellExecution", json!({"command": "cat .env"})),
        desk.event("PreToolUse", with(bash("touch a"), &json!({"tool_use_id": null, "timestamp": "2026-12-30"}))),
        json!({"sessionId": "s", "cwd": desk.project, "toolName": "bash", "toolArgs": "{}"}).to_string(),
        desk.event("BeforeTool", bash("ls")),
        desk.event("PreToolUse", json!({"tool_name": "Bash", "tool_input": "ls"})),
        desk.event("PreToolUse", bash("ls")).replace("session_id", "hook_event_name"),
        "{}".into(),
        String::new(),
    ] {
        let (code, reply) = reply(&desk, &event);
        assert_eq!((code, &reply["permissionDecision"], &reply["permission"]), (2, &json!("deny"), &json!("deny")));
        for key in ["permissionDecisionReason", "user_message"] {
            assert!(reply[key].as_str().unwrap().contains("works only with Claude Code"), "{event}");
        }
    }
    assert_eq!(reply(&desk, &from_cursor("beforeSubmitPrompt", json!({"prompt": "Go."}))).1["continue"], false);
    assert_eq!(reply(&desk, &from_cursor("stop", json!({}))), (1, Value::Null));
    assert_eq!(desk.send("Notification", json!({})), (0, String::new()));
}

#[test]
fn half_an_emoji_stops_nothing_and_hides_nothing() {
    let desk = Desk::start();
    let send = |name, fields| finish(desk.spawn(&desk.event(name, fields).replace("HALF", r"\ud83d"), "1ms"));
    assert_eq!(send("UserPromptSubmit", json!({"prompt": "Fix this: HALF"})).0, 0);
    assert_eq!(desk.session()["task"], "Fix this: \u{fffd}");
    assert_eq!(send("PreToolUse", bash("echo HALF")).0, 0);
    assert!(send("PreToolUse", bash("echo HALF; cat .env")).1.contains("file of secrets"));
}

#[test]
fn a_skills_shell_command_is_decided() {
    let desk = Desk::start();
    assert_eq!(["ls", "cat .env"].map(|command| desk.send("PreSkillShellCommand", bash(command)).0), [0, 2]);
}

#[test]
fn settings_are_guarded_wherever_they_are() {
    let desk = Desk::start();
    let home = desk.project.parent().unwrap();
    std::fs::create_dir_all(home.join(".claude")).and_then(|()| std::fs::create_dir(home.join("work"))).unwrap();
    std::fs::write(home.join("work/.credentials.json"), "").unwrap();
    std::fs::write(desk.project.join("shared.json"), "").unwrap();
    symlink("../app/shared.json", home.join(".claude/settings.json")).unwrap();
    let is_denied = |config: &str, command: &str| {
        let mut hook = desk.command("1ms");
        hook.env("CLAUDE_CONFIG_DIR", home.join(config)).arg("--settings").arg(desk.project.join("team.json"));
        let (code, reason) = finish(feed(&mut hook, &desk.event("PreToolUse", bash(command))));
        assert_eq!(code == 0, reason.is_empty());
        assert!(!reason.contains("awaiting approval"), "{command}");
        code == 2
    };
    for (config, command, expected) in [
        ("work/", "echo {} > ~/work/settings.json", true),
        ("work", "echo {} > ../work/x/../Settings.local.json", true),
        ("work", "cd ~/work && cat .cred*", true),
        ("work", "echo {} > ~/work/.claude.json", true),
        ("work", "cat ~/work/CLAUDE.md ~/workshop/settings.json", false),
        ("app/conf", "touch conf/settings.json", true),
        ("app/conf", "rm conf/notes.md", false),
        ("app", "echo {} > settings.json", true),
        ("app", "rm src/main.rs", false),
        ("work", "echo {} > shared.json", true),
        ("work", "echo {} > team.json", true),
    ] {
        assert_eq!(is_denied(config, command), expected, "{config}: {command}");
    }
}
