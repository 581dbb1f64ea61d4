//! A shared record that is gone is not begun again in silence.

use std::fs;

use super::cluster::Cluster;
use crate::harness::{Gate, POLICY, brief, new_database, psql, refund, until};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_that_was_emptied_is_refused() {
    let cluster = Cluster::start();
    for emptying in ["DROP SCHEMA remit CASCADE", "TRUNCATE events, payloads, sessions, ledger"] {
        let mut gate = Gate::on(Some(new_database(&cluster.url())), POLICY);
        gate.restart();
        let (mut agent, used) = (gate.open(), refund(1));
        assert_eq!(agent.authorize("refund", used.clone()), "allow");
        gate.alter(emptying);
        let tables = || gate.select("SELECT count(*) FROM pg_tables WHERE schemaname = 'remit'");
        let before = tables();
        until(|| {
            let decision = agent.decide("refund", used.clone());
            assert_eq!(brief(&decision), "deny", "{decision}");
            let reason = decision["reason"].as_str().unwrap();
            (reason.contains("was emptied") || reason.contains("does not exist")).then_some(())
        });
        // Tables would be in the way of a dump that is restored.
        assert_eq!(tables(), before);
        gate.kill();
        assert!(gate.refusal().contains("had a record, but postgres://"));
        assert_eq!(gate.select("SELECT count(*) FROM pg_tables WHERE schemaname = 'remit'"), before);

        let mut afresh = Gate::on(gate.store.clone(), POLICY);
        psql(afresh.store.as_ref().unwrap(), "DROP SCHEMA IF EXISTS remit CASCADE");
        super::copy_keys(&gate, &afresh);
        afresh.restart();
        assert_eq!(afresh.open().authorize("refund", used), "allow");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_folder_that_lost_its_pointer_does_not_go_back_to_sqlite() {
    let cluster = Cluster::start();
    let (store, mut gate, used) = (new_database(&cluster.url()), Gate::alone(POLICY), refund(1));
    gate.terminate();
    gate.json(&["migrate", "--store", &store]);
    gate.restart();
    assert_eq!(gate.open().authorize("refund", used.clone()), "allow");
    gate.kill();
    fs::remove_file(gate.state().join("store")).unwrap();
    assert!(gate.refusal().contains("name it with --store"));
    assert!(gate.run(&["verify"]).err.contains("name it with --store"));

    gate.store = Some(store);
    gate.restart();
    assert_eq!(gate.open().authorize("refund", used), "deny:idempotency");
}
