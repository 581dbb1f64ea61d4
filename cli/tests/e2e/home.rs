//! A user's home folder with a project in it. Any daemon that its hooks start is stopped with it.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Ran, fresh, run, until};

pub const STARTER: &str = include_str!("../../../policies/coding-agent.yaml");
const REMIT: &str = env!("CARGO_BIN_EXE_remit");

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        let home = Self(TempDir::new().unwrap());
        fs::create_dir(home.path("app")).unwrap();
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn state(&self) -> PathBuf {
        self.path(if cfg!(target_os = "macos") { "Library/Application Support/remit" } else { ".local/state/remit" })
    }

    pub fn starter(&self) -> PathBuf {
        self.path(".config/remit/coding-agent.yaml")
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn command(&self, program: impl Into<PathBuf>) -> Command {
        let mut command = Command::new(program.into());
        command.env_clear().env("HOME", self.0.path().canonicalize().unwrap()).env("PATH", "/usr/bin:/bin");
        command.current_dir(self.path("app")).stdin(Stdio::null());
        command
    }

    pub fn run(&self, words: &[&str]) -> Ran {
        run(self.command(REMIT).args(words))
    }

    pub fn install(&self, flags: &[&str]) -> Ran {
        let ran = self.run(&[&["install", "claude-code"], flags].concat());
        assert_eq!(ran.code, 0, "{}", ran.err);
        ran
    }

    /// A program that is a build of its own, until it is written again. `cp` keeps it out of this process's open files,
    /// which a test that forks meanwhile would hold on to.
    pub fn copy_program(&self) -> PathBuf {
        let copy = self.path("remit");
        let _ = fs::remove_file(&copy);
        assert_eq!(run(self.command("cp").arg(REMIT).arg(&copy)).code, 0);
        copy
    }

    /// Starts a daemon by hand, and waits until it is the one that runs.
    pub fn serve(&self, policy: &str) -> Child {
        self.serve_with(policy, &[])
    }

    pub fn serve_with(&self, policy: &str, flags: &[&str]) -> Child {
        let mut serve = self.command(REMIT);
        serve.args(["serve", "--listen", "127.0.0.1:0", "--policy"]).arg(self.path(policy)).args(flags);
        let daemon = serve.stderr(Stdio::null()).spawn().unwrap();
        until(|| (self.daemon() == Some(daemon.id())).then_some(()));
        daemon
    }

    /// The process id of the daemon that has last started.
    pub fn daemon(&self) -> Option<u32> {
        let note: Value = serde_json::from_slice(&fs::read(self.state().join("last-process")).ok()?).ok()?;
        note["id"].as_u64()?.try_into().ok()
    }

    pub fn is_serving(&self) -> bool {
        self.run(&["sessions"]).code == 0
    }

    pub fn settings(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path(".claude/settings.json")).unwrap()).unwrap()
    }

    pub fn hook_line(&self) -> String {
        self.settings()["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap().into()
    }

    /// Has a shell run `script`, which is to run the hook, and gives it a call of `line`.
    pub fn start_hook(&self, mut shell: Command, script: &str, line: &str) -> Child {
        shell.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let call = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "cwd": self.path("app"),
            "tool_name": "Bash", "tool_use_id": fresh(), "tool_input": {"command": line},
        });
        let mut hook = shell.spawn().unwrap();
        hook.stdin.take().unwrap().write_all(call.to_string().as_bytes()).unwrap();
        hook
    }

    /// The exit code of the installed hook for a shell call, and what it said.
    pub fn call(&self, line: &str) -> (i32, String) {
        let output = self.start_hook(self.command("sh"), &self.hook_line(), line).wait_with_output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let _ = self.command(REMIT).arg("stop").output();
    }
}
