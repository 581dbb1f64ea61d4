"""Real clients, through the proxy, to real servers. `.ci/mcp` installs them and runs this."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from mcp import Client, StdioServerParameters

REMIT, TOOLS, HERE = os.environ["REMIT"], Path(os.environ["MCP_TOOLS"]), Path(__file__).parent
CLIENTS = ["python-auto", "python-legacy", "sdk", "client"]
POLICY = """
version: 1
intent: {mode: off}
tools:
  write_file: {effect: write, args: {path: {type: path, not_in: ["**/.env"]}, content: {type: text}}}
  git_create_branch: {effect: write, args: {repo_path: {type: path}, branch_name: {type: text, not_in: [release]}}}
roles:
  coder: {root: true, tools: ["*"]}
"""

Calls = list[tuple[str, dict[str, Any]]]


@contextmanager
def running(command: list[Any], **options: Any) -> Iterator[None]:
    with subprocess.Popen(command, **options) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def gate(folder: Path, policy: str) -> Iterator[list[str]]:
    """Yields the start of a proxy's command line."""
    file, state = folder / "policy.yaml", folder / "state"
    file.write_text(policy)
    with running([REMIT, "serve", "--policy", file, "--state", state, "--listen", "127.0.0.1:0"]):
        deadline = time.monotonic() + 20
        while not (state / "url").exists():
            assert time.monotonic() < deadline, "the daemon did not start"
            time.sleep(0.02)
        yield [REMIT, "mcp", "--state", str(state)]


def play(client: str, command: list[str], calls: Calls) -> list[Any]:
    """The tools that the client is shown, and whether each call was an error."""

    async def in_python(mode: str) -> list[Any]:
        async with Client(StdioServerParameters(command=command[0], args=command[1:]), mode=mode) as session:
            tools = [tool.name for tool in (await session.list_tools()).tools]
            return [tools, [(await session.call_tool(*call)).is_error for call in calls]]

    if client.startswith("python-"):
        return asyncio.run(asyncio.wait_for(in_python(client.removeprefix("python-")), 30))
    node = ["node", TOOLS / "client.mjs", client, json.dumps(calls), *command]
    return json.loads(subprocess.check_output(node, timeout=30))


@pytest.mark.parametrize("client", CLIENTS)
def test_filesystem(client: str, tmp_path: Path) -> None:
    work = tmp_path / "work"
    work.mkdir()
    (work / ".env").write_text("kept")
    (work / "link").symlink_to(".env")
    server = [str(TOOLS / "node_modules/.bin/mcp-server-filesystem"), str(work)]
    calls = [("write_file", {"path": path, "content": "new"}) for path in ["notes", ".env", "link"]]
    with gate(tmp_path, POLICY) as proxy:
        seen = play(client, [*proxy, "--role", "coder", "--cwd", str(work), "--", *server], calls)
    assert seen == [["write_file"], [False, True, True]]
    assert [(work / name).read_text() for name in ["notes", ".env"]] == ["new", "kept"]


@pytest.mark.parametrize("client", CLIENTS)
def test_git(client: str, tmp_path: Path) -> None:
    work = str(tmp_path / "work")
    git = ["git", "-C", work, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.check_call(["git", "init", "-q", "-b", "main", work])
    subprocess.check_call([*git, "commit", "-q", "--allow-empty", "-m", "Start"])
    calls = [("git_create_branch", {"repo_path": work, "branch_name": name}) for name in ["fix", "release"]]
    with gate(tmp_path, POLICY) as proxy:
        seen = play(client, [*proxy, "--role", "coder", "--", str(TOOLS / "venv/bin/mcp-server-git")], calls)
    assert seen == [["git_create_branch"], [False, True]]
    assert subprocess.check_output([*git, "branch", "--format=%(refname:short)"]).split() == [b"fix", b"main"]


@pytest.mark.parametrize("replies", ["json", "sse"])
@pytest.mark.parametrize("client", ["python-auto", "python-legacy"])
def test_stripe(client: str, replies: str, tmp_path: Path) -> None:
    ledger, policy = tmp_path / "ledger", (HERE / "../../../policies/stripe.yaml").read_text()
    amounts = [{"amount": 0}, {"amount": None}, {}, {"amount": 500}]
    calls = [("create_refund", {"payment_intent": "pi_1001", **amount}) for amount in amounts]
    with socket.create_server(("127.0.0.1", 0)) as listener, gate(tmp_path, policy) as proxy:
        url, fd = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", listener.fileno()
        flags = ["--role", "support", "--task", "Refund pi_1001.", "--header", "Authorization: Bearer test"]
        with running([sys.executable, HERE / "refunds.py", str(fd), ledger, replies], pass_fds=[fd]):
            seen = play(client, [*proxy, *flags, "--upstream", url], calls)
    assert seen == [["create_refund"], [True, True, True, False]]
    assert json.loads(ledger.read_text()) == [500, "Bearer test", client == "python-legacy"]
