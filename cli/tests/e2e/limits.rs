//! A client that takes too much is refused by the limit's name, or made to wait, and the others are still served.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::stream::MaybeTlsStream;
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::harness::{Agent, Gate, Link, POLICY, brief, refund, run, until};

/// The daemon takes the place of a shell that has run `prelude`.
fn start_after(prelude: &str) -> Gate {
    let mut gate = Gate::stopped(POLICY);
    let script = format!(r#"{prelude} && exec "$0" serve --policy policy.yaml --state state --listen 127.0.0.1:0"#);
    let mut serve = Command::new("sh");
    serve.args(["-c", &script, env!("CARGO_BIN_EXE_remit")]).current_dir(gate.folder.path()).stderr(Stdio::null());
    gate.launch(&mut serve);
    gate
}

/// Connects until it is refused, and returns the connections and the reason.
fn exhaust(gate: &Gate, key: &str) -> (Vec<Link>, String) {
    let mut links = Vec::new();
    loop {
        match gate.connect(key) {
            Ok(link) => links.push(link),
            Err(Error::Http(response)) => {
                assert_eq!(response.status(), 503);
                return (links, String::from_utf8(response.into_body().unwrap()).unwrap());
            }
            Err(error) => panic!("{error}"),
        }
    }
}

/// Sends that many awaits of the agent's last call, and makes sure that the daemon has them.
fn await_often(link: &mut Link, agent: &Agent, count: u32) {
    (0..count).for_each(|id| link.send(id + 2, "call.await", agent.last_call()));
    link.0.send(Message::Ping("".into())).unwrap();
    assert!(link.0.read().unwrap().is_pong());
}

fn refusal(link: &mut Link, method: &str, params: Value) -> String {
    link.send(1, method, params);
    let reply = link.receive();
    reply["error"]["data"]["reason"].as_str().unwrap_or_else(|| panic!("{reply}")).into()
}

#[test]
fn the_tokens_of_a_session_share_a_limit_on_connections() {
    let gate = Gate::start(POLICY);
    let root = gate.open();
    let child = gate.admit("agent.delegate", json!({"token": root.token, "role": "desk"}));
    let (mut links, reason) = exhaust(&gate, &root.token);
    assert_eq!(reason.trim(), format!("the tokens of one session may have {} connections", links.len()));
    assert!(exhaust(&gate, &child.token).0.is_empty());

    gate.connect(&gate.open().token).unwrap();
    links.pop();
    until(|| gate.connect(&child.token).ok());
}

#[test]
fn an_agent_key_cannot_take_the_last_file_descriptors() {
    let gate = start_after("ulimit -n 400");
    let added = gate.operator().ask("key.add", json!({"name": "other", "kind": "agent"}));
    let mut agent = gate.open();
    let (links, reason) = exhaust(&gate, &gate.read("agent.key"));
    assert_eq!(reason.trim(), format!("one key may have {} connections", links.len() + 1));
    let _others = exhaust(&gate, added["key"].as_str().unwrap());

    assert_eq!(agent.authorize("refund", refund(1)), "allow");
    assert_eq!(gate.operator().ask("decision.list", json!({}))["decisions"].as_array().unwrap().len(), 1);
}

#[test]
fn requests_that_wait_are_limited_by_connection_and_by_session() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    let approval = agent.hold("logs");
    let (mut first, mut second) = (gate.agents(), gate.agents());
    await_often(&mut first, &agent, 1024);
    assert_eq!(refusal(&mut first, "call.await", agent.last_call()), "a connection may have 1024 requests in flight");
    assert_eq!(refusal(&mut second, "call.await", agent.last_call()), "a session may have 1024 awaits waiting");
    assert_eq!(gate.open().authorize("refund", refund(1)), "allow");

    // Those who hang up make way.
    first.0.close(None).unwrap();
    while first.0.read().is_ok() {}
    await_often(&mut second, &agent, 2);
    gate.operator().ask("approval.resolve", json!({"approval": approval, "verdict": "allow"}));
    (0..2).for_each(|_| assert_eq!(brief(&second.receive()["result"]), "allow"));
}

#[test]
fn an_id_that_no_call_can_have_is_refused() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    assert_eq!(agent.link.error("call.await", json!({"token": agent.token, "call": "x".repeat(257)})), -32602);
}

#[test]
fn a_quiet_agent_waits_behind_only_a_few_of_a_floods_requests() {
    const FLOOD: u32 = 400;
    let gate = start_after("echo $$ > pid");
    let (mut noisy, mut quiet) = (gate.open(), gate.open());
    let read = |agent: &Agent, id: u32| json!({"token": agent.token, "call": id.to_string(), "tool": "open_file", "args": {"path": "a"}});
    let pid = std::fs::read_to_string(gate.folder.path().join("pid")).unwrap();
    let signal = |name| assert_eq!(run(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")])).code, 0);
    // While the daemon is stopped the whole flood arrives, and only then the quiet agent's one call.
    signal("STOP");
    (0..FLOOD).for_each(|id| noisy.link.send(id, "call.authorize", read(&noisy, id)));
    quiet.link.send(0, "call.authorize", read(&quiet, 0));
    signal("CONT");

    assert_eq!(brief(&quiet.link.receive()["result"]), "allow");
    (0..FLOOD).for_each(|_| assert_eq!(brief(&noisy.link.receive()["result"]), "allow"));
    let listed = gate.operator().ask("decision.list", json!({"limit": 1000}));
    let ahead = listed["decisions"].as_array().unwrap().iter().rev().position(|row| row["agent"] == quiet.id);
    assert!(ahead.unwrap() <= 128, "{ahead:?} calls went first");
}

#[test]
fn half_sent_messages_hold_up_no_small_one_and_no_other_holder() {
    let gate = Gate::start(POLICY);
    let (noisy, mut quiet) = (gate.open(), gate.open());
    let header = [&[0x81, 0xff][..], &(16_u64 << 20).to_be_bytes(), &[0; 4]].concat();
    let mut stalled: Vec<Link> = (0..64).map(|_| gate.connect(&noisy.token).unwrap()).collect();
    stalled.iter_mut().for_each(|link| link.0.get_mut().write_all(&header).unwrap());

    let mut sibling = Agent { link: gate.connect(&noisy.token).unwrap(), ..noisy };
    assert_eq!(sibling.authorize("refund", refund(1)), "allow");
    for _ in 0..2 {
        assert_eq!(quiet.authorize("open_file", json!({"path": "a"})), "allow");
        quiet.report("ok", json!("x".repeat(1 << 20)));
    }
}

#[test]
fn a_console_that_reads_nothing_holds_up_no_other() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    agent.authorize("open_file", json!({"path": "a"}));
    agent.report("ok", json!("x".repeat(2 << 20)));
    let mut stalled = gate.operator();
    (0..200).for_each(|id| stalled.send(id, "session.export", json!({})));
    let MaybeTlsStream::Plain(stream) = stalled.0.get_ref() else { panic!() };
    stream.peek(&mut [0]).unwrap();

    // Each of these would need its turn at the store behind some of the 200, were they all let in.
    let mut console = gate.operator();
    (0..10).for_each(|_| assert!(console.ask("session.export", json!({}))["recording"].is_string()));
    assert_eq!(agent.authorize("refund", refund(1)), "allow");
}
