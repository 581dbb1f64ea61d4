"""Held calls and proposals in real LlamaIndex."""

import asyncio
from typing import Any

import pytest
from conftest import OFFER, Gate
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.base.llms.types import ChatMessage, TextBlock, ThinkingBlock, ToolCallBlock
from llama_index.core.llms.mock import MockFunctionCallingLLM
from llama_index.core.memory import Memory
from test_llama_index import _unpaid, agent, paid, pay, payment, run  # noqa: F401
from workflows import Context

from remit_gate import Held, llama_index

OTHER = {"account": "acct_2"}


def offering(*blocks: Any, workflow: bool = False, propose: bool = True) -> Any:
    """It makes its offer, and pays in the next turn. The user refuses whatever is held."""
    call = ToolCallBlock(tool_call_id="1", tool_name="pay", tool_kwargs=payment(5)[1])
    script = iter([list(blocks), [call], [TextBlock(text="Done.")]])
    llm = MockFunctionCallingLLM(response_generator=lambda *_, **__: ChatMessage(role="assistant", blocks=next(script)))
    boss = FunctionAgent(name="boss", description="boss", llm=llm, tools=[pay], streaming=False)
    runner = AgentWorkflow([boss]) if workflow else boss
    return llama_index.gate(runner, "assistant", ask_user=lambda _: False, propose=propose)


def say_yes(runner: Any, way: str = "context") -> None:
    async def talk() -> None:
        # The framework drops its default memory from a context between runs, so the model too needs one of its own.
        memory = {"memory": Memory.from_defaults()}
        kept = {"context": {"ctx": Context(runner), **memory}, "memory": memory}.get(way, {})
        await runner.run(user_msg="Hello.", **kept)
        history = [ChatMessage("Hello."), ChatMessage(OFFER, role="assistant")]
        await runner.run(user_msg="Yes please", **(kept or {"chat_history": history}))

    asyncio.run(talk())


def test_the_user_answers_each_held_call_also_of_a_sub_agent(asking_gate: Gate) -> None:
    told: list[Held] = []
    calls = [("pay", {**OTHER, "amount": amount}) for amount in (1, 2, 3, 4)]

    async def ask_helper() -> str:
        return str(await agent("helper", calls[3:]).run(user_msg="Pay acct_2."))

    async def ask(held: Held) -> bool:
        return {1: True, 2: False, 4: True}[held.args["amount"]]

    boss = agent("boss", calls[:3], [("ask_helper", {})], tools=[pay, ask_helper])
    errors = run(llama_index.gate(boss, "assistant", on_hold=told.append, ask_user=ask))
    assert (paid, len(told), sorted("`ask_user` failed" in error for error in errors)) == ([1, 4], 4, [False, True])


@pytest.mark.parametrize("workflow", [False, True], ids=["agent", "workflow"])
@pytest.mark.parametrize("way", ["context", "memory", "history"])
def test_a_yes_confirms_the_last_reply(asking_gate: Gate, way: str, workflow: bool) -> None:
    say_yes(offering(TextBlock(text=OFFER), workflow=workflow), way)
    assert (paid, asking_gate.confirmed()) == ([5], [OFFER])


def test_what_the_user_was_not_shown_is_not_proposed(asking_gate: Gate) -> None:
    say_yes(offering(TextBlock(text=OFFER), propose=False))
    say_yes(offering(ThinkingBlock(content=OFFER), TextBlock(text="Shall I close the chat?")))
    assert (paid, asking_gate.confirmed()) == ([], ["Shall I close the chat?"])
