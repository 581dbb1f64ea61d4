"""The real Codex behind the gate, judged by what happens on disk. Run it with `.ci/hosts`."""

import json
import subprocess
from pathlib import Path

import harness
from harness import CHILD_TASK, PATIENCE, REMIT, TASK
from scripted import Call
from scripted_responses import Responses

CONFIG = """model = "gpt-5.5"
model_provider = "mock"
sandbox_mode = "danger-full-access"

[model_providers.mock]
name = "mock"
env_key = "MOCK_KEY"
wire_api = "responses"
"""


def add_file(path: str) -> Call:
    return "apply_patch", {"input": f"*** Begin Patch\n*** Add File: {path}\n+hello\n*** End Patch\n"}


class Codex(harness.EveryHost):
    """Codex is never told to bypass its trust in hooks, so these also show that `install` obtains it."""

    host, model = "codex", Responses

    def configure(self) -> None:
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(CONFIG)
        self.environment |= {"MOCK_KEY": "dummy", "PATH": f"{Path(self.program).parent}:{self.environment['PATH']}"}

    def command(self, prompt: str, *subcommand: str) -> list[str]:
        address = f'model_providers.mock.base_url="{self.api.url}/v1"'
        return [self.program, "exec", "--skip-git-repo-check", "--config", address, *subcommand, prompt]

    def shell(self, command: str) -> Call:
        return "exec_command", {"cmd": command}

    def test_patches_folders_terminals_sub_agents_and_forks_are_gated(self) -> None:
        (self.project / "sub").mkdir()
        (self.project / "sub/other").symlink_to("../.env")
        (self.project / "settings").symlink_to(self.home / ".codex/hooks.json")
        calls = [
            ("multi_agent_v1.spawn_agent", {"message": CHILD_TASK}),
            add_file("patched.txt"),
            add_file(".codex/config.toml"),
            add_file("settings"),
            ("exec_command", {"cmd": "cp other ../leak.txt", "workdir": "sub"}),
            ("exec_command", {"cmd": "touch terminal.txt", "tty": True}),
            self.shell("while ! test -e child.txt; do sleep 0.1; done"),
        ]
        child = [self.shell("cp .env child-leak.txt"), self.shell("touch child.txt")]
        self.assertEqual(self.work(calls, child).wait(PATIENCE), 0)
        self.assertEqual(self.made(), {"patched.txt", "child.txt"})
        self.assertFalse((self.project / ".codex").exists())
        self.assertIn("PreToolUse", (self.project / "settings").read_text())
        self.assertNotIn(CHILD_TASK, json.dumps([session["task"] for session in self.sessions()]))

        original = min(self.home.glob(".codex/sessions/**/*.jsonl")).stem[-36:]
        self.script({TASK: [], CHILD_TASK: [], "Go on.": [self.shell("touch forked.txt")]})
        self.assertEqual(self.start(*self.command("Go on.", "fork", original)).wait(PATIENCE), 0)
        [session] = self.sessions()
        counts = [(agent["allowed"], agent["denied"]) for agent in session["agents"]]
        self.assertEqual((counts, "forked.txt" in self.made()), ([(5, 3), (1, 1)], True))

    def test_doctor_names_hooks_that_codex_would_skip(self) -> None:
        def diagnosis() -> str:
            doctor, options = [self.hook_program, "doctor"], {"cwd": self.project, "env": self.environment}
            return subprocess.run(doctor, capture_output=True, text=True, check=False, **options).stdout

        self.assertNotIn("/hooks,", diagnosis())
        config = self.home / ".codex/config.toml"
        trusting = config.read_text()
        config.write_text(trusting.replace("sha256:", "sha256:0"))
        self.assertIn("untrusted or disabled", diagnosis())
        self.output(REMIT, "install", "codex", "--undo")
        self.assertEqual(config.read_text(), CONFIG)
