//! `/healthz` and `/metrics`, and the door that serves them.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::harness::{Gate, POLICY, brief, refund, until};

pub fn port(gate: &Gate) -> u16 {
    gate.read("url").trim_end_matches("/v1").rsplit(':').next().unwrap().parse().unwrap()
}

/// The status and the body of the answer.
pub fn fetch(mut stream: impl Read + Write, request: &str, header: &str) -> (u16, String) {
    stream.write_all(format!("{request} HTTP/1.1\r\n{header}\r\nHost: localhost\r\n\r\n").as_bytes()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
}

pub fn get(gate: &Gate, path: &str) -> (u16, String) {
    fetch(dial(gate), &format!("GET {path}"), "Accept: */*")
}

fn dial(gate: &Gate) -> TcpStream {
    TcpStream::connect(("127.0.0.1", port(gate))).unwrap()
}

fn metric(gate: &Gate, name: &str) -> u64 {
    let text = get(gate, "/metrics").1;
    let value = text.lines().find_map(|line| line.strip_prefix(&format!("remit_{name} ")));
    value.unwrap_or_else(|| panic!("no {name} in {text}")).parse().unwrap()
}

#[test]
fn metrics_count_decisions_and_say_what_waits() {
    let gate = Gate::start(POLICY);
    let (mut agent, other) = (gate.open(), gate.open());
    let verdicts = [100, 100, 101].map(|amount| agent.authorize("refund", refund(amount)));
    assert_eq!(verdicts, ["allow", "allow", "deny:ceiling"]);
    agent.hold("logs");
    let approval = agent.hold("backups");
    let decisions =
        |verdict, check| metric(&gate, &format!(r#"decisions_total{{verdict="{verdict}",check="{check}"}}"#));
    assert_eq!([decisions("allow", "none"), decisions("deny", "ceiling"), decisions("ask", "approval")], [2, 1, 2]);
    let read = |names: [&str; 3]| names.map(|name| metric(&gate, name));
    assert_eq!(read(["sessions_live", "approvals_waiting", "connections"]), [2, 2, 2]);
    assert_eq!(read(["healthy", "commit_failures_total", "paused"]), [1, 0, 0]);
    assert!(metric(&gate, "commit_seconds_count") >= 7);

    gate.json(&["deny", &approval]);
    assert_eq!(brief(&agent.wait()), "deny:approval");
    gate.json(&["revoke", &other.id]);
    assert_eq!(decisions("deny", "approval"), 1);
    assert_eq!(read(["sessions_live", "approvals_waiting", "decision_seconds_count"]), [1, 1, 5]);
    drop((agent, other));
    until(|| (metric(&gate, "connections") == 0).then_some(()));
}

#[test]
fn nothing_that_an_agent_sends_makes_a_series() {
    let gate = Gate::start(POLICY);
    let series = || -> Vec<String> {
        let text = get(&gate, "/metrics").1;
        let samples = text.lines().filter(|line| !line.starts_with('#'));
        samples.map(|line| line.rsplit_once(' ').unwrap().0.into()).collect()
    };
    let before = series();
    let mut agent = gate.admit("session.open", json!({"role": "desk", "name": "mine", "subject": "mine"}));
    agent.authorize("mine", json!({"mine": "mine"}));
    agent.authorize("open_file", json!({"path": "mine"}));
    agent.hold("mine");
    assert!(gate.connect("mine").is_err());
    assert_eq!(series(), before);
    assert_eq!(metric(&gate, r#"connections_refused_total{cause="key"}"#), 1);
}

#[test]
fn the_manual_lists_every_metric() {
    let text = get(&Gate::start(POLICY), "/metrics").1;
    let names: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()).collect();
    let manual = include_str!("../../../docs/deployment.md");
    assert!(names.len() > 10 && names.iter().all(|name| manual.contains(&format!("| `{name}"))), "{names:?}");
}

#[test]
fn a_bad_policy_on_disk_shows_in_the_metrics_and_is_not_ill_health() {
    let gate = Gate::start(POLICY);
    std::fs::write(gate.policy(), "tools: [").unwrap();
    until(|| (metric(&gate, "policy_stale") == 1).then_some(()));
    assert_eq!(get(&gate, "/healthz").0, 200);
    gate.save(&format!("{POLICY}mode: audit\n"));
    assert_eq!([metric(&gate, "policy_stale"), metric(&gate, "policy_audit")], [0, 1]);
}

#[test]
fn health_follows_the_store_down_and_back_up_with_no_request_to_prompt_it() {
    let mut gate = Gate::alone(POLICY);
    assert_eq!(get(&gate, "/healthz"), (200, "ok\n".into()));
    let lock = gate.database();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(gate.agents().error("session.open", json!({"role": "desk"})), -32002);
    until(|| (metric(&gate, "commit_failures_total") > 1).then_some(()));
    let (status, cause) = get(&gate, "/healthz");
    assert!(status == 503 && cause.contains("cannot commit") && cause.contains("locked"), "{cause}");
    assert_eq!(metric(&gate, "healthy"), 0);

    drop(lock);
    until(|| (get(&gate, "/healthz").0 == 200).then_some(()));
    assert_eq!(gate.terminate(), Some(0));
    assert_eq!(gate.run(&["verify"]).code, 0);
}

#[test]
fn a_request_that_fits_no_path_is_told_so() {
    let gate = Gate::start(POLICY);
    let key = format!("Authorization: Bearer {}", gate.read("agent.key"));
    for (request, header, status, cause) in [
        ("GET /", "Accept: */*", 404, "/v1"),
        ("POST /healthz", "Accept: */*", 405, "GET"),
        ("GET /metrics", "Origin: http://page.test", 403, "Origin"),
        ("GET /v1", "Accept: */*", 401, "Bearer"),
        ("GET /v1", &key, 400, "WebSocket"),
        ("HEAD /healthz", "Accept: */*", 200, ""),
    ] {
        let answer = fetch(dial(&gate), request, header);
        assert!(answer.0 == status && answer.1.contains(cause), "{request}: {answer:?}");
    }
}
