"""Real clients, through the proxy, to real servers. `.ci/mcp` installs them and runs this."""

import asyncio
import json
import socket
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import pytest
from mcp import Client, StdioServerParameters
from processes import HERE, TOOLS, gate, running

CLIENTS = ["python-auto", "python-legacy", "sdk", "client"]
POLICY = """
version: 1
intent: {mode: off}
tools:
  write_file: {effect: write, args: {path: {type: path, not_in: ["**/.env"]}, content: {type: text}}}
  git_create_branch: {effect: write, args: {repo_path: {type: path}, branch_name: {type: text, not_in: [release]}}}
  read_text_file: {effect: read, args: {path: {type: path, in: [.]}}}
  list_allowed_directories: {effect: read}
  simulate-research-query: {effect: read, args: {topic: {type: text, not_in: [salaries]}}}
  profile_*: {effect: read, secret: [card]}
  mail: {effect: send}
roles:
  coder: {root: true, tools: ["*"]}
"""

FILESYSTEM, EVERYTHING = (str(TOOLS / f"node_modules/.bin/mcp-server-{name}") for name in ["filesystem", "everything"])

Calls = list[tuple[str, dict[str, Any]]]


def connect(command: list[str], mode: str) -> Client:
    return Client(StdioServerParameters(command=command[0], args=command[1:]), mode=mode)


def play(client: str, command: list[str], calls: Calls) -> list[Any]:
    """The tools that the client is shown, and whether each call was an error."""

    async def in_python(mode: str) -> list[Any]:
        async with connect(command, mode) as session:
            tools = [tool.name for tool in (await session.list_tools()).tools]
            return [tools, [(await session.call_tool(*call)).is_error for call in calls]]

    if client.startswith("python-"):
        return asyncio.run(asyncio.wait_for(in_python(client.removeprefix("python-")), 30))
    return node("client.mjs", client, json.dumps(calls), *command)


def node(script: str, *args: str) -> list[Any]:
    return list(json.loads(subprocess.check_output(["node", TOOLS / script, *args], timeout=60)))


@pytest.mark.parametrize("client", CLIENTS)
def test_filesystem(client: str, tmp_path: Path) -> None:
    work = tmp_path / "work"
    work.mkdir()
    (work / ".env").write_text("kept")
    (work / "link").symlink_to(".env")
    server = [FILESYSTEM, str(work)]
    calls = [("write_file", {"path": path, "content": "new"}) for path in ["notes", ".env", "link"]]
    with gate(tmp_path, POLICY) as proxy:
        seen = play(client, [*proxy, "--role", "coder", "--cwd", str(work), "--", *server], calls)
    assert seen == [["read_text_file", "write_file", "list_allowed_directories"], [False, True, True]]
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
    amounts: list[dict[str, int | None]] = [{"amount": 0}, {"amount": None}, {}, {"amount": 500}, {"amount": 301}]
    calls: Calls = [("list_payment_intents", {})]
    calls += [("create_refund", {"payment_intent": "pi_1001", **amount}) for amount in amounts]
    with socket.create_server(("127.0.0.1", 0)) as listener, gate(tmp_path, policy) as proxy:
        url, fd = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", listener.fileno()
        flags = ["--role", "support", "--task", "Refund pi_1001.", "--header", "Authorization: Bearer test"]
        with running([sys.executable, HERE / "refunds.py", str(fd), ledger, replies], pass_fds=[fd]):
            seen = play(client, [*proxy, *flags, "--upstream", url], calls)
    assert seen == [["list_payment_intents", "create_refund"], [False, True, True, True, False, True]]
    assert json.loads(ledger.read_text()) == [500, "Bearer test", client == "python-legacy"]


def test_a_relative_path_is_judged_from_the_clients_roots(tmp_path: Path) -> None:
    work, other = str(tmp_path / "work"), str(tmp_path / "other one")
    for folder in map(Path, [work, other]):
        folder.mkdir()
        (folder / "notes.txt").write_text(folder.name)
    roots = [[other], [work], [other, work], [work], [other]]
    with gate(tmp_path, POLICY) as proxy:
        read = node("roots.mjs", json.dumps(roots), *proxy, "--role", "coder", "--cwd", work, "--", FILESYSTEM, ".")
    assert read == [None, "work", None, "work", None]


def test_a_task_ends_in_its_result_or_in_the_reason_that_it_did_not_run(tmp_path: Path) -> None:
    calls = [("simulate-research-query", {"topic": topic}) for topic in ["tides", "salaries"]] + [("echo", {})]
    with gate(tmp_path, POLICY.replace("  mail:", "  echo: {effect: read, approval: always}\n  mail:")) as proxy:
        endings = node("tasks.mjs", json.dumps(calls), *proxy, "--role", "coder", "--hold", "100ms", "--", EVERYTHING)
    assert [is_error for is_error, _ in endings] == [False, True, True], endings
    for (_, text), expected in zip(endings, ["tides", "not permitted", "awaiting approval"], strict=True):
        assert expected in text


@pytest.mark.parametrize("tool", ["profile_text", "profile_list", "profile_resource"])
def test_a_secret_is_found_in_each_wrapper(tool: str, tmp_path: Path) -> None:
    calls = [(tool, {}), ("mail", {"body": "Hello, order 12345678"}), ("mail", {"body": "4000123456789010"})]
    with gate(tmp_path, POLICY) as proxy:
        command = [*proxy, "--role", "coder", "--hold", "100ms", "--", sys.executable, str(HERE / "crm.py")]
        assert play("python-auto", command, calls)[1] == [False, False, True]


@pytest.mark.parametrize("server", [[sys.executable, str(HERE / "crm.py")], [str(TOOLS / "venv/bin/mcp-server-git")]])
def test_a_stateless_client_hears_of_a_policy_edit(server: list[str], tmp_path: Path) -> None:
    async def listed(command: list[str]) -> list[int]:
        async with connect(command, "auto") as session, session.listen(tools_list_changed=True) as changes:
            before = await session.list_tools()
            (tmp_path / "policy.yaml").write_text(POLICY.replace('["*"]', "[write_file]"))
            await anext(changes)
            return [len(listing.tools) for listing in [before, await session.list_tools()]]

    with gate(tmp_path, POLICY) as proxy:
        before, after = asyncio.run(asyncio.wait_for(listed([*proxy, "--role", "coder", "--", *server]), 60))
    assert before > after == 0


def test_a_remote_server_that_redirects_and_restarts_is_followed(tmp_path: Path) -> None:
    ledger, policy = tmp_path / "ledger", (HERE / "../../../policies/stripe.yaml").read_text()

    async def refund_twice(command: list[str], fd: int) -> None:
        server = [sys.executable, HERE / "refunds.py", str(fd), ledger, "sse"]
        async with AsyncExitStack() as stack:
            with running(server, pass_fds=[fd]):
                session = await stack.enter_async_context(connect(command, "legacy"))
                await session.call_tool("list_payment_intents", {})
                await session.call_tool("create_refund", {"payment_intent": "pi_1001", "amount": 100})
            with running(server, pass_fds=[fd]):
                await session.call_tool("create_refund", {"payment_intent": "pi_1002", "amount": 200})

    with socket.create_server(("127.0.0.1", 0)) as listener, gate(tmp_path, policy) as proxy:
        flags = ["--role", "support", "--task", "Refund pi_1001 and pi_1002.", "--header", "Authorization: Bearer test"]
        command = [*proxy, *flags, "--upstream", f"http://127.0.0.1:{listener.getsockname()[1]}/mcp/"]
        asyncio.run(asyncio.wait_for(refund_twice(command, listener.fileno()), 60))
    assert [json.loads(line) for line in ledger.open()] == [[100, "Bearer test", True], [200, "Bearer test", True]]
