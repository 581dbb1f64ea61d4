//! `remit mcp`. Each test plays both the client and, through a pair of named pipes, the server.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Gate, fresh, run, until};

const POLICY: &str = "\
version: 1
intent: {mode: off}
tools:
  look: {effect: read, args: {path: {type: path, not_in: ['**/.env']}}}
  find: {effect: read}
  post: {effect: send}
  erase: {effect: delete, approval: always}
  pay: {effect: pay, cost: {usd: 1}}
  mcp__bank__pay: {effect: pay, cost: {usd: 1}}
  other: {effect: read}
roles:
  desk: {root: true, tools: [look, find, post, erase, pay, 'mcp__*'], budget: {usd: 1}}
compositions: [{name: leak, pattern: [{action: look}, {action: post}]}]
sequences: [{name: first, call: {action: post}, needs: {action: find}}]
";

struct Proxy {
    process: Child,
    to_client: Receiver<String>,
    to_server: Receiver<String>,
    replies: File,
}

fn lines(source: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || BufReader::new(source).lines().try_for_each(|line| sender.send(line.unwrap())));
    lines
}

fn next(lines: &Receiver<String>) -> String {
    lines.recv_timeout(Duration::from_secs(30)).unwrap()
}

fn call(id: u32, tool: &str, args: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": args}})
}

fn held(gate: &Gate) -> String {
    until(|| gate.operator().ask("approval.list", json!({}))["approvals"][0]["approval"].as_str().map(Into::into))
}

impl Proxy {
    fn start(gate: &Gate, flags: &[&str]) -> Self {
        let pipes = [fresh(), fresh()].map(|name| gate.folder.path().join(name));
        run(Command::new("mkfifo").args(&pipes));
        let [replies, requests] = pipes.each_ref().map(|pipe| File::options().read(true).write(true).open(pipe));
        let mut command = gate.command(&["mcp", "--role", "desk"]);
        command.args(flags).args(["--", "sh", "-c", r#"cat "$0" & exec cat > "$1""#]).args(&pipes);
        command.env("CLAUDE_CODE_SESSION_ID", "s1").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(Stdio::null()).spawn().unwrap();
        let to_client = lines(process.stdout.take().unwrap());
        Self { process, to_client, to_server: lines(requests.unwrap()), replies: replies.unwrap() }
    }

    fn send(&mut self, message: impl std::fmt::Display) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn receive(&self) -> Value {
        serde_json::from_str(&next(&self.to_client)).unwrap()
    }

    /// The request must be the next thing that the server sees.
    fn served(&mut self, request: &Value, result: Value) -> Value {
        self.send(request);
        assert_eq!(next(&self.to_server), request.to_string());
        writeln!(self.replies, "{}", json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).unwrap();
        self.receive()["result"].clone()
    }

    fn assert_server_saw_nothing(&mut self) {
        self.served(&json!({"jsonrpc": "2.0", "id": fresh(), "method": "ping"}), json!({}));
    }

    fn denied(&mut self, request: &Value) -> String {
        self.send(request);
        let result = self.receive()["result"].clone();
        assert_eq!((&result["isError"], &result["resultType"]), (&json!(true), &json!("complete")));
        self.assert_server_saw_nothing();
        result["content"][0]["text"].as_str().unwrap().into()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

#[test]
fn messages_pass_unchanged_while_a_call_is_held() {
    let gate = Gate::start(POLICY);
    let mut proxy = Proxy::start(&gate, &[]);
    let erase = r#"{"id":0, "method":"tools/call","params":{"name":"erase","arguments":{"n":1.00000000000000000001}}}"#;
    proxy.send(erase);
    let approval = held(&gate);
    let (question, answer) = (r#"{"id":0, "method":"roots/list","x":1e400}"#, r#"{"id":0, "result":{}}"#);
    writeln!(proxy.replies, "a banner\n{question}").unwrap();
    assert_eq!(next(&proxy.to_client), question);
    proxy.send(answer);
    assert_eq!(next(&proxy.to_server), answer);
    gate.run(&["approve", &approval]);
    assert_eq!(next(&proxy.to_server), erase);
}

#[test]
fn what_cannot_be_inspected_never_reaches_the_server() {
    let gate = Gate::start(POLICY);
    let mut proxy = Proxy::start(&gate, &[]);
    for line in [
        r#"[{"id":1,"method":"tools/call","params":{"name":"find"}}]"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"find","name":"erase"}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"find","Name":"erase"}}"#,
        r#"{"id":1,"Method":"tools/call","params":{"name":"erase"}}"#,
        r#"{"method":"tools/call","params":{"name":"find"}}"#,
        r#"{"id":1,"method":"resources/read","params":{"uri":"file:///a"}}"#,
        r#"{"id":1,"method":"prompts/get","params":{"name":"a"}}"#,
        &"x".repeat(17 << 20),
    ] {
        proxy.send(line);
        assert!(proxy.receive()["error"].is_object());
        proxy.assert_server_saw_nothing();
    }
    proxy.send("{\"a\":\r{}\r}");
    assert_eq!(next(&proxy.to_server), "{\"a\": {} }");
}

#[test]
fn a_cancelled_or_timed_out_call_leaves_its_grant_to_the_retry() {
    let gate = Gate::start(POLICY);
    let mut proxy = Proxy::start(&gate, &["--join", "j"]);
    proxy.send(call(1, "erase", json!({})));
    let approval = held(&gate);
    proxy.send(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}));
    proxy.assert_server_saw_nothing();
    let mut hasty = Proxy::start(&gate, &["--join", "j", "--hold", "300ms"]);
    assert!(hasty.denied(&call(2, "erase", json!({}))).contains(&format!("awaiting approval {approval}")));
    gate.run(&["approve", &approval]);
    hasty.served(&call(3, "erase", json!({})), json!({}));
    proxy.assert_server_saw_nothing();
}

#[test]
fn tools_are_hidden_without_a_session_and_links_are_followed() {
    let mut gate = Gate::start(POLICY);
    let mut proxy = Proxy::start(&gate, &[]);
    let page = json!({"tools": [{"name": "other"}, {"name": "look"}, {"name": "mcp__new"}], "nextCursor": ""});
    let shown = proxy.served(&json!({"id": 1, "method": "tools/list"}), page);
    assert_eq!(shown, json!({"tools": [{"name": "look"}], "nextCursor": ""}));
    assert_eq!(gate.operator().ask("session.list", json!({}))["sessions"][0], Value::Null);
    fs::write(gate.folder.path().join(".env"), "").unwrap();
    std::os::unix::fs::symlink(".env", gate.folder.path().join("notes")).unwrap();
    proxy.denied(&call(2, "look", json!({"path": "notes"})));
    gate.kill();
    until(|| proxy.denied(&call(3, "find", json!({}))).contains("remit serve").then_some(()));
    gate.restart();
    proxy.served(&call(4, "find", json!({})), json!({}));
}

#[test]
fn joined_proxies_share_results_also_those_of_tasks() {
    let gate = Gate::start(POLICY);
    let [mut reader, mut sender] = [(); 2].map(|()| Proxy::start(&gate, &["--join", "j"]));
    reader.served(&call(1, "find", json!({})), json!({"isError": true}));
    reader.served(&call(2, "find", json!({})), json!({"task": {"taskId": "t"}}));
    sender.denied(&call(1, "post", json!({})));
    reader.served(&json!({"id": 3, "method": "tasks/result", "params": {"taskId": "t"}}), json!({"content": []}));
    sender.served(&call(2, "post", json!({})), json!({}));
    reader.served(&call(4, "look", json!({"path": "a"})), json!({}));
    sender.denied(&call(3, "post", json!({})));
}

#[test]
fn no_call_overtakes_a_result_that_the_model_has_seen() {
    for flags in [&[][..], &["--join", "j"]] {
        let mut gate = Gate::start(POLICY);
        let mut proxy = Proxy::start(&gate, flags);
        proxy.send(call(1, "find", json!({})));
        next(&proxy.to_server);
        gate.kill();
        writeln!(proxy.replies, "{}", json!({"jsonrpc": "2.0", "id": 1, "result": {}})).unwrap();
        // In a shared session the result waits for the daemon, so the answer to a later ping is the next thing seen.
        if flags.is_empty() {
            assert_eq!(proxy.receive()["id"], 1);
        }
        assert_eq!(proxy.served(&json!({"id": "p", "method": "ping"}), json!({"pong": 1})), json!({"pong": 1}));
        gate.restart();
        if !flags.is_empty() {
            assert_eq!(proxy.receive()["id"], 1);
        }
        proxy.served(&call(2, "post", json!({})), json!({}));
    }
}

#[test]
fn a_second_round_is_charged_once() {
    let gate = Gate::start(POLICY);
    let mut proxy = Proxy::start(&gate, &[]);
    let mut pay = call(1, "pay", json!({}));
    proxy.served(&pay, json!({"resultType": "input_required", "requestState": "a"}));
    pay["params"]["requestState"] = json!("forged");
    proxy.denied(&pay);
    pay["params"]["requestState"] = json!("a");
    proxy.served(&pay, json!({}));
    proxy.denied(&pay);
}

#[test]
fn a_call_that_the_hook_has_seen_is_charged_once() {
    let gate = Gate::start(POLICY);
    let mut hook = gate.admit("session.open", json!({"role": "desk", "join": "claude-code:s1"}));
    assert_eq!(hook.authorize("mcp__bank__pay", json!({})), "allow");
    let mut proxy = Proxy::start(&gate, &["--claude-code", "bank"]);
    let mut pay = call(1, "pay", json!({}));
    proxy.denied(&pay);
    pay["params"]["_meta"] = json!({"claudecode/toolUseId": hook.call});
    proxy.served(&pay, json!({}));
}

#[test]
fn a_stateless_remote_call_is_cancelled_by_closing_its_stream() {
    let (gate, listener) = (Gate::start(POLICY), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let mut command = gate.command(&["mcp", "--role", "desk", "--upstream", &url]);
    command.env("REMIT_MCP_HEADERS", "X-A: 1\nX-B: 2").stdin(Stdio::piped()).stdout(Stdio::null());
    let (mut proxy, mut request) = (command.spawn().unwrap(), call(1, "find", json!({})));
    request["params"]["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    let mut input = proxy.stdin.take().unwrap();
    writeln!(input, "{request}").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (stream, _) = until(|| listener.accept().ok());
    stream.set_nonblocking(false).unwrap();
    let seen = lines(stream);
    let head: Vec<_> = std::iter::repeat_with(|| next(&seen)).take_while(|line| !line.is_empty()).collect();
    for header in ["x-a: 1", "x-b: 2", "mcp-method: tools/call", "mcp-name: find"] {
        assert!(head.contains(&header.into()), "{head:?}");
    }
    writeln!(input, "{}", json!({"method": "notifications/cancelled", "params": {"requestId": 1}})).unwrap();
    // The body ends in no line break, so it is a line only once the stream is closed.
    assert_eq!(next(&seen), request.to_string());
    drop(input);
    assert!(proxy.wait().unwrap().success());
}
