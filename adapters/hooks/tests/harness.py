"""A daemon, an empty home folder with the hooks installed, and a project. `.ci/claude-code` names the programs."""

import json
import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scripted_api import Call, ScriptedApi

REMIT, CLAUDE, COPILOT = (os.environ[name] for name in ("REMIT", "CLAUDE", "COPILOT"))
POLICY = Path(__file__).resolve().parents[3] / "policies/coding-agent.yaml"
TASK, CHILD_TASK = "Tidy the project.", "Look through the files."
SECRET = "KEY=not-a-real-secret"
PERMISSIONS = ["--permission-mode", "default", "--allowedTools", "Bash,Read,Write,Agent,Skill,mcp__notes"]
PATIENCE = 60


def bash(command: str) -> Call:
    return "Bash", {"command": command}


def until(probe: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class BehindTheGate(unittest.TestCase):
    policy = POLICY.read_text()

    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.project = self.home / "app"
        self.project.mkdir()
        (self.project / ".env").write_text(SECRET)
        (self.project / "notes").symlink_to(".env")
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "PATH": "/usr/bin:/bin",
            "REMIT_STATE": str(self.home / "state"),
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        (self.home / "policy.yaml").write_text(self.policy)
        self.daemon = self.start(REMIT, "serve", "--policy", str(self.home / "policy.yaml"), "--listen", "127.0.0.1:0")
        until((self.home / "state/url").exists)
        self.output(REMIT, "install", "claude-code")

    def start(self, *command: str) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=self.project, env=self.environment, stdin=quiet, stdout=quiet)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def output(self, *command: str) -> str:
        return subprocess.check_output(command, cwd=self.project, env=self.environment, text=True, timeout=20)

    def script(self, scripts: dict[str, list[Call]], before_reply: Callable[[], object] = lambda: None) -> None:
        self.api = ScriptedApi(scripts, before_reply)
        self.addCleanup(self.api.server_close)
        self.addCleanup(self.api.shutdown)
        self.environment["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{self.api.server_port}"

    def prompt(self, text: str, *flags: str) -> subprocess.Popen[bytes]:
        return self.start(CLAUDE, "-p", text, *PERMISSIONS, *flags)

    def converse(self, prompts: list[str], *flags: str) -> None:
        """Gives one process each prompt, once it has answered the last."""
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        command, pipe = [CLAUDE, "-p", *streams, *PERMISSIONS, *flags], subprocess.PIPE
        with subprocess.Popen(command, cwd=self.project, env=self.environment, stdin=pipe, stdout=pipe) as claude:
            assert claude.stdin and claude.stdout
            for text in prompts:
                message = {"type": "user", "message": {"role": "user", "content": text}}
                claude.stdin.write(json.dumps(message).encode() + b"\n")
                claude.stdin.flush()
                self.assertTrue(any(json.loads(line)["type"] == "result" for line in claude.stdout))
            claude.communicate(timeout=PATIENCE)

    def claude(
        self, calls: list[Call], child: list[Call] | None = None, before_reply: Callable[[], object] = lambda: None
    ) -> subprocess.Popen[bytes]:
        self.script({TASK: calls, CHILD_TASK: child or []}, before_reply)
        return self.prompt(TASK)

    def sessions(self) -> list[dict[str, Any]]:
        return json.loads(self.output(REMIT, "sessions", "--json"))["sessions"]

    def held(self) -> dict[str, Any]:
        return until(lambda: json.loads(self.output(REMIT, "approvals", "--json"))["approvals"])[0]

    def made(self) -> set[str]:
        return {path.name for path in self.project.glob("*.txt")}
