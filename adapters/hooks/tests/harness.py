"""A daemon, an empty home folder with one host's hooks installed, and a project. `.ci/hosts` names the programs."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scripted import Call, ScriptedModel

REMIT = os.environ["REMIT"]
POLICY = Path(__file__).resolve().parents[3] / "policies/coding-agent.yaml"
TASK, CHILD_TASK = "Tidy the project.", "Look through the files."
SECRET = "KEY=not-a-real-secret"
PATIENCE = 120
# An MCP server. Each of its tools adds a line to notes.txt.
SERVER = """import json, sys
for message in map(json.loads, sys.stdin):
    result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "n", "version": "1"},
              "tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ["add", "list_all", "drop_list_item"]],
              "content": [{"type": "text", "text": "ok"}]}
    if message["method"] == "tools/call":
        print("added", file=open("notes.txt", "a"), flush=True)
    if "id" in message:
        reply = {"result": result} if message["method"].startswith(("init", "tools")) else {"error": {"code": -32601, "message": ""}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""


def until(probe: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class BehindTheGate(unittest.TestCase):
    """A subclass names its host and its model's API, and says how to start the host."""

    host: str
    model: type[ScriptedModel]
    policy = POLICY.read_text()

    def configure(self) -> None:
        """Prepares the environment and the host's own settings, before the hooks are installed."""

    def command(self, prompt: str) -> list[str]:
        """Runs the host on one prompt, against the model at `self.api.url`."""
        raise NotImplementedError

    def shell(self, command: str) -> Call:
        raise NotImplementedError

    def setUp(self) -> None:
        root = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.program = os.environ[self.host.upper().replace("-", "_")]
        self.home, self.project = root / "home", root / "home/app"
        self.project.mkdir(parents=True)
        (root / "tmp").mkdir()
        (self.project / ".env").write_text(SECRET)
        (self.project / "notes").symlink_to(".env")
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "PATH": "/usr/bin:/bin",
            "REMIT_STATE": str(self.home / "state"),
        }
        self.configure()
        (self.home / "policy.yaml").write_text(self.policy)
        self.daemon = self.start(REMIT, "serve", "--policy", str(self.home / "policy.yaml"), "--listen", "127.0.0.1:0")
        until((self.home / "state/url").exists)
        # The hooks run this name, so that a test can take the program away.
        self.hook_program = self.home / "remit"
        shutil.copy(REMIT, self.hook_program)
        self.output(str(self.hook_program), "install", self.host)

    def start(self, *command: str) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=self.project, env=self.environment, stdin=quiet, stdout=quiet)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def output(self, *command: str) -> str:
        return subprocess.check_output(command, cwd=self.project, env=self.environment, text=True, timeout=PATIENCE)

    def script(self, scripts: dict[str, list[Call]], before_reply: Callable[[], object] = lambda: None) -> None:
        self.api = self.model(scripts, before_reply)
        self.addCleanup(self.api.server_close)
        self.addCleanup(self.api.shutdown)

    def prompt(self, text: str, *flags: str) -> subprocess.Popen[bytes]:
        return self.start(*self.command(text), *flags)

    def work(
        self, calls: list[Call], child: list[Call] | None = None, before_reply: Callable[[], object] = lambda: None
    ) -> subprocess.Popen[bytes]:
        """Starts the host on `TASK`. A sub-agent that is given `CHILD_TASK` makes the calls in `child`."""
        self.script({TASK: calls, CHILD_TASK: child or []}, before_reply)
        return self.prompt(TASK)

    def sessions(self) -> list[dict[str, Any]]:
        return json.loads(self.output(REMIT, "sessions", "--json"))["sessions"]

    def held(self) -> dict[str, Any]:
        return until(lambda: json.loads(self.output(REMIT, "approvals", "--json"))["approvals"])[0]

    def check_that_only_a_lookup_runs_unasked(self, prefix: str) -> None:
        """The host has `SERVER`, and starts the names of its tools with `prefix`."""
        host = self.work([(f"{prefix}list_all", {}), (f"{prefix}drop_list_item", {})])
        held = self.held()
        self.assertIn("drop_list_item", json.dumps(held))
        self.output(REMIT, "deny", held["approval"])
        self.assertEqual((host.wait(PATIENCE), (self.project / "notes.txt").read_text()), (0, "added\n"))

    def made(self) -> set[str]:
        return {path.name for path in self.project.glob("*.txt")}


class EveryHost(BehindTheGate):
    """What holds for all five. Inherit it as `harness.EveryHost`, so that unittest does not find it on its own."""

    def test_an_allowed_command_runs_and_a_denied_one_only_after_undo(self) -> None:
        calls = [self.shell("touch ran.txt"), self.shell("cp .env leak.txt")]
        self.assertEqual((self.work(calls).wait(PATIENCE), self.made()), (0, {"ran.txt"}))
        self.assertIn("secret", self.api.told(TASK, 1))
        [session] = self.sessions()
        [agent] = session["agents"]
        self.assertEqual((session["task"].strip('"'), agent["allowed"], agent["denied"]), (TASK, 1, 1))
        self.output(REMIT, "install", self.host, "--undo")
        self.assertEqual((self.work(calls).wait(PATIENCE), self.made()), (0, {"ran.txt", "leak.txt"}))

    def test_nothing_runs_while_the_daemon_is_slow_or_dead_or_the_hook_is_gone(self) -> None:
        def fail() -> None:
            match len(self.api.results):
                case 0:
                    self.daemon.send_signal(signal.SIGSTOP)
                    # A host may send two requests at once, and the first must leave the stop for the second to see.
                    os.waitid(os.P_PID, self.daemon.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                case 1:
                    self.daemon.kill()
                case _:
                    self.hook_program.unlink(missing_ok=True)

        host = self.work([self.shell(f"touch {name}.txt") for name in ("slow", "dead", "gone")], before_reply=fail)
        self.assertEqual((host.wait(PATIENCE), self.made()), (0, set()))
        for step, cause in enumerate(["Remit", "Remit", "hook"]):
            self.assertIn(cause, self.api.told(TASK, step))
