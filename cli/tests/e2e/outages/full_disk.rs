//! Retention gets a daemon out of a disk that its record has filled. The disk is a small one in a mount namespace.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Gate, Link, POLICY, refund, until};

/// It lasts while `holder` has its input open.
struct Disk {
    holder: Child,
    inside: PathBuf,
    /// How other processes reach it.
    outside: PathBuf,
}

impl Disk {
    fn for_state_of(gate: &Gate) -> Self {
        let inside = gate.folder.path().join("disk");
        fs::create_dir(&inside).unwrap();
        let mut holder = Command::new("unshare");
        holder.args(["-rm", "sh", "-c", r#"mount -t tmpfs -o size=24m none "$0" && echo && exec cat"#]).arg(&inside);
        let mut holder = holder.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        holder.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let outside = PathBuf::from(format!("/proc/{}/root{}", holder.id(), inside.display()));
        std::os::unix::fs::symlink(&outside, gate.state()).unwrap();
        Self { holder, inside, outside }
    }

    fn restart(&self, gate: &mut Gate, flags: &[&str]) {
        gate.kill();
        let _ = fs::remove_file(gate.state().join("url"));
        let mut serve = Command::new("nsenter");
        serve.args(["--user", "--mount", "--preserve-credentials", "--target", &self.holder.id().to_string()]);
        serve.args([env!("CARGO_BIN_EXE_remit"), "serve", "--listen=127.0.0.1:0", "--policy"]).arg(gate.policy());
        gate.launch(serve.arg("--state").arg(&self.inside).args(flags).stderr(Stdio::null()));
    }

    /// As the daemon's own log might.
    fn take_the_rest(&self) {
        let mut file = fs::File::options().create(true).append(true).open(self.outside.join("other")).unwrap();
        while file.write_all(&[1; 4096]).is_ok() {}
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        self.holder.wait().unwrap();
    }
}

/// Records a session with a result of this size, and returns its token. It is closed only if `closes`.
fn work(link: &mut Link, bytes: usize, closes: bool) -> Result<Value, String> {
    let mut ask = |method, params| {
        link.send(1, method, params);
        let reply = link.receive();
        let refusal = reply["error"]["message"].as_str().or(reply["result"]["reason"].as_str());
        refusal.map_or_else(|| Ok(reply["result"].clone()), |cause| Err(cause.to_owned()))
    };
    let token = ask("session.open", json!({"role": "desk"}))?["token"].clone();
    ask("call.authorize", json!({"token": token, "call": "c", "tool": "open_file", "args": {"path": "a"}}))?;
    ask("call.report", json!({"token": token, "call": "c", "outcome": "ok", "result": "x".repeat(bytes)}))?;
    closes.then(|| ask("agent.close", json!({"token": token}))).transpose().map(|_| token)
}

/// Returns the tokens of the sessions that it took.
fn fill(gate: &Gate, bytes: usize, closes: bool) -> Vec<Value> {
    let (mut link, mut tokens) = (gate.agents(), Vec::new());
    loop {
        match work(&mut link, bytes, closes) {
            Ok(token) => tokens.push(token),
            Err(cause) if cause.contains("the disk is full") => return tokens,
            Err(cause) => panic!("{cause}"),
        }
    }
}

#[test]
fn a_daemon_that_stops_before_any_work_keeps_its_reserved_space() {
    let mut gate = Gate::alone(POLICY);
    assert_eq!(gate.terminate(), Some(0));
    assert!(gate.state().join("reserve").metadata().unwrap().blocks() * 512 >= 4 << 20);
}

#[test]
#[ignore = "needs a mount namespace"]
fn retention_makes_room_after_a_restart() {
    for flag in ["--prune-after=1ms", "--erase-after=1ms"] {
        let (mut gate, used) = (Gate::on(None, POLICY), refund(1));
        let disk = Disk::for_state_of(&gate);
        disk.restart(&mut gate, &[]);
        assert_eq!(gate.open().authorize("refund", used.clone()), "allow");
        // Deleting this takes more room than the rest.
        work(&mut gate.agents(), 5 << 20, true).unwrap();
        assert!(fill(&gate, 100_000, true).len() > 50);
        disk.take_the_rest();

        disk.restart(&mut gate, &[flag]);
        let mut link = gate.agents();
        // More than the disk holds.
        (0..30).for_each(|_| _ = until(|| work(&mut link, 1 << 20, true).ok()));
        assert_eq!(gate.open().authorize("refund", used), "deny:idempotency");
        gate.kill();
    }
}

#[test]
#[ignore = "needs a mount namespace"]
fn the_room_that_ending_a_session_needs_is_not_left_for_others_to_take() {
    let mut gate = Gate::on(None, POLICY);
    let disk = Disk::for_state_of(&gate);
    disk.restart(&mut gate, &[]);
    let (tokens, mut link) = (fill(&gate, 100_000, false), gate.agents());
    for token in &tokens[..2] {
        disk.take_the_rest();
        link.ask("agent.close", json!({"token": token}));
    }
    gate.kill();
}

#[test]
#[ignore = "needs a mount namespace"]
fn sessions_can_end_on_a_full_disk_and_retention_then_makes_room() {
    let mut gate = Gate::on(None, POLICY);
    let disk = Disk::for_state_of(&gate);
    disk.restart(&mut gate, &["--prune-after=1ms"]);
    let (mut tokens, mut link) = (fill(&gate, 100_000, false), gate.agents());
    disk.take_the_rest();
    // A reader may have kept the log from being emptied, which then makes a little room.
    tokens.extend(fill(&gate, 100_000, false));
    assert!(work(&mut link, 1 << 20, false).unwrap_err().contains("the disk is full"));
    for token in tokens {
        link.ask("agent.close", json!({"token": token}));
    }
    until(|| work(&mut link, 1 << 20, true).ok());
    assert_eq!(gate.open().authorize("refund", refund(1)), "allow");
    gate.kill();
}
