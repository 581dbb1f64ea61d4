//! A damaged database is refused, and left as it is.

mod losses;
mod outputs;

use std::fs;

use serde_json::json;

use crate::harness::{Gate, POLICY, brief, refund};

/// A stopped daemon with a few decisions on record.
fn recorded() -> Gate {
    let mut gate = Gate::alone(POLICY);
    let mut agent = gate.open();
    for _ in 0..20 {
        assert_eq!(agent.authorize("refund", refund(10)), "allow");
    }
    assert_eq!(gate.terminate(), Some(0));
    checkpoint(&gate);
    gate
}

fn checkpoint(gate: &Gate) {
    gate.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
}

fn read(gate: &Gate, name: &str) -> Vec<u8> {
    fs::read(gate.state().join(name)).unwrap_or_default()
}

fn page_bytes(database: &[u8]) -> usize {
    u16::from_be_bytes([database[16], database[17]]).into()
}

fn overwritten(database: &[u8], page: usize, byte: u8) -> Vec<u8> {
    let (mut damaged, bytes) = (database.to_vec(), page_bytes(database));
    damaged[(page - 1) * bytes..page * bytes].fill(byte);
    damaged
}

fn assert_refused(gate: &Gate, database: &[u8], case: &str) {
    fs::write(gate.state().join("remit.db"), database).unwrap();
    let log = read(gate, "remit.db-wal");
    let message = gate.refusal();
    assert!(["remit.db", "is damaged", "left as it is"].iter().all(|part| message.contains(part)), "{case}: {message}");
    assert!(read(gate, "remit.db") == database && read(gate, "remit.db-wal") == log, "{case}: it was changed");
}

#[test]
fn a_file_that_is_cut_short_or_is_something_else() {
    let mut gate = recorded();
    let sound = read(&gate, "remit.db");
    let page = page_bytes(&sound);
    for length in [0, 1, 50, page, sound.len() / 2, sound.len() - page, sound.len() - 1] {
        assert_refused(&gate, &sound[..length], &format!("{length} bytes"));
    }
    assert_refused(&gate, &[&[b'?'; 100], &sound[100..]].concat(), "a garbage header");
    let foreign = gate.folder.path().join("foreign.db");
    rusqlite::Connection::open(&foreign).unwrap().execute_batch("CREATE TABLE events (name TEXT)").unwrap();
    assert_refused(&gate, &fs::read(foreign).unwrap(), "another program's");

    fs::write(gate.state().join("remit.db"), sound).unwrap();
    gate.restart();
}

#[test]
fn any_page_that_is_overwritten() {
    let gate = recorded();
    let sound = read(&gate, "remit.db");
    for page in 1..=sound.len() / page_bytes(&sound) {
        assert_refused(&gate, &overwritten(&sound, page, [0, 0xa5][page % 2]), &format!("page {page}"));
    }
}

#[test]
fn the_log_that_a_killed_daemon_left_is_kept_too() {
    let mut gate = recorded();
    let keys = "SELECT rootpage FROM sqlite_schema WHERE name = 'keys'";
    let keys = gate.database().query_row(keys, [], |row| row.get(0)).unwrap();
    gate.restart();
    gate.open().authorize("refund", refund(10));
    gate.kill();
    let sound = read(&gate, "remit.db");
    assert!(!read(&gate, "remit.db-wal").is_empty());
    assert_refused(&gate, &overwritten(&sound, keys, 0), "a page that the log does not hold");
    assert_refused(&gate, &[], "emptied");
    assert_eq!(gate.run(&["verify"]).code, 3);
    assert!(!read(&gate, "remit.db-wal").is_empty());
}

#[test]
fn a_file_too_large_to_check_whole_is_sampled() {
    let mut gate = recorded();
    gate.database().execute_batch("CREATE TABLE padding AS SELECT zeroblob(33 << 20)").unwrap();
    checkpoint(&gate);
    let sound = read(&gate, "remit.db");
    for tree in ["events", "ledger", "tokens", "sessions_by_join"] {
        let top = "SELECT rootpage FROM sqlite_schema WHERE name = ?";
        let top = gate.database().query_row(top, [tree], |row| row.get(0)).unwrap();
        assert_refused(&gate, &overwritten(&sound, top, 0xa5), tree);
        assert!(gate.run(&["verify"]).err.contains("is damaged"), "{tree}");
    }
    fs::write(gate.state().join("remit.db"), sound).unwrap();
    gate.restart();
}

#[test]
fn a_session_with_a_damaged_event_is_denied_and_the_others_go_on() {
    let mut gate = Gate::alone(POLICY);
    let (mut damaged, mut sound) = (gate.open(), gate.open());
    assert_eq!(damaged.authorize("refund", refund(100)), "allow");
    gate.kill();
    let flip = r#"UPDATE events SET body = replace(body, '"100"', '"000"') WHERE body GLOB '{"decided"*"100"*'"#;
    assert_eq!(gate.database().execute(flip, []).unwrap(), 1);
    gate.restart();
    (damaged.link, sound.link) = (gate.agents(), gate.agents());
    let decision = damaged.decide("refund", refund(1));
    assert!(brief(&decision) == "deny" && decision["reason"].as_str().unwrap().contains("was changed"), "{decision}");
    assert_eq!(sound.authorize("refund", refund(1)), "allow");
    assert_eq!(gate.operator().ask("approval.list", json!({}))["approvals"], json!([]));
}
