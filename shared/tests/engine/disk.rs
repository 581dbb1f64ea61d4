//! What an adapter reads from the disk for a call: its `scripts` and `places`.

use remit_shared::engine::{MemoryEngine, Request};
use remit_shared::limits::{MAX_ALL_SCRIPTS_BYTES, MAX_PLACES};
use remit_shared::protocol::{Authorize, OpenSession};
use remit_shared::record::{Payload, Salt};
use serde_json::{Value, json};

use crate::gate::{Gate, assert_rejected, params, policy};

const POLICY: &str = "
tools:
  save: {effect: write, args: {to: {type: path, in: [$repository, $temp]}}}
  run: {effect: write, approval: always, args: {line: {type: command}}}
  hidden: {effect: write, args: {line: {type: command, secret: true}}}
";

fn request(tool: &str, mut more: Value) -> Authorize {
    (more["token"], more["call"], more["tool"]) = (json!(""), json!("c"), json!(tool));
    more["args"] = json!({"line": "sh t.sh"});
    params(&more)
}

fn recorded(request: Authorize) -> Payload {
    let mut gate = MemoryEngine::new(policy(POLICY));
    let agent = gate.open(OpenSession { role: "main".into(), ..OpenSession::default() }).unwrap();
    gate.decide(&agent, request).unwrap();
    gate.events().last().unwrap().change.payload().unwrap().clone()
}

#[test]
fn a_calls_places_replace_the_sessions_which_outlast_a_reload() {
    let gate = Gate::new(POLICY);
    let main =
        gate.open(json!({"role": "main", "cwd": "/app/web", "places": {"repository": ["/app"], "temp": ["/tmp"]}}));
    gate.reload(POLICY);
    for (to, by_session, by_call) in
        [("/app/a", "allow", "allow"), ("/wip/a", "deny arguments", "allow"), ("/tmp/a", "allow", "deny arguments")]
    {
        main.call("save", json!({"to": to})).is(by_session);
        main.call_with("save", json!({"to": to}), json!({"places": {"repository": ["/app", "/wip"]}})).is(by_call);
    }
}

#[test]
fn a_grant_is_for_the_scripts_that_were_sent() {
    let gate = Gate::new(POLICY);
    let main = gate.main();
    let run = |text: &str| main.call_with("run", json!({"line": "sh t.sh"}), json!({"scripts": {"t.sh": text}}));
    run("make").is("ask approval").approve();
    run("make install").is("ask approval");
    run("make").is("allow");
}

#[test]
fn a_call_stores_only_the_parts_that_it_has() {
    assert_eq!(recorded(request("run", json!({}))).content().unwrap().1, r#"{"args":{"line":"sh t.sh"}}"#);
    let whole = recorded(request("run", json!({"scripts": {"t.sh": null}, "places": {"temp": ["/tmp"]}})));
    let expected = r#"{"args":{"line":"sh t.sh"},"scripts":{"t.sh":null},"places":{"temp":["/tmp"]}}"#;
    assert_eq!(whole.content().unwrap().1, expected);
}

#[test]
fn a_script_is_encrypted_and_never_shown() {
    let scripts = json!({"scripts": {"t.sh": "set -e\nP=hT9x2Lq8vZw4 make\n"}});
    let input = recorded(request("run", scripts.clone()));
    let shown = input.shown().json().unwrap().to_string();
    assert!(input.is_secret() && shown.contains("args") && !shown.contains("hT9x2Lq8vZw4"), "{shown}");
    let input = recorded(request("hidden", scripts));
    assert_eq!(input.shown().json().unwrap().to_string(), r#"{"args":{"line":"[secret]"}}"#);
}

#[test]
fn malformed_or_oversized_parts_are_refused() {
    for (more, cause) in [
        (json!({"scripts": ["t.sh"]}), "`scripts` must map"),
        (json!({"scripts": {"t.sh": 1}}), "`scripts` must map"),
        (json!({"scripts": {"t.sh": "a".repeat(MAX_ALL_SCRIPTS_BYTES)}}), "`scripts` may hold"),
        (json!({"places": {"tmp": ["/tmp"]}}), "`places` must map"),
        (json!({"places": {"temp": ["tmp"]}}), "`places.temp` must be an absolute path"),
        (json!({"places": {"repository": vec!["/a"; MAX_PLACES + 1]}}), "`places.repository` may hold"),
    ] {
        assert_rejected(Request::new(request("run", more), Salt::default()), cause);
    }
    assert_rejected(Gate::new(POLICY).try_open(json!({"role": "main", "places": []})), "`places` must map");
}
