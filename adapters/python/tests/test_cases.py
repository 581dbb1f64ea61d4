"""Runs `adapters/cases.json`, as the Rust adapters do. The file describes its own format."""

import asyncio
import json
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from conftest import HERE, Gate, eventually, in_background
from websockets.sync.server import ServerConnection, unix_serve

from remit_gate import Daemon, Denied, Session, _call, _found, _waiting
from remit_gate._call import Call
from remit_gate._daemon import usual
from remit_gate._json import MAX_MESSAGE_BYTES
from remit_gate._loop import run
from remit_gate._places import places
from remit_gate._result import RepeatedKey, Returned, as_text
from remit_gate._socket import short_name
from remit_gate._wrappers import Parts

CASES = json.loads((HERE.parents[1] / "cases.json").read_text())


def each(part: str) -> Any:
    return pytest.mark.parametrize("case", CASES[part], ids=lambda case: case["name"])


def members(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        found[RepeatedKey(key) if key in found else key] = value
    return found


@each("results")
def test_each_result_is_reported_as_the_table_says(case: dict[str, Any]) -> None:
    value = json.loads(case.get("text") or json.dumps(case["returned"], sort_keys=True), object_pairs_hook=members)
    parts = Parts()
    parts.add_mcp(value) if case["wrapper"] == "mcp" else parts.add(value)
    returned = parts.returned()
    assert (json.loads(as_text(returned.result)), returned.unread) == (case["result"], case.get("unread", False))


@pytest.fixture
def home(case: dict[str, Any], tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    home = tmp_path.resolve() / "home"
    (home / "app").mkdir(parents=True)
    for name, text in case["files"].items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(home / case.get("cwd", "app"))
    return home


@each("scripts")
def test_each_commands_scripts_are_read_as_the_table_says(case: dict[str, Any], home: Path, gate: Gate) -> None:
    found = _found.Found(str(home / "app"))
    run(found.look({"command": case["command"]}, usual()))
    assert found.params["scripts"] == case["scripts"]


@each("places")
def test_each_repository_is_found_as_the_table_says(case: dict[str, Any], home: Path) -> None:
    assert places(Path.cwd())["repository"] == [str(home / name) for name in case["repository"]]


class ScriptedDaemon:
    def __init__(self) -> None:
        self.script: deque[dict[str, Any]] = deque()
        self.unexpected: list[object] = []
        self.caller_should_leave = threading.Event()
        self.caller_left = threading.Event()

    def serve(self, socket: ServerConnection) -> None:
        for request in map(json.loads, socket):
            exchange = self.exchange(request)
            reply = {kind: exchange[kind] for kind in ("result", "error") if kind in exchange}
            if not reply:
                return
            socket.send(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}))

    def exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["method"] == "session.open":
            return {"result": {"agent": "a.0", "token": "token"}}
        params = {key: value for key, value in request["params"].items() if key not in ("token", "tool", "args", "cwd")}
        exchange = self.script[0] if self.script else {}
        if (exchange.get("method"), exchange.get("params")) != (request["method"], params):
            self.unexpected.append(request)
            return {"result": {"verdict": "deny", "check": "tool"}}
        if not exchange.get("repeats"):
            self.script.popleft()
        exchange["seen"] = True
        if exchange.get("caller_leaves"):
            self.caller_should_leave.set()
            self.caller_left.wait(20)
        return exchange


@pytest.fixture
def daemon(tmp_path: Path) -> Iterator[ScriptedDaemon]:
    (tmp_path / "agent.key").write_text("key")
    daemon = ScriptedDaemon()
    with short_name(tmp_path / "remit.sock") as path, unix_serve(daemon.serve, path) as server:
        in_background(server.serve_forever)
        yield daemon


async def decide(call: Call, hold_ms: int, daemon: ScriptedDaemon) -> str:
    deciding = asyncio.create_task(call.__aenter__())
    for _ in range(hold_ms // 10):
        if daemon.caller_should_leave.is_set() or (await asyncio.wait([deciding], timeout=0.01))[0]:
            break
    deciding.cancel()
    try:
        await deciding
    except asyncio.CancelledError:
        daemon.caller_left.set()
        # Long enough to see a request that should not come.
        await asyncio.sleep(2 * _waiting.ASK_EVERY_SECONDS)
        return "held"
    except Denied as denial:
        return "links changed" if "name other files" in str(denial) else "denied"
    return "runs"


def report(call: Call, given: dict[str, Any]) -> str:
    result = "x" * MAX_MESSAGE_BYTES if given.get("too_large") else given.get("result")
    _call.start(call._finish(given["outcome"], Returned(result))).result(20)
    assert call._report
    return "recorded" if call._report.result() else "not recorded"


@each("lifecycles")
def test_each_call_lives_as_the_table_says(
    case: dict[str, Any], daemon: ScriptedDaemon, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    client = Daemon(tmp_path)
    client._patience = case.get("report_for_ms", 60_000) / 1000
    resolutions: deque[object] = deque()
    monkeypatch.setattr(_found, "links", lambda *_: resolutions.popleft() if resolutions else None)
    with Session("assistant", join="cases", daemon=client) as session:
        for step in case["steps"]:
            daemon.script = deque(step["exchanges"])
            given = step.get("decide") or step["report"]
            resolutions.extend(given.get("links", []))
            call = Call(session, "tool", {})
            call.id = given["call"]
            if "decide" in step:
                ending = asyncio.run(decide(call, given.get("hold_ms", 60_000), daemon))
            else:
                ending = report(call, given)
            eventually(lambda: daemon.unexpected or all(exchange.get("seen") for exchange in daemon.script))
            assert (daemon.unexpected, ending) == ([], step["ends"])
