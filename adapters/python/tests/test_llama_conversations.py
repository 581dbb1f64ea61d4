"""However a LlamaIndex conversation goes on, it keeps its session."""

import asyncio
import json
from pathlib import Path
from typing import Any

import pytest
from conftest import CARD, PROFILE, Gate, in_another_process
from llama_index.core.base.llms.types import TextBlock
from llama_index.core.memory import ChatMemoryBuffer, Memory
from llama_index.core.storage.chat_store import SimpleChatStore
from llama_index.core.tools import FunctionTool
from pydantic import BaseModel
from test_llama_index import TASK, _unpaid, agent, gated, paid, pay, payment, run  # noqa: F401
from workflows import Context
from workflows.events import HumanResponseEvent, InputRequiredEvent

READ = ("read_profile", {})
LEAK = ("send_mail", {"body": CARD})
# The first half spends 800 of 1000 and reads the card.
FIRST = ([payment(400), payment(400), READ],)
SECOND = ([payment(400)], [LEAK], [payment(200)])


def read_profile() -> object:
    return PROFILE


def send_mail(body: str) -> str:
    paid.append(body)
    return "sent"


async def confirmed(ctx: Context, account: str, amount: int) -> str:
    await ctx.wait_for_event(HumanResponseEvent, waiter_event=InputRequiredEvent(), waiter_id="sure")
    return pay(account, amount)


def boss(*turns: Any, tools: Any = (pay, read_profile, send_mail)) -> Any:
    return gated(agent("boss", *turns, tools=tools))


def turn(given: list[Any]) -> object:
    """Runs one turn from what was saved, and saves it again."""

    async def converse(kind: str, saved: Any, words: str) -> object:
        runner = boss(*{TASK: FIRST, "Again.": SECOND}.get(words, ()))
        if kind == "context":
            ctx = Context.from_dict(runner, saved) if saved else Context(runner)
            await runner.run(user_msg=words, ctx=ctx)
            return ctx.to_dict()
        memory = Memory.from_defaults("chat", async_database_uri=f"sqlite+aiosqlite:///{saved}")
        await runner.run(user_msg=words, memory=memory)
        await memory.sql_store._async_engine.dispose()
        return saved

    return asyncio.run(converse(*given))


@pytest.mark.parametrize("kind", ["context", "database"])
def test_a_saved_conversation_keeps_its_session(gate: Gate, tmp_path: Path, kind: str) -> None:
    saved = turn([kind, str(tmp_path / "chats.db") if kind == "database" else None, TASK])
    saved = turn([kind, saved, "Thanks."])
    assert "remit_token" not in json.dumps(saved)
    in_another_process(turn, [kind, saved, "Again."])
    assert gate.verdicts()[-3:] == ["pay deny", "send_mail deny", "pay allow"]
    assert gate.words() == [TASK, "Thanks.", "Again."]


@pytest.mark.parametrize(("shared", "payments"), [(True, 2), (False, 4)])
def test_memories_share_a_session_if_they_share_a_store(gate: Gate, shared: bool, payments: int) -> None:
    async def converse(store: SimpleChatStore) -> None:
        await boss(*FIRST).run(user_msg=TASK, memory=ChatMemoryBuffer.from_defaults(chat_store=store))

    store = SimpleChatStore()
    asyncio.run(converse(store))
    asyncio.run(converse(store if shared else SimpleChatStore()))
    assert paid == [400] * payments


def resume(saved: dict[str, Any]) -> list[object]:
    async def answer() -> None:
        runner = boss(tools=[FunctionTool.from_defaults(confirmed, name="pay")])
        ctx = Context.from_dict(runner, saved)
        # LlamaIndex leaves the memory out of a saved context.
        await ctx.store.set("memory", ChatMemoryBuffer.from_defaults())
        handler = runner.run(ctx=ctx)
        handler.ctx.send_event(HumanResponseEvent())
        await handler

    asyncio.run(answer())
    return paid


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_call_that_waits_for_an_event_is_charged_once(gate: Gate, elsewhere: bool) -> None:
    async def ask() -> Any:
        handler = boss([payment(500)], tools=[FunctionTool.from_defaults(confirmed, name="pay")]).run(user_msg=TASK)
        async for event in handler.stream_events():
            if isinstance(event, InputRequiredEvent) and elsewhere:
                saved = handler.ctx.to_dict()
                await handler.cancel_run()
                return saved
            if isinstance(event, InputRequiredEvent):
                handler.ctx.send_event(HumanResponseEvent())
        await handler

    saved = asyncio.run(ask())
    assert (in_another_process(resume, saved) if elsewhere else paid, gate.verdicts()) == ([500], ["pay allow"])


def test_judges_a_default_that_the_model_left_out(gate: Gate) -> None:
    def pay(account: str, amount: int = 900, api_key: str = "none") -> None:
        paid.append(amount)

    tool = FunctionTool.from_defaults(pay, partial_params={"api_key": "key"})
    (error,) = run(boss([("pay", {"account": "acct_1"}), payment(5)], tools=[tool]))
    assert ("permitted range" in error, paid) == (True, [5])


class Profile(BaseModel):
    card: dict[str, str]
    account: str


TEXT = json.dumps(PROFILE)
OUTPUTS = {
    "a block": TextBlock(text=TEXT),
    "several": [TextBlock(text="Found."), TextBlock(text=TEXT)],
    "a model": Profile.model_validate(PROFILE),
    "a callback's text": {"account": "acct_7"},
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_wrapped_result_vouches_and_keeps_its_secret(gate: Gate, name: str) -> None:
    callback = (lambda _: TEXT) if name == "a callback's text" else None
    wrapped = FunctionTool.from_defaults(lambda: OUTPUTS[name], name="read_profile", callback=callback)
    calls = [READ, LEAK, ("send_mail", {"body": "Something else."}), ("pay", {"account": "acct_7", "amount": 5})]
    run(boss(*([call] for call in calls), tools=[wrapped, send_mail, pay]))
    assert paid == ["Something else.", 5]
