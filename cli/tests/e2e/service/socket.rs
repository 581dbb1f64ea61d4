//! Local clients reach the daemon by a Unix socket, and never by its port.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::SERVE;
use crate::harness::{Gate, POLICY, run};
use crate::monitoring::port;

#[test]
fn a_dead_daemons_port_is_not_tried() {
    let mut gate = Gate::start(POLICY);
    assert_eq!(gate.run(&["approvals"]).code, 0);
    gate.kill();
    let successor = TcpListener::bind(("127.0.0.1", port(&gate))).unwrap();
    successor.set_nonblocking(true).unwrap();
    let with_stale_socket = gate.run(&["approvals"]);
    fs::remove_file(gate.state().join("remit.sock")).unwrap();
    for ran in [with_stale_socket, gate.run(&["approvals"]), gate.run(&["approvals", "--key-file", "state/agent.key"])]
    {
        assert!(ran.code == 3 && ran.err.contains("no daemon is running at unix:"), "{}", ran.err);
    }
    assert_eq!(successor.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn the_state_folder_may_have_any_path() {
    let mut gate = Gate::stopped(POLICY);
    let state = gate.folder.path().join("long name ".repeat(20)).join("é".repeat(100));
    fs::create_dir_all(&state).unwrap();
    std::os::unix::fs::symlink(&state, gate.state()).unwrap();
    let url = format!("unix:{}/remit.sock", state.display());
    // The second start finds the socket of the first.
    for _ in 0..2 {
        gate.kill();
        let _ = fs::remove_file(state.join("url"));
        gate.launch(gate.command(&SERVE).env("REMIT_STATE", &state).stderr(Stdio::null()));
        assert_eq!(run(gate.command(&["sessions"]).env("REMIT_STATE", &state)).err, "");
        assert_eq!(gate.run(&["sessions", "--url", &url, "--key-file", "state/operator.key"]).err, "");
    }
    assert_eq!(gate.terminate(), Some(0));
    assert!(!state.join("remit.sock").exists());
}

#[test]
fn another_socket_serves_users_who_cannot_enter_the_state_folder() {
    let mut gate = Gate::stopped(POLICY);
    fs::set_permissions(gate.folder.path(), Permissions::from_mode(0o755)).unwrap();
    gate.flags = vec!["--socket", "public.sock"];
    gate.restart();
    gate.restart();
    let socket = gate.folder.path().join("public.sock");
    assert_eq!(socket.metadata().unwrap().permissions().mode() & 0o777, 0o666);
    let by_socket = |command: &[&str], key| {
        gate.run(&[command, &["--state", "elsewhere", "--url", "unix:public.sock", "--key-file", key]].concat())
    };
    assert_eq!(by_socket(&["sessions"], "state/operator.key").code, 0);
    assert!(by_socket(&["sessions"], "state/url").err.contains("does not accept this key"));

    // A hook runs in another folder.
    assert_eq!(by_socket(&["install", "claude-code", "--settings", "settings.json"], "state/agent.key").code, 0);
    let settings = fs::read_to_string(gate.folder.path().join("settings.json")).unwrap();
    assert!(settings.contains(&format!("unix:{}", socket.canonicalize().unwrap().display())), "{settings}");
    assert_eq!(gate.terminate(), Some(0));
    assert!(!socket.exists());
}

#[test]
fn a_socket_replaces_nothing_and_is_not_put_where_others_could_replace_it() {
    let (running, gate) = (Gate::start(POLICY), Gate::stopped(POLICY));
    let open = gate.folder.path().join("open");
    fs::create_dir(&open).unwrap();
    fs::set_permissions(&open, Permissions::from_mode(0o1777)).unwrap();
    fs::set_permissions(gate.folder.path(), Permissions::from_mode(0o755)).unwrap();
    for (path, cause) in [
        (open.join("remit.sock"), "other users can write to its folder"),
        (gate.policy(), "something else has that name"),
        (running.state().join("remit.sock"), "another program listens there"),
        ("missing/remit.sock".into(), "No such file"),
    ] {
        let ran = run(gate.command(&SERVE).arg("--socket").arg(path));
        assert!(ran.code == 1 && ran.err.contains(cause), "{}", ran.err);
    }
    assert_eq!(fs::read_to_string(gate.policy()).unwrap(), POLICY);
    assert_eq!(running.run(&["sessions"]).code, 0);
}
