//! What is stored: it survives, it shows tampering, and nothing is allowed without it.

use serde_json::json;

use crate::harness::{Gate, POLICY, brief, refund};

/// A stopped daemon whose record has two sessions, and a seal at its end.
fn recorded() -> Gate {
    let mut gate = Gate::start(POLICY);
    for _ in 0..2 {
        let mut agent = gate.open();
        agent.authorize("refund", refund(10));
        agent.report("ok", json!("done"));
    }
    assert_eq!(gate.terminate(), Some(0));
    gate
}

#[test]
fn verify_shows_each_way_of_altering_the_record() {
    assert_eq!(recorded().json(&["verify"])["sessions"], 2);
    for (change, cause) in [
        ("UPDATE events SET body = replace(body, 'allow', 'deny') WHERE position = 3", "was changed"),
        ("UPDATE events SET at = at + 1 WHERE position = 3", "was changed"),
        ("UPDATE events SET body = '{' WHERE position = 3", "cannot be read"),
        ("UPDATE payloads SET body = '{}'", "arguments or result"),
        ("DELETE FROM payloads WHERE position = 4", "arguments or result"),
        ("DELETE FROM events WHERE position = 3", "was removed"),
        (
            "UPDATE events SET position = -position WHERE position IN (3, 4);
          UPDATE events SET position = 7 + position WHERE position < 0",
            "out of place",
        ),
        ("DELETE FROM events WHERE position = 7; UPDATE events SET position = 7 WHERE position = 8", "sealed with 3"),
        (
            "DELETE FROM events WHERE position IN (5, 6, 7); UPDATE events SET position = 5 WHERE position = 8",
            "sealed with 3",
        ),
    ] {
        let gate = recorded();
        gate.alter(change);
        let ran = gate.run(&["verify"]);
        assert!(ran.code == 1 && ran.err.contains("altered") && ran.err.contains(cause), "{change}: {}", ran.err);
    }
}

#[test]
fn an_entry_that_is_missing_from_an_index_shows() {
    let mut gate = Gate::alone(POLICY);
    let mut agent = gate.open();
    (0..2100).for_each(|_| _ = agent.authorize("unlisted", json!({})));
    assert_eq!(agent.authorize("refund", refund(10)), "allow");
    gate.restart();
    agent.link = gate.agents();
    assert_eq!([100, 100, 41].map(|eur| agent.authorize("refund", refund(eur))), ["allow", "allow", "deny:budget"]);
    gate.kill();
    for (change, undo) in [
        ("UPDATE gate SET ledger_indexed = 1", "UPDATE gate SET ledger_indexed = 0"),
        ("DELETE FROM events_index WHERE seq = 300", ""),
    ] {
        assert_eq!(gate.run(&["verify"]).code, 0);
        gate.alter(change);
        assert!(gate.run(&["verify"]).err.contains("an index does not match"), "{change}");
        gate.alter(undo);
    }
}

#[test]
fn events_of_many_sessions_are_indexed_sooner_so_that_no_commit_grows_large() {
    let mut gate = Gate::alone(POLICY);
    (0..300).for_each(|_| _ = gate.open());
    gate.restart();
    (0..300).for_each(|_| _ = gate.open());
    let waiting = "SELECT count(DISTINCT session) FROM events WHERE position > (SELECT events_indexed FROM gate)";
    assert!(gate.database().query_row(waiting, [], |row| row.get::<_, u32>(0)).unwrap() < 100);
}

#[test]
fn what_a_killed_daemon_left_unsealed_the_next_one_seals() {
    let mut gate = Gate::start(POLICY);
    let session = gate.open().session().to_owned();
    gate.restart();
    gate.terminate();
    let last = gate.select("SELECT body FROM events ORDER BY position DESC LIMIT 1").remove(0);
    assert!(last.starts_with(r#"{"sealed""#) && last.contains(&session), "{last}");
    assert_eq!(gate.run(&["verify"]).code, 0);
}

#[test]
fn while_the_database_is_locked_the_gate_denies_and_charges_nothing() {
    let gate = Gate::alone(POLICY);
    let (mut agent, args) = (gate.open(), refund(100));
    let lock = gate.database();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    for _ in 0..3 {
        let decision = agent.decide("refund", args.clone());
        assert_eq!(brief(&decision), "deny");
        assert!(decision["reason"].as_str().unwrap().contains("database is locked"), "{decision}");
    }
    assert_eq!(gate.agents().error("session.open", json!({"role": "desk"})), -32002);

    drop(lock);
    assert_eq!(
        [args, refund(100), refund(51)].map(|args| agent.authorize("refund", args)),
        ["allow", "allow", "deny:budget"]
    );
    assert_eq!(gate.json(&["verify"])["sessions"], 1);
}

#[test]
fn a_pause_and_a_joined_session_outlast_a_restart() {
    let mut gate = Gate::start(POLICY);
    let join = |gate: &Gate| gate.admit("session.open", json!({"role": "desk", "join": "shell"}));
    let first = join(&gate).id;
    gate.json(&["pause", "--all"]);
    gate.restart();
    let mut agent = join(&gate);
    assert_eq!(
        (&agent.id.clone(), agent.authorize("open_file", json!({"path": "a"}))),
        (&first, "deny:identity".into())
    );
    gate.json(&["resume", "--all"]);
    assert_eq!(agent.authorize("open_file", json!({"path": "a"})), "allow");
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));

    gate.json(&["revoke", &first]);
    assert_ne!(join(&gate).id, first);
}

#[test]
fn a_database_that_is_not_this_versions_is_refused_and_left_alone() {
    let refusal = |gate: &Gate| {
        let bytes = || std::fs::read(gate.state().join("remit.db")).unwrap();
        let (before, ran) = (bytes(), gate.run(&["serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0"]));
        assert!(ran.code == 1 && bytes() == before);
        ran.err
    };
    let mut gate = Gate::alone(POLICY);
    gate.terminate();
    gate.database().execute_batch("PRAGMA user_version = 99").unwrap();
    assert!(refusal(&gate).contains("format version 99, from a newer Remit"));
    std::fs::write(gate.state().join("remit.db"), "not a database ".repeat(100)).unwrap();
    assert!(refusal(&gate).contains("not a Remit database"));
}
