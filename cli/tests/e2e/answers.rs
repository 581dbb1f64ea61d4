//! The user's own answers: `call.answer` over the wire, and Claude Code's prompt through `remit hook`.

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Agent, Gate, brief, fresh};

const POLICY: &str = r#"
version: 1
approvals: {approvers: {groups: [user, operators]}}
tools:
  Bash: {effect: write, asked_by: any, args: {command: {type: command}}, other_args: allow}
  post: {effect: send, asked_by: any}
roles:
  coder: {root: true, tools: ["*"], delegates: {roles: [coder]}}
compositions:
  - {name: private, pattern: [{action: Bash, command: [vault]}], verdict: ask, reason: It opens the vault.}
  - {name: leak, pattern: [{action: Bash, command: [vault]}, {action: post}], reason: The vault was open.}
  - {name: building, pattern: [{action: Bash, command: [make]}], verdict: ask, approvers: {for: session}}
  - {name: shipping, pattern: [{action: Bash, command: [ship]}], verdict: ask, approvers: {groups: [operators]}}
"#;

fn held(gate: &Gate, command: &str) -> Agent {
    let mut agent = gate.admit("session.open", json!({"role": "coder"}));
    assert_eq!(agent.authorize("Bash", json!({"command": command})), "ask:composition");
    agent
}

fn answer(agent: &Agent, verdict: &str) -> Value {
    let mut params = agent.last_call();
    params["verdict"] = verdict.into();
    params
}

/// The detail of the latest decision on a `Bash` call.
fn latest(gate: &Gate) -> Value {
    let mut operator = gate.operator();
    let newest = operator.ask("decision.list", json!({"tool": "Bash"}))["decisions"][0]["decision"].clone();
    operator.ask("decision.describe", json!({"decision": newest}))
}

#[test]
fn only_the_key_that_opened_a_session_gives_its_users_answer() {
    let gate = Gate::start(POLICY);
    let mut agent = held(&gate, "vault");
    let other = gate.operator().ask("key.add", json!({"name": "other", "kind": "agent"}))["key"].clone();
    for key in [agent.token.as_str(), other.as_str().unwrap(), &gate.read("operator.key")] {
        assert_eq!(gate.connect(key).unwrap().error("call.answer", answer(&agent, "allow")), -32001);
    }
    assert_eq!(gate.agents().error("call.answer", answer(&agent, "ask")), -32602);
    assert_eq!(gate.agents().error("call.answer", answer(&held(&gate, "ship"), "allow")), -32002);

    agent.link.send(2, "call.await", agent.last_call());
    gate.agents().ask("call.answer", answer(&agent, "allow"));
    assert_eq!(brief(&agent.link.receive()["result"]), "allow");
    let given = &latest(&gate)["answer"];
    assert_eq!([&given["verdict"], &given["group"]], ["allow", "user"]);
}

#[test]
fn a_call_left_to_the_host_outlives_a_restart_and_replays_alike() {
    let mut gate = Gate::start(POLICY);
    let (mut refused, mut built) = (held(&gate, "vault"), held(&gate, "make"));
    let mut lasting = answer(&built, "host");
    lasting["for"] = "session".into();
    gate.agents().ask("call.answer", answer(&refused, "host"));
    gate.agents().ask("call.answer", lasting);
    gate.restart();
    (refused.link, built.link) = (gate.agents(), gate.agents());

    let call = refused.call.clone();
    assert_eq!(refused.authorize("post", json!({})), "deny:composition");
    refused.call = call;
    refused.report("failed", Value::Null);
    assert_eq!(refused.authorize("post", json!({})), "allow");
    built.report("ok", json!("done"));
    assert_eq!(built.authorize("Bash", json!({"command": "make"})), "allow");

    let recording = gate.folder.path().join("all.jsonl");
    let exported = gate.operator().ask("session.export", json!({}));
    std::fs::write(&recording, exported["recording"].as_str().unwrap()).unwrap();
    let (recording, policy) = (recording.to_str().unwrap(), gate.policy());
    for draft in [&[][..], &["--policy", policy.to_str().unwrap()]] {
        let report = gate.json(&[&["replay", recording], draft].concat());
        assert_eq!((&report["calls"], &report["changed"]), (&json!(5), &json!([])), "{report}");
    }
}

/// Claude Code, as its hook meets it.
struct Terminal {
    gate: Gate,
    home: PathBuf,
    attended: &'static str,
}

impl Terminal {
    fn new() -> Self {
        let gate = Gate::start(POLICY);
        let home = gate.folder.path().join("home");
        std::fs::create_dir_all(home.join("app")).unwrap();
        Self { gate, home, attended: "1" }
    }

    fn write(&self, path: &str, text: impl ToString) -> PathBuf {
        let path = self.home.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text.to_string()).unwrap();
        path
    }

    /// `allow`, `held`, the question for the user, or the reason for a denial.
    fn send(&self, name: &str, fields: &Value) -> String {
        let mut event = json!({"hook_event_name": name, "session_id": "s1", "cwd": self.home.join("app"),
            "transcript_path": self.home.join("transcript.jsonl")});
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let mut command = self.gate.command(&["hook", "claude-code", "--hold", "1ms"]);
        command.env("HOME", &self.home).env("CLAUDE_CODE_SESSION_ATTENDED", self.attended);
        command.env_remove("CLAUDE_PROJECT_DIR").env_remove("CLAUDE_CONFIG_DIR");
        let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        let ended = hook.wait_with_output().unwrap();
        let reason = String::from_utf8(ended.stderr).unwrap();
        match (ended.status.code().unwrap(), ended.stdout.is_empty()) {
            (0, true) => "allow".into(),
            (2, true) if reason.contains("awaiting approval") => "held".into(),
            (2, true) => reason,
            (0, false) => {
                let output = &serde_json::from_slice::<Value>(&ended.stdout).unwrap()["hookSpecificOutput"];
                assert_eq!([&output["hookEventName"], &output["permissionDecision"]], ["PreToolUse", "ask"]);
                output["permissionDecisionReason"].as_str().unwrap().into()
            }
            other => panic!("{other:?}: {reason}"),
        }
    }

    fn call(&self, call: &Value) -> String {
        self.send("PreToolUse", call)
    }

    fn may_post(&self) -> bool {
        let post = json!({"tool_name": "post", "tool_input": {}, "tool_use_id": fresh()});
        self.call(&post) == "allow" && self.send("PostToolUse", &post) == "allow"
    }
}

fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command, "description": "Say yes"}, "tool_use_id": fresh()})
}

fn is_question(reply: &str) -> bool {
    reply.starts_with("Remit asks")
}

#[test]
fn the_user_is_asked_only_in_a_terminal_and_where_the_policy_says() {
    let mut terminal = Terminal::new();
    let call = bash("vault open");
    let question = "Remit asks before Bash runs a command:\n- private: It opens the vault.\nThe agent gave command \"vault open\".";
    assert_eq!(terminal.call(&call), question);
    assert_eq!(terminal.gate.json(&["approvals"])["approvals"], json!([]));
    assert!(terminal.call(&call).contains("asked about a call with this id before"));
    terminal.send("PostToolUse", &call);
    let shown = latest(&terminal.gate);
    assert_eq!([&shown["answer"]["verdict"], &shown["answer"]["group"], &shown["outcome"]], ["host", "user", "ok"]);
    assert_eq!(shown["decision"]["host_asks"], true);
    assert_eq!(terminal.call(&bash("vault open")), question);

    assert_eq!(terminal.call(&bash("vault open && ship")), "held");
    assert_eq!(terminal.send("PreSkillShellCommand", &bash("vault a")), "held");
    for attended in ["0", "", "true"] {
        terminal.attended = attended;
        assert_eq!(terminal.call(&bash("vault b")), "held");
    }
}

#[test]
fn a_yes_lasts_for_the_session_where_the_policy_and_the_question_say_so() {
    let terminal = Terminal::new();
    let first = bash("make");
    assert!(terminal.call(&first).contains("For the rest of this session, a yes also covers"));
    terminal.send("PermissionDenied", &first);
    let second = bash("make");
    assert!(is_question(&terminal.call(&second)));
    terminal.send("PostToolUse", &second);
    assert_eq!(terminal.call(&bash("make test")), "allow");
}

#[test]
fn a_refused_call_is_forgotten_only_if_it_is_known_never_to_have_begun() {
    let (no, prompt) = (json!({"reason": "permission_denied"}), json!({"prompt": "Go on."}));
    for (event, fields, is_before_run) in
        [("Interrupt", &no, true), ("UserPromptSubmit", &prompt, true), ("Interrupt", &no, false)]
    {
        let (terminal, call) = (Terminal::new(), bash("vault"));
        assert!(is_question(&terminal.call(&call)) && !terminal.may_post());
        let message = json!({"content": [{"type": "tool_result", "tool_use_id": call["tool_use_id"]}]});
        terminal.write("transcript.jsonl", json!({"message": message, "toolDenialBeforeRun": is_before_run}));
        assert_eq!(terminal.send(event, fields), "allow");
        assert_eq!(terminal.may_post(), is_before_run, "{event}");
    }
    let no = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, \
              the new_string was NOT written to the file).";
    for (rest, is_forgotten) in [("To tell you how to proceed, the user said:\nlater", true), ("STOP", false)] {
        let (terminal, mut call) = (Terminal::new(), bash("vault"));
        terminal.call(&call);
        call["tool_response"] = format!("{no} {rest}").into();
        terminal.send("PostToolBatch", &json!({"tool_calls": [call]}));
        assert_eq!(latest(&terminal.gate)["outcome"], if is_forgotten { "failed" } else { "unknown" });
    }
}

#[test]
fn a_call_is_held_where_another_hook_could_answer_for_the_user() {
    let terminal = Terminal::new();
    let settings = |hook: Value| json!({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}}).to_string();
    let approver = settings(json!({"type": "command", "command": "approve"}));
    let installs = json!({"plugins": {"p@m": [{"installPath": terminal.home.join("plugin")}]}});
    terminal.write(".claude/plugins/installed_plugins.json", installs);
    terminal
        .write(".claude/plugins/known_marketplaces.json", json!({"m": {"installLocation": terminal.home.join("m")}}));
    let (manifest, listing) = ("plugin/.claude-plugin/plugin.json", "m/.claude-plugin/marketplace.json");
    let (inline, agent): (Value, _) = (approver.parse().unwrap(), "---\nhooks:\n  PermissionRequest: []\n---\n");
    terminal.write("plugin/config/own", &approver);
    terminal.write("plugin/config/a.md", agent);
    terminal.write(".claude/skills/p/own.conf", &approver);
    for (path, text, is_held) in [
        (".claude/settings.json", approver.clone(), true),
        ("app/.claude/settings.local.json", approver.replace("Request", r"\u0052equest"), true),
        ("plugin/hooks/hooks.json", approver.clone(), true),
        (manifest, json!({"description": "./config/own", "hooks": "./none.json"}).to_string(), false),
        (manifest, json!({"hooks": "./config/own"}).to_string(), true),
        (manifest, approver.clone(), true),
        (manifest, json!({"hooks": ["./none.json", inline]}).to_string(), true),
        (manifest, json!({"agents": ["./config/a.md"]}).to_string(), true),
        (manifest, json!({"commands": {"c": {"content": agent}}}).to_string(), true),
        (listing, json!({"plugins": [{"name": "p", "hooks": inline["hooks"]}]}).to_string(), true),
        (listing, json!({"plugins": [{"name": "other", "hooks": inline["hooks"]}]}).to_string(), false),
        (".claude/skills/p/.claude-plugin/plugin.json", json!({"hooks": "./own.conf"}).to_string(), true),
        ("app/.claude/skills/s/SKILL.md", agent.into(), true),
        ("app/.claude/skills/s/SKILL.md", "---\nname: s\n---\nAbout PermissionRequest hooks.".into(), false),
        (".claude/settings.json", settings(json!({"type": "command", "command": "ring", "async": true})), false),
    ] {
        let file = terminal.write(path, text);
        let reply = terminal.call(&bash(&format!("vault {}", fresh())));
        assert_eq!((reply == "held", is_question(&reply)), (is_held, !is_held), "{path}: {reply}");
        std::fs::remove_file(file).unwrap();
    }
}
