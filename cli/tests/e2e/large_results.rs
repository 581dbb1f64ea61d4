//! A result that is stored in pieces. PostgreSQL stores it whole, and must behave alike.

use serde_json::{Value, json};

use crate::harness::{Agent, Gate, until};

const POLICY: &str = "\
version: 1
tools: {look: {effect: read}, profile: {effect: read, secret: [card]}}
roles: {desk: {root: true, tools: ['*']}}
";
const CARD: &str = "4000123456789010";

fn large() -> Value {
    json!({"card": CARD, "rows": (0..150_000).map(|number| format!("é{number};")).collect::<String>()})
}

fn reported(gate: &Gate, tool: &str) -> Agent {
    let mut agent = gate.admit("session.open", json!({"role": "desk"}));
    agent.authorize(tool, json!({}));
    agent.report("ok", large());
    agent
}

/// Those that events have taken, once no others are left.
fn pieces(gate: &Gate) -> Option<u32> {
    let count = |table: &str| gate.select(&format!("SELECT count(*) FROM {table}"))[0].parse::<u32>().unwrap();
    gate.store.is_none().then(|| until(|| (count("loose_pieces") == 0).then(|| count("pieces"))))
}

#[test]
fn it_is_read_back_whole_and_erased_with_its_session() {
    let mut gate = Gate::start(POLICY);
    let mut agent = reported(&gate, "look");
    agent.report("ok", large());
    assert!(pieces(&gate).is_none_or(|count| count == 5));
    agent.link.ask("agent.close", json!({"token": agent.token}));
    gate.restart();
    assert!(gate.run(&["export"]).out.contains(large()["rows"].as_str().unwrap()));
    assert_eq!(gate.run(&["verify"]).code, 0);
    gate.flags = ["--erase-after", "1ms"].into();
    gate.restart();
    until(|| (gate.select("SELECT count(*) FROM payloads") == ["0"]).then_some(()));
    assert!(pieces(&gate).is_none_or(|count| count == 0));
}

#[test]
fn a_secret_in_it_is_never_on_the_disk_in_the_clear() {
    let gate = Gate::alone(POLICY);
    reported(&gate, "profile");
    assert_eq!((pieces(&gate), gate.run(&["verify"]).code), (Some(0), 0));
    let files = ["remit.db", "remit.db-wal"].map(|name| std::fs::read(gate.state().join(name)).unwrap());
    assert!(!files.iter().any(|bytes| String::from_utf8_lossy(bytes).contains(CARD)));
}

#[test]
fn a_piece_that_was_altered_or_removed_shows() {
    for damage in ["UPDATE pieces SET body = substr(body, 2) WHERE number = 4", "DELETE FROM pieces WHERE number = 0"] {
        let mut gate = Gate::alone(POLICY);
        reported(&gate, "look");
        gate.kill();
        gate.alter(damage);
        assert!(gate.run(&["verify"]).err.contains("arguments or result"), "{damage}");
    }
}

#[test]
fn the_pieces_that_a_crash_left_loose_are_deleted_at_the_next_start() {
    let mut gate = Gate::alone(POLICY);
    reported(&gate, "look");
    gate.kill();
    gate.alter("INSERT INTO pieces VALUES (x'01', 0, x'02'); INSERT INTO loose_pieces VALUES (x'01')");
    gate.restart();
    assert_eq!(pieces(&gate), Some(5));
}
