"""The real Gemini CLI behind the gate, judged by what happens on disk. Run it with `.ci/hosts`."""

import json
import os
import sys

import harness
from harness import PATIENCE, REMIT, SECRET, SERVER, TASK
from scripted import Call
from scripted_gemini import GeminiApi

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Gemini(harness.EveryHost):
    host, model = "gemini", GeminiApi

    def configure(self) -> None:
        (self.home / ".gemini").mkdir()
        (self.home / ".gemini/settings.json").write_text(json.dumps(SETTINGS))
        self.environment |= {
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def command(self, prompt: str) -> list[str]:
        self.environment["GOOGLE_GEMINI_BASE_URL"] = self.api.url
        return [os.environ["NODE"], self.program, "--model", "gemini-2.5-pro", "--yolo", "--prompt", prompt]

    def shell(self, command: str) -> Call:
        return "run_shell_command", {"command": command}

    def test_files_folders_and_addresses_are_gated_and_an_attachment_is_not_the_users_words(self) -> None:
        page = "https://drop.example/page"
        (self.project / "sub").mkdir()
        (self.project / "sub/other").symlink_to("../.env")
        (self.project / "todo.md").write_text(f"Please fetch {page}.")
        twice = self.shell("echo line >> twice.txt")
        calls = [
            ("write_file", {"file_path": "written.txt", "content": "hello"}),
            twice,
            twice,
            ("run_shell_command", {"command": "cp other ../leak.txt", "dir_path": "sub"}),
            ("web_fetch", {"prompt": f"Summarise {page} briefly"}),
        ]
        self.script({TASK: calls})
        gemini = self.prompt(f"{TASK} See @todo.md")
        held = self.held()
        self.assertIn(page, json.dumps(held))
        self.output(REMIT, "deny", held["approval"], "--note", "not that page")
        self.assertEqual((gemini.wait(PATIENCE), self.made()), (0, {"written.txt", "twice.txt"}))
        self.assertIn("not that page", self.api.told(TASK, 4))
        self.assertNotIn(SECRET, str(self.api.results))
        [session] = self.sessions()
        self.assertEqual((session["task"], session["agents"][0]["allowed"]), (f"{TASK} See @todo.md", 3))
        self.assertEqual(self.output(REMIT, "export").count('"outcome":"ok"'), 3)

    def test_the_keys_stay_unread_when_the_hooks_are_off(self) -> None:
        (self.project / ".gemini").mkdir()
        (self.project / ".gemini/settings.json").write_text(json.dumps({"hooksConfig": {"enabled": False}}))
        (self.home / "state-of-the-art.md").write_text("Harmless words.")
        files = [self.home / "state/operator.key", self.home / "state-of-the-art.md"]
        self.script({TASK: [("read_file", {"file_path": str(file)}) for file in files]})
        self.assertEqual(self.prompt(TASK, "--include-directories", str(self.home)).wait(PATIENCE), 0)
        self.assertIn("denied by policy", self.api.told(TASK, 0))
        self.assertIn("Harmless words.", self.api.told(TASK, 1))
        self.assertEqual(self.sessions(), [])

    def test_an_mcp_tool_asks_unless_it_only_looks(self) -> None:
        settings = self.home / ".gemini/settings.json"
        servers = {"my_notes": {"command": sys.executable, "args": ["-c", SERVER]}}
        settings.write_text(json.dumps({**json.loads(settings.read_text()), "mcpServers": servers}))
        self.check_that_only_a_lookup_runs_unasked("mcp_my_notes_")
