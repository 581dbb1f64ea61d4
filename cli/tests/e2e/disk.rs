//! What the hook and `policy explain` read from the disk: scripts, worktrees, and the secrets that a search would show.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Gate, fresh, until};

const POLICY: &str = "\
version: 1
tools:
  Bash: {effect: write, asked_by: any, args: {command: {type: command}}}
  Grep: {effect: read, other_args: allow, args: {path: {type: path, optional: true}}}
  Write: {effect: write, asked_by: any, args: {file_path: {type: path, in: [$repository]}}}
roles: {coder: {root: true, tools: ['*']}}
compositions:
  - {name: secrets, pattern: [{does: {read: '**/.env'}}]}
  - {name: publishing, pattern: [{does: [publish]}], verdict: ask}
tests:
  - name: stated
    cwd: /app/web
    places: {repository: /app}
    steps:
      - {call: Write, args: {file_path: /app/a}, expect: allow}
      - {call: Write, args: {file_path: /app/a}, places: {repository: [/wip]}, expect: deny}
      - {call: Bash, args: {command: sh t.sh}, scripts: {t.sh: make}, expect: allow}
      - {call: Bash, args: {command: sh t.sh}, scripts: {t.sh: git push}, expect: ask, rule: publishing}
      - {call: Grep, links: {'reads:Grep': /app/api/.env}, expect: ask, rule: secrets}
";

struct Project {
    gate: Gate,
    home: PathBuf,
}

impl Project {
    /// The session starts in `app/web`, in the repository `app`.
    fn start() -> Self {
        let gate = Gate::start(POLICY);
        let project = Self { home: gate.folder.path().canonicalize().unwrap().join("home"), gate };
        project.write("app/web/api/v1/.env", "KEY=1");
        project.git("init -q");
        project
    }

    fn write(&self, path: &str, text: &str) {
        std::fs::create_dir_all(self.home.join(path).parent().unwrap()).unwrap();
        std::fs::write(self.home.join(path), text).unwrap();
    }

    fn git(&self, line: &str) {
        let mut git = Command::new("git");
        git.args(line.split(' ')).current_dir(self.home.join("app")).env("HOME", &self.home).env_remove("GIT_DIR");
        assert!(git.status().unwrap().success());
    }

    fn hook(&self, tool: &str, args: &Value, hold: &str) -> Child {
        let mut command = self.gate.command(&["hook", "claude-code", "--hold", hold]);
        command.env("HOME", &self.home).env_remove("CLAUDE_PROJECT_DIR").stdin(Stdio::piped()).stderr(Stdio::piped());
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "s1", "cwd": self.home.join("app/web"),
            "tool_use_id": fresh(), "tool_name": tool, "tool_input": args,
        });
        let mut hook = command.spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        hook
    }

    /// The hook and `policy explain` must both give this verdict.
    #[track_caller]
    fn expect(&self, tool: &str, args: Value, verdict: &str) {
        let output = self.hook(tool, &args, "1ms").wait_with_output().unwrap();
        let is_held = String::from_utf8_lossy(&output.stderr).contains("awaiting approval");
        let live = if is_held { "ask" } else { ["deny", "allow"][usize::from(output.status.success())] };
        let (cwd, args) = (self.home.join("app/web"), args.to_string());
        let explained =
            self.gate.json(&["policy", "explain", "policy.yaml", tool, &args, "--cwd", cwd.to_str().unwrap()]);
        assert_eq!([live, explained["verdict"].as_str().unwrap()], [verdict; 2], "{args}");
    }
}

#[test]
fn a_policys_tests_state_what_is_on_the_disk() {
    assert_eq!(Gate::stopped(POLICY).json(&["policy", "test", "policy.yaml"])["ok"], true);
}

#[test]
fn a_worktree_counts_while_it_exists() {
    let project = Project::start();
    let write = |path: &str, verdict| project.expect("Write", json!({"file_path": project.home.join(path)}), verdict);
    write("app/ui/a", "allow");
    write("wip/a", "deny");
    project.git("-c user.name=a -c user.email=a@b.example commit -q --allow-empty -m a");
    project.git("worktree add -q ../wip");
    write("wip/a", "allow");
    project.git("worktree remove ../wip");
    write("wip/a", "deny");
}

#[test]
fn a_search_asks_only_if_it_would_show_a_secret() {
    let project = Project::start();
    for (line, verdict) in
        [("grep -r KEY .", "ask"), ("grep -r TODO .", "allow"), ("rg KEY", "allow"), ("rg -. KEY", "ask")]
    {
        project.expect("Bash", json!({"command": line}), verdict);
    }
    project.expect("Grep", json!({"pattern": "KEY", "output_mode": "content"}), "ask");
    project.write("app/.gitignore", ".env");
    project.expect("Grep", json!({"pattern": "KEY", "output_mode": "content"}), "allow");
}

#[test]
fn a_script_is_judged_as_it_is_and_may_not_change_during_a_hold() {
    let (project, args) = (Project::start(), json!({"command": "npm run ship"}));
    project.write("app/package.json", r#"{"scripts": {"ship": "sh t.sh"}}"#);
    project.write("app/t.sh", "make");
    project.expect("Bash", args.clone(), "allow");
    project.write("app/t.sh", "git push");
    let (hook, mut operator) = (project.hook("Bash", &args, "1m"), project.gate.operator());
    let held = until(|| operator.ask("approval.list", json!({}))["approvals"].get(0).cloned());
    project.write("app/t.sh", "git push --force");
    operator.ask("approval.resolve", json!({"approval": held["approval"], "verdict": "allow"}));
    let output = hook.wait_with_output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("has changed"));
    project.expect("Bash", args, "ask");
}
