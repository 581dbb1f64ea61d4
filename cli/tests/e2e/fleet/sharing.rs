//! What one daemon does, the others know.

use std::io::Write;
use std::process::{Command, Stdio};

use remit_shared::digest::Hash;
use serde_json::{Value, json};

use super::{Fleet, through};
use crate::conditions::{self, read_order, values_of_denial};
use crate::harness::{Agent, Gate, POLICY, brief, psql, refund, run, signal, until};
use crate::monitoring::get;
use crate::pools::{self, open_for_a_new_subject, pay};

const LASTING: &str = "
budgets: [{name: daily, meter: eur, limit: 300, per: 24h, by: all}]
compositions:
  - {name: peek, across: subject, within: 1h, pattern: [{action: open_file, path: [payroll]}, {action: refund}]}
";
const SECRET: (&str, &str) = ("card: {type: text, target: card}", "card: {type: text, target: card, secret: true}");

fn lags(gate: &Gate) -> Vec<String> {
    let daemons = gate.status()["daemons"].as_array().cloned().unwrap_or_default();
    daemons.iter().filter_map(|daemon| daemon["lag"].as_str().map(String::from)).collect()
}

fn assert_sound(gate: &Gate) {
    assert_eq!((&gate.json(&["verify"])["ok"], &gate.json(&["replay"])["changed"]), (&json!(true), &json!([])));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_fact_that_one_daemon_learnt_binds_the_other() {
    let Fleet { gates: [east, west], cluster: _cluster, .. } = Fleet::start(conditions::POLICY);
    let mut here = east.open();
    let mut there = through(&west, &here);
    read_order(&mut here, "40");
    assert_eq!(conditions::refund(&mut there, "40"), "allow");
    read_order(&mut here, "30");
    assert_eq!(conditions::refund(&mut there, "40"), "deny:condition");
    assert_eq!(values_of_denial(&east), json!(["40", "30"]));
    assert_sound(&west);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn any_daemon_serves_any_token_from_one_set_of_books() {
    let Fleet { gates: [east, west], cluster: _cluster, .. } = Fleet::start(&format!("{POLICY}{LASTING}"));
    let (mut here, args) = (east.open(), refund(100));
    let mut there = through(&west, &here);
    assert_eq!([here.authorize("refund", args.clone()), there.authorize("refund", refund(100))], ["allow"; 2]);
    assert_eq!(here.authorize("refund", refund(51)), "deny:budget");

    let mut other = west.open();
    let verdicts = [args.clone(), refund(100), refund(1)].map(|args| other.authorize("refund", args));
    assert_eq!(verdicts, ["deny:idempotency", "allow", "deny:budget"]);
    through(&east, &there).report("failed", Value::Null);
    assert_eq!(other.authorize("refund", refund(1)), "allow");
    assert_eq!(here.authorize("open_file", json!({"path": "payroll"})), "allow");
    assert_eq!(other.authorize("refund", refund(1)), "deny:composition");

    let join = |gate: &Gate| gate.admit("session.open", json!({"role": "desk", "join": "shell"})).id;
    let joined: Vec<_> = std::thread::scope(|scope| {
        [&east, &west, &east, &west].map(|gate| scope.spawn(move || join(gate))).map(|it| it.join().unwrap()).into()
    });
    assert!(joined.iter().all(|id| *id == joined[0]), "{joined:?}");
    assert_sound(&west);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn daemons_that_race_for_a_pool_or_a_key_never_exceed_it() {
    let Fleet { gates: [east, west], cluster: _cluster, .. } = Fleet::start(&pools::policy());
    let race = |call: &(dyn Fn(&mut Agent, usize) -> String + Sync)| -> Vec<Agent> {
        let agents = (0..16).map(|index| open_for_a_new_subject([&east, &west][index % 2])).collect::<Vec<_>>();
        std::thread::scope(|scope| {
            let start = |(index, mut agent)| scope.spawn(move || (call(&mut agent, index) == "allow").then_some(agent));
            let racers: Vec<_> = agents.into_iter().enumerate().map(start).collect();
            racers.into_iter().filter_map(|racer| racer.join().unwrap()).collect()
        })
    };
    assert_eq!(race(&|agent, _| pay(agent, "zeta", "A", 1)).len(), 1);
    let paid = race(&|agent, index| pay(agent, "acme", &index.to_string(), 30));
    assert_eq!(paid.len(), 3);
    through(&west, &paid[0]).report("failed", Value::Null);
    assert_eq!([41, 40].map(|sum| pay(&mut east.open(), "acme", "Z", sum)), ["deny:budget", "allow"]);
    assert_sound(&west);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_operator_on_one_daemon_sees_and_governs_the_others() {
    let Fleet { gates: [east, west], cluster: _cluster, .. } = Fleet::start(POLICY);
    let (mut console, mut agent) = (west.operator(), east.open());
    let news = console.ask("watch", json!({}));
    assert_eq!(news["snapshot"]["sessions"][0]["session"], agent.session());
    let approval = agent.hold("drafts");
    assert_eq!(console.ask("approval.list", json!({}))["approvals"][0]["approval"], approval.as_str());
    let updates = console.ask("watch", json!({"cursor": news["cursor"]}))["updates"].clone();
    assert_eq!(updates[0]["verdict"], "ask", "{updates}");

    agent.link.send(1, "call.await", agent.last_call());
    console.ask("approval.resolve", json!({"approval": approval, "verdict": "allow"}));
    assert_eq!(brief(&agent.link.receive()["result"]), "allow");

    let look = || json!({"path": "a"});
    console.ask("gate.pause", json!({"paused": true}));
    assert_eq!(agent.authorize("open_file", look()), "deny:identity");
    console.ask("gate.pause", json!({"paused": false}));
    let key = console.ask("key.add", json!({"name": "shop", "kind": "agent"}));
    agent.link = east.connect(key["key"].as_str().unwrap()).unwrap();
    assert_eq!(agent.authorize("open_file", look()), "allow");
    console.ask("key.revoke", json!({"name": "shop"}));
    assert_eq!(agent.link.error("call.await", agent.last_call()), -32001);
    agent.link = east.agents();
    console.ask("agent.revoke", json!({"agent": agent.id}));
    assert_eq!(agent.authorize("open_file", look()), "deny:identity");
    assert_sound(&east);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_timer_fires_once_and_without_the_daemon_that_set_it() {
    let mut fleet = Fleet::<3>::start(&format!("{POLICY}approvals: {{timeout: 1s}}\n"));
    let mut agent = fleet.gates[0].open();
    agent.hold("drafts");
    fleet.gates[0].kill();
    assert_eq!(brief(&through(&fleet.gates[1], &agent).wait()), "deny:approval");
    assert_eq!(fleet.gates[2].terminate(), Some(0));
    assert_eq!(fleet.gates[1].select("SELECT count(*) FROM events WHERE body LIKE '{_lapsed%'"), ["1"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_policy_binds_every_daemon_at_once_and_an_old_file_does_not_undo_it() {
    let mut fleet = Fleet::<2>::start(POLICY);
    let [east, west] = &fleet.gates;
    let mut agent = west.open();
    assert_eq!(agent.authorize("refund", refund(100)), "allow");
    east.save(&format!("{POLICY}{}", LASTING.replace("300", "150")));
    assert_eq!([51, 10].map(|eur| agent.authorize("refund", refund(eur))), ["deny:budget", "allow"]);
    let last = west.select("SELECT body FROM events WHERE body LIKE '{_decided%' ORDER BY position DESC LIMIT 1");
    assert!(last[0].contains(east.status()["hash"].as_str().unwrap()));

    let live = west.operator().ask("policy.read", json!({}));
    let draft =
        json!({"text": live["text"].as_str().unwrap().replace("max: 100", "max: 7"), "base": live["fingerprint"]});
    west.operator().ask("policy.publish", draft.clone());
    assert_eq!(east.operator().error("policy.publish", draft), -32002);
    assert_eq!(through(east, &agent).authorize("refund", refund(8)), "deny:ceiling");
    fleet.restart(0);
    let [east, west] = &fleet.gates;
    assert_eq!(through(east, &agent).authorize("refund", refund(8)), "deny:ceiling");

    for own in [east.state(), west.state(), east.policy()] {
        assert_eq!(agent.authorize("open_file", json!({"path": own})), "deny:arguments", "{own:?}");
    }
    assert_sound(west);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_daemon_that_cannot_load_the_policy_denies_and_is_shown() {
    let mut fleet = Fleet::<3>::start(POLICY);
    std::fs::remove_file(fleet.gates[1].state().join("secrets.key")).unwrap();
    fleet.restart(1);
    let [east, west, north] = &mut fleet.gates;
    let mut agent = west.open();
    east.save(&POLICY.replace(SECRET.0, SECRET.1));
    let decision = agent.decide("refund", refund(1));
    assert!(brief(&decision) == "deny" && decision["reason"].as_str().unwrap().contains("secrets.key"), "{decision}");
    assert_eq!(get(west, "/healthz").0, 503);
    until(|| lags(east).iter().any(|lag| lag.contains("secrets.key")).then_some(()));
    assert_eq!(through(north, &agent).authorize("refund", refund(1)), "allow");
    assert_eq!(east.select("SELECT count(*) FROM payloads WHERE salt IS NULL"), ["1"]);

    north.kill();
    assert_eq!(west.terminate(), Some(0));
    until(|| (lags(east) == ["it has fallen silent"]).then_some(()));
    assert!(west.run(&["serve", "--listen", "127.0.0.1:0"]).err.contains("secrets.key is not the key"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_session_that_is_held_up_holds_up_no_other() {
    let Fleet { gates: [east, west], cluster: _cluster, .. } = Fleet::start(POLICY);
    let (mut slow, mut quick, store) = (east.open(), west.open(), east.store.as_ref().unwrap());
    assert_eq!(slow.authorize("refund", refund(1)), "allow");
    // Its report rewrites its key's row, and holds its session meanwhile.
    psql(store, "CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); END'");
    psql(store, "CREATE TRIGGER linger BEFORE UPDATE ON ledger FOR EACH ROW EXECUTE FUNCTION linger()");
    slow.link.send(1, "call.report", json!({"token": slow.token, "call": slow.call, "outcome": "ok"}));
    let is_held_up = || psql(store, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == ["1"];
    until(|| is_held_up().then_some(()));
    assert_eq!(quick.authorize("refund", refund(1)), "allow");
    assert!(is_held_up());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn retention_on_every_daemon_keeps_the_record_sound() {
    let mut fleet = Fleet::<2>::start(&format!("{POLICY}{LASTING}"));
    for (index, flag) in ["--erase-after=1ms", "--prune-after=50ms"].into_iter().enumerate() {
        fleet.gates[index].flags = vec![flag];
        fleet.restart(index);
    }
    for gate in fleet.gates.iter().cycle().take(30) {
        let mut agent = gate.open();
        assert_eq!(agent.authorize("refund", refund(10)), "allow");
        agent.link.ask("agent.close", json!({"token": agent.token}));
    }
    let gate = &fleet.gates[0];
    until(|| (gate.select("SELECT count(*) FROM events WHERE session <> 'gate'") == ["0"]).then_some(()));
    assert_eq!(gate.json(&["verify"])["pruned"], 30);
    assert_eq!(gate.open().authorize("refund", refund(1)), "deny:budget");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn without_the_database_a_daemon_denies_and_then_recovers_by_itself() {
    let fleet = Fleet::<1>::start(POLICY);
    let (gate, args) = (&fleet.gates[0], refund(100));
    let mut agent = gate.open();
    assert_eq!(agent.authorize("refund", refund(100)), "allow");
    fleet.cluster.crash();
    let decision = agent.decide("refund", args.clone());
    assert!(brief(&decision) == "deny" && decision["reason"].as_str().unwrap().contains("record"), "{decision}");
    until(|| (get(gate, "/healthz").0 == 503).then_some(()));
    assert_eq!(gate.run(&["verify"]).code, 3);

    fleet.cluster.resume();
    until(|| (get(gate, "/healthz").0 == 200).then_some(()));
    assert_eq!([args, refund(51)].map(|args| agent.authorize("refund", args)), ["allow", "deny:budget"]);
    assert_sound(gate);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_command_passes_over_daemons_that_are_dead_or_frozen() {
    let mut fleet = Fleet::<3>::start(POLICY);
    let agent = fleet.gates[0].open();
    fleet.gates[0].kill();
    signal("STOP", fleet.gates[1].pid());
    let mut revoke = fleet.gates[0].command(&["revoke", &agent.id, "--key-file=state/operator.key"]);
    assert_eq!(run(revoke.env("REMIT_URL", fleet.urls(0))).err, "");
    signal("CONT", fleet.gates[1].pid());
    assert_eq!(through(&fleet.gates[1], &agent).authorize("refund", refund(1)), "deny:identity");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_lock_that_the_servers_own_timer_misses_is_broken() {
    let fleet = Fleet::<1>::start(POLICY);
    let (gate, name) = (&fleet.gates[0], i64::from_le_bytes(Hash::of(&[b"gate"]).0));
    let mut agent = gate.open();
    let mut frozen = Command::new("psql");
    frozen.arg(gate.store.as_ref().unwrap()).env("PGAPPNAME", "remit").stdin(Stdio::piped()).stdout(Stdio::null());
    let mut frozen = frozen.spawn().unwrap();
    writeln!(frozen.stdin.as_mut().unwrap(), "BEGIN; SELECT pg_advisory_xact_lock({name});").unwrap();
    let holders = || gate.select("SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'SELECT pg_advisory%'");
    until(|| (holders() == ["1"]).then_some(()));
    assert_eq!(agent.authorize("refund", refund(1)), "allow");
    until(|| (holders() == ["0"]).then_some(()));
    frozen.wait().unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_batch_may_need_more_rows_than_the_server_has_locks() {
    let fleet = Fleet::<2>::start(POLICY);
    fleet.cluster.configure("max_locks_per_transaction = 10\nmax_connections = 20");
    fleet.cluster.restart();
    until(|| fleet.gates.iter().all(|gate| gate.run(&["sessions"]).code == 0).then_some(()));
    let (mut agent, first) = (fleet.gates[0].open(), refund(0));
    for args in [first.clone()].into_iter().chain(std::iter::repeat_with(|| refund(0)).take(3000)) {
        assert_eq!(agent.authorize("refund", args), "allow");
    }
    fleet.gates[1].json(&["revoke", &agent.id]);
    assert_eq!(fleet.gates[0].open().authorize("refund", first), "ask:idempotency");
}
