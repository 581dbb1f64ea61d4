//! Malformed, oversized and overlapping requests.

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::harness::{Gate, POLICY, brief, refund};

#[test]
fn a_malformed_message_gets_its_error_and_changes_nothing() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    let authorize = |rest: &str| {
        let params = format!(r#"{{"token":"{}","call":"c","tool":"open_file",{rest}}}"#, agent.token);
        format!(r#"{{"jsonrpc":"2.0","id":7,"method":"call.authorize","params":{params}}}"#)
    };
    let good = authorize(r#""args":{"path":"a"}"#);
    let nested = |depth| authorize(&format!(r#""args":{{"path":{}{}}}"#, "[".repeat(depth), "]".repeat(depth)));
    let events = || gate.json(&["verify"])["events"].clone();
    let before = events();
    for (text, id, code, cause) in [
        (good.replace("}}}", "}}"), Value::Null, -32700, "not JSON"),
        (format!("[{good}]"), Value::Null, -32600, "batch"),
        (good.replace(r#""id":7,"#, ""), Value::Null, -32600, "`id`"),
        (good.replace(r#""id":7"#, r#""id":"\ud800""#), Value::Null, -32600, "`id`"),
        (good.replace("2.0", "1.0"), json!(7), -32600, "jsonrpc"),
        (good.replace(r#""id":7,"#, r#""id":7,"method":"watch","#), json!(7), -32600, "duplicate"),
        (good.replace("call.authorize", "call.authorise"), json!(7), -32601, "call.authorise"),
        (authorize(r#""args":{"path":"a"},"tool":"erase""#), json!(7), -32602, "duplicate"),
        (authorize(r#""args":{"path":"a","path":"b"}"#), json!(7), -32602, "twice"),
        (authorize(r#""args":{"path":"a"},"cdw":"/""#), json!(7), -32602, "cdw"),
        (authorize(r#""args":{"path":"a"},"cwd":"here""#), json!(7), -32602, "absolute"),
        (authorize(r#""args":{"path":"a"},"links":["a"]"#), json!(7), -32602, "links"),
        (authorize(r#""args":["a"]"#), json!(7), -32602, "object"),
        (good.replace("open_file", &"x".repeat(257)), json!(7), -32602, "256"),
        (nested(62), json!(7), -32602, "64 deep"),
    ] {
        agent.link.0.send(Message::text(&text)).unwrap();
        let reply = agent.link.receive();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{text}");
        assert!(reply["error"]["message"].as_str().unwrap().contains(cause), "{reply}");
    }
    agent.link.0.send(Message::binary(good)).unwrap();
    assert_eq!(agent.link.receive()["error"]["code"], -32600);
    assert_eq!(events(), before);

    agent.link.0.send(Message::text(nested(61))).unwrap();
    assert_eq!(brief(&agent.link.receive()["result"]), "deny:arguments");
}

#[test]
fn a_message_may_be_16_mib_and_no_more() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    agent.authorize("open_file", json!({"path": "a"}));
    agent.report("ok", json!("x".repeat((16 << 20) - 1000)));

    agent.link.send(1, "session.say", json!({"token": agent.token, "text": "x".repeat(16 << 20)}));
    assert_eq!(agent.link.receive()["error"]["message"], "a message may be 16 MiB");
    assert_eq!(gate.open().authorize("refund", refund(1)), "allow");
}

#[test]
fn a_waiting_call_does_not_hold_up_its_connection() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    let approval = agent.hold("logs");
    agent.link.send(2, "call.await", agent.last_call());
    assert_eq!(agent.authorize("refund", refund(1)), "allow");

    gate.operator().ask("approval.resolve", json!({"approval": approval, "verdict": "allow"}));
    assert_eq!(agent.link.receive(), json!({"jsonrpc": "2.0", "id": 2, "result": {"verdict": "allow"}}));
}

#[test]
fn a_grant_is_not_collected_for_a_client_that_hung_up() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    let approval = agent.hold("logs");
    let mut impatient = gate.agents();
    impatient.send(1, "call.await", agent.last_call());
    impatient.0.close(None).unwrap();
    while impatient.0.read().is_ok() {}

    gate.operator().ask("approval.resolve", json!({"approval": approval, "verdict": "allow"}));
    assert_eq!(agent.authorize("erase", json!({"what": "logs"})), "allow");
}

#[test]
fn a_question_lapses_with_no_request_to_prompt_it() {
    let gate = Gate::start(&format!("{POLICY}approvals: {{timeout: 100ms}}\n"));
    let mut agent = gate.open();
    agent.hold("logs");
    assert_eq!(brief(&agent.wait()), "deny:approval");
}

#[test]
fn an_unknown_token_is_a_denial_and_an_unknown_id_a_refusal() {
    let gate = Gate::start(POLICY);
    let call = json!({"token": "nobody", "call": "c", "tool": "open_file", "args": {"path": "a"}});
    assert_eq!(brief(&gate.agents().ask("call.authorize", call)), "deny:identity");
    assert_eq!(gate.agents().error("agent.close", json!({"token": "nobody"})), -32002);
    for (method, params) in [
        ("agent.revoke", json!({"agent": "nowhere.0"})),
        ("agent.revoke", json!({"agent": "gate.0"})),
        ("agent.describe", json!({"agent": "nowhere.0"})),
        ("approval.resolve", json!({"approval": "nowhere-1", "verdict": "allow"})),
        ("session.pause", json!({"session": "gate", "paused": true})),
        ("decision.describe", json!({"decision": u64::MAX})),
    ] {
        assert_eq!(gate.operator().error(method, params), -32002, "{method}");
    }
}
