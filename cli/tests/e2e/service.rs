//! The daemon as a service: its shutdown, its log, and what it tells systemd.

mod socket;
mod upgrade;

use std::fs::File;
use std::os::unix::net::UnixDatagram;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;

use crate::harness::{Gate, Link, POLICY, brief, fresh, remit, run};

const SERVE: [&str; 5] = ["serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0"];

/// The replies before the close frame, which must say that the daemon is going away.
fn last_replies(mut link: Link) -> usize {
    let mut replies = 0;
    loop {
        match link.0.read().unwrap() {
            Message::Close(frame) if frame.as_ref().unwrap().code == CloseCode::Away => return replies,
            reply => assert!(reply.to_text().unwrap().contains(r#""verdict":"allow""#), "{reply}"),
        }
        replies += 1;
    }
}

#[test]
fn at_shutdown_every_committed_decision_is_answered() {
    let mut gate = Gate::start(POLICY);
    let mut agents: Vec<_> = (0..8).map(|_| gate.open()).collect();
    for id in 0..200 {
        for agent in &mut agents {
            let call = json!({"token": agent.token, "call": fresh(), "tool": "open_file", "args": {"path": "a"}});
            agent.link.send(id, "call.authorize", call);
        }
    }
    assert_eq!(brief(&agents[0].link.receive()["result"]), "allow");
    let readers = agents.into_iter().map(|agent| std::thread::spawn(|| last_replies(agent.link)));
    let readers: Vec<_> = readers.collect();
    assert_eq!(gate.terminate(), Some(0));
    let answered: usize = readers.into_iter().map(|reader| reader.join().unwrap()).sum();
    assert_eq!(gate.json(&["replay"])["calls"], 1 + answered);
    assert!(!gate.state().join("url").exists());
}

#[test]
fn at_shutdown_a_held_call_is_left_unanswered_and_a_deaf_client_is_not_waited_for() {
    let mut gate = Gate::start(POLICY);
    let mut agent = gate.open();
    let approval = agent.hold("logs");
    let mut waiting = gate.agents();
    waiting.send(2, "call.await", agent.last_call());
    waiting.ask("role.tools", json!({"role": "desk", "tools": []}));
    assert_eq!(gate.terminate(), Some(0));
    assert_eq!(last_replies(waiting), 0);

    gate.restart();
    gate.json(&["approve", &approval]);
    agent.link = gate.agents();
    assert_eq!(brief(&agent.wait()), "allow");
}

#[test]
fn after_a_shutdown_the_database_file_alone_holds_the_sealed_record() {
    let (mut gate, copy) = (Gate::alone(POLICY), Gate::on(None, POLICY));
    assert_eq!(gate.open().authorize("open_file", json!({"path": "a"})), "allow");
    assert_eq!(gate.terminate(), Some(0));
    std::fs::create_dir(copy.state()).unwrap();
    std::fs::copy(gate.state().join("remit.db"), copy.state().join("remit.db")).unwrap();
    assert_eq!(copy.json(&["verify"]), gate.json(&["verify"]));
    let last = "SELECT body FROM events ORDER BY rowid DESC";
    let last: String = copy.database().query_row(last, [], |row| row.get(0)).unwrap();
    assert!(last.contains("sealed"), "{last}");
}

#[test]
fn an_agents_text_cannot_forge_or_steer_the_log() {
    for format in ["text", "json"] {
        let mut gate = Gate::stopped(&format!("{POLICY}mode: audit\n"));
        let log = gate.folder.path().join("log");
        gate.launch(gate.command(&SERVE).args(["--log-format", format]).stderr(File::create(&log).unwrap()));
        gate.open().authorize("x\"}\nforged\u{1b}[2J\u{9b}\u{202e}", json!({}));
        assert_eq!(gate.terminate(), Some(0));

        let log = std::fs::read_to_string(log).unwrap();
        assert!(log.contains("forged") && !log.contains("\nforged"), "{log}");
        assert!(log.chars().all(|c| c == '\n' || (' '..='~').contains(&c)), "{log}");
        if format == "json" {
            let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            assert!(lines.iter().all(|line| ["timestamp", "level", "message"].iter().all(|key| line[key].is_string())));
            assert!(lines.iter().any(|line| line["message"] == "listening" && line["url"].is_string()), "{log}");
        }
    }
}

#[test]
fn a_json_log_also_says_why_the_daemon_did_not_start() {
    let ran = run(Gate::stopped("version: 1\ntols: {}\n").command(&SERVE).args(["--log-format", "json"]));
    let line: Value = serde_json::from_str(&ran.err).unwrap();
    assert_eq!((ran.code, &line["level"]), (1, &json!("ERROR")));
    assert!(line["cause"].as_str().unwrap().contains("policy.yaml:2:1"), "{line}");
}

#[test]
fn systemd_is_told_when_the_daemon_is_ready() {
    let mut gate = Gate::stopped(POLICY);
    let path = gate.folder.path().join("notify");
    let systemd = UnixDatagram::bind(&path).unwrap();
    systemd.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    gate.launch(gate.command(&SERVE).env("NOTIFY_SOCKET", path).stderr(Stdio::null()));
    let mut message = [0; 64];
    let length = systemd.recv(&mut message).unwrap();
    assert_eq!(&message[..length], b"READY=1\n");
}

#[test]
fn bash_completes_commands_and_flags() {
    let complete = |words: &str| {
        let script = format!(
            r#"eval "$("$0" completions bash)"; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _remit remit "${{COMP_WORDS[COMP_CWORD]}}" ""; echo "${{COMPREPLY[*]}}""#
        );
        run(Command::new("bash").args(["-c", &script, env!("CARGO_BIN_EXE_remit")])).out
    };
    assert_eq!(complete("remit appro"), "approvals approve\n");
    assert_eq!(complete("remit serve --tls"), "--tls-cert --tls-key\n");
    assert_eq!(run(remit().args(["completions", "csh"])).code, 2);
}
