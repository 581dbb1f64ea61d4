//! A server ends with the command that started it, also from behind a launcher.

use std::io::Write;
use std::process::Stdio;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use super::{POLICY, lines, next};
use crate::harness::{Gate, fresh, run, signal};

/// After a first message its child ignores its input and SIGTERM, and holds the pipe `$0` open while it lives.
const LAUNCHER: &str = r#"sh -c 'trap "" TERM; read -r _; exec 3> "$0"; echo started >&3; exec sleep 120' "$0"; true"#;

#[test]
fn a_server_behind_a_launcher_is_ended() {
    let gate = Gate::stopped(POLICY);
    let (proxy, init) = (&["mcp", "--role", "desk"][..], &["policy", "init", "--timeout", "1s"][..]);
    let endings = [(proxy, None), (proxy, Some("TERM")), (proxy, Some("HUP")), (proxy, Some("KILL")), (init, None)];
    for (command, ending) in endings.into_iter().chain([(init, Some("INT"))]) {
        let pipe = gate.folder.path().join(fresh());
        run(std::process::Command::new("mkfifo").arg(&pipe));
        let mut command = gate.command(command);
        command.args(["--", "sh", "-c", LAUNCHER]).arg(&pipe).stdin(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let mut input = process.stdin.take().unwrap();
        writeln!(input, r#"{{"method":"notifications/initialized"}}"#).unwrap();
        let server = lines(std::fs::File::open(&pipe).unwrap());
        assert_eq!(next(&server), "started");
        match ending {
            Some(name) => signal(name, process.id()),
            None => drop(input),
        }
        process.wait().unwrap();
        assert_eq!(server.recv_timeout(Duration::from_secs(30)), Err(RecvTimeoutError::Disconnected), "{ending:?}");
    }
}
