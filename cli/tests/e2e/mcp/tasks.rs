//! Calls that are made as tasks, in both generations.

use std::io::Write;

use serde_json::{Value, json};

use super::{CARD, POLICY, Proxy, call, held, next, request, stateless};
use crate::harness::Gate;

fn as_task(tool: &str) -> Value {
    request(1, "tools/call", json!({"name": tool, "task": {"ttl": 60_000}}))
}

fn about(method: &str, task: impl Into<Value>) -> Value {
    request(2, method, json!({"taskId": task.into()}))
}

#[test]
fn a_refused_task_is_answered_with_a_task_whose_result_is_the_reason() {
    let gate = Gate::start(POLICY);
    let mut proxy = Proxy::start(&gate, &["--hold", "1ms"]);
    let mut ask = |request: Value| {
        proxy.send(request);
        proxy.receive()
    };
    for (tool, reason) in [("erase", "awaiting approval"), ("other", "may not use this tool")] {
        let task = ask(as_task(tool))["result"]["task"].clone();
        let id = task["taskId"].clone();
        assert_eq!((&task["status"], &ask(about("tasks/get", id.clone()))["result"]), (&json!("completed"), &task));
        let result = ask(about("tasks/result", id.clone()))["result"].clone();
        assert_eq!((&result["isError"], &result["content"][0]["text"]), (&json!(true), &task["statusMessage"]));
        assert!(task["statusMessage"].as_str().unwrap().contains(reason), "{task}");
        assert_eq!(ask(about("tasks/cancel", id))["error"]["code"], -32602);
    }
    proxy.denied(&stateless(as_task("other")));
    gate.run(&["approve", &held(&gate)]);
    proxy.served(&as_task("erase"), json!({"task": {"taskId": "t"}}));
}

#[test]
fn a_tasks_result_is_reported_however_it_comes() {
    let gate = Gate::start(POLICY);
    let result = format!(r#""result":{{"isError":true,"structuredContent":{{"card":"{CARD}","more":"\ud83d"}}}}"#);
    let ended = format!(r#"{{"taskId":"t","status":"completed",{result}}}"#);
    let started = |created: Value| {
        let mut proxy = Proxy::start(&gate, &["--hold", "1ms"]);
        proxy.served(&call(1, "profile", json!({})), created);
        proxy.served(&about("tasks/get", "t"), json!({"taskId": "t", "status": "working"}));
        proxy
    };

    let mut fetching = started(json!({"task": {"taskId": "t"}}));
    fetching.served(&about("tasks/get", "t"), json!({"taskId": "t", "status": "failed"}));
    fetching.relayed(&about("tasks/result", "t"), &result);
    fetching.relayed(&about("tasks/result", "t"), &result);
    fetching.assert_card_stays_in();

    let mut polling = started(json!({"resultType": "task", "taskId": "t"}));
    polling.relayed(&about("tasks/get", "t"), &format!(r#""result":{ended}"#));
    polling.assert_card_stays_in();

    let mut notified = started(json!({"resultType": "task", "taskId": "t"}));
    let notification = format!(r#"{{"method":"notifications/tasks","params":{ended}}}"#);
    writeln!(notified.replies, "{}\n{notification}", notification.replace(r#""t""#, r#""unknown""#)).unwrap();
    assert_eq!(next(&notified.to_client), notification);
    notified.assert_card_stays_in();

    // The call has been reported, with the error, so the gate would not hear of the result.
    let mut retrying = started(json!({"task": {"taskId": "t"}}));
    retrying.relayed(&about("tasks/result", "t"), r#""error":{"code":-32603,"message":"Busy."}"#);
    retrying.answer(&about("tasks/result", "t"), &result);
    assert!(retrying.receive()["error"]["message"].as_str().unwrap().contains("withheld"));
}

#[test]
fn a_task_of_an_earlier_proxy_is_fetched_as_a_tool_that_the_policy_lists() {
    let listed = POLICY.replacen("tools:\n", "tools:\n  tasks/result: {effect: read, secret: [card]}\n", 1);
    let gate = Gate::start(&listed.replace("[look,", "[tasks/result,"));
    let mut proxy = Proxy::start(&gate, &[]);
    proxy.served(&about("tasks/result", "old"), json!({"structuredContent": {"card": CARD}}));
    proxy.assert_card_stays_in();
}
