//! The events and settings of Codex and Gemini CLI, fed to `remit hook` and `remit install`.

mod codex;
mod gemini;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Gate, Ran, run};

const POLICY: &str = r#"
version: 1
tools:
  "{Bash,run_shell_command}": {effect: write, asked_by: any, args: {command: {type: command}}, other_args: allow}
  "{read_file,replace}":
    effect: read
    args: {file_path: {type: path, not_in: ["**/.env", ~/.gemini/settings.json]}}
    other_args: allow
  view_image: {effect: read, args: {path: {type: path, in: [.]}}}
  web_fetch: {effect: read, args: {urls: {type: url, list: true, target: {site: site}}}, other_args: allow}
  deploy: {effect: read, approval: always}
  "*profile": {effect: read, secret: [card]}
  mail: {effect: send, asked_by: any, args: {body: {type: text}}}
  "*": {effect: read}
roles:
  coder: {root: true, tools: ["*"], delegates: {roles: [coder]}}
compositions:
  - {name: secrets, pattern: [{action: [Bash, run_shell_command], command: {written_path: ["**/.env"]}}], reason: A secret.}
"#;

/// One host, with a daemon and a project in an empty home folder. `sub/notes` is a link to `.env`.
struct Desk {
    gate: Gate,
    host: &'static str,
    home: PathBuf,
    project: PathBuf,
}

impl Desk {
    fn start(host: &'static str) -> Self {
        let gate = Gate::start(POLICY);
        let home = gate.folder.path().canonicalize().unwrap().join("home");
        let desk = Self { gate, host, project: home.join("app"), home };
        desk.write("app/.env", "");
        desk.write("app/sub/a.txt", "");
        std::os::unix::fs::symlink("../.env", desk.project.join("sub/notes")).unwrap();
        desk
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.home.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.home.join(path)).unwrap()
    }

    /// No real host is on its path.
    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.gate.command(args);
        command.env("HOME", &self.home).env("PATH", &self.home).current_dir(&self.project);
        for name in ["CODEX_HOME", "GEMINI_CLI_HOME", "GEMINI_CLI_TRUST_WORKSPACE", "XDG_CONFIG_HOME"] {
            command.env_remove(name);
        }
        command
    }

    fn install(&self, flag: &str) -> Ran {
        run(&mut self.command(&["install", self.host, flag]))
    }

    fn spawn(&self, mut command: Command, name: &str, fields: &Value) -> Child {
        let mut event = json!({"hook_event_name": name, "session_id": "s1", "cwd": self.project});
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        hook
    }

    fn hook(&self) -> Command {
        self.command(&["hook", self.host, "--hold", "1ms"])
    }

    fn send(&self, name: &str, fields: &Value) -> Ran {
        finish(self.spawn(self.hook(), name, fields))
    }

    fn sessions(&self) -> Vec<Value> {
        self.gate.json(&["sessions"])["sessions"].as_array().unwrap().clone()
    }

    /// Of the calls that were reported, in order.
    fn outcomes(&self) -> Vec<String> {
        let record = self.gate.run(&["export"]).out;
        record.split("\"outcome\":\"").skip(1).map(|rest| rest.split('"').next().unwrap().into()).collect()
    }
}

fn finish(hook: Child) -> Ran {
    let output = hook.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code().unwrap(), out, err }
}
