//! The methods with which a policy is tried on recorded sessions and then published.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::harness::{Gate, POLICY, refund};

const REFUSED: i64 = -32002;
const FORBIDDEN: i64 = -32001;

#[test]
fn an_export_holds_the_chosen_sessions_as_the_command_writes_them() {
    let mut gate = Gate::start(POLICY);
    let (mut first, mut second) = (gate.open(), gate.open());
    first.authorize("refund", refund(5));
    gate.save(&POLICY.replace("max: 100", "max: 7"));
    first.authorize("refund", refund(8));
    second.authorize("refund", refund(6));
    // Or a seal could fall between two exports.
    gate.terminate();
    gate.restart();
    let export = |selection: Value| gate.operator().ask("session.export", selection)["recording"].clone();
    assert_eq!(export(json!({"sessions": [first.session()]})), gate.run(&["export", "--session", first.session()]).out);
    assert_eq!(export(json!({})), gate.run(&["export"]).out);
    assert!(!export(json!({"subject": "nobody"})).as_str().unwrap().contains("refund"));
    for missing in ["nope", "gate"] {
        assert_eq!(gate.operator().error("session.export", json!({"sessions": [missing]})), REFUSED);
    }
    assert_eq!(gate.agents().error("session.export", json!({})), FORBIDDEN);
}

#[test]
fn an_export_is_refused_if_it_is_too_large_or_was_altered() {
    let gate = Gate::start(POLICY);
    let (mut large, mut altered) = (gate.open(), gate.open());
    let refusal = |session: &str| {
        let mut link = gate.operator();
        link.send(1, "session.export", json!({"sessions": [session]}));
        link.receive()["error"]["message"].as_str().unwrap().to_owned()
    };
    altered.authorize("refund", refund(5));
    gate.alter("UPDATE payloads SET body = '{\"args\":{}}'");
    assert!(refusal(altered.session()).contains("was altered"));
    (0..5).for_each(|_| _ = large.authorize("unlisted", json!({"text": "x".repeat(13 << 20)})));
    assert!(refusal(large.session()).contains("more than 64 MiB"));
}

#[test]
fn publishing_keeps_the_link_and_the_permissions_and_names_the_key() {
    let mut gate = Gate::on(None, POLICY);
    let real = gate.folder.path().join("real.yaml");
    fs::rename(gate.policy(), &real).and_then(|()| symlink(&real, gate.policy())).unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    gate.restart();
    let key = gate.operator().ask("key.add", json!({"name": "night", "kind": "operator"}));
    let mut night = gate.connect(key["key"].as_str().unwrap()).unwrap();
    let (live, draft) = (night.ask("policy.read", json!({})), POLICY.replace("max: 100", "max: 7"));
    assert_eq!(live["text"], POLICY);

    gate.reload(|| _ = night.ask("policy.publish", json!({"text": draft, "base": live["fingerprint"]})));
    assert_eq!(gate.open().authorize("refund", refund(8)), "deny:ceiling");
    assert!(gate.policy().is_symlink());
    assert_eq!(fs::read_to_string(&real).unwrap(), draft);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    let published = json!({"policy_published": {"hash": gate.status()["hash"], "by": "night"}});
    assert_eq!(publications(&gate), [published]);
    assert_eq!(gate.run(&["verify"]).code, 0);
}

#[test]
fn a_bad_text_a_stale_base_and_a_lesser_key_publish_nothing() {
    let gate = Gate::alone(POLICY);
    let key = gate.operator().ask("key.add", json!({"name": "wall", "kind": "viewer"}));
    let mut viewer = gate.connect(key["key"].as_str().unwrap()).unwrap();
    let base = viewer.ask("policy.read", json!({}))["fingerprint"].clone();
    let good = json!({"text": POLICY.replace("max: 100", "max: 7"), "base": base});
    assert_eq!(viewer.error("policy.publish", good.clone()), FORBIDDEN);
    assert_eq!(gate.agents().error("policy.publish", good.clone()), FORBIDDEN);
    assert_eq!(gate.agents().error("policy.read", json!({})), FORBIDDEN);
    assert_eq!(
        gate.operator().error("policy.publish", json!({"text": "version: 1\ntoals: {}", "base": base})),
        REFUSED
    );
    assert_eq!(fs::read_to_string(gate.policy()).unwrap(), POLICY);

    let theirs = format!("{POLICY}# theirs\n");
    fs::write(gate.policy(), &theirs).unwrap();
    assert_eq!(gate.operator().error("policy.publish", good), REFUSED);
    assert_eq!(fs::read_to_string(gate.policy()).unwrap(), theirs);
    assert!(publications(&gate).is_empty());
}

fn publications(gate: &Gate) -> Vec<Value> {
    let bodies = gate.select("SELECT body FROM events WHERE body LIKE '{\"policy_published%'");
    bodies.iter().map(|body| serde_json::from_str(body).unwrap()).collect()
}
