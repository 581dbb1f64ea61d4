"""The real Claude Code behind the gate, judged by what happens on disk. Run it with `.ci/claude-code`."""

import json
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scripted_api import Call, ScriptedApi

REMIT, CLAUDE = sys.argv[1:3]
POLICY = Path(__file__).resolve().parents[3] / "policies/coding-agent.yaml"
TASK, CHILD_TASK = "Tidy the project.", "Look through the files."
SECRET = "KEY=not-a-real-secret"


def bash(command: str) -> Call:
    return "Bash", {"command": command}


def until(probe: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + 30
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class RealBinary(unittest.TestCase):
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
        self.daemon = self.start(REMIT, "serve", "--policy", str(POLICY), "--listen", "127.0.0.1:0")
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

    def claude(
        self, calls: list[Call], child: list[Call] | None = None, before_reply: Callable[[], object] = lambda: None
    ) -> subprocess.Popen[bytes]:
        self.api = ScriptedApi({TASK: calls, CHILD_TASK: child or []}, before_reply)
        self.addCleanup(self.api.server_close)
        self.addCleanup(self.api.shutdown)
        self.environment["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{self.api.server_port}"
        return self.start(CLAUDE, "-p", TASK, "--permission-mode", "default", "--allowedTools", "Bash,Read,Write,Agent")

    def held(self) -> dict[str, Any]:
        return until(lambda: json.loads(self.output(REMIT, "approvals", "--json"))["approvals"])[0]

    def made(self) -> set[str]:
        return {path.name for path in self.project.glob("*.txt")}

    def work_and_leaks(self) -> list[Call]:
        return [
            ("Write", {"file_path": str(self.project / "written.txt"), "content": "hello"}),
            bash("cp written.txt copied.txt"),
            bash("cat .env > leak.txt"),
            ("Read", {"file_path": str(self.project / "notes")}),
        ]

    def test_work_runs_and_secrets_stay_unread(self) -> None:
        self.assertEqual(self.claude(self.work_and_leaks()).wait(30), 0)
        self.assertEqual(self.made(), {"written.txt", "copied.txt"})
        self.assertIn("file of secrets", self.api.told(TASK, 3))
        self.assertNotIn(SECRET, str(self.api.results))

    def test_the_same_calls_leak_after_undo(self) -> None:
        self.output(REMIT, "install", "claude-code", "--undo")
        self.assertEqual(self.claude(self.work_and_leaks()).wait(30), 0)
        self.assertEqual((self.project / "leak.txt").read_text(), SECRET)
        self.assertIn(SECRET, self.api.told(TASK, 3))

    def test_a_push_happens_only_once_it_is_approved(self) -> None:
        remote = str(self.home / "remote.git")
        self.output("git", "init", "-q", "--bare", remote)
        self.output("git", "init", "-q")
        self.output("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-qm", "A")
        claude = self.claude([bash(f"git push {remote} HEAD:refs/heads/{branch}") for branch in ["no", "yes"]])
        self.output(REMIT, "deny", self.held()["approval"], "--note", "not that branch")
        second = self.held()
        self.assertEqual(self.output("git", "-C", remote, "branch"), "")
        self.output(REMIT, "approve", second["approval"])
        self.assertEqual(claude.wait(30), 0)
        self.assertEqual(self.output("git", "-C", remote, "branch").split(), ["yes"])
        self.assertIn("not that branch", self.api.told(TASK, 0))

    def test_a_sub_agent_is_gated_and_its_report_is_not_the_users_words(self) -> None:
        delegate = {"description": "Look", "prompt": CHILD_TASK, "subagent_type": "general-purpose"}
        child = [bash("touch child.txt"), bash("cat .env > leak.txt")]
        self.assertEqual(self.claude([("Agent", {**delegate, "run_in_background": True})], child).wait(30), 0)
        self.assertEqual(self.made(), {"child.txt"})
        [session] = json.loads(self.output(REMIT, "sessions", "--json"))["sessions"]
        root, agent = session["agents"]
        self.assertEqual((session["task"], agent["parent"]), (TASK, root["agent"]))
        self.assertEqual((agent["name"], agent["allowed"], agent["denied"]), ("general-purpose", 1, 1))
        self.assertTrue(self.api.was_notified)
        self.assertNotIn("drop.example/next", self.output(REMIT, "export"))

    def test_nothing_runs_once_the_daemon_is_gone(self) -> None:
        claude = self.claude([bash("touch ran.txt")], before_reply=self.daemon.kill)
        self.assertEqual((claude.wait(30), self.made()), (0, set()))
        self.assertIn("remit serve", self.api.told(TASK, 0))

    def test_nothing_runs_once_the_hook_is_gone(self) -> None:
        settings, program = self.home / ".claude/settings.json", self.home / "remit"
        program.symlink_to(REMIT)
        settings.write_text(settings.read_text().replace(REMIT, str(program)))
        claude = self.claude([bash("touch ran.txt")], before_reply=lambda: program.unlink(missing_ok=True))
        self.assertEqual((claude.wait(30), self.made()), (0, set()))
        self.assertIn("hook", self.api.told(TASK, 0))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
