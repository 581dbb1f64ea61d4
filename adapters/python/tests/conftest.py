"""A real daemon for each test, and an operator who watches and answers."""

import gc
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

import pytest
from websockets.sync.client import connect

T = TypeVar("T")
HERE = Path(__file__).parent
REMIT = os.environ.get("REMIT") or str(HERE.parents[2] / "target/release/remit")

CARD = "4111222233334444"
PROFILE = {"card": {"number": CARD}, "account": "acct_7"}
OFFER = "Invoice 7 is due. Shall I pay acct_1?"


def in_another_process(work: Callable[[Any], object], given: object) -> Any:
    """Calls a test module's function in a new interpreter. What goes in and out is JSON."""
    call = f"m.{work.__name__}(json.load(sys.stdin))"
    code = f"import json, sys, {work.__module__} as m; print(json.dumps({call}))"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=HERE, input=json.dumps(given), stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def eventually(look: Callable[[], T]) -> T:
    deadline = time.monotonic() + 20
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def in_background(work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's, this thread cannot keep a failed test from ending."""
    future: Future[T] = Future()

    def finish() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001
            future.set_exception(error)

    Thread(target=finish, daemon=True).start()
    return future


class Gate:
    def __init__(self, state: Path, policy: Path, *flags: str) -> None:
        self.state, self.policy, self.flags = state, policy, flags
        self.start()

    def start(self) -> None:
        (self.state / "url").unlink(missing_ok=True)
        flags = ["--policy", self.policy, "--state", self.state, "--listen", "127.0.0.1:0", *self.flags]
        self.process = subprocess.Popen([REMIT, "serve", *flags])
        eventually(lambda: (self.state / "url").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, "the daemon did not start"

    def kill(self) -> None:
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()

    def freeze(self) -> None:
        """Waits, since a thread may still answer for a moment after the signal is sent."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def operate(self, method: str, **params: object) -> Any:
        url, key = ((self.state / name).read_text().strip() for name in ("url", "operator.key"))
        with connect(url, additional_headers={"Authorization": f"Bearer {key}"}, proxy=None) as socket:
            socket.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
            return json.loads(socket.recv(10), parse_float=str)["result"]

    def held(self, count: int = 1) -> list[Any]:
        eventually(lambda: len(self.operate("approval.list").get("approvals", [])) >= count)
        return self.operate("approval.list")["approvals"]

    def answer(self, verdict: str, count: int = 1) -> None:
        for held in self.held(count):
            self.operate("approval.resolve", approval=held["approval"], verdict=verdict, note="Said the operator.")

    def sessions(self) -> list[Any]:
        return self.operate("session.list", ended=100).get("sessions", [])

    def verdicts(self) -> list[str]:
        """Each decision as `TOOL VERDICT`, oldest first."""
        return [f"{it['tool']} {it['verdict']}" for it in reversed(self.operate("decision.list").get("decisions", []))]

    def wait_until_idle(self) -> None:
        eventually(lambda: gc.collect() >= 0 and not self.operate("session.list").get("sessions"))

    def roles(self) -> list[list[str]]:
        return [[agent["role"] for agent in session["agents"]] for session in self.sessions()]

    def words(self) -> list[str]:
        (session,) = self.sessions()
        return self.operate("agent.describe", agent=session["agents"][0]["agent"]).get("words", [])

    def confirmed(self) -> list[str]:
        """The proposals that the user said yes to, in any session."""
        roots = [self.operate("agent.describe", agent=session["agents"][0]["agent"]) for session in self.sessions()]
        return [it["proposal"] for root in roots for it in root.get("confirmations", [])]


@pytest.fixture(autouse=True)
def no_other_daemon(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("REMIT_URL", "REMIT_KEY_FILE", "REMIT_CA_FILE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def gate(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Gate]:
    monkeypatch.setenv("REMIT_STATE", str(tmp_path / "state"))
    gate = Gate(tmp_path / "state", HERE / "policy.yaml")
    yield gate
    gate.kill()


@pytest.fixture
def asking_gate(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Gate]:
    """Its policy lets the user answer and confirm. A test may edit the file."""
    monkeypatch.setenv("REMIT_STATE", str(tmp_path / "state"))
    (policy := tmp_path / "policy.yaml").write_text((HERE / "asking.yaml").read_text())
    gate = Gate(tmp_path / "state", policy)
    yield gate
    gate.kill()
