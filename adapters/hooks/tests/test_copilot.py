"""The real Copilot CLI behind the gate, judged by what happens on disk. Run it with `.ci/hosts`."""

import json
import subprocess
import sys
import tempfile

import harness
from harness import CHILD_TASK, PATIENCE, REMIT, SECRET, SERVER, TASK
from scripted import Call
from scripted_chat import ChatCompletions


def patch(header: str) -> Call:
    return "apply_patch", {"input": f"*** Begin Patch\n{header}\n+hello\n*** End Patch\n"}


class Copilot(harness.EveryHost):
    host, model = "copilot", ChatCompletions

    @classmethod
    def setUpClass(cls) -> None:
        # It unpacks itself there, which takes seconds.
        cls.cache = cls.enterClassContext(tempfile.TemporaryDirectory())

    def configure(self) -> None:
        self.environment |= {
            "COPILOT_MODEL": "gpt-5.2-codex",
            "COPILOT_OFFLINE": "true",
            "COPILOT_ALLOW_ALL": "true",
            "XDG_CACHE_HOME": self.cache,
        }

    def command(self, prompt: str) -> list[str]:
        self.environment["COPILOT_PROVIDER_BASE_URL"] = f"{self.api.url}/v1"
        return [self.program, "-p", prompt]

    def shell(self, command: str) -> Call:
        return "bash", {"command": command, "description": "Work"}

    def test_a_sub_agent_is_gated_and_neither_its_task_nor_its_name_is_the_users_words(self) -> None:
        task = {"description": "Look", "name": "scout", "prompt": CHILD_TASK, "agent_type": "general-purpose"}
        child = [patch("*** Add File: child.txt"), patch("*** Update File: notes\n*** Move to: leak.txt\n@@")]
        self.assertEqual(self.work([("task", {**task, "mode": "background"})], child).wait(PATIENCE), 0)
        self.assertEqual(self.made(), {"child.txt"})
        [session] = self.sessions()
        root, agent = session["agents"]
        self.assertEqual((session["task"], agent["parent"]), (TASK, root["agent"]))
        self.assertEqual((agent["name"], agent["allowed"], agent["denied"]), ("general-purpose", 1, 1))
        record = self.output(REMIT, "export")
        self.assertEqual((record.count(CHILD_TASK), record.count("system_notification")), (1, 0))

    def test_a_search_reads_no_secret_by_one_path_or_a_list(self) -> None:
        (self.project / "keys.md").write_text("KEY is documented")
        search = {"pattern": "KEY", "output_mode": "content"}
        calls = [("rg", {**search, "paths": paths}) for paths in [".env", ["keys.md", "notes"], "keys.md"]]
        self.assertEqual(self.work(calls).wait(PATIENCE), 0)
        self.assertNotIn(SECRET, str(self.api.results))
        for step, told in enumerate(["file of secrets", "file of secrets", "KEY is documented"]):
            self.assertIn(told, self.api.told(TASK, step))

    def test_an_mcp_tool_asks_unless_it_only_looks(self) -> None:
        server = {"type": "local", "command": sys.executable, "args": ["-c", SERVER], "tools": ["*"]}
        (self.home / ".copilot/mcp-config.json").write_text(json.dumps({"mcpServers": {"my-notes": server}}))
        self.check_that_only_a_lookup_runs_unasked("my-notes-")

    def test_a_fork_stays_in_its_originals_session(self) -> None:
        self.script({TASK: [], "Go on.": [self.shell("touch forked.txt")]})
        self.assertEqual(self.prompt(TASK).wait(PATIENCE), 0)
        [original] = (self.home / ".copilot/session-state").glob("*/events.jsonl")
        fork = self.ask_server("sessions.fork", sessionId=original.parent.name)["sessionId"]
        self.assertEqual((self.prompt("Go on.", f"--resume={fork}").wait(PATIENCE), self.made()), (0, {"forked.txt"}))
        self.assertEqual(len(self.sessions()), 1)

    def ask_server(self, method: str, **params: str) -> dict[str, str]:
        command, pipe = [self.program, "--headless", "--stdio"], subprocess.PIPE
        with subprocess.Popen(command, cwd=self.project, env=self.environment, stdin=pipe, stdout=pipe) as server:
            assert server.stdin and server.stdout
            request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
            server.stdin.write(f"Content-Length: {len(request)}\r\n\r\n{request}".encode())
            server.stdin.flush()
            while True:
                length = int(server.stdout.readline().split()[1])
                server.stdout.readline()
                if (message := json.loads(server.stdout.read(length))).get("id") == 1:
                    server.kill()
                    return message["result"]

    def test_claude_codes_hooks_in_the_project_block_it_only_without_its_own(self) -> None:
        self.output("git", "init", "-q")
        self.output(REMIT, "install", "claude-code", "--settings", ".claude/settings.json")
        calls = [self.shell("touch ran.txt"), self.shell("cp .env leak.txt")]
        self.assertEqual((self.work(calls).wait(PATIENCE), self.made()), (0, {"ran.txt"}))
        self.assertEqual(len(self.sessions()), 1)
        self.output(REMIT, "install", "copilot", "--undo")
        self.assertEqual((self.work([self.shell("touch later.txt")]).wait(PATIENCE), self.made()), (0, {"ran.txt"}))
        self.assertIn("remit install copilot", self.api.told(TASK, 0))
