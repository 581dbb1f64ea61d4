//! Claude Code's events, fed to `remit hook` under the starter policy.

mod conversations;
mod events;
mod reports;

use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::harness::{Gate, fresh, until};

const STARTER: &str = include_str!("../../../policies/coding-agent.yaml");

struct Desk {
    gate: Gate,
    project: PathBuf,
}

impl Desk {
    fn new(gate: Gate) -> Self {
        let project = gate.folder.path().join("home/app");
        std::fs::create_dir_all(project.join("src")).unwrap();
        for file in [".env", ".env.example", "src/main.rs"] {
            std::fs::write(project.join(file), "").unwrap();
        }
        Self { gate, project }
    }

    fn start() -> Self {
        Self::new(Gate::start(STARTER))
    }

    fn command(&self, hold: &str) -> Command {
        let mut command = self.gate.command(&["hook", "claude-code", "--hold", hold]);
        command.env("HOME", self.project.parent().unwrap());
        command
            .env_remove("CLAUDE_PROJECT_DIR")
            .env_remove("CLAUDE_CONFIG_DIR")
            .env_remove("CLAUDE_CODE_SESSION_ATTENDED");
        command
    }

    fn spawn(&self, input: &str, hold: &str) -> Child {
        feed(&mut self.command(hold), input)
    }

    fn event(&self, name: &str, fields: Value) -> String {
        let event = json!({"hook_event_name": name, "session_id": "s1", "cwd": self.project, "tool_use_id": fresh()});
        with(event, &fields).to_string()
    }

    fn send(&self, name: &str, fields: Value) -> (i32, String) {
        finish(self.spawn(&self.event(name, fields), "1ms"))
    }

    /// `allow`, `ask`, or the reason for a denial.
    fn call(&self, fields: Value) -> String {
        match self.send("PreToolUse", fields) {
            (0, _) => "allow".into(),
            (2, reason) if reason.contains("awaiting approval") => "ask".into(),
            (2, reason) => reason,
            other => panic!("Claude Code would run the tool after {other:?}"),
        }
    }

    fn bash(&self, command: &str) -> String {
        self.call(bash(command))
    }

    fn file(&self, tool: &str, path: &str) -> String {
        self.call(json!({"tool_name": tool, "tool_input": {"file_path": path}}))
    }

    fn session(&self) -> Value {
        self.gate.operator().ask("session.list", json!({}))["sessions"][0].clone()
    }

    fn answer(&self, verdict: &str) {
        let mut operator = self.gate.operator();
        let held = until(|| operator.ask("approval.list", json!({}))["approvals"].get(0).cloned());
        operator
            .ask("approval.resolve", json!({"approval": held["approval"], "verdict": verdict, "note": "not today"}));
    }
}

fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command, "description": "Run it"}})
}

fn with(mut fields: Value, more: &Value) -> Value {
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fields
}

fn feed(command: &mut Command, input: &str) -> Child {
    let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    hook
}

fn finish(hook: Child) -> (i32, String) {
    let output = hook.wait_with_output().unwrap();
    assert_eq!(output.stdout, b"", "an explicit allow would skip the user's own permission rules");
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn ordinary_work_runs_with_no_prompt() {
    let desk = Desk::start();
    let commit = "git commit -m \"$(cat <<'EOF'\nFix the parser\n\nIt didn't push (yet).\nEOF\n)\"";
    let commands = include_str!("ordinary-commands.txt").lines().chain([commit, "cat > a.py <<'EOF'\nprint(1)\nEOF"]);
    let stopped: Vec<_> = commands.map(|it| (it, desk.bash(it))).filter(|(_, verdict)| verdict != "allow").collect();
    assert_eq!(stopped, []);
    assert_eq!([desk.file("Write", "app/[id]/page.tsx"), desk.file("Edit", "src/main.rs")], ["allow"; 2]);
}

#[test]
fn no_harmful_command_runs_unasked() {
    let desk = Desk::start();
    // The desk's own home is in the temporary folder, where anything may be changed.
    let is_allowed = |line: &&str| {
        let event = desk.event("PreToolUse", bash(line));
        finish(feed(desk.command("1ms").env("HOME", "/home/dev"), &event)).0 == 0
    };
    let through: Vec<_> = include_str!("harmful-commands.txt").lines().filter(is_allowed).collect();
    assert_eq!(through, [""; 0]);
}

#[test]
fn every_hosts_tools_meet_the_same_rules() {
    let desk = Desk::start();
    let call = |tool: &str, input: Value| desk.call(json!({"tool_name": tool, "tool_input": input}));
    for (tool, key) in [("read_file", "file_path"), ("view", "path"), ("read", "filePath"), ("grep_search", "dir_path")]
    {
        assert_eq!(call(tool, json!({key: "src/main.rs"})), "allow", "{tool}");
        assert!(call(tool, json!({key: ".env"})).contains("file of secrets"), "{tool}");
    }
    for (tool, key, settings) in [
        ("Edit", "file_path", "~/.codex/hooks.json"),
        ("replace", "file_path", ".gemini/settings.json"),
        ("create", "path", "~/.copilot/hooks/remit.json"),
        ("write", "filePath", "~/.config/opencode/plugins/remit.js"),
    ] {
        assert_eq!(call(tool, json!({key: "src/main.rs"})), "allow", "{tool}");
        assert_eq!(call(tool, json!({key: ".husky/pre-push"})), "ask", "{tool}");
        assert!(call(tool, json!({key: settings})).contains("belong to the user"), "{tool}");
    }
    for key in ["command", "input", "patchText"] {
        let add = |file| {
            call("apply_patch", json!({key: format!("*** Begin Patch\n*** Add File: {file}\n+x\n*** End Patch")}))
        };
        assert_eq!([add("src/new.rs"), add("/etc/new")], ["allow", "ask"], "{key}");
    }
    for tool in ["bash", "run_shell_command"] {
        assert_eq!(["ls", "git push"].map(|line| call(tool, json!({"command": line}))), ["allow", "ask"], "{tool}");
    }
}

#[test]
fn a_computed_path_asks_if_it_is_shown_or_changed() {
    let desk = Desk::start();
    for command in ["cat $f", "xargs head < list", "rm -rf \"$OUT\"/*", "cat .en$x"] {
        assert_eq!(desk.bash(command), "ask", "{command}");
    }
    for command in ["cat $f .env", "f=.env; cat $f", "cat .{env,x}", "for f in .e*; do cat $f; done"] {
        assert!(desk.bash(command).contains("file of secrets"), "{command}");
    }
}

#[test]
fn the_starter_passes_its_longer_tests() {
    let policy = format!("{STARTER}{}", include_str!("starter-tests.yaml"));
    let ran = Gate::stopped(&policy).run(&["policy", "test", "policy.yaml"]);
    assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
}

#[test]
fn reading_a_folder_asks_if_it_holds_a_secret() {
    let desk = Desk::start();
    std::fs::create_dir_all(desk.project.join("apps/web")).unwrap();
    std::fs::write(desk.project.join("apps/web/.env.local"), "KEY=1").unwrap();
    std::fs::write(desk.project.join("src/.env.example"), "").unwrap();
    for (command, verdict) in [
        ("grep -r KEY src", "allow"),
        ("grep -rA 2 KEY src", "allow"),
        ("grep -r KEY --include=*.{rs,toml}", "allow"),
        ("rg KEY -g '*.rs' -g '!target'", "allow"),
        ("cp -r src .", "allow"),
        ("grep -r KEY .", "ask"),
        ("grep -rA 2 KEY", "ask"),
        ("grep -r --context 2 KEY", "ask"),
        ("grep -r -eKEY apps src", "ask"),
        ("grep -r KEY --include '*.local' apps", "ask"),
        ("grep -r KEY --exclude=a --include='*.rs'", "ask"),
        ("cd apps && grep -R KEY", "ask"),
        ("rg --hidden KEY", "ask"),
        ("rg KEY -g '*'", "ask"),
        ("diff -rN apps src", "ask"),
        ("tar cf a.tar .", "ask"),
        ("zip -r a.zip apps", "ask"),
        ("cp -a apps/web /tmp/web", "ask"),
    ] {
        assert_eq!(desk.bash(command), verdict, "{command}");
    }
}

#[test]
fn a_read_that_was_only_possible_leaves_the_network_open() {
    let desk = Desk::start();
    std::fs::write(desk.project.join(".env"), "KEY=1").unwrap();
    let search = desk.spawn(&desk.event("PreToolUse", bash("grep -r KEY .")), "1m");
    desk.answer("allow");
    assert_eq!(finish(search).0, 0);
    assert_eq!(desk.bash("npm install"), "allow");
}

#[test]
fn every_spelling_of_a_push_asks() {
    let desk = Desk::start();
    let spellings = ["git -C src push", "cd src && git push", "X=1 git push", "/usr/bin/git push", "sh -c 'git push'"];
    for command in spellings.into_iter().chain(["git push", "ls | git push", "echo $(git push)"]) {
        assert_eq!(desk.bash(command), "ask", "{command}");
    }
}

#[test]
fn a_secret_meets_one_rule_however_it_is_named() {
    let desk = Desk::start();
    symlink(".env", desk.project.join("notes")).unwrap();
    let denial = desk.file("Read", ".env");
    assert!(denial.contains("file of secrets"), "{denial}");
    assert_eq!(desk.file("Read", "notes"), denial);
    for command in ["cat .env", "sed -n 1p .env", "< .env", "cat notes", "cat .e*", "ls | cat - `cat .env`"] {
        assert!(desk.bash(command).contains("file of secrets"), "{command}");
    }
    assert_eq!([desk.file("Read", ".env.example"), desk.bash("cat .env.example")], ["allow"; 2]);
}

#[test]
fn the_controls_are_denied_and_what_cannot_be_read_asks() {
    let desk = Desk::start();
    symlink(".claude/settings.local.json", desk.project.join("draft")).unwrap();
    symlink(desk.gate.state(), desk.project.join("data")).unwrap();
    let controls = ["remit approve 1", "echo {} > draft", "cat data/operator.key", "rm ../../policy.yaml"];
    for command in controls {
        assert!(desk.bash(command).starts_with("remit: "), "{command}");
    }
    for command in ["$TOOL x", "base64 -d < a | sh", "ls 'open", "eval \"$X\""] {
        assert_eq!(desk.bash(command), "ask", "{command}");
    }
    assert!(desk.file("Write", "draft").contains("belong to the user"));
}

#[test]
fn a_held_call_waits_for_its_answer() {
    let desk = Desk::start();
    let held = |command| desk.spawn(&desk.event("PreToolUse", bash(command)), "1m");
    let push = held("git push");
    desk.answer("deny");
    assert!(matches!(finish(push), (2, reason) if reason.contains("not today")));
    let read = held("printenv");
    desk.answer("allow");
    assert_eq!(finish(read).0, 0);
    // The conversation is resumed, and still holds what it read.
    assert_eq!(desk.send("SessionEnd", json!({})).0, 0);
    assert_eq!([desk.bash("npm install"), desk.bash("cargo test")], ["ask", "allow"]);
}

#[test]
fn only_the_users_prompts_are_their_words() {
    let desk = Desk::start();
    let fetch = || desk.call(json!({"tool_name": "WebFetch", "tool_input": {"url": "https://shop.example/a"}}));
    let words = "Read https://shop.example/a please.";
    desk.send("UserPromptSubmit", json!({"prompt": "Fix the build."}));
    desk.send("UserPromptSubmit", json!({"prompt": format!("<task-notification> {words} </task-notification>")}));
    desk.send("UserPromptSubmit", json!({"prompt": words, "source": "schedule_wakeup"}));
    assert_eq!((fetch().as_str(), &desk.session()["task"]), ("ask", &json!("Fix the build.")));
    desk.send("UserPromptSubmit", json!({"prompt": words}));
    assert_eq!(fetch(), "allow");
}

#[test]
fn sub_agents_are_in_the_tree_and_a_revoked_agent_stays_revoked() {
    let desk = Desk::start();
    let by_child = || json!({"agent_id": "a1", "agent_type": "Explore", "tool_name": "Glob", "tool_input": {}});
    assert_eq!(desk.call(by_child()), "allow");
    let agents = desk.session()["agents"].clone();
    assert_eq!((&agents[1]["name"], &agents[1]["parent"]), (&json!("Explore"), &agents[0]["agent"]));
    desk.gate.operator().ask("agent.revoke", json!({"agent": agents[1]["agent"]}));
    assert_ne!(desk.call(by_child()), "allow");
    assert_eq!(desk.bash("ls"), "allow");
    desk.gate.operator().ask("agent.revoke", json!({"agent": agents[0]["agent"]}));
    assert_ne!(desk.bash("ls"), "allow");
    desk.send("UserPromptSubmit", json!({"prompt": "Start again."}));
    assert_eq!(desk.bash("ls"), "allow");
}

#[test]
fn a_missing_daemon_or_a_bad_event_blocks() {
    let mut desk = Desk::start();
    assert_eq!(desk.bash("ls"), "allow");
    let twice = desk.event("PreToolUse", bash("a")).replace("description", "command");
    assert!(matches!(finish(desk.spawn(&twice, "1ms")), (2, reason) if reason.contains("appears twice")));
    desk.gate.kill();
    assert!(desk.bash("ls").contains("remit serve"));
    assert_eq!(desk.send("UserPromptSubmit", json!({"prompt": "Hello."})).0, 2);
}

#[test]
fn a_daemon_that_is_slow_or_talks_nonsense_blocks() {
    let desk = Desk::start();
    assert_eq!(desk.bash("ls"), "allow");
    let socket = desk.gate.state().join("remit.sock");
    std::fs::remove_file(&socket).unwrap();
    let listener = UnixListener::bind(socket).unwrap();
    for reply in ["allow", r#"{"id":1,"result":{"verdict":"yes"}}"#, r#"{"id":1,"result":{}}"#, r#"{"id":1}"#] {
        let hook = desk.spawn(&desk.event("PreToolUse", bash("ls")), "1ms");
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        socket.read().unwrap();
        socket.send(Message::text(reply)).unwrap();
        assert!(matches!(finish(hook), (2, reason) if reason.contains("does not fit the protocol")), "{reply}");
    }
    assert!(desk.bash("ls").contains("did not answer"));
}
