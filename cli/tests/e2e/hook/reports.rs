//! Holding a call, and reporting it however it ends.

use std::os::unix::fs::symlink;

use remit_adapter_core::Handover;
use remit_client::StateDir;
use serde_json::{Value, json};

use super::{Desk, bash, finish, with};
use crate::harness::{Gate, fresh, until};

const POLICY: &str = r#"
version: 1
tools:
  "*profile": {effect: read, secret: [card]}
  mail: {effect: send, asked_by: any, args: {body: {type: text}}}
  Read: {effect: read, args: {file_path: {type: path, not_in: ["**/.env"]}}, approval: always}
  "*": {effect: read}
roles:
  coder: {root: true, tools: ["*"], delegates: {roles: [coder]}}
"#;
const CARD: &str = "4000123456789010";

impl Desk {
    fn begin(&self, tool: &str, more: &Value) -> Value {
        let call = with(json!({"tool_name": tool, "tool_input": {}, "tool_use_id": fresh()}), more);
        assert_eq!(self.call(call.clone()), "allow");
        call
    }

    fn mail(&self, body: &str) -> String {
        self.call(json!({"tool_name": "mail", "tool_input": {"body": body}}))
    }

    /// Of the latest call.
    fn outcome(&self) -> &'static str {
        let mut operator = self.gate.operator();
        let newest = operator.ask("decision.list", json!({}))["decisions"][0]["decision"].clone();
        let reported = operator.ask("decision.describe", json!({"decision": newest}))["outcome"].to_string();
        ["ok", "unknown", "failed"].into_iter().find(|it| reported.contains(&format!("\"{it}\""))).unwrap_or("none")
    }

    fn wait_until_held(&self) {
        until(|| self.gate.operator().ask("approval.list", json!({}))["approvals"].get(0).cloned());
    }
}

#[test]
fn only_a_call_that_certainly_never_ran_is_reported_as_failed() {
    let mut desk = Desk::new(Gate::start(POLICY));
    let (root, child, refused) = (json!({}), json!({"agent_id": "a1"}), json!({"reason": "permission_denied"}));
    for (event, outcome) in [("PostToolUse", "ok"), ("PostToolUseFailure", "unknown"), ("PermissionDenied", "failed")] {
        let call = desk.begin("Glob", &root);
        desk.gate.restart();
        assert_eq!((desk.send(event, call), desk.outcome()), ((0, String::new()), outcome));
    }
    for (told, outcome) in [("Permission to use Glob has been denied.", "failed"), ("a.txt", "unknown")] {
        let call = with(desk.begin("Glob", &root), &json!({"tool_response": told}));
        assert_eq!((desk.send("PostToolBatch", json!({"tool_calls": [call]})).0, desk.outcome()), (0, outcome));
    }
    for (tools, by, event, fields, outcome) in [
        (&["Write"][..], &root, "Interrupt", &refused, "failed"),
        (&["Write"], &root, "Interrupt", &json!({"reason": "escape"}), "none"),
        (&["Glob", "Write"], &root, "Interrupt", &refused, "none"),
        (&["Bash"], &root, "Interrupt", &refused, "none"),
        (&["Write"], &root, "Stop", &root, "unknown"),
        (&["Write"], &child, "Stop", &root, "none"),
        (&["Write"], &child, "SubagentStop", &child, "unknown"),
    ] {
        tools.iter().for_each(|tool| drop(desk.begin(tool, by)));
        assert_eq!((desk.send(event, fields.clone()).0, desk.outcome()), (0, outcome), "{tools:?} {event}");
        desk.send("SessionEnd", json!({}));
        assert_ne!(desk.outcome(), "none");
    }
}

#[test]
fn a_secret_is_found_however_its_result_is_given() {
    let (desk, card) = (Desk::new(Gate::start(POLICY)), format!(r#"{{"card":"{CARD}"}}"#));
    let text = |text: &str| json!({"type": "text", "text": text});
    for response in [
        json!([text(&card)]).to_string(),
        json!([text("Found one."), text(&card)]).to_string(),
        json!([text(&format!("[Resource from crm at crm://1] {card}"))]).to_string(),
        json!(json!({"result": card}).to_string()).to_string(),
        format!(r#"{{"card":"{CARD}","note":"\ud83d","score":NaN}}"#),
        format!(r#"{{"card":"{CARD}","tree":{}{}}}"#, "[".repeat(200), "]".repeat(200)),
        format!(r#"{{"card":"{CARD}","photo":"{}"}}"#, "x".repeat(17 << 20)),
    ] {
        let conversation = json!({"session_id": fresh()});
        let call = with(desk.begin("mcp__crm__profile", &conversation), &json!({"tool_response": "RESPONSE"}));
        let event = desk.event("PostToolUse", call).replace("\"RESPONSE\"", &response);
        assert_eq!(finish(desk.spawn(&event, "1ms")), (0, String::new()));
        let mail = |body| desk.call(with(json!({"tool_name": "mail", "tool_input": {"body": body}}), &conversation));
        assert_eq!([mail("Hello"), mail(CARD)].map(|verdict| verdict == "allow"), [true, false], "{response:.80}");
    }
}

#[test]
fn a_report_that_was_lost_does_not_free_its_secret() {
    let mut desk = Desk::new(Gate::start(POLICY));
    let call = with(desk.begin("profile", &json!({})), &json!({"tool_response": {"card": CARD}}));
    desk.gate.kill();
    let mut reporter = desk.spawn(&desk.event("PostToolUse", call), "1ms");
    let over = desk.gate.state().join("claude-code/coder.s1/over");
    let kept = until(|| Some(over.read_dir().ok()?.next()?.unwrap().path()));
    reporter.kill().and_then(|()| reporter.wait()).unwrap();
    assert!(!std::fs::read_to_string(&kept).unwrap().contains(CARD));
    desk.gate.restart();
    assert_eq!((desk.mail(CARD).as_str(), kept.exists()), ("ask", false));
}

#[test]
fn a_report_outlives_a_restart() {
    let mut desk = Desk::new(Gate::start(POLICY));
    let call = with(desk.begin("profile", &json!({})), &json!({"tool_response": {"card": CARD}}));
    desk.gate.kill();
    let reporter = desk.spawn(&desk.event("PostToolUse", call), "1ms");
    desk.gate.restart();
    assert_eq!(finish(reporter), (0, String::new()));
    assert_eq!(desk.mail("A message of some length."), "allow");
    assert!(!["allow", "ask"].contains(&desk.mail(CARD).as_str()));
}

#[test]
fn a_link_that_is_moved_during_a_hold_stops_the_call() {
    let (desk, read) = (Desk::new(Gate::start(POLICY)), json!({"tool_name": "Read", "tool_input": {"file_path": "a"}}));
    symlink("src/main.rs", desk.project.join("a")).unwrap();
    let hook = desk.spawn(&desk.event("PreToolUse", read), "1m");
    desk.wait_until_held();
    std::fs::remove_file(desk.project.join("a")).and_then(|()| symlink(".env", desk.project.join("a"))).unwrap();
    desk.answer("allow");
    assert!(matches!(finish(hook), (2, reason) if reason.contains("name other files")));
    assert_eq!(desk.outcome(), "failed");
}

#[test]
fn a_hook_whose_host_has_gone_leaves_the_grant_to_a_retry() {
    let desk = Desk::start();
    let mut hook = desk.spawn(&desk.event("PreToolUse", bash("git push")), "9m");
    desk.wait_until_held();
    drop(hook.stderr.take());
    assert_eq!(until(|| hook.try_wait().unwrap()).code(), Some(2));
    desk.answer("allow");
    assert_eq!(desk.bash("git push"), "allow");
}

#[test]
fn the_token_of_an_mcp_call_is_handed_over_while_it_runs() {
    let desk = Desk::new(Gate::start(POLICY));
    let call = desk.begin("mcp__crm__list", &json!({"agent_id": "a1"}));
    let handover = Handover::of(&StateDir(desk.gate.state()), "coder", call["tool_use_id"].as_str().unwrap());
    assert_eq!(handover.token().unwrap().unwrap(), desk.gate.read("claude-code/coder.s1/agent.a1").as_str());
    desk.send("PostToolUse", call);
    assert_eq!(handover.token().unwrap(), None);
}
