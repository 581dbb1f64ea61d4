"""The real OpenAI Agents SDK with a scripted model. `paid` is the side effect."""

import asyncio
import dataclasses
import uuid
from typing import Any

import pytest
from agents import Agent, AgentBase, FunctionTool, Runner, WebSearchTool, function_tool, handoff, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call
from conftest import Gate, eventually, in_background

from remit_gate import NoEffect, RemitError, Session, guard, openai_agents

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


def gated(first: Agent) -> Agent:
    return openai_agents.gate(first, "assistant", roles={"clerk": "helper"})


def run(first: Agent) -> list[str]:
    return told(gated(first))


def told(first: Agent) -> list[str]:
    """What the model was told of each call."""
    items = Runner.run_sync(first, TASK).new_items
    return [item.output for item in items if item.type == "tool_call_output_item"]


def test_parallel_calls_share_a_budget(gate: Gate) -> None:
    replies = run(agent("boss", [payment(300)] * 6, [payment("9999")]))
    assert (paid, replies.count("paid"), len(replies), gate.words()) == ([300] * 3, 3, 7, [TASK])
    assert told(agent("ungated", [payment(9999)])) == ["paid"]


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


def asking(helper: Agent, how: str = "async") -> FunctionTool:
    def sync() -> str:
        return Runner.run_sync(helper, "Pay acct_2.").final_output

    async def awaited() -> str:
        return (await Runner.run(helper, "Pay acct_2.")).final_output

    async def streamed() -> str:
        return str(len([event async for event in Runner.run_streamed(helper, "Pay acct_2.").stream_events()]))

    return function_tool({"sync": sync, "async": awaited, "streamed": streamed}[how], name_override="ask_helper")


@pytest.mark.parametrize("how", ["sync", "async", "streamed"])
@pytest.mark.parametrize("kind", ["bare", "gated", "member"])
def test_an_agent_that_a_tool_runs_is_in_the_tree(gate: Gate, how: str, kind: str) -> None:
    clerk = agent("clerk", [payment(50), payment(51)])
    if kind == "gated":
        openai_agents.gate(clerk, "helper")
    options = {"tools": [pay, asking(clerk, how)], "handoffs": [clerk] if kind == "member" else []}
    run(agent("boss", [("ask_helper", {})], [payment(52)], **options))
    assert (paid, gate.roles(), gate.words()) == ([50, 52], [["assistant", "helper"]], [TASK])


def test_an_agent_that_a_tool_runs_is_refused_if_it_cannot_be_gated(gate: Gate) -> None:
    clerk = agent("clerk", [payment(1)], tools=[pay, WebSearchTool()])
    run(agent("boss", [("ask_helper", {})], tools=[asking(clerk)]))
    assert paid == []


@pytest.mark.parametrize("kind", ["generator", "async generator", "returned coroutine"])
def test_an_agent_that_a_guarded_function_runs_later_is_in_the_tree(gate: Gate, kind: str) -> None:
    gated(agent("boss"))
    helper = agent("helper", [payment(50), payment(51)])

    def steps() -> Any:
        yield Runner.run_sync(helper, "Pay acct_2.").final_output

    async def async_steps() -> Any:
        yield (await Runner.run(helper, "Pay acct_2.")).final_output

    async def collect() -> list[str]:
        return [item async for item in guard(async_steps, name="task")()]

    with Session("assistant", TASK):
        match kind:
            case "generator":
                list(guard(steps, name="task")())
            case "async generator":
                asyncio.run(collect())
            case _:
                asyncio.run(guard(lambda: Runner.run(helper, "Pay acct_2."), name="task")())
    assert (paid, gate.roles(), gate.words()) == ([50], [["assistant", "helper"]], [TASK])


@pytest.mark.parametrize("cloned", [False, True])
def test_gates_a_tool_that_is_added_later(gate: Gate, cloned: bool) -> None:
    boss = gated(agent("boss", [payment(5), payment(501)], tools=[wire]))
    boss = boss.clone() if cloned else boss
    boss.tools = [*boss.tools, pay]
    told(boss)
    assert paid == [5]


@pytest.mark.parametrize("late", [False, True])
def test_gates_a_call_that_the_sdk_paused_for_approval(gate: Gate, late: bool) -> None:
    tools = [dataclasses.replace(pay, needs_approval=True)]
    boss = gated(agent("boss", [payment(5), payment(501)], tools=[] if late else tools))
    boss.tools += tools if late else []
    paused = Runner.run_sync(boss, TASK)
    state = paused.to_state()
    for call in paused.interruptions:
        state.approve(call)
    Runner.run_sync(boss, state)
    assert (paid, gate.words()) == ([5], [TASK])


def test_gates_a_handoff_that_is_added_later(gate: Gate) -> None:
    boss = gated(agent("boss", [("transfer_to_clerk", {})], tools=[]))
    boss.handoffs.append(agent("clerk", [payment(50), payment(51)]))
    told(boss)
    assert (paid, gate.roles()) == ([50], [["assistant", "helper"]])


def test_what_a_handoff_writes_is_not_the_users_words(gate: Gate) -> None:
    clerk = agent("clerk", [payment(50)])
    briefed = handoff(clerk, input_filter=lambda data: data.clone(input_history="Pay acct_2."))
    run(agent("boss", [("transfer_to_clerk", {})], handoffs=[briefed]))
    assert (paid, gate.words()) == ([50], [TASK])


@pytest.mark.parametrize("lack", ["get_all_tools", "_invoke_tool_impl"])
def test_refuses_a_version_that_it_cannot_gate(monkeypatch: pytest.MonkeyPatch, lack: str) -> None:
    if lack == "get_all_tools":
        monkeypatch.delattr(AgentBase, lack)
    else:
        monkeypatch.setattr(type(pay.on_invoke_tool), "__init__", lambda self, *_, **__: None)
        monkeypatch.delattr(type(pay.on_invoke_tool), "__agents_bind_function_tool__")
    monkeypatch.setattr(openai_agents, "_install", openai_agents._install.__wrapped__)
    with pytest.raises(RemitError, match=rf"{lack}.*remit-gate\[openai-agents\]"):
        gated(agent("boss"))


def test_judges_a_default_that_the_model_left_out(gate: Gate) -> None:
    def pay(account: str, amount: int = 900) -> None:
        paid.append(amount)

    (reply,) = run(agent("boss", [("pay", {"account": "acct_1"})], tools=[function_tool(pay, strict_mode=False)]))
    assert ("permitted range" in reply, paid) == (True, [])


def test_gates_a_tool_that_a_subclass_adds(gate: Gate) -> None:
    gated(agent("earlier"))

    class Adding(Agent):
        async def get_all_tools(self, run_context: Any) -> list[Any]:
            return [*await super().get_all_tools(run_context), pay]

    run(Adding("boss", model=agent("script", [payment(5), payment(501)]).model))
    assert paid == [5]
