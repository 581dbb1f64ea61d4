//! What each kind of key may do.

use serde_json::json;

use crate::harness::{Gate, POLICY, brief};

const FORBIDDEN: i64 = -32001;

fn add(gate: &Gate, args: &[&str]) -> String {
    gate.json(&[&["keys", "add"], args].concat())["key"].as_str().unwrap().into()
}

#[test]
fn agents_and_operators_keep_to_their_own_methods() {
    let gate = Gate::start(POLICY);
    let agent = gate.open();
    assert_eq!(gate.operator().error("agent.close", json!({"token": agent.token})), FORBIDDEN);
    assert_eq!(gate.agents().error("watch", json!({})), FORBIDDEN);

    let mut own = gate.connect(&agent.token).unwrap();
    assert_eq!(own.error("agent.revoke", json!({"agent": agent.id})), FORBIDDEN);
    let call = json!({"token": agent.token, "call": "c", "tool": "open_file", "args": {"path": "a"}});
    assert_eq!(brief(&own.ask("call.authorize", call)), "allow");
}

#[test]
fn a_viewer_can_only_watch() {
    let gate = Gate::start(POLICY);
    let approval = gate.open().hold("logs");
    let mut viewer = gate.connect(&add(&gate, &["wall", "--kind", "viewer"])).unwrap();
    assert_eq!(viewer.ask("approval.list", json!({}))["approvals"][0]["approval"], approval);
    assert_eq!(viewer.error("approval.resolve", json!({"approval": approval, "verdict": "allow"})), FORBIDDEN);
    assert_eq!(viewer.error("gate.pause", json!({"paused": true})), FORBIDDEN);
    assert_eq!(viewer.error("key.add", json!({"name": "mine", "kind": "operator"})), FORBIDDEN);
}

#[test]
fn an_agent_key_opens_only_its_roles_for_its_subjects() {
    let gate = Gate::start(POLICY);
    let mut shop =
        gate.connect(&add(&gate, &["shop", "--kind", "agent", "--role", "desk", "--subject", "t1"])).unwrap();
    shop.ask("session.open", json!({"role": "desk", "subject": "t1"}));
    for params in
        [json!({"role": "desk", "subject": "t2"}), json!({"role": "desk"}), json!({"role": "boss", "subject": "t1"})]
    {
        assert_eq!(shop.error("session.open", params), FORBIDDEN);
    }
}

#[test]
fn an_answer_is_recorded_with_the_name_of_its_key() {
    let mut gate = Gate::start(POLICY);
    std::fs::write(gate.folder.path().join("night.key"), add(&gate, &["night-shift", "--kind", "operator"])).unwrap();
    let approval = gate.open().hold("logs");
    gate.restart();
    gate.json(&["deny", &approval, "--key-file", "night.key"]);

    let decision = gate.operator().ask("decision.list", json!({}))["decisions"][0]["decision"].clone();
    assert_eq!(gate.operator().ask("decision.describe", json!({"decision": decision}))["answer"]["by"], "night-shift");
}

#[test]
fn a_revoked_key_stops_working_on_an_open_connection_and_for_good() {
    let mut gate = Gate::start(POLICY);
    let key = add(&gate, &["temp", "--kind", "operator"]);
    let mut link = gate.connect(&key).unwrap();
    link.ask("policy.status", json!({}));
    gate.json(&["keys", "revoke", "temp"]);
    assert_eq!(link.error("policy.status", json!({})), FORBIDDEN);
    gate.restart();
    assert!(gate.connect(&key).is_err());
    assert_eq!(gate.run(&["keys", "revoke", "operator"]).code, 1);
}

#[test]
fn no_key_or_token_is_stored() {
    let mut gate = Gate::alone(POLICY);
    let secrets = [gate.open().token, add(&gate, &["temp", "--kind", "agent"]), gate.read("agent.key")];
    gate.kill();
    let files = ["remit.db", "remit.db-wal"].map(|name| std::fs::read(gate.state().join(name)).unwrap_or_default());
    let stored = String::from_utf8_lossy(&files.concat()).into_owned();
    assert!(stored.contains("Refund card_1."));
    assert!(secrets.iter().all(|secret| !stored.contains(secret)));
}

#[test]
fn revoking_a_key_ends_its_agents_and_a_new_key_of_that_name_does_not_bring_them_back() {
    let mut gate = Gate::start(POLICY);
    let mut shop = gate.connect(&add(&gate, &["shop", "--kind", "agent"])).unwrap();
    let [busy, idle] =
        ["busy", "idle"].map(|join| shop.ask("session.open", json!({"role": "desk", "join": join, "reopen": true})));
    let child = shop.ask("agent.delegate", json!({"token": busy["token"], "role": "desk"}));
    shop.ask("call.authorize", json!({"token": child["token"], "call": "h", "tool": "erase", "args": {"what": "x"}}));
    shop.ask("agent.close", json!({"token": idle["token"], "idle": true}));
    let other = gate.open();

    gate.json(&["keys", "revoke", "shop"]);
    assert_eq!(gate.json(&["approvals"])["approvals"], json!([]));
    let live = gate.json(&["sessions"])["sessions"].clone();
    assert_eq!((live.as_array().unwrap().len(), &live[0]["session"]), (1, &json!(other.session())));

    let again = add(&gate, &["shop", "--kind", "agent"]);
    gate.restart();
    let mut shop = gate.connect(&again).unwrap();
    for agent in [&busy, &child, &idle] {
        let call = json!({"token": agent["token"], "call": "c", "tool": "open_file", "args": {"path": "a"}});
        assert_eq!(brief(&shop.ask("call.authorize", call)), "deny:identity");
    }
    assert_ne!(shop.ask("session.open", json!({"role": "desk", "join": "idle"}))["session"], idle["session"]);
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));
}

#[test]
fn a_join_name_belongs_to_one_key() {
    let gate = Gate::start(POLICY);
    let mut links = ["a", "b"].map(|name| gate.connect(&add(&gate, &[name, "--kind", "agent"])).unwrap());
    let mut join =
        |key: usize| links[key].ask("session.open", json!({"role": "desk", "join": "chat"}))["session"].clone();
    let sessions = [0, 1, 0, 1].map(&mut join);
    assert_ne!(sessions[0], sessions[1]);
    assert_eq!(sessions[..2], sessions[2..]);
}

#[test]
fn replacing_the_first_agent_key_ends_its_agents_for_good() {
    let mut gate = Gate::start(POLICY);
    let mut old = gate.open();
    std::fs::remove_file(gate.state().join("agent.key")).unwrap();
    gate.restart();
    let mut new = gate.open();
    gate.restart();
    for (agent, verdict) in [(&mut old, "deny:identity"), (&mut new, "allow")] {
        agent.link = gate.agents();
        assert_eq!(agent.authorize("open_file", json!({"path": "a"})), verdict);
    }
}
