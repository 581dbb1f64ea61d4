//! Nothing is allowed into a record that is gone, and none is begun again in silence.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Gate, POLICY, brief, refund};

const KEYS: [&str; 3] = ["agent.key", "operator.key", "secrets.key"];

/// A running daemon with events in both the database and its log, and the arguments of a refund that it has allowed.
fn running() -> (Gate, Value) {
    let (mut gate, used) = (Gate::alone(POLICY), refund(1));
    gate.terminate();
    gate.json(&["backup", "backup"]);
    gate.restart();
    assert_eq!(gate.open().authorize("refund", used.clone()), "allow");
    (gate, used)
}

/// The reason that the next call is denied with.
fn after(gate: &Gate, accident: impl FnOnce(&Path)) -> String {
    let mut agent = gate.open();
    accident(&gate.state());
    let decision = agent.decide("refund", refund(1));
    assert_eq!(brief(&decision), "deny", "{decision}");
    decision["reason"].as_str().unwrap().into()
}

fn assert_remembers(gate: &mut Gate, used: Value) {
    gate.restart();
    assert_eq!(gate.open().authorize("refund", used), "deny:idempotency");
    assert_eq!(gate.json(&["verify"])["ok"], true);
}

/// A stopped daemon whose state folder has only these files of another's.
fn with_copies(gate: &Gate, names: &[&str]) -> Gate {
    let new = Gate::on(None, POLICY);
    fs::create_dir(new.state()).unwrap();
    fs::set_permissions(new.state(), gate.state().metadata().unwrap().permissions()).unwrap();
    names.iter().for_each(|name| _ = fs::copy(gate.state().join(name), new.state().join(name)).unwrap());
    new
}

#[test]
fn a_log_that_is_deleted_under_a_daemon_loses_nothing() {
    let (mut gate, used) = running();
    let reason = after(&gate, |state| fs::remove_file(state.join("remit.db-wal")).unwrap());
    assert!(reason.contains("remit.db-wal was deleted, moved or replaced"), "{reason}");
    assert_remembers(&mut gate, used);
}

#[test]
fn a_database_or_folder_that_is_moved_serves_again_once_it_is_back() {
    for name in ["state/remit.db", "state"] {
        let (mut gate, used) = running();
        let (home, away) = (gate.folder.path().join(name), gate.folder.path().join("away"));
        assert!(after(&gate, |_| fs::rename(&home, &away).unwrap()).contains("remit.db was deleted, moved or"));
        fs::rename(away, home).unwrap();
        assert_eq!(gate.open().authorize("refund", refund(1)), "allow");
        assert_remembers(&mut gate, used);
    }
}

#[test]
fn a_record_that_is_destroyed_under_a_daemon_stops_it_and_the_next() {
    type Accident = fn(&Path) -> std::io::Result<()>;
    let accidents: [(Accident, _, _); 5] = [
        (|state| fs::remove_file(state.join("remit.db")), "was deleted", "remit.db is missing"),
        (|state| fs::rename(state.join("../backup/remit.db"), state.join("remit.db")), "replaced", "lacks the latest"),
        (|state| fs::write(state.join("remit.db"), ""), "was overwritten", "it is empty"),
        (|state| fs::write(state.join("remit.db"), vec![7; 1 << 20]), "was overwritten", "damaged"),
        (|state| fs::write(state.join("remit.db-wal"), ""), "was overwritten", "lacks the latest"),
    ];
    for (accident, denial, refusal) in accidents {
        let (mut gate, _) = running();
        let reason = after(&gate, |state| accident(state).unwrap());
        assert!(reason.contains(denial), "{reason}");
        gate.terminate();
        let said = gate.refusal();
        assert!(said.contains(refusal), "{denial}: {said}");
    }
}

#[test]
fn a_daemon_whose_folder_was_deleted_leaves_its_successors_alone() {
    let ((mut old, _), mut new) = (running(), Gate::on(None, POLICY));
    assert!(after(&old, |state| fs::remove_dir_all(state).unwrap()).contains("was deleted"));
    fs::create_dir(old.state()).unwrap();
    std::os::unix::fs::symlink(old.state(), new.state()).unwrap();
    new.restart();
    let used = refund(1);
    assert_eq!(new.open().authorize("refund", used.clone()), "allow");
    assert_eq!(old.terminate(), Some(0));
    assert_eq!(new.run(&["sessions"]).code, 0);
    assert_eq!(new.open().authorize("refund", refund(1)), "allow");
    assert_remembers(&mut new, used);
}

#[test]
fn another_programs_checkpoint_is_no_accident() {
    let (mut gate, used) = running();
    super::checkpoint(&gate);
    assert_eq!(gate.open().authorize("refund", refund(1)), "allow");
    gate.kill();
    super::checkpoint(&gate);
    assert!(!gate.state().join("remit.db-wal").exists());
    assert_remembers(&mut gate, used);
}

#[test]
fn a_log_that_is_lost_after_a_kill_is_missed() {
    for sync in ["--sync=effects", "--sync=never"] {
        let (mut gate, used) = running();
        gate.terminate();
        gate.flags = vec![sync];
        gate.restart();
        assert_eq!(gate.open().authorize("open_file", json!({"path": "a"})), "allow");
        gate.kill();
        let (log, away) = (gate.state().join("remit.db-wal"), gate.folder.path().join("away"));
        fs::rename(&log, &away).unwrap();
        assert!([gate.refusal(), gate.refusal()].iter().all(|said| said.contains("lacks the latest events")));
        // It is refused before any server is asked.
        let nowhere = format!("postgres:///books?host={}", gate.folder.path().display());
        assert!(gate.run(&["migrate", "--store", &nowhere]).err.contains("lacks the latest events"));

        // As the refusal advises.
        assert_remembers(&mut with_copies(&gate, &[&KEYS[..], &["remit.db"]].concat()), used.clone());
        fs::rename(away, log).unwrap();
        assert_remembers(&mut gate, used);
        assert_eq!(gate.json(&["replay"])["calls"], 3);
    }
}

#[test]
fn a_missing_database_is_not_begun_again_but_can_be_restored() {
    let (mut gate, used) = running();
    gate.terminate();
    gate.json(&["backup", "latest"]);
    fs::remove_file(gate.state().join("remit.db")).unwrap();
    // The last is a folder from before daemons kept that note.
    for also_lost in ["remit.db-wal", "remit.db-shm", "lock", "last-position"] {
        let _ = fs::remove_file(gate.state().join(also_lost));
        assert!(gate.refusal().contains("To start afresh"), "{also_lost}");
        assert!(!gate.state().join("remit.db").exists());
    }
    fs::copy(gate.folder.path().join("latest/remit.db"), gate.state().join("remit.db")).unwrap();
    assert_remembers(&mut gate, used);
}

#[test]
fn an_older_backup_may_replace_the_database_of_a_daemon_that_was_stopped() {
    let (mut gate, used) = running();
    gate.terminate();
    fs::copy(gate.folder.path().join("backup/remit.db"), gate.state().join("remit.db")).unwrap();
    gate.restart();
    assert_eq!(gate.open().authorize("refund", used), "allow");
}

#[test]
fn a_new_folder_with_old_keys_starts_afresh_also_after_a_failed_start() {
    let ((old, used), taken) = (running(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut gate = with_copies(&old, &KEYS);
    let ran = gate.run(&["serve", "--policy", "policy.yaml", "--listen", &taken.local_addr().unwrap().to_string()]);
    assert!(ran.err.contains("cannot listen"), "{}", ran.err);
    gate.restart();
    assert_eq!(gate.open().authorize("refund", used), "allow");
}
