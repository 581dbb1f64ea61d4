//! While the store cannot be written the gate denies and says why, and afterwards it carries on by itself.

#[cfg(target_os = "linux")]
mod full_disk;

use serde_json::json;

use crate::harness::{Gate, POLICY, brief, refund, until};

/// `begin` starts the outage, and what it returns is given to `end`.
fn rides_out<T>(cause: &str, begin: impl FnOnce(&Gate) -> T, end: impl FnOnce(&Gate, T)) {
    let mut gate = Gate::alone(POLICY);
    let (mut agent, mut held, args) = (gate.open(), gate.open(), refund(100));
    assert_eq!(agent.authorize("refund", refund(100)), "allow");
    let approval = held.hold("drafts");
    gate.operator().ask("approval.resolve", json!({"approval": approval, "verdict": "allow"}));
    let policy = gate.status()["hash"].clone();

    let outage = begin(&gate);
    for decision in [agent.decide("refund", args.clone()), agent.decide("open_file", json!({"path": "a"})), held.wait()]
    {
        assert!(brief(&decision) == "deny" && decision["reason"].as_str().unwrap().contains(cause), "{decision}");
    }
    assert_eq!(gate.operator().error("agent.revoke", json!({"agent": agent.id})), -32002);
    std::fs::write(gate.policy(), POLICY.replace("eur: 250", "eur: 210")).unwrap();
    until(|| gate.status()["error"].as_str()?.contains(cause).then_some(()));
    assert_eq!(gate.status()["hash"], policy);

    end(&gate, outage);
    until(|| (gate.status()["hash"] != policy).then_some(()));
    // What was refused has used no key, budget or grant.
    let verdicts = [args, refund(11), refund(10)].map(|args| agent.authorize("refund", args));
    assert_eq!(verdicts, ["allow", "deny:budget", "allow"]);
    assert_eq!(brief(&held.wait()), "allow");
    gate.kill();
    assert_eq!(gate.json(&["verify"])["sessions"], 2);
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));
}

#[test]
fn another_process_locks_the_database() {
    let lock = |gate: &Gate| {
        let database = gate.database();
        database.execute_batch("BEGIN EXCLUSIVE").map(|()| database).unwrap()
    };
    rides_out("database is locked", lock, |_, database| drop(database));
}

/// A limit on the size of the daemon's files stands in for it, and cuts each commit off partway.
#[test]
#[cfg(target_os = "linux")]
fn the_disk_is_full() {
    let limit = |gate: &Gate, bytes: &str| {
        let args = [format!("--pid={}", gate.pid()), format!("--fsize={bytes}:")];
        assert!(std::process::Command::new("prlimit").args(args).status().unwrap().success());
    };
    let fill = |gate: &Gate| {
        let log = gate.state().join("remit.db-wal").metadata().unwrap();
        // Room for one page, so that a commit fails part way.
        limit(gate, &(log.len() + 2500).to_string());
    };
    rides_out("disk I/O error", fill, |gate, ()| limit(gate, "unlimited"));
}
