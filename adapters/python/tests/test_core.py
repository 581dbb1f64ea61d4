"""Sessions and the decorator, against the real daemon. `paid` is the side effect."""

import asyncio
import json
import signal
from collections.abc import AsyncIterator, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import HERE, Gate, in_background
from websockets.sync.client import connect
from websockets.sync.server import ServerConnection, serve

import remit_gate
from remit_gate import Agent, Daemon, Denied, NoEffect, RemitError, Session, guard

TASK = "Pay acct_1."
paid: list[object] = []


@pytest.fixture(autouse=True)
def _unpaid() -> None:
    paid.clear()


@guard
def pay(account: str, amount: object = 5) -> str:
    paid.append(amount)
    return "paid"


@guard(name="pay")
async def apay(account: str, amount: object) -> None:
    paid.append(amount)


@guard
def wire(account: str) -> None:
    paid.append(account)


@guard(name="wire")
async def awire(account: str) -> None:
    paid.append(account)


def wire_in_a_session() -> None:
    with Session("assistant"):
        wire("acct_1")


def test_runs_only_what_is_allowed(gate: Gate) -> None:
    with Session("assistant", TASK):
        assert pay("acct_1") == "paid"
        with pytest.raises(Denied) as denial:
            pay("acct_1", 501)
    assert (paid, denial.value.check) == ([5], "ceiling")
    assert gate.operate("session.list").get("sessions", []) == []


def test_denies_outside_a_session_and_after_it(gate: Gate) -> None:
    with Session("assistant", TASK) as session:
        bound = guard(pay.__wrapped__, agent=session)
    with pytest.raises(Denied, match="outside"):
        pay("acct_1")
    with pytest.raises(Denied, match="ended"):
        bound("acct_1")
    assert paid == []


def test_keeps_every_digit(gate: Gate) -> None:
    with Session("assistant", TASK):
        pay("acct_1", Decimal("499.99999999999999999999"))
        with pytest.raises(Denied) as denial:
            pay("acct_1", Decimal("500.00000000000000000001"))
        assert denial.value.check == "ceiling"
        guard(lambda n: None, name="task")(2**90 + 1)
    newest = gate.operate("decision.list")["decisions"][0]["decision"]
    assert str(2**90 + 1) in json.dumps(gate.operate("decision.describe", decision=newest))
    assert len(paid) == 1


@pytest.mark.parametrize("amount", [float("nan"), Decimal("NaN"), object(), "\ud800", "x" * (17 << 20)], ids=range(5))
def test_denies_what_cannot_be_sent(gate: Gate, amount: object) -> None:
    with Session("assistant", TASK):
        with pytest.raises(Denied, match="could not decide"):
            pay("acct_1", amount)
        pay("acct_1")
    assert paid == [5]


def test_judges_defaults_keywords_and_methods(gate: Gate) -> None:
    class Bank:
        @guard(ignore=["db"])
        def pay(self, db: object, amount: int = 900, memo: str | None = None, **rest: str) -> None:
            paid.append(amount)

    with Session("assistant", TASK):
        Bank().pay(object(), 7, account="acct_1")
        with pytest.raises(Denied, match="permitted range"):
            Bank().pay(object(), account="acct_1")
    assert paid == [7]


def test_gates_generators(gate: Gate) -> None:
    @guard(name="pay")
    def instalments(account: str, amount: int) -> Iterator[int]:
        yield amount

    @guard(name="pay")
    async def stream(account: str, amount: int) -> AsyncIterator[int]:
        yield amount

    async def collect(amount: int) -> list[int]:
        return [item async for item in stream("acct_1", amount)]

    with Session("assistant", TASK):
        assert list(instalments("acct_1", 3)) == asyncio.run(collect(3)) == [3]
        with pytest.raises(Denied):
            list(instalments("acct_1", 501))
        with pytest.raises(Denied):
            asyncio.run(collect(501))


def test_results_and_later_words_vouch(gate: Gate) -> None:
    with Session("assistant") as session:
        session.say("Pay the landlord.")
        guard(lambda: {"account": "acct_7"}, name="find_payee")()
        pay("acct_7")
    assert (paid, gate.words()) == ([5], ["Pay the landlord."])


def test_returns_a_result_that_is_not_json(gate: Gate) -> None:
    result = object()
    with Session("assistant"):
        assert guard(lambda: result, name="task")() is result


@pytest.mark.parametrize(("error", "refunded"), [(NoEffect, True), (TimeoutError, False)])
def test_refunds_only_what_certainly_did_nothing(gate: Gate, error: type[Exception], refunded: bool) -> None:
    @guard(name="pay")
    def broken(account: str, amount: int) -> None:
        raise error

    with Session("assistant", TASK, budget={"usd": 100}):
        with pytest.raises(error):
            broken("acct_1", 100)
        with suppress(Denied):
            pay("acct_1")
    assert bool(paid) == refunded


def test_a_sub_agent_is_narrower_and_its_task_is_not_the_users(gate: Gate) -> None:
    with Session("assistant", TASK) as session:
        with session.delegate("helper", "Pay acct_2."):
            pay("acct_1", 50)
            with pytest.raises(Denied):
                pay("acct_1", 51)
        pay("acct_1", 51)
        with pytest.raises(RemitError), session.delegate("assistant"):
            pay("acct_1")
    assert (paid, gate.roles(), gate.words()) == ([50, 51], [["assistant", "helper"]], [TASK])


def test_threads_and_tasks_share_one_budget(gate: Gate) -> None:
    async def many() -> None:
        await asyncio.gather(*(apay("acct_1", 10) for _ in range(150)), return_exceptions=True)

    with Session("assistant", TASK) as session, ThreadPoolExecutor(8) as pool:
        for _ in range(80):
            pool.submit(guard(pay.__wrapped__, agent=session), "acct_1", 10)
        asyncio.run(many())
    assert paid == [10] * 100


def test_a_held_call_blocks_no_other_and_never_runs_once_cancelled(gate: Gate) -> None:
    async def scenario() -> None:
        async with Session("assistant", TASK):
            held = asyncio.create_task(awire("acct_1"))
            await asyncio.to_thread(gate.held)
            await apay("acct_1", 1)
            held.cancel()
            await asyncio.wait([held])
            gate.answer("allow")
            await apay("acct_1", 2)

    asyncio.run(scenario())
    assert paid == [1, 2]


def test_a_refusal_carries_the_note(gate: Gate) -> None:
    call = in_background(wire_in_a_session)
    gate.answer("deny")
    with pytest.raises(Denied, match="Said the operator"):
        call.result(20)
    assert paid == []


def test_a_held_call_outlives_a_restart(gate: Gate) -> None:
    call = in_background(wire_in_a_session)
    gate.held()
    gate.kill()
    gate.start()
    assert paid == []
    gate.answer("allow")
    call.result(20)
    assert paid == ["acct_1"]


def test_denies_while_the_daemon_is_down_and_keeps_the_budget(gate: Gate) -> None:
    with Session("assistant", TASK, budget={"usd": 10}, daemon=Daemon(timeout=1)):
        pay("acct_1")
        gate.kill()
        with pytest.raises(Denied, match="remit serve"):
            pay("acct_1")
        gate.start()
        pay("acct_1")
        with pytest.raises(Denied) as denial:
            pay("acct_1")
    assert (paid, denial.value.check) == ([5, 5], "budget")


@pytest.mark.parametrize(
    "reply",
    [
        None,
        {"result": {"verdict": "deny", "reason": "no store"}},
        {"error": {"code": -32002, "message": "no store", "data": {"reason": "no store", "unavailable": True}}},
    ],
)
def test_a_call_goes_on_to_the_next_daemon_and_is_charged_once(gate: Gate, reply: dict[str, object] | None) -> None:
    url, key_file = (gate.state / "url").read_text().strip(), gate.state / "agent.key"
    spoilt = []

    def spoil_decisions(client: ServerConnection) -> None:
        headers = {"Authorization": f"Bearer {key_file.read_text().strip()}"}
        with connect(url, additional_headers=headers, proxy=None) as daemon:
            for request in client:
                daemon.send(request)
                answer = daemon.recv()
                if "call.authorize" not in str(request):
                    client.send(answer)
                    continue
                spoilt.append(json.loads(answer)["result"]["verdict"])
                if reply is None:
                    return
                client.send(json.dumps({"jsonrpc": "2.0", "id": 1, **reply}))

    with serve(spoil_decisions, "127.0.0.1", 0) as server:
        in_background(server.serve_forever)
        daemon = Daemon(url=f"ws://127.0.0.1:{server.socket.getsockname()[1]}/v1, {url}", key_file=key_file)
        with Session("assistant", TASK, budget={"usd": 10}, daemon=daemon):
            pay("acct_1")
            pay("acct_1")
            with pytest.raises(Denied) as denial:
                pay("acct_1")
    assert (spoilt, paid, denial.value.check) == (["allow"], [5, 5], "budget")


def test_denies_when_the_daemon_is_slow(gate: Gate) -> None:
    with Session("assistant", TASK, daemon=Daemon(timeout=1)):
        gate.freeze()
        with pytest.raises(Denied, match="did not answer.*restart it"):
            pay("acct_1", 1)
        gate.process.send_signal(signal.SIGCONT)
        # The late `allow` must not be taken for this call's.
        with pytest.raises(Denied, match="permitted range"):
            pay("acct_1", 501)
    assert paid == []


def test_names_why_a_session_cannot_open(gate: Gate, tmp_path: Path) -> None:
    (tmp_path / "wrong.key").write_text("wrong")
    with pytest.raises(RemitError, match="remit serve"), Session("assistant", daemon=Daemon(tmp_path)):
        pass
    stranger = Daemon(key_file=tmp_path / "wrong.key")
    with pytest.raises(RemitError, match=r"wrong\.key; give `Daemon`"), Session("assistant", daemon=stranger):
        pass
    gate.freeze()
    with pytest.raises(RemitError, match="did not answer"), Session("assistant", daemon=Daemon(timeout=0.2)):
        pass


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf")])
def test_refuses_a_timeout_that_is_no_time(timeout: float) -> None:
    with pytest.raises(ValueError, match="timeout"):
        Daemon(timeout=timeout)


@pytest.mark.parametrize(
    "reply",
    [
        "allow",
        "[]",
        '{"jsonrpc":"2.0","id":1,"result":{}}',
        '{"jsonrpc":"2.0","id":1,"result":"allow"}',
        '{"jsonrpc":"2.0","id":1,"result":{"verdict":"ALLOW"}}',
        '{"jsonrpc":"2.0","id":1,"result":{"verdict":"ask"}}',
        '{"jsonrpc":"2.0","id":2,"result":{"verdict":"allow"}}',
        '{"jsonrpc":"2.0","id":1,"result":{"verdict":"allow"},"error":{}}',
        '{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no such method"}}',
        None,
    ],
)
def test_denies_on_nonsense(tmp_path: Path, reply: str | None) -> None:
    calls = set()

    def answer(socket: ServerConnection) -> None:
        for request in map(json.loads, socket):
            if not request["method"].startswith("call."):
                socket.send('{"jsonrpc":"2.0","id":1,"result":{"agent":"a.0","token":"t"}}')
                continue
            calls.add(request["params"]["call"])
            if reply is None:
                return
            socket.send(reply)

    (tmp_path / "key").write_text("key")
    with serve(answer, "127.0.0.1", 0) as server:
        in_background(server.serve_forever)
        url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/v1"
        daemon = Daemon(url=url, key_file=tmp_path / "key", timeout=1)
        advice = "restart it" if reply is None else "of one version"
        with Session("assistant", daemon=daemon), pytest.raises(Denied, match=f"could not decide.*{advice}"):
            pay("acct_1")
    assert (paid, len(calls)) == ([], 1)


def test_no_effect_refunds_only_the_tool_that_raised_it(gate: Gate) -> None:
    @guard(name="task")
    def notify() -> None:
        raise NoEffect

    @guard(name="pay")
    def pay_and_notify(account: str, amount: int) -> None:
        paid.append(amount)
        notify()

    with Session("assistant", TASK, budget={"usd": 100}):
        with pytest.raises(NoEffect):
            pay_and_notify("acct_1", 100)
        with pytest.raises(Denied):
            pay("acct_1")
    assert paid == [100]


def test_a_session_lasts_until_its_last_block_ends(gate: Gate) -> None:
    def work() -> None:
        with session:
            pay("acct_1", 1)

    with Session("assistant", TASK) as session:
        in_background(work).result(20)
        work()
        pay("acct_1", 2)
    assert (paid, gate.operate("session.list").get("sessions", [])) == ([1, 1, 2], [])


def test_a_joined_session_keeps_the_last_words(gate: Gate) -> None:
    with Session("assistant", join="chat") as session:
        session.say(TASK)
    assert gate.words() == [TASK]


def test_a_conversation_that_went_idle_keeps_its_spending(tmp_path: Path) -> None:
    (tmp_path / "policy.yaml").write_text((HERE / "policy.yaml").read_text() + "limits: {idle: 1s}\n")
    gate = Gate(tmp_path / "state", tmp_path / "policy.yaml")
    try:
        with Session("assistant", TASK, budget={"usd": 10}, daemon=Daemon(gate.state)):
            pay("acct_1")
            gate.wait_until_idle()
            pay("acct_1")
            with pytest.raises(Denied) as denial:
                pay("acct_1")
    finally:
        gate.kill()
    assert (paid, denial.value.check) == ([5, 5], "budget")


def test_half_an_emoji_in_the_users_words_stops_nothing(gate: Gate) -> None:
    with Session("assistant", "Hello \ud83d") as session:
        session.say(f"{TASK} \ud83d")
        pay("acct_1")
    assert gate.words() == ["Hello \ufffd", f"{TASK} \ufffd"]


def test_a_generator_keeps_what_it_is_sent_and_returns(gate: Gate) -> None:
    @guard(name="task")
    def echo() -> Generator[None, str, str]:
        return (yield)

    with Session("assistant"), pytest.raises(StopIteration, match="hello"):
        steps = echo()
        next(steps)
        steps.send("hello")


def test_the_public_names_are_the_documented_ones() -> None:
    def public(value: object) -> set[str]:
        return {name for name in dir(value) if not name.startswith("_")}

    names = {"Agent", "Daemon", "Denied", "Held", "NoEffect", "RemitError", "Session", "guard"}
    assert set(remit_gate.__all__) == names
    assert (public(Agent), public(Session("assistant"))) == ({"delegate", "id"}, {"delegate", "id", "propose", "say"})
    assert (public(Daemon()), public(Denied("No.")) - public(Exception)) == (set(), {"check"})
