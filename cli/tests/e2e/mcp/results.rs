//! Whatever form a result takes, its secrets do not leave.

use std::io::Write;

use serde_json::json;

use super::{CARD, POLICY, Proxy, call, next, request};
use crate::harness::Gate;

fn proxy(gate: &Gate) -> Proxy {
    Proxy::start(gate, &["--hold", "1ms"])
}

#[test]
fn a_secret_is_found_in_each_wrapper() {
    let (gate, text) = (Gate::start(POLICY), json!({"card": CARD}).to_string());
    let (block, other) = (json!({"type": "text", "text": text}), json!({"type": "text", "text": "Found one."}));
    let resource = json!({"type": "resource", "resource": {"uri": "crm://1", "text": text}});
    for result in [
        json!({"content": [block], "structuredContent": {"result": text}}),
        json!({"content": [block], "structuredContent": {"found": 1}}),
        json!({"content": [resource]}),
        json!({"content": [other, resource]}),
        json!({"content": [block], "isError": true}),
        json!({"content": [block], "task": {"taskId": "t"}}),
    ] {
        let mut proxy = proxy(&gate);
        assert_eq!(proxy.served(&call(1, "profile", json!({})), result.clone()), result);
        proxy.assert_card_stays_in();
    }
}

#[test]
fn a_response_that_is_not_strict_json_is_relayed_and_its_secret_stays_in() {
    let gate = Gate::start(POLICY);
    let (deep, large) = ("[".repeat(500) + &"]".repeat(500), json!("x".repeat(17 << 20)).to_string());
    let structured = |more| format!(r#""result":{{"structuredContent":{{"card":"{CARD}","more":{more}}}}}"#);
    let flawed = [r#""\ud83d""#, "NaN", r#"1,"more":2"#, &deep, &large].map(structured);
    let error = format!(r#""error":{{"code":-32603,"message":"\ud83d","data":{{"card":"{CARD}"}}}}"#);
    for members in flawed.iter().chain([&format!(r#"{},"result":{{}}"#, structured("1")), &error]) {
        let mut proxy = proxy(&gate);
        proxy.relayed(&call(1, "profile", json!({})), members);
        proxy.assert_card_stays_in();
    }
}

#[test]
fn resources_and_prompts_keep_their_secrets_too() {
    let marked = "tools:\n  resources/read: &marked {effect: read, secret: [card]}\n  prompts/get: *marked\n";
    let gate = Gate::start(&POLICY.replacen("tools:\n", marked, 1).replace("[look,", "[resources/read, prompts/get,"));
    let text = json!(json!({"card": CARD}).to_string());
    for (method, result) in [
        ("resources/read", format!(r#"{{"contents":[{{"uri":"crm://1","text":{text}}}],"more":NaN}}"#)),
        ("prompts/get", format!(r#"{{"description":"\ud83d","messages":[{{"content":{{"text":{text}}}}}]}}"#)),
    ] {
        let mut proxy = proxy(&gate);
        proxy.relayed(&request(1, method, json!({"uri": "crm://1", "name": "a"})), &format!(r#""result":{result}"#));
        proxy.assert_card_stays_in();
    }
}

#[test]
fn a_cancelled_call_shows_no_result_and_so_closes_nothing() {
    let gate = Gate::start(POLICY);
    let mut proxy = proxy(&gate);
    for message in
        [call(1, "profile", json!({})), json!({"method": "notifications/cancelled", "params": {"requestId": 1}})]
    {
        proxy.send(&message);
        assert_eq!(next(&proxy.to_server), message.to_string());
    }
    writeln!(proxy.replies, "{}", json!({"id": 1, "result": {"structuredContent": {"card": CARD}}})).unwrap();
    assert_eq!(proxy.served(&call(2, "mail", json!({"body": "Invoice 12345678"})), json!({"n": 2})), json!({"n": 2}));
}

#[test]
fn a_result_that_a_long_outage_keeps_off_the_record_frees_nothing() {
    let mut gate = Gate::start(POLICY);
    let [mut alone, mut joined] = [&[][..], &["--join", "j"]].map(|flags| Proxy::start(&gate, flags));
    for proxy in [&mut alone, &mut joined] {
        proxy.send(call(1, "profile", json!({})));
        next(&proxy.to_server);
    }
    gate.kill();
    for proxy in [&mut alone, &mut joined] {
        writeln!(proxy.replies, "{}", json!({"id": 1, "result": {"structuredContent": {"card": CARD}}})).unwrap();
    }
    assert!(next(&alone.to_client).contains(CARD));
    assert!(joined.receive()["error"]["message"].as_str().unwrap().starts_with("Remit withheld the result"));
    alone.denied(&call(2, "find", json!({})));
    gate.restart();
    alone.assert_card_stays_in();
}
