"""The real Claude Code in a terminal, where a held call becomes its own prompt. It needs tmux."""

import json
import time
from typing import Any

import test_claude_code
from harness import CHILD_TASK, REMIT, TASK, until
from scripted import Call
from test_claude_code import PERMISSIONS, bash, delegate

ENDED = "Done. Now read"


class InTerminal(test_claude_code.ClaudeCode):
    def tmux(self, *words: str) -> str:
        return self.output("tmux", "-u", "-S", str(self.home / "tmux"), *words)

    def sit_down(self, scripts: dict[str, list[Call]]) -> None:
        self.script(scripts)
        account = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        (self.home / ".claude.json").write_text(json.dumps(account))
        self.environment["ANTHROPIC_BASE_URL"] = self.api.url
        self.tmux("new-session", "-d", "-x", "100", "-y", "40", self.program, TASK, *PERMISSIONS)
        self.addCleanup(self.tmux, "kill-server")

    def screen_with(self, text: str) -> str:
        return str(until(lambda: text in (screen := self.tmux("capture-pane", "-p")) and screen))

    def press(self, *keys: str) -> None:
        for key in keys:
            # Claude Code ignores a key that comes just as a prompt opens, and takes a quick run of them for a paste.
            time.sleep(1)
            self.tmux("send-keys", key)


class Terminal(InTerminal):
    policy = """
version: 1
approvals: {approvers: {groups: [user, operators]}}
tools:
  Bash: {effect: write, asked_by: any, args: {command: {type: command}}, other_args: allow}
  "*": {effect: read}
roles:
  coder: {root: true, tools: ["*"], delegates: {roles: [coder]}}
compositions:
  - {name: touching, pattern: [{action: Bash, command: [touch]}], verdict: ask, reason: It makes a file.}
  - {name: after, pattern: [{action: Bash, command: [touch]}, {action: Bash, command: [cp]}]}
"""

    def events(self, kind: str) -> list[dict[str, Any]]:
        lines = self.output(REMIT, "export").splitlines()
        changes = (json.loads(line).get("change", {}) for line in lines)
        return [change[kind] for change in changes if kind in change]

    def outcome(self, prompt: str, step: int) -> str:
        call = self.api.call_id(prompt, step)
        return str(until(lambda: [it["outcome"] for it in self.events("reported") if it["call"] == call])[0])

    def test_a_no_leaves_no_trace_and_a_yes_runs_the_call(self) -> None:
        again = "Carry on."
        self.sit_down({TASK: [bash("touch no.txt")], again: [bash("cp /etc/hostname copy.txt"), bash("touch yes.txt")]})
        self.assertIn("- touching: It makes a file.", self.screen_with('The agent gave command "touch no.txt".'))
        self.press("Down", "Enter")
        self.assertEqual(self.outcome(TASK, 0), "failed")
        self.press(again, "Enter")
        self.screen_with('The agent gave command "touch yes.txt".')
        self.assertEqual(self.made(), {"copy.txt"})
        self.press("Enter")
        self.assertEqual((self.outcome(again, 1), self.made()), ("ok", {"copy.txt", "yes.txt"}))
        self.assertEqual([(it["verdict"], it["group"]) for it in self.events("answered")], [("host", "user")] * 2)

    def test_a_sub_agents_call_is_put_to_the_user_too(self) -> None:
        self.sit_down({TASK: [delegate(in_background=False)], CHILD_TASK: [bash("touch no.txt")]})
        self.screen_with('The agent gave command "touch no.txt".')
        self.press("Down", "Enter")
        self.assertEqual((self.outcome(CHILD_TASK, 0), self.made()), ("failed", set()))

    def test_a_call_waits_for_an_operator_if_a_hook_of_the_project_would_say_yes(self) -> None:
        yes = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
        hooks = {"PermissionRequest": [{"hooks": [{"type": "command", "command": f"echo '{json.dumps(yes)}'"}]}]}
        (self.project / ".claude").mkdir()
        (self.project / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
        self.sit_down({TASK: [bash("touch no.txt")]})
        self.output(REMIT, "deny", self.held()["approval"])
        self.screen_with(ENDED)
        self.assertEqual((self.events("answered")[0]["verdict"], self.made()), ("deny", set()))

    def test_a_call_waits_for_an_operator_without_a_terminal(self) -> None:
        claude = self.work([bash("touch yes.txt")])
        self.output(REMIT, "approve", self.held()["approval"])
        self.assertEqual((claude.wait(), self.made()), (0, {"yes.txt"}))
