//! Runs `adapters/cases.json`, which describes its own format.

#![cfg(test)]

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use remit_adapter_core::{Lifecycle, Refusal, Returned};
use remit_client::{Client, Found, Lookup, places};
use remit_shared::json::Json;
use remit_shared::protocol::{Authorize, MAX_MESSAGE_BYTES};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio_tungstenite::tungstenite::Message;

fn cases(part: &str) -> Vec<Value> {
    let table: Value = serde_json::from_str(include_str!("../../cases.json")).unwrap();
    table[part].as_array().filter(|cases| !cases.is_empty()).unwrap().clone()
}

fn json_of(value: &Value) -> Option<Json> {
    (!value.is_null()).then(|| Json::parse(&value.to_string()).unwrap())
}

#[test]
fn each_result_is_reported_as_the_table_says() {
    for case in cases("results") {
        let text = case["text"].as_str().map_or_else(|| case["returned"].to_string(), String::from);
        let returned = if case["wrapper"] == "mcp" { Returned::mcp(&text) } else { Returned::plain(&text) };
        assert_eq!(serde_json::to_value(&returned.result).unwrap(), case["result"], "{}", case["name"]);
        assert_eq!(returned.unread, case["unread"] == true, "{}", case["name"]);
    }
}

fn home_with(case: &Value) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let home = folder.path().canonicalize().unwrap();
    std::fs::create_dir(home.join("app")).unwrap();
    for (name, text) in case["files"].as_object().unwrap() {
        std::fs::create_dir_all(home.join(name).parent().unwrap()).unwrap();
        std::fs::write(home.join(name), text.as_str().unwrap()).unwrap();
    }
    (folder, home)
}

#[test]
fn each_commands_scripts_are_read_as_the_table_says() {
    for case in cases("scripts") {
        let ((_folder, home), args) = (home_with(&case), json_of(&json!({"command": case["command"]})).unwrap());
        let found = Lookup::new(&home.join("app"), Some(&home)).find("run", &args);
        assert_eq!(serde_json::to_value(found.scripts).unwrap(), case["scripts"], "{}", case["name"]);
    }
}

#[test]
fn each_repository_is_found_as_the_table_says() {
    for case in cases("places") {
        let (_folder, home) = home_with(&case);
        let path = |name: &Value| home.join(name.as_str().unwrap());
        let found = serde_json::to_value(places(&path(&case["cwd"]), Some(&home))).unwrap();
        let expected: Vec<_> = case["repository"].as_array().unwrap().iter().map(path).collect();
        assert_eq!(found["repository"], json!(expected), "{}", case["name"]);
    }
}

#[tokio::test]
async fn each_call_lives_as_the_table_says() {
    futures_util::future::join_all(cases("lifecycles").iter().map(play)).await;
}

async fn play(case: &Value) {
    let (listener, daemon) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(Daemon::default()));
    let client = Client::new(&format!("ws://{}/v1", listener.local_addr().unwrap()), "key");
    let lifecycle = Lifecycle::new(client).reporting_for(millis(&case["report_for_ms"]));
    let serving = daemon.clone();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serving.clone().serve(stream));
        }
    });
    for step in case["steps"].as_array().unwrap() {
        *daemon.script.lock().unwrap() = step["exchanges"].as_array().unwrap().iter().cloned().collect();
        let ending = match step.get("decide") {
            Some(call) => decide(&lifecycle, call, &daemon.caller_left).await,
            None => report(&lifecycle, &step["report"]).await,
        };
        assert_eq!(*daemon.unexpected.lock().unwrap(), [] as [Value; 0], "{}", case["name"]);
        let script = daemon.script.lock().unwrap();
        assert!(script.iter().all(|exchange| exchange["seen"] == true), "{}: {script:?}", case["name"]);
        assert_eq!(ending, step["ends"], "{}", case["name"]);
    }
}

fn millis(value: &Value) -> Duration {
    Duration::from_millis(value.as_u64().unwrap_or(60_000))
}

async fn decide(lifecycle: &Lifecycle, call: &Value, caller_left: &Notify) -> &'static str {
    let (id, args) = (call["call"].as_str().unwrap().into(), Json::empty_object());
    let request = Authorize { token: "token".into(), call: id, tool: "tool".into(), args, ..Authorize::default() };
    let resolutions = Mutex::new(call["links"].as_array().into_iter().flatten());
    let look = |_: &Json| Found { links: resolutions.lock().unwrap().next().and_then(json_of), scripts: None };
    match lifecycle.decide(request, look, millis(&call["hold_ms"]), caller_left.notified()).await {
        Ok(()) => "runs",
        Err(Refusal::Held(_)) => "held",
        Err(Refusal::LinksChanged) => "links changed",
        Err(Refusal::ScriptsChanged) => "scripts changed",
        Err(Refusal::Denied(_) | Refusal::Undecided(_)) => "denied",
    }
}

async fn report(lifecycle: &Lifecycle, report: &Value) -> &'static str {
    let too_large = (report["too_large"] == true).then(|| Json::Text("x".repeat(MAX_MESSAGE_BYTES).into()));
    let returned = Returned { result: too_large.or(json_of(&report["result"])), unread: false };
    let (call, outcome) = (report["call"].as_str().unwrap(), serde_json::from_value(report["outcome"].clone()));
    let sent = lifecycle.report("token".into(), call.into(), outcome.unwrap(), returned).await;
    if sent.is_ok() { "recorded" } else { "not recorded" }
}

#[derive(Default)]
struct Daemon {
    script: Mutex<VecDeque<Value>>,
    unexpected: Mutex<Vec<Value>>,
    caller_left: Notify,
}

impl Daemon {
    async fn serve(self: Arc<Self>, stream: TcpStream) {
        let mut socket = tokio_tungstenite::accept_async(stream).await.unwrap();
        while let Some(Ok(message)) = socket.next().await {
            let Message::Text(text) = message else { continue };
            let Some(reply) = self.answer(serde_json::from_str(&text).unwrap()) else { return };
            socket.send(Message::text(reply.to_string())).await.unwrap();
        }
    }

    /// None to hang up.
    fn answer(&self, mut request: Value) -> Option<Value> {
        let (id, mut script) = (request["id"].take(), self.script.lock().unwrap());
        request["params"].as_object_mut().unwrap().retain(|key, _| !["token", "tool", "args"].contains(&&**key));
        let is_next = |next: &Value| next["method"] == request["method"] && next["params"] == request["params"];
        let Some(mut exchange) = script.pop_front().filter(is_next) else {
            self.unexpected.lock().unwrap().push(request);
            return Some(json!({"id": id, "result": {"verdict": "deny", "check": "tool"}}));
        };
        if exchange["repeats"] == true {
            exchange["seen"] = true.into();
            script.push_front(exchange.clone());
        }
        if exchange["caller_leaves"] == true {
            self.caller_left.notify_one();
        }
        let kind = ["result", "error"].into_iter().find(|kind| exchange.get(kind).is_some())?;
        Some(json!({"jsonrpc": "2.0", "id": id, kind: exchange[kind]}))
    }
}
