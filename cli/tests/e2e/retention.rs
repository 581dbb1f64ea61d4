//! Retention, saved heads and backups: the record may shrink or move, and still verifies and still binds.

use serde_json::{Value, json};

use crate::harness::{Agent, Gate, POLICY, refund, until};

const ERASE: [&str; 2] = ["--erase-after", "1ms"];
const PRUNE: [&str; 2] = ["--prune-after", "1ms"];
const MARKER: &str = "a result that must go";

fn policy() -> String {
    format!("{POLICY}\nbudgets: [{{name: daily, meter: eur, limit: 150, per: 24h, by: all}}]\n")
}

fn close(mut agent: Agent) {
    agent.link.ask("agent.close", json!({"token": agent.token}));
}

/// A session that refunded 100 and ended, and one that refunded 10 and lives on. Returns the first's arguments.
fn history(gate: &Gate) -> (Value, Agent) {
    let (mut old, mut live, args) = (gate.open(), gate.open(), refund(100));
    assert_eq!([old.authorize("refund", args.clone()), live.authorize("refund", refund(10))], ["allow"; 2]);
    old.report("ok", json!(MARKER));
    live.report("ok", json!("a result that must stay"));
    // More than are deleted at once.
    for _ in 0..150 {
        old.authorize("open_file", json!({"path": MARKER}));
    }
    close(old);
    (args, live)
}

/// What PostgreSQL has deleted stays in its files until it is vacuumed.
fn is_on_disk(gate: &Gate, text: &str) -> bool {
    if gate.store.is_some() {
        return count(gate, &format!("payloads WHERE strpos(encode(body, 'escape'), '{text}') > 0")) > 0;
    }
    let files = ["remit.db", "remit.db-wal"].map(|name| std::fs::read(gate.state().join(name)).unwrap_or_default());
    files.iter().any(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
}

fn retain(gate: &mut Gate, flags: [&'static str; 2]) {
    gate.flags = flags.into();
    gate.restart();
    until(|| (count(gate, "sweeps") == 0 && !is_on_disk(gate, MARKER)).then_some(()));
}

fn count(gate: &Gate, table: &str) -> u32 {
    gate.select(&format!("SELECT count(*) FROM {table}"))[0].parse().unwrap()
}

fn head(gate: &Gate) -> String {
    gate.json(&["verify"])["head"].as_str().unwrap().into()
}

fn refusal(gate: &Gate, args: &[&str]) -> String {
    let ran = gate.run(args);
    assert_eq!(ran.code, 1, "{}", ran.out);
    ran.err
}

#[test]
fn retention_keeps_verification_budgets_and_keys() {
    for (flags, expected) in [(ERASE, [2, 1, 0]), (PRUNE, [1, 0, 1])] {
        let mut gate = Gate::start(&policy());
        let (mut used, mut live) = history(&gate);
        let saved = head(&gate);
        assert!(is_on_disk(&gate, MARKER));
        retain(&mut gate, flags);

        let verified = gate.json(&["verify", "--head", &saved]);
        assert_eq!(["sessions", "erased", "pruned"].map(|field| verified[field].as_u64().unwrap()), expected);
        assert!(is_on_disk(&gate, "a result that must stay"));
        (live.link, used["amount"]) = (gate.agents(), 1.into());
        // An edit of the tool, its removal and its return all keep the key.
        let edited = policy().replace("      key: {", "      note: {type: text, optional: true}\n      key: {");
        for policy in [edited, policy().replace("    idempotency_key: key\n", ""), policy()] {
            gate.save(&policy);
            if policy.contains("idempotency_key") {
                assert_eq!(live.authorize("refund", used.clone()), "deny:idempotency");
            }
        }
        assert_eq!([41, 40].map(|amount| live.authorize("refund", refund(amount))), ["deny:budget", "allow"]);

        gate.json(&["pause", "--all"]);
        assert_eq!(gate.run(&["export", "--output", "all.jsonl"]).code, 0);
        for replay in [&["replay"][..], &["replay", "all.jsonl"], &["replay", "--policy", "policy.yaml"]] {
            assert_eq!(gate.json(replay)["changed"], json!([]), "{flags:?} {replay:?}");
        }
    }
}

#[test]
fn retention_leaves_what_is_young_and_can_go_deeper_later() {
    let mut gate = Gate::start(&policy());
    history(&gate);
    gate.flags = vec!["--erase-after", "1ms", "--prune-after", "1h"];
    gate.restart();
    until(|| (count(&gate, "payloads") == 2).then_some(()));
    assert_eq!(gate.json(&["verify"])["pruned"], 0);
    gate.flags = PRUNE.into();
    gate.restart();
    until(|| (count(&gate, "sessions") == 1 && count(&gate, "sweeps") == 0).then_some(()));
    let verified = gate.json(&["verify"]);
    assert_eq!((&verified["erased"], &verified["pruned"], count(&gate, "tokens")), (&json!(0), &json!(1), 1));
}

#[test]
fn pruning_drops_only_the_ledger_rows_that_no_longer_count() {
    let mut gate = Gate::start(&format!("{}limits: {{keys: 1ms}}\n", policy()));
    let (_, mut live) = history(&gate);
    assert_eq!(count(&gate, "ledger"), 3);
    retain(&mut gate, PRUNE);
    until(|| (count(&gate, "ledger") == 1).then_some(()));
    live.link = gate.agents();
    assert_eq!(live.authorize("refund", refund(41)), "deny:budget");
}

#[test]
fn a_sweep_that_was_cut_short_verifies_and_is_finished_by_the_next_daemon() {
    let mut gate = Gate::alone(&policy());
    history(&gate);
    let database = gate.database();
    database
        .execute_batch(
            "CREATE TRIGGER jam BEFORE DELETE ON events WHEN old.seq = 140 BEGIN SELECT raise(ABORT, 'jammed'); END",
        )
        .unwrap();
    gate.flags = PRUNE.into();
    gate.restart();
    until(|| (count(&gate, "payloads") < 100).then_some(()));
    gate.kill();
    assert!(is_on_disk(&gate, MARKER));
    assert_eq!(gate.json(&["verify"])["sessions"], 1);
    assert_eq!(gate.json(&["replay"])["calls"], 1);

    database.execute_batch("DROP TRIGGER jam").unwrap();
    gate.flags.clear();
    gate.restart();
    until(|| (count(&gate, "sweeps") == 0).then_some(()));
    assert_eq!((count(&gate, "payloads"), &gate.json(&["verify"])["pruned"]), (2, &json!(1)));
}

#[test]
fn retention_excuses_nothing_else() {
    let live = "session IN (SELECT id FROM sessions WHERE ended IS NULL)";
    for (flags, change, cause) in [
        (ERASE, "DELETE FROM payloads".to_owned(), "arguments or result"),
        (ERASE, "DELETE FROM events WHERE body LIKE '{\"erased\"%'".into(), "arguments or result"),
        (PRUNE, "DELETE FROM events WHERE body LIKE '{\"pruned\"%'".into(), "was removed"),
        (PRUNE, format!("DELETE FROM events WHERE seq = 2 AND {live}"), "out of place"),
        (PRUNE, format!("DELETE FROM events WHERE {live}"), "sealed with"),
        (
            PRUNE,
            "UPDATE events SET position = position + 1 WHERE position = (SELECT max(position) FROM events)".into(),
            "events are missing",
        ),
    ] {
        let mut gate = Gate::start(&policy());
        history(&gate);
        retain(&mut gate, flags);
        gate.terminate();
        gate.alter(&change);
        let error = refusal(&gate, &["verify"]);
        assert!(error.contains(cause), "{change}: {error}");
    }
}

#[test]
fn a_saved_head_shows_a_tail_that_was_cut_off_or_replaced() {
    let mut gate = Gate::start(POLICY);
    let mut agent = gate.open();
    let early = head(&gate);
    agent.authorize("refund", refund(10));
    gate.kill();
    let late = head(&gate);
    let cut = "DELETE FROM payloads; DELETE FROM ledger; DELETE FROM events WHERE position > 2";
    gate.alter(cut);
    assert_eq!([gate.run(&["verify"]).code, gate.run(&["verify", "--head", &early]).code], [0, 0]);
    assert!(refusal(&gate, &["verify", "--head", &late]).contains("cut off"));

    // Or the daemon would notice by itself.
    std::fs::remove_file(gate.state().join("last-position")).unwrap();
    gate.restart();
    for _ in 0..3 {
        gate.open();
    }
    assert!(refusal(&gate, &["verify", "--head", &late]).contains("does not lead to the saved head"));
    assert_eq!(gate.run(&["verify", "--head", &format!(" {early}\r\n")]).code, 0);
    assert_eq!(gate.run(&["verify", "--head", "3-abc"]).code, 2);
}

#[test]
fn a_backup_under_load_is_a_record_that_a_daemon_can_carry_on() {
    let gate = Gate::alone(&policy());
    let (used, mut busy) = history(&gate);
    let mut restored = Gate::on(None, &policy());
    let folder = restored.state().to_str().unwrap().to_owned();
    let copy = std::thread::scope(|scope| {
        let backup = scope.spawn(|| gate.json(&["backup", &folder]));
        while !backup.is_finished() {
            assert_eq!(busy.authorize("open_file", json!({"path": "a"})), "allow");
            busy.report("ok", json!(""));
        }
        backup.join().unwrap()
    });
    assert_eq!(gate.run(&["verify", "--head", copy["head"].as_str().unwrap()]).code, 0);
    assert!(refusal(&gate, &["backup", &folder]).contains("already holds a record"));

    restored.restart();
    let mut agent = restored.open();
    assert_eq!([used, refund(41)].map(|args| agent.authorize("refund", args)), ["deny:idempotency", "deny:budget"]);
}
