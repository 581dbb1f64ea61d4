//! Asks the installed Codex which hooks it trusts, with the requests that its own `/hooks` screen sends.
//!
//! Codex skips a hook in silence unless it has stored that hook's hash. How the hash is made is its own affair.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::install::HookCommand;

const REPLY_DEADLINE: Duration = Duration::from_secs(20);

/// A `codex app-server` process, which ends when this is dropped.
pub struct AppServer {
    process: Child,
    messages: Receiver<Value>,
    last_id: u32,
}

/// A hook as Codex lists it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedHook {
    key: String,
    current_hash: String,
    trust_status: String,
    pub enabled: bool,
}

impl AppServer {
    pub fn start() -> io::Result<Self> {
        let mut command = Command::new("codex");
        command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn()?;
        let (output, (sender, messages)) = (process.stdout.take(), mpsc::channel());
        let lines = output.into_iter().flat_map(|output| BufReader::new(output).lines().map_while(Result::ok));
        thread::spawn(move || lines.filter_map(|line| line.parse().ok()).try_for_each(|message| sender.send(message)));
        let mut server = Self { process, messages, last_id: 0 };
        server.request("initialize", json!({"clientInfo": {"name": "remit", "version": env!("CARGO_PKG_VERSION")}}))?;
        Ok(server)
    }

    /// The hooks that Codex loads in that folder, and that run exactly this command.
    pub fn hooks(&mut self, folder: &Path, command: &HookCommand) -> io::Result<Vec<ListedHook>> {
        let listed = self.request("hooks/list", json!({"cwds": [folder.to_string_lossy()]}))?;
        let line = command.line().map_err(io::Error::other)?;
        let hooks = listed.pointer("/data/0/hooks").and_then(Value::as_array).into_iter().flatten();
        let ours = hooks.filter(|hook| hook.get("command").and_then(Value::as_str) == Some(&line));
        Ok(ours.map(ListedHook::deserialize).collect::<Result<_, _>>()?)
    }

    pub fn trust(&mut self, hooks: &[ListedHook]) -> io::Result<()> {
        let state = |hook: &ListedHook| (hook.key.clone(), json!({"trusted_hash": hook.current_hash}));
        let states: Map<_, _> = hooks.iter().filter(|hook| !hook.is_trusted()).map(state).collect();
        if states.is_empty() {
            return Ok(());
        }
        let edit = json!({"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": states});
        self.request("config/batchWrite", json!({"edits": [edit], "reloadUserConfig": true})).map(drop)
    }

    fn request(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.last_id += 1;
        let (id, deadline) = (json!(self.last_id), Instant::now() + REPLY_DEADLINE);
        let input = self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        writeln!(input, "{}", json!({"id": id, "method": method, "params": params}))?;
        loop {
            let received = self.messages.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            let message = received.map_err(|_| io::Error::other(format!("it did not answer `{method}`")))?;
            if message.get("id") == Some(&id) {
                let refused = || io::Error::other(format!("it refused `{method}` with {message}"));
                return message.get("result").cloned().ok_or_else(refused);
            }
        }
    }
}

impl Drop for AppServer {
    fn drop(&mut self) {
        // npm's `codex` only starts the real one, which ends when its input does.
        drop(self.process.stdin.take());
        while self.messages.recv_timeout(REPLY_DEADLINE).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl ListedHook {
    pub fn is_trusted(&self) -> bool {
        matches!(self.trust_status.as_str(), "trusted" | "managed")
    }
}
