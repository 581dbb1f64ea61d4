//! `remit mcp`. Each test plays both the client and, through a pair of named pipes, the server.

mod listing;
mod pins;
mod process;
mod remote;
mod results;
mod roots;
mod tasks;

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
  profile: {effect: read, secret: [card]}
  mail: {effect: send}
  open: {effect: write, args: {path: {type: path, in: [.]}}, other_args: allow}
roles:
  desk: {root: true, tools: [look, find, post, erase, pay, profile, mail, open, 'mcp__*'], budget: {usd: 1}}
compositions: [{name: leak, pattern: [{action: look}, {action: post}]}]
sequences: [{name: first, call: {action: post}, needs: {action: find}}]
";
const CARD: &str = "4000123456789010";

/// Killed when it is dropped.
struct Running(Child);

struct Proxy {
    process: Running,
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
    request(id, "tools/call", json!({"name": tool, "arguments": args}))
}

fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn stateless(mut request: Value) -> Value {
    request["params"]["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    request
}

fn held(gate: &Gate) -> String {
    until(|| gate.operator().ask("approval.list", json!({}))["approvals"][0]["approval"].as_str().map(Into::into))
}

impl Proxy {
    fn start(gate: &Gate, flags: &[&str]) -> Self {
        Self::start_with(gate, flags, &[])
    }

    /// `operands` end the server's command line.
    fn start_with(gate: &Gate, flags: &[&str], operands: &[&str]) -> Self {
        let pipes = [fresh(), fresh()].map(|name| gate.folder.path().join(name));
        run(Command::new("mkfifo").args(&pipes));
        let [replies, requests] = pipes.each_ref().map(|pipe| File::options().read(true).write(true).open(pipe));
        let mut command = gate.command(&["mcp", "--role", "desk"]);
        command.args(flags).args(["--", "sh", "-c", r#"cat "$0" & exec cat > "$1""#]).args(&pipes).args(operands);
        command.env("CLAUDE_CODE_SESSION_ID", "s1").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(Stdio::null()).spawn().unwrap();
        let to_client = lines(process.stdout.take().unwrap());
        Self { process: Running(process), to_client, to_server: lines(requests.unwrap()), replies: replies.unwrap() }
    }

    fn send(&mut self, message: impl std::fmt::Display) {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn receive(&self) -> Value {
        serde_json::from_str(&next(&self.to_client)).unwrap()
    }

    /// The request must be the next thing that the server sees.
    fn served(&mut self, request: &Value, result: Value) -> Value {
        self.answer(request, &format!(r#""result":{result}"#));
        self.receive()["result"].clone()
    }

    /// As `served`, with the response's last members as they are written. Gives the server's line.
    fn answer(&mut self, request: &Value, members: &str) -> String {
        self.send(request);
        assert_eq!(next(&self.to_server), request.to_string());
        let line = format!(r#"{{"jsonrpc":"2.0","id":{},{members}}}"#, request["id"]);
        writeln!(self.replies, "{line}").unwrap();
        line
    }

    /// The client must get the response as the server wrote it.
    fn relayed(&mut self, request: &Value, members: &str) {
        let line = self.answer(request, members);
        assert!(next(&self.to_client) == line, "{members:.200}");
    }

    fn assert_card_stays_in(&mut self) {
        self.denied(&call(98, "mail", json!({"body": CARD})));
        self.served(&call(99, "mail", json!({"body": "Hi"})), json!({}));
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

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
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
        r#"{"id":1,"method":"Tools/Call","params":{"name":"erase"}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"find","argument\u017f":{"a":1}}}"#,
        r#"{"id":1,"method":"tasks/cancel","params":{"taskId":"a","tas\u212aId":"b"}}"#,
        r#"{"id":1,"method":"tasks/result","params":{"taskId":"of-another-proxy"}}"#,
        r#"{"method":"tools/call","params":{"name":"find"}}"#,
        r#"{"id":1,"method":"resources/read","params":{"uri":"file:///a"}}"#,
        r#"{"id":1,"method":"prompts/get","params":{"name":"a"}}"#,
        &"x".repeat(17 << 20),
    ] {
        proxy.send(line);
        assert!(proxy.receive()["error"].is_object());
        proxy.assert_server_saw_nothing();
    }
    assert!(proxy.denied(&call(2, "open", json!({"path": "a", "Path": "/b"}))).contains("only by case"));
    proxy.send("{\"a\":\r{}\r}");
    assert_eq!(next(&proxy.to_server), "{\"a\": {} }");
}

#[test]
fn half_an_emoji_reaches_the_server_as_the_gate_read_it() {
    let gate = Gate::start(POLICY);
    let mut proxy = Proxy::start(&gate, &[]);
    for message in [call(1, "mail", json!({"body": "a HALF"})), json!({"id": 0, "result": {"text": "HALF"}})] {
        proxy.send(message.to_string().replace("HALF", r"\ud83d"));
        assert_eq!(next(&proxy.to_server), message.to_string().replace("HALF", r"\ufffd"));
    }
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
fn only_an_error_that_says_the_tool_did_not_run_frees_its_charge() {
    let gate = Gate::start(POLICY);
    let (pay, error) = (call(1, "pay", json!({})), |code| format!(r#""error":{{"code":{code},"message":"No."}}"#));
    for uncertain in [-32603, -32602, -32021] {
        let mut proxy = Proxy::start(&gate, &[]);
        for code in [-32020, -32022, -32042, uncertain] {
            proxy.relayed(&pay, &error(code));
        }
        proxy.denied(&pay);
    }
    // A later round that is turned away may be sent again, and the first round stays charged.
    let (mut proxy, mut retry) = (Proxy::start(&gate, &[]), pay.clone());
    retry["params"]["requestState"] = json!("a");
    proxy.served(&pay, json!({"resultType": "input_required", "requestState": "a"}));
    proxy.relayed(&retry, &error(-32020));
    proxy.denied(&pay);
    proxy.served(&retry, json!({}));
}

#[test]
fn a_session_that_went_idle_goes_on_with_its_spending() {
    let gate = Gate::start(&format!("{POLICY}limits: {{idle: 1s}}\n"));
    let mut proxy = Proxy::start(&gate, &[]);
    proxy.served(&call(1, "pay", json!({})), json!({}));
    until(|| gate.operator().ask("session.list", json!({}))["sessions"][0].is_null().then_some(()));
    proxy.served(&call(2, "find", json!({})), json!({}));
    proxy.denied(&call(3, "pay", json!({})));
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
fn a_sub_agents_call_in_a_later_conversation_is_decided_once() {
    let policy = POLICY.replace("budget: {usd: 1}", "budget: {usd: 2}, delegates: {roles: [desk]}");
    let gate = Gate::start(&policy.replace("bank__pay: {", "bank__pay: {args: {bill: {type: path}}, "));
    let mut proxy = Proxy::start(&gate, &["--claude-code", "bank"]);
    let mut pay = |id: &str, cwd: &std::path::Path| {
        let args = json!({"bill": "a.txt"});
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "s2", "agent_id": "a1", "agent_type": "helper", "cwd": cwd,
            "tool_name": "mcp__bank__pay", "tool_input": args, "tool_use_id": id,
        });
        let file = gate.folder.path().join(id);
        fs::write(&file, event.to_string()).unwrap();
        let ran = run(gate.command(&["hook", "claude-code", "--role", "desk"]).stdin(File::open(file).unwrap()));
        assert_eq!(ran.code, 0, "{}", ran.err);
        let params = json!({"name": "pay", "arguments": args, "_meta": {"claudecode/toolUseId": id}});
        proxy.served(&request(1, "tools/call", params), json!({}));
    };
    pay("t1", gate.folder.path());
    let count = |method, key: &str| gate.operator().ask(method, json!({}))[key].as_array().unwrap().len();
    assert_eq!((count("decision.list", "decisions"), count("session.list", "sessions")), (1, 1));
    // After a `cd` the hook judges another file than the server's, and the proxy's call takes over its charge.
    pay("t2", &gate.folder.path().join("sub"));
}
