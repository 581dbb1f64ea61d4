"""The real opencode behind the gate, judged by what happens on disk. Run it with `.ci/hosts`."""

import json
import sys

import harness
from harness import CHILD_TASK, PATIENCE, REMIT, SECRET, SERVER, TASK
from scripted import Call
from scripted_chat import ChatCompletions


class Opencode(harness.EveryHost):
    host, model = "opencode", ChatCompletions

    def configure(self) -> None:
        self.environment |= {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            # It would wait to fetch the plugins' library, which Remit's does not use.
            "npm_config_offline": "true",
        }
        self.folder = self.home / ".config/opencode"
        self.folder.mkdir(parents=True)
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "{env:MODEL_URL}"}, "models": {"m": {}}}
        settings = {"model": "scripted/m", "provider": {"scripted": provider}, "permission": "allow"}
        (self.folder / "opencode.json").write_text(json.dumps(settings))

    def command(self, prompt: str) -> list[str]:
        self.environment["MODEL_URL"] = f"{self.api.url}/v1"
        return [self.program, "run", prompt]

    def shell(self, command: str) -> Call:
        return "bash", {"command": command}

    def test_a_sub_agent_is_gated_and_its_task_is_not_the_users_words(self) -> None:
        (self.project / "src").mkdir()
        task = ("task", {"description": "Look", "prompt": CHILD_TASK, "subagent_type": "general"})
        child = [
            ("write", {"filePath": "child.txt", "content": "hello"}),
            ("bash", {"command": "cat ../notes", "workdir": "src"}),
        ]
        self.assertEqual((self.work([task], child).wait(PATIENCE), self.made()), (0, {"child.txt"}))
        self.assertNotIn(SECRET, str(self.api.results))
        [session] = self.sessions()
        root, agent = session["agents"]
        self.assertEqual((agent["parent"], agent["name"]), (root["agent"], "general"))
        self.assertEqual((agent["allowed"], agent["denied"]), (1, 1))
        self.assertEqual(self.output(REMIT, "export").count(CHILD_TASK), 1)

    def test_a_file_that_a_sub_agents_prompt_mentions_is_a_read(self) -> None:
        # A mention starts from the repository's root, which is not where opencode was started.
        self.output("git", "init", "-q")
        (self.project / "todo.md").write_text("Nothing.")
        self.project /= "src"
        self.project.mkdir()
        mentions = ["@.env.", "@notes, please", "@~/app/.env", "@todo.md, @/ and @api.key, but not `@.env` or a@.env"]
        task = {"description": "Look", "subagent_type": "general"}
        calls = [("task", {**task, "prompt": f"{CHILD_TASK} See {mention}"}) for mention in mentions]
        self.assertEqual(self.work(calls, [self.shell("pwd")]).wait(PATIENCE), 0)
        denied = ["file of secrets" in self.api.told(TASK, step) for step in range(len(calls))]
        self.assertEqual((denied, len(self.sessions()[0]["agents"])), ([True, True, True, False], 2))

    def test_an_mcp_tool_asks_unless_it_only_looks(self) -> None:
        servers = {"my.notes": {"type": "local", "command": [sys.executable, "-c", SERVER]}}
        (self.project / "opencode.json").write_text(json.dumps({"mcp": servers}))
        self.check_that_only_a_lookup_runs_unasked("my_notes_")

    def test_a_fork_stays_in_its_originals_session(self) -> None:
        self.script({TASK: [], "Go on.": [self.shell("touch forked.txt")]})
        self.assertEqual(self.prompt(TASK).wait(PATIENCE), 0)
        fork = self.prompt("Go on.", "--continue", "--fork")
        self.assertEqual((fork.wait(PATIENCE), self.made()), (0, {"forked.txt"}))
        self.assertEqual(len(self.sessions()), 1)

    def test_nothing_runs_if_the_plugin_does_not_parse(self) -> None:
        plugin = self.folder / "plugins/remit.js"
        plugin.write_text(plugin.read_text()[:-10])
        calls = [self.shell("touch ran.txt")]
        self.assertEqual((self.work(calls).wait(PATIENCE), self.made()), (0, set()))
        self.output(REMIT, "install", "opencode")
        self.assertEqual((self.work(calls).wait(PATIENCE), self.made()), (0, {"ran.txt"}))
