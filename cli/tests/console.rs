//! The real `remit console`, in a pseudo-terminal, against a real daemon.
#![cfg(test)]

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use pty_process::blocking::Pty;
use remit_client::{Client, StateDir};
use remit_shared::json::Json;
use remit_shared::protocol::{Admitted, Authorize, Await, Check, Decision, Delegate, Method, OpenSession, Verdict};
use tempfile::TempDir;
use tokio::runtime::Runtime;

const REMIT: &str = env!("CARGO_BIN_EXE_remit");
const PATIENCE: Duration = Duration::from_secs(30);
/// Longer than the console needs to tell a confirmation from a paste.
const READING_TIME: Duration = Duration::from_millis(600);
const POLICY: &str = "
version: 1
tools:
  read_file: {effect: read}
  drop_table: {effect: delete, asked_by: any, approval: always}
roles:
  lead: {root: true, tools: [read_file, drop_table], delegates: {roles: [worker]}}
  worker: {tools: [read_file, drop_table]}
";

#[test]
fn an_operator_approves_denies_and_revokes_across_a_restart() {
    let mut gate = Gate::start();
    let console = Console::open(&gate, &[]);
    console.sees("no agent has come to it yet");
    let lead = gate.open();
    let worker = gate.request(&Delegate { token: lead.token.clone(), role: "worker".into(), ..Default::default() });

    assert_eq!(gate.call(&worker, "drop_table", "scratch").verdict, Verdict::Ask);
    console.sees("worker wants drop_table").types("3").sees("\"scratch\"");
    console.types("a").sees("Approve this call").confirms().sees("was approved by operator");
    assert_eq!(gate.wait(&worker, "scratch"), Decision::ALLOW);

    assert_eq!(gate.call(&worker, "drop_table", "customers").verdict, Verdict::Ask);
    console.sees("1 waiting");
    gate.stop();
    console.sees("OFFLINE");
    gate.serve();
    assert_eq!(gate.call(&lead, "read_file", "after-restart").verdict, Verdict::Allow);
    console.sees("● live").types("2").sees("after-restart").sees("scratch");

    console.types("3").sees("\"customers\"").types("d").sees("Deny this call").types("We still need it");
    console.sees("We still need it").confirms().sees("was denied by operator");
    let denial = gate.wait(&worker, "customers");
    assert_eq!(denial.verdict, Verdict::Deny);
    assert!(denial.reason.unwrap().contains("We still need it"));

    console.types("1jjx").sees("This ends 1 agent: worker").confirms().sees("✗ revoked");
    assert_eq!(gate.call(&worker, "read_file", "late").check, Some(Check::Identity));
    assert_eq!(gate.call(&lead, "read_file", "still").verdict, Verdict::Allow);

    console.types("q");
    console.ends_cleanly();
}

#[test]
fn a_paste_approves_nothing_and_the_first_of_two_consoles_wins() {
    let gate = Gate::start();
    let (first, second) = (Console::open(&gate, &[]), Console::open(&gate, &[]));
    let lead = gate.open();
    gate.call(&lead, "drop_table", "orders");

    first.sees("1 waiting").types("\x1b[200~3a\x19\x1b[201~").sees("Pasted text is ignored");
    first.types("3a\x19").sees("looked like a paste");
    sleep(READING_TIME);
    first.types("y\t\r").sees("Only Ctrl-Y confirms");
    second.sees("1 waiting").types("3d").sees("Deny this call").confirms().sees("was denied by operator");
    first.sees("This call no longer waits").confirms().sees("Nothing was sent");
    assert_eq!(gate.wait(&lead, "orders").verdict, Verdict::Deny);
}

#[test]
fn a_held_call_rings_the_bell_and_a_signal_restores_the_terminal() {
    let gate = Gate::start();
    let console = Console::open(&gate, &["--announce", "bell"]);
    let rang = || console.output.lock().unwrap().0.contains(&0x07);
    console.sees("0 waiting");
    assert!(!rang());
    gate.call(&gate.open(), "drop_table", "orders");
    console.sees("1 waiting");
    assert!(rang());

    assert!(Command::new("kill").arg(console.process.0.id().to_string()).status().unwrap().success());
    console.ends_cleanly();
}

#[test]
fn a_draft_is_edited_replayed_and_published_unless_the_live_file_changed() {
    let gate = Gate::start();
    let live = gate.folder.path().join("policy.yaml");
    let lead = gate.open();
    gate.call(&lead, "read_file", "first");
    gate.call(&lead, "drop_table", "held");
    let console = Console::open(&gate, &[]);
    console.sees("1 waiting").types("r").sees("REPLAY").sees("No verdict changed in 2 calls").sees("1 waiting");

    console.edits("s/effect: read/effect: red/").sees("DRAFT NOT LOADED · line 4");
    console.edits("s/effect: red/effect: read, approval: always/").sees("1 of 2 calls changed").sees("prompts 1 → 2");
    console.types("L").sees("Make the draft the live policy?").confirms().sees("A new policy is in force");
    assert_eq!(gate.call(&lead, "read_file", "second").verdict, Verdict::Ask);

    console.edits("s/, approval: always//").sees("under draft");
    // It does not load, so no reload can come between the dialog and its answer.
    let theirs = format!("{}theirs: [\n", std::fs::read_to_string(&live).unwrap());
    std::fs::write(&live, &theirs).unwrap();
    console.types("L").sees("Make the draft the live policy?").confirms().sees("has changed since the draft");
    assert_eq!(std::fs::read_to_string(&live).unwrap(), theirs);

    console.types("q").sees("The draft is kept in");
    let screen = console.screen().contents();
    let draft = screen.rsplit("The draft is kept in ").next().unwrap().trim();
    assert_eq!(std::fs::read_to_string(draft).unwrap(), POLICY.replace(", approval: always", ""));
    console.ends_cleanly();
}

#[test]
fn a_recording_opens_with_no_daemon_and_follows_a_windowed_editor() {
    let mut gate = Gate::start();
    gate.call(&gate.open(), "read_file", "first");
    gate.stop();
    let export = ["export", "--state", "state", "--output", "monday.jsonl"];
    assert!(Command::new(REMIT).args(export).current_dir(&gate.folder).output().unwrap().status.success());
    // It saves by rename and keeps running, as `code --wait` does.
    let editor = gate.folder.path().join("code");
    let script = "#!/bin/sh\nsed -i 's/tools: .read_file, /tools: [/' \"$2\"\nwhile [ -e code ]; do sleep 0.1; done";
    std::fs::write(&editor, script).unwrap();
    std::fs::set_permissions(&editor, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();

    let console = Console::start(&gate, &["monday.jsonl"], "./code --wait");
    console.sees("monday.jsonl · under the policy as recorded").sees("no daemon").sees("No verdict changed");
    console.types("e").sees("1 of 1 call changed: 1 denied").types("L").sees("no daemon to publish to");
    console.types("q").sees("The draft is kept in");
    console.ends_cleanly();

    let console = Console::start(&gate, &["monday.jsonl", "--policy", "policy.yaml"], "no-such-editor");
    console.sees("under draft").types("e").sees("`no-such-editor` was not found");
    std::fs::write(gate.folder.path().join("policy.yaml"), POLICY.replace("[read_file, ", "[")).unwrap();
    console.sees("1 denied");
}

/// Killed when dropped, so that a failed test leaves nothing behind.
struct Process(Child);

struct Gate {
    daemon: Option<Process>,
    client: Client,
    runtime: Runtime,
    folder: TempDir,
}

struct Console {
    process: Process,
    pty: Arc<Pty>,
    /// Every byte that the console wrote, and the screen that they make.
    output: Arc<Mutex<(Vec<u8>, vt100::Parser)>>,
}

impl Gate {
    fn start() -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("policy.yaml"), POLICY).unwrap();
        let client = Client::agent(&StateDir(folder.path().join("state")));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mut gate = Self { daemon: None, client, runtime, folder };
        gate.serve();
        gate
    }

    fn serve(&mut self) {
        let url = self.folder.path().join("state/url");
        let _ = std::fs::remove_file(&url);
        let mut command = Command::new(REMIT);
        command.args(["serve", "--policy", "policy.yaml", "--state", "state", "--listen", "127.0.0.1:0"]);
        command.current_dir(&self.folder).stdout(Stdio::null()).stderr(Stdio::null());
        self.daemon = Some(Process(command.spawn().unwrap()));
        assert!(eventually(|| url.exists()), "the daemon did not start");
    }

    fn stop(&mut self) {
        self.daemon = None;
    }

    fn request<M: Method>(&self, params: &M) -> M::Reply {
        self.runtime.block_on(self.client.request(params)).unwrap()
    }

    fn open(&self) -> Admitted {
        self.request(&OpenSession { role: "lead".into(), task: Some("Tidy up.".into()), ..Default::default() })
    }

    /// `name` is both the call's id and its one argument.
    fn call(&self, agent: &Admitted, tool: &str, name: &str) -> Decision {
        let (token, args) = (agent.token.clone(), Json::Object(vec![("name".into(), name.into())]));
        let call = Authorize { token, call: name.into(), tool: tool.into(), args, ..Default::default() };
        self.runtime.block_on(self.client.authorize(&call))
    }

    fn wait(&self, agent: &Admitted, call: &str) -> Decision {
        self.request(&Await { token: agent.token.clone(), call: call.into() })
    }
}

impl Console {
    fn open(gate: &Gate, options: &[&str]) -> Self {
        let editor = r#"f() { printf 'Script: '; read -r script; sed -i "$script" "$1"; }; f"#;
        let console = Self::start(gate, options, editor);
        console.sees("● live");
        console
    }

    fn start(gate: &Gate, options: &[&str], editor: &str) -> Self {
        let (pty, terminal) = pty_process::blocking::open().unwrap();
        let [rows, columns] = [24, 80].map(|length| NonZeroU16::new(length).unwrap());
        pty.resize(pty_process::Size::new(rows.get(), columns.get())).unwrap();
        let command = pty_process::blocking::Command::new(REMIT).args(["console", "--state", "state"]).args(options);
        let command = command.env("VISUAL", "").env("EDITOR", editor).env("TMPDIR", gate.folder.path());
        let process = Process(command.current_dir(&gate.folder).spawn(terminal).unwrap());
        let output = Arc::new(Mutex::new((Vec::new(), vt100::Parser::new(rows, columns, 0))));
        let console = Self { process, pty: Arc::new(pty), output: output.clone() };
        let pty = console.pty.clone();
        thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = (&*pty).read(&mut chunk) {
                let (bytes, terminal) = &mut *output.lock().unwrap();
                bytes.extend(&chunk[..length]);
                terminal.process(&chunk[..length]);
            }
        });
        console
    }

    fn screen(&self) -> vt100::Screen {
        self.output.lock().unwrap().1.screen().clone()
    }

    #[track_caller]
    fn sees(&self, text: &str) -> &Self {
        let seen = eventually(|| self.screen().contents().contains(text));
        assert!(seen, "{text:?} is not in\n{}", self.screen().contents());
        self
    }

    fn types(&self, keys: &str) -> &Self {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Presses Ctrl-Y.
    fn confirms(&self) -> &Self {
        sleep(READING_TIME);
        self.types("\x19")
    }

    /// The editor reads a `sed` script from the terminal, so it gets none unless the console has let go of the keys.
    fn edits(&self, script: &str) -> &Self {
        self.types("e");
        let is_asking = |screen: vt100::Screen| screen.contents().trim_end().ends_with("Script:");
        assert!(eventually(|| is_asking(self.screen())), "{}", self.screen().contents());
        self.types(script).types("\r").sees("REPLAY")
    }

    fn ends_cleanly(mut self) {
        assert!(eventually(|| self.process.0.try_wait().unwrap().is_some_and(|status| status.success())));
        let is_taken =
            |screen: vt100::Screen| screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste();
        assert!(eventually(|| !is_taken(self.screen())), "the terminal was not given back");
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let give_up = Instant::now() + PATIENCE;
    while !holds() {
        if Instant::now() > give_up {
            return false;
        }
        sleep(Duration::from_millis(20));
    }
    true
}
