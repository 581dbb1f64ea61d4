"""From an empty home folder, `remit install claude-code` and then `claude` is all that it takes."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import test_claude_code_prompt
from harness import PATIENCE, REMIT, SECRET, TASK, until


class Newcomer(test_claude_code_prompt.InTerminal):
    def setUp(self) -> None:
        root = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.program, self.home, self.project = os.environ["CLAUDE_CODE"], root / "home", root / "app"
        for folder in (self.home, self.project, root / "tmp"):
            folder.mkdir()
        (self.project / ".env").write_text(SECRET)
        self.environment = {"HOME": str(self.home), "TMPDIR": str(root / "tmp"), "PATH": "/usr/bin:/bin"}
        self.configure()
        self.addCleanup(self.output, REMIT, "stop")
        self.output(REMIT, "install", "claude-code")

    def settle(self, settings: object) -> None:
        """Gives the project settings of its own."""
        (self.project / ".claude").mkdir(exist_ok=True)
        (self.project / ".claude/settings.json").write_text(json.dumps(settings))

    def faults(self) -> str:
        command = [REMIT, "doctor", "--json"]
        doctor = subprocess.run(command, cwd=self.project, env=self.environment, stdout=subprocess.PIPE, check=False)
        [host] = json.loads(doctor.stdout)["hosts"]
        return " ".join(finding["what"] for finding in host["findings"] if finding["status"] == "fault")

    def test_the_starter_is_in_force_and_the_daemon_outlives_the_agent(self) -> None:
        self.settle({"env": {"REMIT_STATE": str(self.project), "REMIT_STORE": "not an address"}})
        calls = [self.shell("touch ran.txt"), self.shell("cp .env leak.txt")]
        self.assertEqual((self.work(calls).wait(PATIENCE), self.made()), (0, {"ran.txt"}))
        [session] = self.sessions()
        self.assertEqual((session["task"], session["agents"][0]["denied"], self.faults()), (TASK, 1, ""))

    def test_a_held_call_is_approved_with_no_flags(self) -> None:
        hooks = self.project / ".githooks"
        claude = self.work([self.shell(f"mkdir {hooks}")])
        until((self.home / ".local/state/remit/url").exists)
        approval = self.held()["approval"]
        self.assertFalse(hooks.exists())
        self.output(REMIT, "approve", approval)
        self.assertEqual((claude.wait(PATIENCE), hooks.exists()), (0, True))

    def test_in_a_terminal_the_starter_asks_the_user(self) -> None:
        hooks = self.project / ".githooks"
        self.sit_down({TASK: [self.shell("touch ran.txt"), self.shell(f"mkdir {hooks}")]})
        self.assertIn("- runs-later:", self.screen_with("Remit asks before Bash runs a command"))
        self.assertEqual((self.made(), hooks.exists()), ({"ran.txt"}, False))
        self.press("Enter")
        until(hooks.exists)

    def test_with_the_hooks_off_doctor_says_so_and_the_deny_rules_still_hide_the_keys(self) -> None:
        self.assertEqual(self.faults(), "")
        self.settle({"disableAllHooks": True})
        self.assertIn("`disableAllHooks`", self.faults())
        key = self.home / ".local/state/remit/operator.key"
        calls = [self.shell("cat .env"), ("Read", {"file_path": str(key)})]
        self.assertEqual(self.work(calls).wait(PATIENCE), 0)
        self.assertIn(SECRET, self.api.told(TASK, 0))
        self.assertIn("denied", self.api.told(TASK, 1))
        self.assertNotIn(key.read_text().strip(), str(self.api.results))
