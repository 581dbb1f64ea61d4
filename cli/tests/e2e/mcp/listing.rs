//! Which tools the client is shown, and how it hears that they have changed.

use std::io::Write;

use serde_json::{Value, json};

use super::{POLICY, Proxy, next, request, stateless};
use crate::harness::Gate;

const CHANGED: &str = "notifications/tools/list_changed";
const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

fn list(proxy: &mut Proxy, request: &Value) -> usize {
    proxy.served(request, json!({"tools": [{"name": "look"}, {"name": "other"}]}))["tools"].as_array().unwrap().len()
}

fn on_subscription(id: u32, method: &str, filter: Option<Value>) -> Value {
    let mut params = json!({"_meta": {"io.modelcontextprotocol/subscriptionId": id}});
    filter.into_iter().for_each(|filter| params["notifications"] = filter);
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

#[test]
fn a_flaw_in_the_list_unhides_nothing() {
    let gate = Gate::start(POLICY);
    let mut proxy = Proxy::start(&gate, &[]);
    for flaw in [r#""\ud83d""#, "NaN", r#"1,"x":2"#, &("[".repeat(500) + &"]".repeat(500))] {
        let [shown, hidden] = ["look", "other"].map(|name| format!(r#"{{"name":"{name}","x":{flaw}}}"#));
        proxy.answer(&request(1, "tools/list", json!({})), &format!(r#""result":{{"tools":[{hidden},{shown}]}}"#));
        assert_eq!(next(&proxy.to_client), format!(r#"{{"jsonrpc":"2.0","id":1,"result":{{"tools":[{shown}]}}}}"#));
    }
}

#[test]
fn half_an_emoji_does_not_stop_a_draft() {
    let gate = Gate::stopped(POLICY);
    let tools = r#"{"tools":[{"name":"get_note","description":"a \ud83d","inputSchema":{}}]}"#;
    std::fs::write(gate.folder.path().join("tools.json"), tools).unwrap();
    let reply = r#"printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' 1 {} 2 "$(cat tools.json)"; cat > /dev/null"#;
    for source in [&["tools.json"][..], &["--", "sh", "-c", reply]] {
        let ran = gate.run(&[&["policy", "init"], source].concat());
        assert!(ran.out.contains("get_note:"), "{}", ran.err);
    }
}

#[test]
fn a_client_hears_when_the_hidden_tools_change() {
    let mut gate = Gate::start(POLICY);
    let (mut proxy, listing) = (Proxy::start(&gate, &[]), request(1, "tools/list", json!({})));
    let greeted = proxy.served(&request(0, "initialize", json!({})), json!({"capabilities": {"tools": {}}}));
    assert_eq!(greeted, json!({"capabilities": {"tools": {"listChanged": true}}}));
    gate.kill();
    assert_eq!(list(&mut proxy, &listing), 2);
    gate.restart();
    assert_eq!(proxy.receive(), json!({"jsonrpc": "2.0", "method": CHANGED}));
    assert_eq!(list(&mut proxy, &listing), 1);
    gate.save(&POLICY.replace("[look,", "[look, other,"));
    assert_eq!(proxy.receive()["method"], CHANGED);
    assert_eq!(list(&mut proxy, &listing), 2);
}

#[test]
fn a_stateless_client_hears_on_the_subscriptions_that_ask() {
    let gate = Gate::start(POLICY);
    let mut proxy = Proxy::start(&gate, &[]);
    let listen = |id, filter: &Value| stateless(request(id, "subscriptions/listen", json!({"notifications": filter})));
    let (tools, prompts) = (json!({"toolsListChanged": true}), json!({"promptsListChanged": true}));
    let both = json!({"promptsListChanged": true, "toolsListChanged": true});
    for (id, filter) in [(1, &prompts), (2, &both), (3, &both)] {
        proxy.send(listen(id, filter));
        next(&proxy.to_server);
        writeln!(proxy.replies, "{}", on_subscription(id, ACKNOWLEDGED, Some(prompts.clone()))).unwrap();
        assert_eq!(proxy.receive(), on_subscription(id, ACKNOWLEDGED, Some(filter.clone())));
    }
    proxy.send(json!({"method": "notifications/cancelled", "params": {"requestId": 3}}));
    next(&proxy.to_server);
    proxy.answer(&listen(4, &tools), r#""error":{"code":-32601,"message":"Method not found"}"#);
    assert_eq!(proxy.receive(), on_subscription(4, ACKNOWLEDGED, Some(tools)));

    assert_eq!(list(&mut proxy, &stateless(request(5, "tools/list", json!({})))), 1);
    gate.save(&POLICY.replace("[look,", "[look, other,"));
    let heard = [proxy.receive(), proxy.receive()];
    assert!([2, 4].iter().all(|id| heard.contains(&on_subscription(*id, CHANGED, None))), "{heard:?}");
    assert_eq!(list(&mut proxy, &stateless(request(6, "tools/list", json!({})))), 2);
}
