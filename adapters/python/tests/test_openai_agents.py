"""The real OpenAI Agents SDK with a scripted model. `paid` is the side effect."""

import uuid
from typing import Any

import pytest
from agents import Agent, Runner, WebSearchTool, function_tool, handoff, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call
from conftest import Gate, eventually, in_background

from remit_gate import NoEffect, Session, openai_agents

TASK = "Pay acct_1."
paid: list[object] = []
set_tracing_disabled(True)


@pytest.fixture(autouse=True)
def _unpaid() -> None:
    paid.clear()


@function_tool
def pay(account: str, amount: int) -> str:
    if amount == 499:
        raise NoEffect
    paid.append(amount)
    return "paid"


@function_tool
def wire(account: str) -> str:
    paid.append(account)
    return "wired"


def agent(name: str, *turns: list[tuple[str, dict[str, object]]], **options: Any) -> Agent:
    steps = [[function_call(tool, args, call_id=uuid.uuid4().hex) for tool, args in turn] for turn in turns]
    return Agent(name, model=ScriptedModel([*steps, [assistant_message("Done.")]]), **{"tools": [pay, wire], **options})


def payment(amount: object) -> tuple[str, dict[str, object]]:
    return "pay", {"account": "acct_1", "amount": amount}


def run(first: Agent) -> list[str]:
    """What the model was told of each call."""
    items = Runner.run_sync(openai_agents.gate(first, "assistant"), TASK).new_items
    return [item.output for item in items if item.type == "tool_call_output_item"]


def test_parallel_calls_share_a_budget(gate: Gate) -> None:
    told = run(agent("boss", [payment(300)] * 6, [payment("9999")]))
    assert (paid, told.count("paid"), len(told), gate.words()) == ([300] * 3, 3, 7, [TASK])


def test_a_call_with_no_effect_is_refunded(gate: Gate) -> None:
    run(agent("boss", [payment(499)], [payment(500)], [payment(500)]))
    assert paid == [500, 500]


def test_an_agent_as_a_tool_is_in_the_tree(gate: Gate) -> None:
    helper = agent("helper", [payment(50), payment(51)]).as_tool("ask_helper", "Helps.")
    run(agent("boss", [("ask_helper", {"input": "Pay acct_2."})], [payment(52)], tools=[pay, helper]))
    assert (paid, gate.roles(), gate.words()) == ([50, 52], [["assistant", "helper"]], [TASK])


def test_a_handoff_is_in_the_tree(gate: Gate) -> None:
    helper = agent("helper", [payment(50), payment(51)])
    run(agent("boss", [("transfer_to_helper", {})], handoffs=[handoff(helper)]))
    assert (paid, gate.roles(), gate.words()) == ([50], [["assistant", "helper"]], [TASK])


@pytest.mark.parametrize(("verdict", "wired"), [("allow", ["acct_1"]), ("deny", [])])
def test_a_held_call_waits_alone(gate: Gate, verdict: str, wired: list[str]) -> None:
    running = in_background(lambda: run(agent("boss", [("wire", {"account": "acct_1"}), payment(1)])))
    gate.held()
    assert eventually(lambda: paid) == [1]
    gate.answer(verdict)
    assert ("Said the operator" in running.result(20)[0]) == (verdict == "deny")
    assert paid == [1, *wired]


def test_uses_the_session_of_a_with_block(gate: Gate) -> None:
    with Session("assistant", budget={"usd": 5}):
        run(agent("boss", [payment(5)], [payment(1)]))
    assert (paid, gate.words()) == ([5], [TASK])


def test_refuses_a_tool_that_it_cannot_gate() -> None:
    with pytest.raises(ValueError, match="WebSearchTool"):
        openai_agents.gate(agent("boss", handoffs=[agent("helper", tools=[WebSearchTool()])]), "assistant")


def test_tells_the_model_that_the_daemon_is_down(gate: Gate) -> None:
    gate.kill()
    assert "remit serve" in run(agent("boss", [payment(1)]))[0]
    assert paid == []
