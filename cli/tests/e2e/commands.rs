//! What the commands print, and how they exit.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::harness::{Gate, POLICY, brief, refund, remit, run};

#[test]
fn held_calls_are_answered_from_a_script() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    let approval = agent.hold("logs");
    assert!(gate.run(&["approvals"]).out.contains(r#"erase {"what":"logs"}"#));
    assert_eq!(gate.run(&["approve", &approval]).code, 0);
    assert_eq!(brief(&agent.wait()), "allow");
    let again = gate.run(&["approve", &approval]);
    assert!(again.code == 1 && again.err.contains("is not waiting"), "{}", again.err);

    gate.json(&["deny", &agent.hold("backups"), "--note", "We need those."]);
    assert!(agent.wait()["reason"].as_str().unwrap().ends_with("We need those."));
    assert_eq!(gate.json(&["approvals"]), json!({"approvals": []}));
}

#[test]
fn sessions_are_listed_as_trees_and_revoked() {
    let gate = Gate::start(POLICY);
    let root = gate.open();
    let under =
        |token: &str, name: &str| gate.admit("agent.delegate", json!({"token": token, "role": "desk", "name": name}));
    let first = under(&root.token, "first");
    under(&root.token, "second");
    let mut deep = under(&first.token, "deep");
    gate.json(&["revoke", &first.id]);
    assert_eq!(deep.authorize("refund", refund(1)), "deny:identity");

    let listed = gate.run(&["sessions"]).out.replace(root.session(), "S");
    assert_eq!(
        listed.lines().skip(1).collect::<Vec<_>>(),
        [
            "S.0  desk      desk  live     0        0                Refund card_1.",
            "S.1    first   desk  revoked  0        0",
            "S.3      deep  desk  revoked  0        1",
            "S.2    second  desk  live     0        0",
        ]
    );
    gate.json(&["revoke", &root.id]);
    assert_eq!(gate.json(&["sessions"]), json!({"sessions": []}));
    assert_eq!(gate.json(&["sessions", "--ended", "5"])["sessions"][0]["agents"][2]["ended"], "revoked");
}

#[test]
fn an_agents_text_cannot_steer_the_terminal() {
    let gate = Gate::start(POLICY);
    let hostile = "\u{1b}[2J\u{9b}\r\n\u{202e}\u{e0041}";
    gate.admit("session.open", json!({"role": "desk", "name": hostile, "task": hostile})).hold(hostile);
    for args in [&["sessions"][..], &["approvals"], &["sessions", "--json"], &["approvals", "--json"]] {
        let out = gate.run(args).out;
        assert!(out.contains("[2J") && out.chars().all(|c| c == '\n' || (' '..='~').contains(&c)), "{out}");
    }
    assert_eq!(gate.json(&["approvals"])["approvals"][0]["args"]["what"], hostile);
}

#[test]
fn a_command_that_finds_no_daemon_says_how_to_start_one() {
    let mut gate = Gate::stopped(POLICY);
    let says_how = |gate: &Gate, command| {
        let ran = gate.run(&[command]);
        assert!(ran.code == 3 && ran.err.contains("remit serve --policy"), "{command}: {}", ran.err);
    };
    ["sessions", "approvals", "verify", "replay"].into_iter().for_each(|command| says_how(&gate, command));
    gate.restart();
    gate.kill();
    says_how(&gate, "sessions");
    assert_eq!(gate.run(&["verify"]).code, 0);
}

#[test]
fn a_port_or_a_state_folder_in_use_is_named() {
    let gate = Gate::start(POLICY);
    let twice = gate.run(&["serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0"]);
    assert!(twice.code == 1 && twice.err.contains(gate.state().to_str().unwrap()), "{}", twice.err);
    assert_eq!(gate.run(&["sessions"]).code, 0);

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let clash = gate.run(&["serve", "--policy", "policy.yaml", "--state", "other", "--listen", &address]);
    assert!(clash.code == 1 && clash.err.contains(&address), "{}", clash.err);
}

#[test]
fn a_bad_policy_gets_its_place_its_cause_and_advice() {
    let gate = Gate::stopped(&POLICY.replace("idempotency_key", "idempotence_key"));
    for command in [&["policy", "check", "policy.yaml"][..], &["serve", "--policy", "policy.yaml"]] {
        let ran = gate.run(command);
        assert!(
            ran.code == 1 && ran.err.contains("policy.yaml:12:5") && ran.err.contains("`idempotency_key`"),
            "{}",
            ran.err
        );
    }
    let ran = gate.run(&["policy", "check", "policy.yaml", "--json"]);
    assert_eq!((ran.code, &serde_json::from_str::<Value>(&ran.out).unwrap()["ok"]), (1, &json!(false)));
}

#[test]
fn a_policy_in_utf_16_loads_and_one_in_an_unmarked_encoding_says_where_it_is_not_text() {
    let gate = Gate::stopped(POLICY);
    let hash = gate.json(&["policy", "check", "policy.yaml"])["hash"].clone();
    let wide: Vec<u8> = format!("\u{feff}{POLICY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(gate.policy(), wide).unwrap();
    assert_eq!(gate.json(&["policy", "check", "policy.yaml"])["hash"], hash);

    std::fs::write(gate.policy(), [b"\n# caf\xe9\n", POLICY.as_bytes()].concat()).unwrap();
    assert!(gate.run(&["policy", "check", "policy.yaml"]).err.contains("policy.yaml:2:6: this is not UTF-8"));
}

#[test]
fn a_policy_with_a_hole_passes_with_a_warning() {
    let gate = Gate::stopped("version: 1\ntools: {spare: {effect: read}}\nroles: {}");
    let ran = gate.run(&["policy", "check", "policy.yaml"]);
    assert!(ran.code == 0 && ran.out.starts_with("policy.yaml:2:9: warning: `spare` is in no role\n"), "{}", ran.out);
    let warning = &gate.json(&["policy", "check", "policy.yaml"])["warnings"][0];
    assert_eq!([&warning["file"], &warning["line"], &warning["column"]], [&json!("policy.yaml"), &json!(2), &json!(9)]);
    let schema: Value = serde_json::from_str(&gate.run(&["policy", "schema"]).out).unwrap();
    assert_eq!(schema, remit_shared::policy::Policy::schema());
}

#[test]
fn each_command_s_help_opens_with_its_own_description() {
    let help = |words: &[&str]| run(remit().args(words).arg("--help")).out;
    for parent in [&[][..], &["policy"], &["keys"]] {
        let listing = help(parent);
        let (_, commands) = listing.split_once("Commands:\n").unwrap();
        let (commands, _) = commands.split_once("\n  help ").unwrap();
        for line in commands.lines() {
            let (name, description) = line.trim().split_once(' ').unwrap();
            assert_eq!(help(&[parent, &[name]].concat()).lines().next(), Some(description.trim()), "{name}");
        }
    }
}
