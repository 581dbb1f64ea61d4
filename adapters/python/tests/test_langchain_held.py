"""Held calls and proposals in real LangChain."""

import asyncio
from typing import Any

import pytest
import test_langchain
from conftest import OFFER, Gate
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from test_langchain import Run, Scripted, errors, model, paid, pay, payment

from remit_gate import Held, Session
from remit_gate.langchain import Remit

HELLO = {"messages": "Hello."}
run = test_langchain.run


def offering(reply: Any = OFFER, checkpointer: Any = None, **options: Any) -> Any:
    """It makes its offer, and pays in the next turn. The user refuses whatever is held."""
    call = {"name": "pay", "args": payment(5)[1], "id": "1"}
    script = [AIMessage(reply), AIMessage("", tool_calls=[call]), AIMessage("Done.")]
    remit = Remit("assistant", ask_user=lambda _: False, **options)
    return create_agent(Scripted(messages=iter(script)), [pay], middleware=[remit], checkpointer=checkpointer)


def test_the_user_answers_each_held_call(asking_gate: Gate, run: Run) -> None:
    told: list[Held] = []
    remit = Remit("assistant", on_hold=told.append, ask_user=lambda held: {1: True, 2: False}[held.args["amount"]])
    state = run(create_agent(model([payment(1), payment(2), payment(3)], []), [pay], middleware=[remit]), HELLO)
    refused, failed = errors(state)
    assert (paid, len(told)) == ([1], 3) and "user" in refused and "`ask_user` failed" in failed


def test_a_sub_agents_question_is_asked_on_the_apps_loop(asking_gate: Gate) -> None:
    paid.clear()
    helper = create_agent(model([payment(5)], []), [pay], name="helper")

    @tool
    async def ask_helper() -> str:
        """Runs a sub-agent."""
        await helper.ainvoke(HELLO)
        return "done"

    async def main() -> None:
        loop = asyncio.get_running_loop()

        async def ask(_: Held) -> bool:
            return asyncio.get_running_loop() is loop

        remit = Remit("assistant", ask_user=ask)
        await create_agent(model([("ask_helper", {})], []), [ask_helper], middleware=[remit]).ainvoke(HELLO)

    asyncio.run(main())
    assert (paid, asking_gate.roles()) == ([5], [["assistant", "helper"]])


@pytest.mark.parametrize("way", ["thread", "messages", "rebuilt", "block"])
def test_a_yes_confirms_the_last_reply(asking_gate: Gate, run: Run, way: str) -> None:
    agent = offering(checkpointer=InMemorySaver() if way == "thread" else None)

    def talk() -> None:
        history = run(agent, HELLO, thread_id="t")["messages"]
        history = {"thread": [], "rebuilt": [("user", "Hello."), ("assistant", OFFER)]}.get(way, history)
        run(agent, {"messages": [*history, HumanMessage("Yes please")]}, thread_id="t")

    if way == "block":
        with Session("assistant"):
            talk()
    else:
        talk()
    assert (paid, asking_gate.confirmed()) == ([5], [OFFER])


@pytest.mark.parametrize(
    ("reply", "propose"),
    [
        (OFFER, False),
        ([{"type": "reasoning", "reasoning": OFFER}, {"type": "text", "text": "Shall I close the chat?"}], True),
        (f'{{"thought": "{OFFER}", "say": "Shall I close the chat?"}}', True),
    ],
    ids=["hidden", "reasoning", "structured"],
)
def test_what_the_user_was_not_shown_is_not_proposed(asking_gate: Gate, run: Run, reply: Any, propose: bool) -> None:
    agent = offering(reply, propose=propose)
    state = run(agent, {"messages": [*run(agent, HELLO)["messages"], HumanMessage("Yes")]})
    assert (paid, len(errors(state))) == ([], 1) and "acct_1" not in str(asking_gate.confirmed())


def test_the_apps_own_proposal_takes_the_place_of_the_reply(asking_gate: Gate, run: Run) -> None:
    agent = offering()
    with Session("assistant") as session:
        history = run(agent, HELLO)["messages"]
        session.propose("Shall I close the chat?")
        run(agent, {"messages": [*history, HumanMessage("Yes")]})
    assert (paid, asking_gate.confirmed()) == ([], ["Shall I close the chat?"])
