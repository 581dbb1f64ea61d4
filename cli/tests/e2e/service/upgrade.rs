//! What release 0.1.0 left behind carries on: a killed daemon's state folder, a PostgreSQL database, and its recordings.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Agent, Gate, brief, new_database, psql, run, until};

/// Nothing in it expires while Remit is in use.
const POLICY: &str = "\
version: 1
tools:
  profile: {effect: read, secret: [card]}
  open_file: {effect: read, args: {path: {type: path}}}
  post: {effect: send, asked_by: any, args: {text: {type: text}}}
  erase: {effect: delete, asked_by: any, approval: always, args: {what: {type: text}}}
  pay: {effect: pay, asked_by: any, args: {amount: {type: money, max: 100}, key: {type: text}}, idempotency_key: key, cost: {usd: amount}}
roles:
  desk: {root: true, tools: ['*'], delegates: {roles: [desk]}, budget: {usd: 100}}
budgets: [{name: ever, meter: usd, limit: 150, by: all}]
compositions: [{name: leak, pattern: [{action: open_file}, {action: post}]}]
approvals: {timeout: 36500d}
limits: {idle: 36500d, keys: 36500d, in_flight: 36500d}
";
const CARD: &str = "4000-1111-2222-3333";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.1.0").join(name)
}

fn postgres() -> String {
    new_database(&std::env::var("REMIT_TEST_POSTGRES").unwrap())
}

fn copy_files(from: &Path, to: &Path, is_wanted: impl Fn(&str) -> bool) {
    DirBuilder::new().recursive(true).mode(0o700).create(to).unwrap();
    for name in from.read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()) {
        is_wanted(&name).then(|| fs::copy(from.join(&name), to.join(&name)).unwrap());
    }
}

/// Opens or joins a session under a key.
fn join(gate: &Gate, key: &str, name: &str) -> Agent {
    let mut link = gate.connect(key).unwrap();
    let admitted = link.ask("session.open", json!({"role": "desk", "subject": "ann", "join": name}));
    let [id, token] = ["agent", "token"].map(|field| admitted[field].as_str().unwrap().to_owned());
    Agent { link, id, token, call: String::new() }
}

/// The call's id cannot meet a stored one.
fn ask(agent: &mut Agent, tool: &str, args: Value) -> String {
    let call = json!({"token": agent.token, "call": format!("{tool} {args}"), "tool": tool, "args": args});
    brief(&agent.link.ask("call.authorize", call))
}

fn pay(agent: &mut Agent, amount: u32, key: &str) -> String {
    ask(agent, "pay", json!({"amount": amount, "key": key}))
}

fn carries_on(mut gate: Gate, kind: &str) {
    copy_files(&fixture(kind).join("state"), &gate.state(), |_| true);
    let facts: Value = serde_json::from_slice(&fs::read(fixture(kind).join("facts.json")).unwrap()).unwrap();
    let text = |field: &str| facts[field].as_str().unwrap().to_owned();
    let verified = gate.json(&["verify", "--head", &text("head")]);
    assert_eq!(
        [&verified["events"], &verified["sessions"], &verified["unchecked"]],
        [&facts["events"], &json!(3), &json!(0)]
    );
    let replayed = gate.json(&["replay"]);
    assert_eq!([&replayed["calls"], &replayed["changed"]], [&facts["calls"], &json!([])]);

    gate.restart();
    let (mut chat, mut shop) = (join(&gate, &gate.read("agent.key"), "chat"), join(&gate, &text("key"), "till"));
    assert_eq!([&chat.id, &shop.id], [&text("chat"), &text("till")]);
    assert_eq!(
        gate.admit("agent.delegate", json!({"token": chat.token, "role": "desk", "join": "aide"})).id,
        text("aide")
    );
    assert_eq!(
        gate.connect(&text("key")).unwrap().error("session.open", json!({"role": "desk", "subject": "bob"})),
        -32001
    );
    let mut held = Agent { link: gate.agents(), id: String::new(), token: text("token"), call: text("held") };
    gate.json(&["approve", &text("approval")]);
    assert_eq!(brief(&held.wait()), "allow");
    let mut idle = join(&gate, &gate.read("agent.key"), "idle");
    assert_eq!(idle.id, text("idle"));
    for (verdict, expected) in [
        (ask(&mut idle, "post", json!({"text": "hello"})), "deny:composition"),
        (ask(&mut chat, "post", json!({"text": CARD})), "deny:composition"),
        (ask(&mut chat, "post", json!({"text": "hello"})), "allow"),
        (ask(&mut shop, "post", json!({"text": "hello"})), "deny:composition"),
        (pay(&mut shop, 1, "of-idle"), "deny:idempotency"),
        // What is left of the session's budget, and of everyone's.
        (pay(&mut chat, 41, "a"), "deny:budget"),
        (pay(&mut chat, 40, "a"), "allow"),
        (pay(&mut shop, 21, "b"), "deny:budget"),
        (pay(&mut shop, 20, "b"), "allow"),
    ] {
        assert_eq!(verdict, expected);
    }
    assert_eq!(gate.terminate(), Some(0));
    assert_eq!(gate.json(&["verify", "--head", &text("head")])["sessions"], 3);
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));
}

#[test]
fn the_state_folder_of_a_daemon_that_was_killed() {
    carries_on(Gate::on(None, POLICY), "sqlite");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_postgres_database() {
    let store = postgres();
    let mut restore = Command::new("psql");
    restore.args(["--no-psqlrc", "--set=ON_ERROR_STOP=1", &store, "--file"]).arg(fixture("postgres/dump.sql"));
    assert_eq!(run(&mut restore).err, "");
    assert_eq!(psql(&store, "SELECT format FROM gate"), ["1"]);
    carries_on(Gate::on(Some(store), POLICY), "postgres");
}

#[test]
fn its_recordings_verify_and_replay_unchanged() {
    let gate = Gate::on(None, POLICY);
    for (name, calls) in [
        ("backup-first", 3),
        ("exfiltration", 3),
        ("held-call", 3),
        ("joins", 6),
        ("narrowing", 3),
        ("poisoned-invoice", 3),
        ("shared-budget", 9),
    ] {
        let file = fixture("recordings").join(name).with_extension("jsonl");
        assert_eq!(gate.json(&["verify", file.to_str().unwrap()])["ok"], true, "{name}");
        let replayed = gate.json(&["replay", file.to_str().unwrap()]);
        assert_eq!([&replayed["calls"], &replayed["changed"]], [&json!(calls), &json!([])], "{name}");
    }
}

#[test]
#[ignore = "makes the fixtures, with that release in REMIT_TEST_BINARY and a server in REMIT_TEST_POSTGRES"]
fn store_with_the_release() {
    for (kind, store) in [("sqlite", None), ("postgres", Some(postgres()))] {
        let (mut gate, folder) = (Gate::on(store, &POLICY.replace("idle: 36500d", "idle: 1s")), fixture(kind));
        assert!(!folder.exists(), "a fixture is never rewritten");
        gate.restart();
        let mut facts = work(&mut gate);
        gate.kill();
        let is_kept = |name: &str| !["url", "store", "remit.db-shm"].contains(&name);
        copy_files(&gate.state(), &folder.join("state"), is_kept);
        let verified = gate.json(&["verify"]);
        (facts["head"], facts["events"]) = (verified["head"].clone(), verified["events"].clone());
        facts["calls"] = gate.json(&["replay"])["calls"].clone();
        fs::write(folder.join("facts.json"), format!("{facts:#}\n")).unwrap();
        let (path, written) = match &gate.store {
            Some(store) => {
                ("postgres/dump.sql", run(Command::new("pg_dump").args(["--schema=remit", "--no-owner", store])))
            }
            None => ("recordings/joins.jsonl", gate.run(&["export"])),
        };
        assert_eq!(written.err, "");
        // An older psql does not know `\restrict`.
        let is_portable = |line: &&str| !line.starts_with("\\restrict ") && !line.starts_with("\\unrestrict ");
        fs::write(fixture(path), written.out.split_inclusive('\n').filter(is_portable).collect::<String>()).unwrap();
    }
}

/// Leaves a session that went idle and two live ones, one of them a named key's. Returns what it takes to carry on.
fn work(gate: &mut Gate) -> Value {
    let agent_key = gate.read("agent.key");
    let mut idle = join(gate, &agent_key, "idle");
    assert_eq!(pay(&mut idle, 30, "of-idle"), "allow");
    idle.link.ask(
        "call.report",
        json!({"token": idle.token, "call": r#"pay {"amount":30,"key":"of-idle"}"#, "outcome": "ok"}),
    );
    assert_eq!(idle.authorize("open_file", json!({"path": "/customers"})), "allow");
    idle.report("ok", json!("Ann, Bob"));
    until(|| (gate.json(&["sessions"])["sessions"] == json!([])).then_some(()));
    gate.terminate();
    fs::write(gate.policy(), POLICY).unwrap();
    gate.restart();

    let mut chat = join(gate, &agent_key, "chat");
    assert_eq!(chat.authorize("profile", json!({})), "allow");
    chat.report("ok", json!({"card": CARD}));
    let mut aide = gate.admit("agent.delegate", json!({"token": chat.token, "role": "desk", "join": "aide"}));
    assert_eq!(pay(&mut aide, 60, "of-aide"), "allow");
    let approval = chat.hold("drafts");

    let terms = json!({"name": "shop", "kind": "agent", "roles": ["desk"], "subjects": ["ann"]});
    let key = gate.operator().ask("key.add", terms)["key"].clone();
    let mut till = join(gate, key.as_str().unwrap(), "till");
    assert_eq!(till.authorize("open_file", json!({"path": "/prices"})), "allow");
    json!({"idle": idle.id, "chat": chat.id, "aide": aide.id, "till": till.id, "key": key, "token": chat.token,
        "held": chat.call, "approval": approval})
}
