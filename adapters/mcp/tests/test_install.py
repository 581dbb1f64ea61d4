"""The way that docs/mcp.md gives a new user, with two real servers."""

import asyncio
import json
import os
import subprocess
from contextlib import AsyncExitStack

from mcp import Client, StdioServerParameters
from processes import REMIT, TOOLS


def test_after_one_command_an_edit_and_a_commit_run_unasked(tmp_path):
    work, settings = tmp_path / "work", tmp_path / ".cursor/mcp.json"
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.check_call(["git", "init", "-q", "-b", "main", work])
    (tmp_path / ".gitconfig").write_text("[user]\nname = test\nemail = test@example.com\n")
    (work / "notes.txt").write_text("old\n")
    (work / ".env").write_text("KEY=1\n")
    files = {"command": str(TOOLS / "node_modules/.bin/mcp-server-filesystem"), "args": [str(work)]}
    written = json.dumps({"mcpServers": {"files": files, "git": {"command": str(TOOLS / "venv/bin/mcp-server-git")}}})
    settings.parent.mkdir()
    settings.write_text(written)
    repo, notes = {"repo_path": str(work)}, {"path": str(work / "notes.txt")}
    ordinary = [
        ("files", "list_directory", {"path": str(work)}),
        ("files", "read_text_file", notes),
        ("files", "edit_file", {**notes, "edits": [{"oldText": "old", "newText": "new"}]}),
        ("files", "write_file", {"path": str(work / "more.txt"), "content": "more\n"}),
        ("git", "git_status", repo),
        ("git", "git_add", {**repo, "files": ["notes.txt", "more.txt"]}),
        ("git", "git_diff_staged", repo),
        ("git", "git_commit", {**repo, "message": "Update the notes"}),
    ]
    held = [
        ("files", "read_text_file", {"path": str(work / ".env")}),
        ("files", "write_file", {"path": str(work / ".git/hooks/pre-commit"), "content": "true"}),
    ]

    def remit(*words):
        return subprocess.check_output([REMIT, *words], env=env, cwd=tmp_path, timeout=120)

    async def play():
        async with AsyncExitStack() as stack:
            clients = {}
            for name, entry in json.loads(settings.read_text())["mcpServers"].items():
                clients[name] = await stack.enter_async_context(Client(StdioServerParameters(**entry, env=env)))
                await clients[name].list_tools()
            return [(await clients[name].call_tool(*call)).is_error for name, *call in ordinary + held]

    remit("install", "cursor", "--hold", "1s")
    try:
        assert asyncio.run(asyncio.wait_for(play(), 60)) == [False] * len(ordinary) + [True] * len(held)
        assert len(json.loads(remit("approvals", "--json"))["approvals"]) == len(held)
        assert len(json.loads(remit("sessions", "--json"))["sessions"]) == 1
    finally:
        remit("install", "cursor", "--undo")
    assert subprocess.check_output(["git", "-C", work, "show", "HEAD:notes.txt"]) == b"new\n"
    assert json.loads(settings.read_text()) == json.loads(written)
