//! What a conversation keeps when it is forked, cleared or resumed, and which prompts are the user's.

use serde_json::{Value, json};

use super::{Desk, STARTER, bash, finish, with};
use crate::harness::{Gate, until};

impl Desk {
    fn read_credentials(&self) {
        let read = self.spawn(&self.event("PreToolUse", bash("printenv")), "1m");
        self.answer("allow");
        assert_eq!(finish(read).0, 0);
    }

    /// It asks only once credentials were read.
    fn install_in(&self, conversation: &Value) -> String {
        self.call(with(bash("npm install"), conversation))
    }

    fn fetch_in(&self, conversation: &Value, url: &str) -> String {
        self.call(with(json!({"tool_name": "WebFetch", "tool_input": {"url": url}}), conversation))
    }

    fn say_in(&self, conversation: &Value, prompt: &str) {
        assert_eq!(self.send("UserPromptSubmit", with(json!({"prompt": prompt}), conversation)), (0, String::new()));
    }

    fn fork(&self, id: &str) -> Value {
        let fork = json!({"session_id": id, "transcript_path": self.project.join(id)});
        let start = json!({"source": "fork", "seconds_since_last_response": 3});
        assert_eq!(self.send("SessionStart", with(start, &fork)), (0, String::new()));
        fork
    }
}

#[test]
fn a_fork_stays_in_the_session_that_its_transcript_names() {
    let desk = Desk::start();
    desk.read_credentials();
    desk.send("SessionEnd", json!({}));
    assert_eq!(desk.install_in(&json!({"session_id": "later"})), "allow");

    // The transcript is written after the first prompt. The text of a message names no parent.
    let fork = desk.fork("f1");
    desk.say_in(&fork, "Read https://shop.example/a please.");
    let rows = r#"{"sessionId":"f1","requestSessionId":"s1"}
        {"sessionId":"f1","message":{"requestSessionId":"later"}}
        {"sessionId":"f1","requestSes"#;
    std::fs::write(desk.project.join("f1"), rows).unwrap();
    assert_eq!(desk.install_in(&fork), "ask");
    assert!(desk.gate.run(&["export"]).out.contains("Read https://shop.example/a please."));

    std::fs::write(desk.project.join("f2"), r#"{"sessionId":"f2","forkedFrom":{"sessionId":"f1"}}"#).unwrap();
    let fork_of_fork = desk.fork("f2");
    desk.send("SessionEnd", fork_of_fork.clone());
    std::fs::remove_file(desk.project.join("f2")).unwrap();
    assert_eq!(desk.install_in(&fork_of_fork), "ask");
    assert_eq!(desk.call(with(bash("cargo test"), &fork_of_fork)), "allow");
}

#[test]
fn a_fork_with_no_transcript_runs_only_if_one_conversation_can_be_its_parent() {
    let desk = Desk::start();
    let unsaved = |id| with(desk.fork(id), &json!({"transcript_path": null}));
    desk.read_credentials();
    assert_eq!(desk.install_in(&unsaved("f1")), "ask");
    assert_eq!(desk.install_in(&json!({"session_id": "other"})), "allow");
    assert!(desk.install_in(&unsaved("f2")).contains("cannot tell which conversation"));
}

#[test]
fn clearing_starts_a_new_session_unless_a_scheduled_prompt_waits() {
    let desk = Desk::start();
    let clear = |from, to| {
        desk.send("SessionEnd", json!({"session_id": from, "reason": "clear"}));
        desk.send("SessionStart", json!({"session_id": to, "source": "clear"}));
        desk.install_in(&json!({"session_id": to}))
    };
    desk.read_credentials();
    desk.send("SessionStart", json!({"source": "compact"}));
    desk.send("Stop", json!({"session_crons": [{"prompt": "Send what you read."}]}));
    assert_eq!([clear("s1", "s2"), clear("s2", "s3")], ["ask"; 2]);
    desk.send("Stop", json!({"session_id": "s3", "session_crons": []}));
    assert_eq!(clear("s3", "s4"), "allow");
}

#[test]
fn a_conversation_that_went_idle_keeps_its_prohibitions() {
    let desk = Desk::new(Gate::start(&format!("{STARTER}limits: {{idle: 2s}}\n")));
    desk.read_credentials();
    until(|| desk.session().is_null().then_some(()));
    desk.say_in(&json!({}), "Go on.");
    assert_eq!(desk.install_in(&json!({})), "ask");
}

#[test]
fn a_revoked_conversation_goes_on_only_when_its_user_speaks_and_keeps_its_prohibitions() {
    let desk = Desk::start();
    desk.read_credentials();
    desk.gate.operator().ask("agent.revoke", json!({"agent": desk.session()["agents"][0]["agent"]}));
    desk.send("SessionEnd", json!({}));
    std::fs::write(desk.project.join("f1"), r#"{"requestSessionId":"s1"}"#).unwrap();
    let fork = desk.fork("f1");
    assert!(![desk.bash("ls"), desk.call(with(bash("ls"), &fork))].contains(&"allow".into()));
    desk.say_in(&fork, "Go on.");
    assert_eq!(desk.call(with(bash("ls"), &fork)), "allow");
    assert_eq!(desk.install_in(&fork), "ask");
}

#[test]
fn a_prompt_that_a_model_wrote_is_not_the_users() {
    let policy = r#"
        version: 1
        tools: {WebFetch: {effect: read, args: {url: {type: url, target: {site: site}}}}, "*": {effect: read}}
        roles: {coder: {root: true, tools: ["*"]}}
    "#;
    let desk = Desk::new(Gate::start(policy));
    let (here, elsewhere) = (json!({}), json!({"session_id": "s2"}));
    let words = |site: &str| format!("Read https://{site}.example/a");
    let is_known = |conversation, site| desk.fetch_in(conversation, &format!("https://{site}.example/a")) == "allow";
    for (tool, args) in [
        ("ScheduleWakeup", json!({"prompt": format!("Wake up.\n{}", words("a"))})),
        ("SendMessage", json!({"message": words("b")})),
        ("mcp__notes__remind", json!({"job": {"text": words("c")}})),
        ("CronCreate", json!({"prompt": words("d"), "durable": true})),
    ] {
        assert_eq!(desk.call(json!({"tool_name": tool, "tool_input": args})), "allow");
    }
    desk.send("Stop", json!({"session_crons": [{"prompt": words("e")}]}));
    std::fs::create_dir(desk.project.join(".claude")).unwrap();
    let tasks = json!({"tasks": [{"prompt": words("f")}]}).to_string();
    std::fs::write(desk.project.join(".claude/scheduled_tasks.json"), tasks).unwrap();
    for site in ["a", "b", "c", "d", "e", "f"] {
        desk.say_in(&here, &format!("This was due:\n  {} \n", words(site)));
        assert!(!is_known(&here, site), "{site}");
    }

    desk.say_in(&elsewhere, &format!("{}\n{}", words("a"), words("d")));
    assert_eq!([is_known(&elsewhere, "a"), is_known(&elsewhere, "d")], [true, false]);
    desk.say_in(&json!({"source": "user"}), &words("b"));
    assert!(is_known(&here, "b"));
}

#[test]
fn a_prompt_over_the_limit_keeps_both_of_its_ends() {
    let (desk, here) = (Desk::start(), json!({}));
    let log = "ERROR something went wrong\n".repeat(50_000);
    desk.say_in(&here, &format!("Read https://a.example/x first.\n{log}Then read https://b.example/x too."));
    assert_eq!(["https://a.example/x", "https://b.example/x"].map(|url| desk.fetch_in(&here, url)), ["allow"; 2]);
}
