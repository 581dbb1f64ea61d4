//! What a release stored opens whole. A folder in `tests/fixtures` holds each format version, and is never rewritten.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Agent, Gate, brief, until};

const VERSIONS: [u32; 2] = [1, 2];
const STATE_FILES: [&str; 2] = ["remit.db", "secrets.key"];
/// Nothing in it expires while Remit is in use.
const POLICY: &str = "\
version: 1
tools:
  profile: {effect: read, secret: [card], vouches: {account: [account]}}
  open_file: {effect: read, args: {path: {type: path}}}
  post: {effect: send, asked_by: any, args: {text: {type: text}}}
  erase: {effect: delete, asked_by: any, approval: always, args: {what: {type: text}}}
  pay:
    effect: pay
    asked_by: [pay]
    args: {account: {type: text, target: account}, amount: {type: money, max: 100}, key: {type: text}}
    idempotency_key: key
    cost: {usd: amount}
roles:
  desk: {root: true, tools: ['*'], delegates: {roles: [desk]}, budget: {usd: 100}}
budgets:
  - {name: century, meter: usd, limit: 150, per: 36500d, by: subject}
  - {name: ever, meter: usd, limit: 170, by: all}
compositions:
  - {name: leak, across: subject, within: 36500d, pattern: [{action: open_file}, {action: post}]}
approvals: {timeout: 36500d}
limits: {idle: 36500d, keys: 36500d, in_flight: 36500d}
";
const CARD: &str = "4000-9876-5432-1098";

fn fixture(version: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/v{version}"))
}

fn open(gate: &Gate, subject: &str) -> Agent {
    gate.admit("session.open", json!({"role": "desk", "task": "Pay acct_1.", "subject": subject}))
}

fn pay(agent: &mut Agent, account: &str, amount: u32, key: &str) -> String {
    agent.authorize("pay", json!({"account": account, "amount": amount, "key": key}))
}

fn restore(version: u32) -> (Gate, Value) {
    let read = |name: &str| fs::read(fixture(version).join(name)).unwrap();
    let gate = Gate::on(None, str::from_utf8(&read("policy.yaml")).unwrap());
    DirBuilder::new().mode(0o700).create(gate.state()).unwrap();
    STATE_FILES.iter().for_each(|name| fs::write(gate.state().join(name), read(name)).unwrap());
    (gate, serde_json::from_slice(&read("facts.json")).unwrap())
}

/// Later versions may add fields.
fn assert_holds(found: &Value, expected: &Value) {
    expected.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(&found[field], value, "{field}"));
}

#[test]
fn a_database_of_each_version_opens_whole_and_still_binds() {
    VERSIONS.into_iter().for_each(carry_on_from);
}

fn carry_on_from(version: u32) {
    let (mut gate, facts) = restore(version);
    let text = |field: &str| facts[field].as_str().unwrap().to_owned();
    let head = facts["verified"]["head"].as_str().unwrap();
    assert_holds(&gate.json(&["verify", "--head", head]), &facts["verified"]);
    assert_holds(&gate.json(&["replay"]), &json!({"calls": facts["calls"], "changed": []}));

    assert_holds(&gate.json(&["stats", "--since", "1970-01-02"]), &json!({"approved": 1, "refused": 1, "lapsed": 1}));
    assert!(gate.run(&["log", "--type", "key_added"]).out.contains("key=wall by=operator"));
    gate.run(&["export", "--output", "all.jsonl"]);
    assert_eq!(gate.json(&["verify", "all.jsonl", "--head", head])["covered"], facts["verified"]["events"]);

    gate.restart();
    assert!(gate.connect(&text("key")).is_ok() && gate.connect(&text("revoked_key")).is_err());
    let resume = |token| Agent { link: gate.agents(), id: String::new(), token: text(token), call: text("held") };
    let (mut old, mut new, mut other) = (resume("token"), open(&gate, "ann"), open(&gate, "bob"));
    gate.json(&["approve", gate.json(&["approvals"])["approvals"][0]["approval"].as_str().unwrap()]);
    assert_eq!(brief(&old.wait()), "allow");
    // A new agent, whose call ids cannot meet the stored ones.
    let mut old = gate.admit("agent.delegate", json!({"token": old.token, "role": "desk"}));
    for (verdict, expected) in [
        (pay(&mut resume("revoked_token"), "acct_1", 1, "new"), "deny:identity"),
        (pay(&mut new, "acct_1", 1, "pruned"), "deny:idempotency"),
        (pay(&mut new, "acct_1", 1, "erased"), "deny:idempotency"),
        (new.authorize("post", json!({"text": "hello"})), "deny:composition"),
        (other.authorize("post", json!({"text": "hello"})), "allow"),
        // What is left of the session's budget, of the subject's, and of everyone's.
        (pay(&mut old, "acct_vouched", 41, "a"), "deny:budget"),
        (pay(&mut old, "acct_vouched", 40, "a"), "allow"),
        (pay(&mut new, "acct_1", 21, "b"), "deny:budget"),
        (pay(&mut new, "acct_1", 20, "b"), "allow"),
        (pay(&mut other, "acct_1", 21, "c"), "deny:budget"),
        (pay(&mut other, "acct_1", 20, "c"), "allow"),
    ] {
        assert_eq!(verdict, expected);
    }
    let stopped = open(&gate, "stopped").authorize("profile", json!({}));
    assert_eq!(stopped, if version == 1 { "allow" } else { "deny:identity" });
    assert_eq!(old.authorize("post", json!({"text": CARD})), "deny:composition");
    let last = gate.operator().ask("decision.list", json!({"limit": 1}))["decisions"][0]["decision"].clone();
    assert_eq!(gate.operator().ask("decision.describe", json!({"decision": last}))["args"]["text"], "[secret]");
    assert_eq!(gate.run(&["verify", "--head", head]).code, 0);
}

#[test]
fn a_recording_of_each_version_opens_whole() {
    for version in VERSIONS {
        let ((gate, facts), file) = (restore(version), fixture(version).join("recording.jsonl"));
        let file = file.to_str().unwrap();
        assert_holds(&gate.json(&["verify", file]), &facts["recorded"]);
        assert_holds(&gate.json(&["replay", file]), &json!({"calls": facts["calls"], "changed": []}));
    }
}

#[test]
fn the_current_version_has_a_fixture() {
    let version = Gate::alone(POLICY).database().query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap();
    assert!(
        VERSIONS.contains(&version),
        "add it to VERSIONS, and run `cargo test --test e2e -- --ignored store_the_current_version`"
    );
}

#[test]
#[ignore = "makes the fixture of a new format version"]
fn store_the_current_version() {
    let mut gate = Gate::alone(POLICY);
    leave_to_retention(&mut gate, "pruned", ["--prune-after", "1ms"], 10);
    leave_to_retention(&mut gate, "erased", ["--erase-after", "1ms"], 20);
    let_time_pass(&gate);
    reopen_with_secrets(&gate);
    let mut facts = work(&gate);
    assert_eq!(gate.terminate(), Some(0));

    let folder = fixture(gate.database().query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap());
    assert!(!folder.exists(), "this version has its fixture");
    fs::create_dir_all(&folder).unwrap();
    let recording = folder.join("recording.jsonl").to_str().unwrap().to_owned();
    assert_eq!(gate.run(&["export", "--output", &recording]).code, 0);
    facts["verified"] = gate.json(&["verify"]);
    facts["recorded"] = gate.json(&["verify", &recording]);
    facts["calls"] = gate.json(&["replay"])["calls"].clone();
    STATE_FILES.iter().for_each(|name| _ = fs::copy(gate.state().join(name), folder.join(name)).unwrap());
    fs::write(folder.join("policy.yaml"), POLICY).unwrap();
    fs::write(folder.join("facts.json"), format!("{facts:#}\n")).unwrap();
}

fn has_event(gate: &Gate, kind: &str) -> Option<()> {
    gate.database().query_row("SELECT 1 FROM events WHERE body GLOB '{\"' || ? || '\"*'", [kind], |_| Ok(())).ok()
}

fn leave_to_retention(gate: &mut Gate, fate: &str, flags: [&'static str; 2], amount: u32) {
    let mut agent = open(gate, "ann");
    assert_eq!(pay(&mut agent, "acct_1", amount, fate), "allow");
    agent.report("ok", json!("paid"));
    agent.link.ask("agent.close", json!({"token": agent.token}));
    gate.flags = flags.into();
    gate.restart();
    let is_swept = || gate.database().query_row("SELECT 1 FROM sweeps", [], |_| Ok(())).is_err();
    until(|| has_event(gate, fate).filter(|()| is_swept()));
    gate.flags.clear();
    gate.restart();
}

/// Under a published policy of short times, a call goes overdue, a question lapses and an agent expires.
fn let_time_pass(gate: &Gate) {
    let hasty = POLICY.replace("timeout: 36500d", "timeout: 1ms").replace("in_flight: 36500d", "in_flight: 1ms");
    let base = gate.operator().ask("policy.read", json!({}))["fingerprint"].clone();
    gate.reload(|| _ = gate.operator().ask("policy.publish", json!({"text": hasty, "base": base})));
    let mut agent = open(gate, "cy");
    agent.authorize("open_file", json!({"path": "/notes"}));
    agent.hold("notes");
    gate.admit("agent.delegate", json!({"token": agent.token, "role": "desk", "ttl": "1ms"}));
    until(|| has_event(gate, "overdue").and(has_event(gate, "lapsed")));
    agent.link.ask("agent.close", json!({"token": agent.token}));
    gate.save(POLICY);
}

/// A session has a credential in its task and an unread result, and is reopened after going idle and after a revocation.
fn reopen_with_secrets(gate: &Gate) {
    let task = format!("Log in with ghp_{}.", "Q7r2".repeat(9));
    let chat = json!({"role": "desk", "task": task, "subject": "di", "join": "chat", "reopen": true});
    let mut agent = gate.admit("session.open", chat.clone());
    agent.link.ask("agent.close", json!({"token": agent.token, "idle": true}));
    assert_eq!(agent.authorize("profile", json!({})), "allow");
    agent.link.ask("call.report", json!({"token": agent.token, "call": agent.call, "outcome": "ok", "unread": true}));
    gate.json(&["revoke", &agent.id]);
    assert_eq!(gate.admit("session.open", chat).id, agent.id);
}

/// Leaves a live session with a held call, and returns what it takes to carry on.
fn work(gate: &Gate) -> Value {
    let (mut lead, mut operator) = (open(gate, "ann"), gate.operator());
    assert_eq!(lead.authorize("profile", json!({})), "allow");
    lead.report("ok", json!({"card": CARD, "account": "acct_vouched"}));
    lead.link.ask("session.say", json!({"token": lead.token, "text": format!("Never show {CARD}.")}));
    let terms = json!({"token": lead.token, "role": "desk", "name": "helper", "task": "Read.", "budget": {"usd": 70}});
    let mut helper = gate.admit("agent.delegate", terms);
    assert_eq!(helper.authorize("open_file", json!({"path": "/customers"})), "allow");
    helper.report("ok", json!("Pay acct_2."));
    assert_eq!(lead.authorize("post", json!({"text": "customers"})), "deny:composition");
    let asked = helper.decide("pay", json!({"account": "acct_2", "amount": 60, "key": "live"}));
    gate.json(&["approve", asked["approval"].as_str().unwrap(), "--for", "session"]);
    assert_eq!(brief(&helper.wait()), "allow");
    helper.report("unknown", json!(null));
    let lift = operator.ask("agent.describe", json!({"agent": lead.id}))["lifts"][0]["id"].clone();
    operator.ask("lift.revoke", json!({"session": lead.session(), "lift": lift}));
    gate.json(&["revoke", &helper.id]);
    gate.json(&["deny", &lead.hold("books"), "--note", "Keep them."]);
    for action in ["pause", "resume"] {
        gate.json(&[action, lead.session()]);
        gate.json(&[action, "--all"]);
        gate.json(&[action, "--subject", "ann"]);
    }
    gate.json(&["pause", "--subject", "stopped"]);
    let [key, revoked_key] =
        ["wall", "gone"].map(|name| operator.ask("key.add", json!({"name": name, "kind": "viewer"})));
    operator.ask("key.revoke", json!({"name": "gone"}));
    lead.hold("drafts");
    json!({"token": lead.token, "held": lead.call, "revoked_token": helper.token, "key": key["key"],
        "revoked_key": revoked_key["key"]})
}
