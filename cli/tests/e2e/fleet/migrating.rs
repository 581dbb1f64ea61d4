//! `remit migrate`.

use serde_json::{Value, json};

use super::cluster::Cluster;
use super::through;
use crate::harness::{Gate, POLICY, brief, new_database, psql, refund, until};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_record_moves_whole_and_still_binds() {
    let cluster = Cluster::start();
    let store = new_database(&cluster.url());
    let policy = POLICY.replace("target: card}", "target: card, secret: true}");
    let mut gate =
        Gate::on(None, &format!("{policy}budgets: [{{name: daily, meter: eur, limit: 150, per: 24h, by: all}}]\n"));
    gate.flags = vec!["--prune-after=1ms"];
    gate.restart();
    let (mut pruned, mut live, used) = (gate.open(), gate.open(), refund(100));
    assert_eq!(pruned.authorize("refund", used.clone()), "allow");
    pruned.link.ask("agent.close", json!({"token": pruned.token}));
    until(|| (gate.json(&["verify"])["pruned"] == 1).then_some(()));
    live.authorize("open_file", json!({"path": "a"}));
    live.report("ok", json!("a long result \u{0} ".repeat(400_000)));
    let approval = live.hold("drafts");
    let key = gate.operator().ask("key.add", json!({"name": "night", "kind": "operator"}));
    gate.json(&["pause", "--all"]);

    let migrate = ["migrate", "--store", &store];
    assert!(gate.run(&migrate).err.contains("another daemon is using"));
    gate.terminate();
    assert!(gate.run(&["serve", "--store", &store, "--listen=127.0.0.1:0"]).err.contains("remit migrate"));
    let look = |gate: &Gate| (gate.json(&["verify"]), gate.run(&["export"]).out);
    let before = look(&gate);
    assert_eq!(gate.json(&migrate)["head"], before.0["head"]);
    std::fs::rename(gate.state().join("remit.db"), gate.folder.path().join("old.db")).unwrap();
    assert!(look(&gate) == before);
    assert!(gate.run(&migrate).err.contains("in PostgreSQL already"));

    gate.restart();
    assert_eq!(gate.status()["paused"], true);
    gate.json(&["resume", "--all"]);
    let mut night = gate.connect(key["key"].as_str().unwrap()).unwrap();
    night.ask("approval.resolve", json!({"approval": approval, "verdict": "allow"}));
    let mut live = through(&gate, &live);
    assert_eq!(brief(&live.wait()), "allow");
    let reuse = json!({"card": "card_1", "amount": 1, "key": used["key"]});
    let verdicts = [reuse, refund(51), refund(50)].map(|args: Value| live.authorize("refund", args));
    assert_eq!(verdicts, ["deny:idempotency", "deny:budget", "allow"]);
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_altered_record_or_a_used_database_moves_nothing() {
    let cluster = Cluster::start();
    let store = new_database(&cluster.url());
    let [altered, first, second] = [(); 3].map(|()| {
        let mut gate = Gate::alone(POLICY);
        gate.open().authorize("refund", refund(1));
        gate.terminate();
        gate
    });
    let migrate = ["migrate", "--store", &store];
    altered.alter("DELETE FROM payloads");
    assert!(altered.run(&migrate).err.contains("altered"));
    assert_eq!(psql(&store, "SELECT count(*) FROM events"), ["0"]);
    assert_eq!(first.run(&migrate).code, 0);
    assert!(second.run(&migrate).err.contains("already holds a record"));
    assert!(!altered.state().join("store").exists() && !second.state().join("store").exists());
}
