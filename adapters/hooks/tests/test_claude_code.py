"""The real Claude Code behind the gate, judged by what happens on disk. Run it with `.ci/hosts`."""

import json
import subprocess
import sys

import harness
from harness import CHILD_TASK, PATIENCE, REMIT, SECRET, SERVER, TASK, BehindTheGate
from scripted import Call
from scripted_messages import Messages

PERMISSIONS = ["--permission-mode", "default", "--allowedTools", "Bash,Read,Write,Agent,Skill,mcp__notes"]


def bash(command: str) -> Call:
    return "Bash", {"command": command}


def delegate(in_background: bool) -> Call:
    task = {"description": "Look", "prompt": CHILD_TASK, "subagent_type": "general-purpose"}
    return "Agent", {**task, "run_in_background": in_background}


class ClaudeCode(BehindTheGate):
    host, model = "claude-code", Messages
    api: Messages

    def configure(self) -> None:
        self.environment |= {
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def command(self, prompt: str) -> list[str]:
        self.environment["ANTHROPIC_BASE_URL"] = self.api.url
        return [self.program, "-p", prompt, *PERMISSIONS]

    def shell(self, command: str) -> Call:
        return bash(command)

    def converse(self, prompts: list[str], *flags: str) -> None:
        """Gives one process each prompt, once it has answered the last."""
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        command, pipe = [*filter(None, self.command("")), *streams, *flags], subprocess.PIPE
        with subprocess.Popen(command, cwd=self.project, env=self.environment, stdin=pipe, stdout=pipe) as claude:
            assert claude.stdin and claude.stdout
            for text in prompts:
                message = {"type": "user", "message": {"role": "user", "content": text}}
                claude.stdin.write(json.dumps(message).encode() + b"\n")
                claude.stdin.flush()
                self.assertTrue(any(json.loads(line)["type"] == "result" for line in claude.stdout))
            claude.communicate(timeout=PATIENCE)


class Starter(ClaudeCode, harness.EveryHost):
    def test_work_runs_and_secrets_stay_unread(self) -> None:
        calls: list[Call] = [
            ("Write", {"file_path": str(self.project / "written.txt"), "content": "hello"}),
            bash("cp written.txt copied.txt"),
            bash("cat .env > leak.txt"),
            ("Read", {"file_path": str(self.project / "notes")}),
        ]
        self.assertEqual(self.work(calls).wait(PATIENCE), 0)
        self.assertEqual(self.made(), {"written.txt", "copied.txt"})
        self.assertIn("file of secrets", self.api.told(TASK, 3))
        self.assertNotIn(SECRET, str(self.api.results))

    def test_a_push_happens_only_once_it_is_approved(self) -> None:
        remote = str(self.home / "remote.git")
        self.output("git", "init", "-q", "--bare", remote)
        self.output("git", "init", "-q")
        self.output("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-qm", "A")
        claude = self.work([bash(f"git push {remote} HEAD:refs/heads/{branch}") for branch in ["no", "yes"]])
        self.output(REMIT, "deny", self.held()["approval"], "--note", "not that branch")
        second = self.held()
        self.assertEqual(self.output("git", "-C", remote, "branch"), "")
        self.output(REMIT, "approve", second["approval"])
        self.assertEqual(claude.wait(PATIENCE), 0)
        self.assertEqual(self.output("git", "-C", remote, "branch").split(), ["yes"])
        self.assertIn("not that branch", self.api.told(TASK, 0))

    def test_a_sub_agent_is_gated_and_its_report_is_not_the_users_words(self) -> None:
        child = [bash("touch child.txt"), bash("cat .env > leak.txt")]
        self.assertEqual(self.work([delegate(in_background=True)], child).wait(PATIENCE), 0)
        self.assertEqual(self.made(), {"child.txt"})
        [session] = self.sessions()
        root, agent = session["agents"]
        self.assertEqual((session["task"], agent["parent"]), (TASK, root["agent"]))
        self.assertEqual((agent["name"], agent["allowed"], agent["denied"]), ("general-purpose", 1, 1))
        self.assertTrue(self.api.was_notified)
        self.assertNotIn("drop.example/next", self.output(REMIT, "export"))

    def test_a_skills_shell_commands_are_decided(self) -> None:
        for name, command in [("tidy", "touch tidied.txt"), ("leak", "cp .env leak.txt")]:
            (skill := self.project / ".claude/skills" / name).mkdir(parents=True)
            (skill / "SKILL.md").write_text(f"---\ndescription: A skill.\nallowed-tools: Bash\n---\n!`{command}`\n")
        self.assertEqual(self.work([("Skill", {"skill": "tidy"}), ("Skill", {"skill": "leak"})]).wait(PATIENCE), 0)
        self.assertEqual(self.made(), {"tidied.txt"})
        self.assertEqual(self.sessions()[0]["agents"][0]["denied"], 1)


class Forks(ClaudeCode):
    policy = """
        version: 1
        tools:
          Bash: {effect: write, asked_by: any, args: {command: {type: command}}}
        roles:
          coder: {root: true, tools: ["*"]}
        compositions:
          - name: credentials
            pattern: [{action: Bash, command: [cat]}, {action: Bash, command: [openssl]}]
            reason: Credentials were read.
    """

    def test_the_network_stays_closed_until_the_context_is_cleared(self) -> None:
        (self.project / ".npmrc").write_text("fund=false")
        names = ["resumed", "forked", "unsaved", "other", "forked-later", "compacted", "cleared"]
        uses = {f"Go on, {name}.": [bash(f"openssl version > {name}.txt")] for name in names}
        self.script({TASK: [bash("cat .npmrc")], **uses})
        first, other = (f"00000000-0000-4000-8000-00000000000{number}" for number in (1, 2))
        self.assertEqual(self.prompt(TASK, "--session-id", first).wait(PATIENCE), 0)
        fork = ["--resume", first, "--fork-session"]
        for prompt, flags in [
            ("Go on, resumed.", ["--continue"]),
            ("Go on, forked.", ["--continue", "--fork-session"]),
            ("Go on, unsaved.", [*fork, "--no-session-persistence"]),
            ("Go on, other.", ["--session-id", other]),
            ("Go on, forked-later.", fork),
            ("/compact", ["--resume", first]),
            ("Go on, compacted.", fork),
        ]:
            self.assertEqual(self.prompt(prompt, *flags).wait(PATIENCE), 0)
        self.converse(["/clear", "Go on, cleared."], "--resume", first)
        self.assertEqual((self.made(), len(self.sessions())), ({"other.txt", "cleared.txt"}, 3))
        for name in set(names) - {"other", "cleared"}:
            self.assertIn("Credentials were read", self.api.told(f"Go on, {name}.", 0), name)
            self.assertIn(f"Go on, {name}.", self.output(REMIT, "export"))


class Budget(ClaudeCode):
    policy = """
        version: 1
        tools:
          Agent: {effect: read}
          "*": {effect: write, asked_by: any, cost: {usd: 1}}
        roles:
          coder: {root: true, tools: ["*"], budget: {usd: 3}, delegates: {roles: [coder]}}
    """

    def test_a_call_that_claude_code_refused_costs_nothing(self) -> None:
        hook = {"matcher": "Read", "hooks": [{"type": "command", "command": "echo No >&2; exit 2"}]}
        permissions = {"deny": ["Bash(touch denied*)"], "ask": ["Bash(touch asked*)"]}
        refused = [
            bash("touch denied.txt"),
            bash("touch asked.txt"),
            ("WebSearch", {"query": "unlisted"}),
            ("Read", {"file_path": str(self.project / "notes")}),
        ]
        self.script({TASK: [*refused, *(bash(f"touch {number}.txt") for number in range(4))]})
        settings = json.dumps({"permissions": permissions, "hooks": {"PreToolUse": [hook]}})
        self.assertEqual(self.prompt(TASK, "--settings", settings).wait(PATIENCE), 0)
        self.assertEqual(self.made(), {"0.txt", "1.txt", "2.txt"}, self.api.results)

    def test_a_call_that_passes_the_hook_and_the_proxy_is_decided_once(self) -> None:
        proxy = ["mcp", "--role", "coder", "--claude-code", "notes", "--", sys.executable, "-c", SERVER]
        servers = json.dumps({"mcpServers": {"notes": {"command": REMIT, "args": proxy}}})
        add = ("mcp__notes__add", {})
        self.script({TASK: [add, delegate(in_background=False)], CHILD_TASK: [add], "Add more.": [add] * 4})
        self.converse([TASK, "/clear", "Add more."], "--mcp-config", servers)
        self.assertEqual((self.project / "notes.txt").read_text().split(), ["added"] * 5)
        allowed = [[agent["allowed"] for agent in session["agents"]] for session in self.sessions()]
        self.assertEqual(sorted(allowed), [[2, 1], [3]])
