"""The callbacks for a held call, and proposals, against the real daemon. `paid` is the side effect."""

import asyncio
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import pytest
from conftest import OFFER, Gate, eventually, in_background

from remit_gate import Denied, Held, Session, guard

Pay = Callable[..., None]
paid: list[object] = []
request: ContextVar[str] = ContextVar("request")


@pytest.fixture(params=["sync", "async"])
def pay(request: pytest.FixtureRequest, asking_gate: Gate) -> Pay:
    """Makes one call that is held, in a session of its own, with these callbacks."""
    paid.clear()

    def pay(tool: str = "pay", **callbacks: Any) -> None:
        async def apay(account: str, amount: int) -> None:
            paid.append(amount)

        with Session("assistant", "Hello."):
            if request.param == "sync":
                guard(name=tool, **callbacks)(lambda account, amount: paid.append(amount))("acct_1", 5)
            else:
                asyncio.run(guard(name=tool, **callbacks)(apay)("acct_1", 5))

    return pay


def as_async(callback: Callable[[Held], object]) -> Callable[[Held], object]:
    async def awaited(held: Held) -> object:
        await asyncio.sleep(0)
        return callback(held)

    return awaited


either_kind = pytest.mark.parametrize("kind", [lambda callback: callback, as_async], ids=["plain", "coroutine"])


@either_kind
def test_the_app_is_told_once_and_the_user_is_asked(asking_gate: Gate, pay: Pay, kind: Any) -> None:
    told: list[tuple[Held, str]] = []
    request.set("r-1")
    pay(on_hold=kind(lambda held: told.append((held, request.get()))), ask_user=kind(lambda held: held is told[0][0]))
    ((held, context),) = told
    assert (paid, context, held.tool, held.args) == ([5], "r-1", "pay", {"account": "acct_1", "amount": 5})
    assert held.check == "intent" and "acct_1" in str(held.question) and held.over.is_set()


def test_the_users_no_ends_the_question(asking_gate: Gate, pay: Pay) -> None:
    with pytest.raises(Denied, match="user") as denial:
        pay(ask_user=lambda _: False)
    assert (paid, denial.value.check, asking_gate.operate("approval.list").get("approvals", [])) == ([], "approval", [])


def test_the_user_is_not_asked_what_only_an_operator_may_answer(asking_gate: Gate) -> None:
    told: list[Held] = []
    asked: list[Held] = []
    session = Session("assistant", on_hold=told.append, ask_user=asked.append)
    running = in_background(lambda: guard(name="wire", agent=session)(lambda account: "wired")("acct_1"))
    (waiting,) = asking_gate.held()
    eventually(lambda: told)
    asking_gate.answer("allow")
    assert (running.result(20), asked) == ("wired", [])
    assert [(it.approval, it.agent, it.question) for it in told] == [(waiting["approval"], waiting["agent"], None)]


@pytest.mark.parametrize(("answer", "questions"), [("once", 2), ("session", 1)])
def test_an_answer_says_how_far_it_goes(asking_gate: Gate, answer: Any, questions: int) -> None:
    asked: list[Held] = []
    pay = guard(name="pay")(lambda account, amount: None)
    with (
        Session("assistant", ask_user=lambda held: asked.append(held) or answer) as session,
        session.delegate("helper"),
    ):
        pay("acct_1", 1)
        pay("acct_1", 2)
    assert len(asked) == questions and asked[0].covers


@pytest.mark.parametrize("verdict", ["allow", "deny"])
@pytest.mark.parametrize("kind", ["plain", "coroutine"])
def test_an_operator_may_answer_while_the_user_is_asked(asking_gate: Gate, pay: Pay, verdict: str, kind: str) -> None:
    asked, closed = threading.Event(), threading.Event()

    def plain(held: Held) -> bool:
        asked.set()
        held.over.wait()
        closed.set()
        return verdict == "deny"

    async def coroutine(_: Held) -> None:
        asked.set()
        try:
            await asyncio.Event().wait()
        finally:
            closed.set()

    running = in_background(lambda: pay(ask_user=plain if kind == "plain" else coroutine))
    assert asked.wait(20)
    asking_gate.answer(verdict)
    assert isinstance(running.exception(20), Denied) == (verdict == "deny")
    assert closed.wait(20) and paid == ([5] if verdict == "allow" else [])


def test_a_question_may_lapse_while_the_user_is_asked(asking_gate: Gate, pay: Pay) -> None:
    asking_gate.kill()
    asking_gate.policy.write_text(
        asking_gate.policy.read_text().replace("approvals: {", "approvals: {timeout: 500ms, ")
    )
    asking_gate.start()
    with pytest.raises(Denied) as denial:
        pay(ask_user=lambda held: held.over.wait())
    assert (paid, denial.value.check) == ([], "approval")


def test_no_answer_from_the_user_leaves_the_call_to_an_operator(asking_gate: Gate, pay: Pay) -> None:
    asked: list[Held] = []
    running = in_background(lambda: pay(ask_user=asked.append))
    assert eventually(lambda: asked)[0].over.wait(20) and not paid
    asking_gate.answer("allow")
    assert (running.result(20), paid, len(asked)) == (None, [5], 1)


def test_an_answer_outlives_a_restart(asking_gate: Gate, pay: Pay) -> None:
    def ask(_: Held) -> bool:
        asking_gate.kill()
        return True

    running = in_background(lambda: pay(ask_user=ask))
    eventually(lambda: asking_gate.process.poll() is not None)
    asking_gate.start()
    assert (running.result(20), paid) == (None, [5])


@either_kind
@pytest.mark.parametrize("error", [ValueError("the question"), SystemExit(1)])
def test_a_callback_that_raises_denies_an_approved_call(asking_gate: Gate, pay: Pay, kind: Any, error: Any) -> None:
    def fail(_: Held) -> None:
        raise error

    def approve_and_fail(held: Held) -> None:
        asking_gate.answer("allow")
        fail(held)

    for callbacks in {"on_hold": kind(approve_and_fail)}, {"ask_user": kind(fail)}:
        with pytest.raises(Denied, match=f"`{min(callbacks)}` failed") as denial:
            pay(**callbacks)
        assert (paid, denial.value.__cause__) == ([], error) and "question" not in str(denial.value)


def test_text_is_no_answer(asking_gate: Gate, pay: Pay) -> None:
    with pytest.raises(Denied) as denial:
        pay(ask_user=lambda _: "no")
    assert not paid and "must return True, False" in str(denial.value.__cause__)
    with pytest.raises(TypeError, match="`ask_user` must be a function"):
        pay(ask_user=True)


def test_a_coroutine_runs_on_the_callers_loop_and_ends_with_the_caller(asking_gate: Gate) -> None:
    async def main() -> None:
        asked, closed = asyncio.Event(), asyncio.Event()
        loop = asyncio.get_running_loop()

        async def ask(_: Held) -> None:
            assert asyncio.get_running_loop() is loop
            asked.set()
            try:
                await asyncio.Event().wait()
            finally:
                closed.set()

        @guard(ask_user=ask)
        async def pay(account: str, amount: int) -> None:
            raise AssertionError

        async with Session("assistant"), asyncio.timeout(20):
            call = asyncio.create_task(pay("acct_1", 5))
            await asked.wait()
            call.cancel()
            await closed.wait()

    asyncio.run(main())


def test_a_sync_call_that_blocks_its_loop_still_asks(asking_gate: Gate) -> None:
    @guard(ask_user=as_async(lambda _: True))
    async def ask_helper() -> str:
        return guard(name="pay")(lambda account, amount: "paid")("acct_1", 5)

    with Session("assistant"):
        assert asyncio.run(ask_helper()) == "paid"


@pytest.mark.parametrize(
    ("text", "is_asked"), [(OFFER, False), (OFFER + " " * (17 << 20), True)], ids=["short", "long"]
)
def test_a_yes_confirms_a_proposal_across_a_restart(asking_gate: Gate, text: str, is_asked: bool) -> None:
    asked: list[Held] = []
    with Session("assistant", "Hello.", ask_user=lambda held: asked.append(held) or True) as session:
        session.propose(text)
        guard(name="ask_helper")(lambda: None)()
        asking_gate.kill()
        asking_gate.start()
        session.say("Yes, please.")
        guard(name="pay")(lambda account, amount: None)("acct_1", 5)
    assert bool(asked) == is_asked
