"""Real LlamaIndex with a scripted model. `paid` is the side effect."""

import asyncio
import uuid
from typing import Any

import pytest
from conftest import Gate, eventually, in_background
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ToolCallResult
from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.llms.mock import MockFunctionCallingLLM
from llama_index.core.memory import ChatMemoryBuffer
from workflows import Context

from remit_gate import RemitError, llama_index

TASK = "Pay acct_1."
Turn = list[tuple[str, dict[str, object]]]
paid: list[object] = []


@pytest.fixture(autouse=True)
def _unpaid() -> None:
    paid.clear()


def pay(account: str, amount: int) -> str:
    paid.append(amount)
    return "paid"


def wire(account: str) -> str:
    paid.append(account)
    return "wired"


def agent(name: str, *turns: Turn, tools: Any = (pay, wire)) -> FunctionAgent:
    script = iter(turns)

    def reply(*_: object, **__: object) -> ChatMessage:
        turn = next(script, [])
        calls = [ToolCallBlock(tool_call_id=uuid.uuid4().hex, tool_name=tool, tool_kwargs=args) for tool, args in turn]
        return ChatMessage(role="assistant", blocks=calls) if calls else ChatMessage("Done.", role="assistant")

    llm = MockFunctionCallingLLM(response_generator=reply)
    return FunctionAgent(name=name, description=name, llm=llm, tools=list(tools), streaming=False)


def payment(amount: object) -> tuple[str, dict[str, object]]:
    return "pay", {"account": "acct_1", "amount": amount}


def run(runner: Any) -> list[str]:
    """The errors that the model was told of."""

    async def errors() -> list[str]:
        handler = runner.run(user_msg=TASK)
        outputs = [event.tool_output async for event in handler.stream_events() if isinstance(event, ToolCallResult)]
        await handler
        return [output.content for output in outputs if output.is_error]

    return asyncio.run(errors())


def gated(runner: Any) -> Any:
    return llama_index.gate(runner, "assistant", roles={"clerk": "helper"})


def test_parallel_calls_share_a_budget(gate: Gate) -> None:
    errors = run(gated(agent("boss", [payment(300)] * 6, [payment("9999")])))
    assert (paid, len(errors), gate.words()) == ([300] * 3, 4, [TASK])
    assert (run(agent("ungated", [payment(9999)])), paid[-1]) == ([], 9999)


def test_an_agent_that_a_tool_runs_is_in_the_tree(gate: Gate) -> None:
    async def ask_helper() -> str:
        return str(await agent("clerk", [payment(50), payment(51)]).run(user_msg="Pay acct_2."))

    run(gated(agent("boss", [("ask_helper", {})], [payment(52)], tools=[pay, ask_helper])))
    assert (paid, gate.roles(), gate.words()) == ([50, 52], [["assistant", "helper"]], [TASK])


@pytest.mark.parametrize("whole", [True, False], ids=["workflow", "member"])
def test_a_handoff_is_in_the_tree(gate: Gate, whole: bool) -> None:
    boss = agent("boss", [("handoff", {"to_agent": "clerk", "reason": "Pay acct_2."})])
    workflow = AgentWorkflow([boss, agent("clerk", [payment(50), payment(51)])], root_agent="boss")
    gated(workflow if whole else boss)
    assert len(run(workflow)) == 1
    assert (paid, gate.roles(), gate.words()) == ([50], [["assistant", "helper"]], [TASK])


@pytest.mark.parametrize(("verdict", "wired"), [("allow", 5), ("deny", 0)])
def test_held_calls_wait_alone(gate: Gate, verdict: str, wired: int) -> None:
    wires: Turn = [("wire", {"account": f"acct_{n}"}) for n in range(5)]
    running = in_background(lambda: run(gated(agent("boss", [*wires, payment(1)]))))
    gate.held(5)
    assert eventually(lambda: paid) == [1]
    gate.answer(verdict, 5)
    assert (len(running.result(20)), len(paid)) == (5 - wired, 1 + wired)


@pytest.mark.parametrize("shared", ["ctx", "memory"])
def test_runs_that_share_a_context_or_a_memory_share_a_session(gate: Gate, shared: str) -> None:
    async def converse() -> None:
        boss = gated(agent("boss", [payment(500)], [], [payment(500)], [payment(1)]))
        state = {shared: Context(boss) if shared == "ctx" else ChatMemoryBuffer.from_defaults(tokenizer_fn=str.split)}
        await boss.run(user_msg=TASK, **state)
        await boss.run(user_msg="Again.", **state)

    asyncio.run(converse())
    assert (paid, gate.words()) == ([500, 500], [TASK, "Again."])


def test_tells_the_model_that_the_daemon_is_down(gate: Gate) -> None:
    gate.kill()
    assert "remit serve" in run(gated(agent("boss", [payment(1)])))[0]
    assert paid == []


def test_an_agent_that_a_sync_tool_runs_is_in_the_tree(gate: Gate) -> None:
    def ask_helper() -> str:
        return str(run(agent("clerk", [payment(50), payment(51)])))

    run(gated(agent("boss", [("ask_helper", {})], tools=[ask_helper])))
    assert (paid, gate.roles()) == ([50], [["assistant", "helper"]])


def test_refuses_a_subclass_that_runs_its_own_tools(gate: Gate) -> None:
    class Direct(AgentWorkflow):
        async def _call_tool(self, ctx: Context, tool: Any, tool_input: dict[str, Any]) -> Any:
            return await tool.acall(**tool_input)

    async def ask_helper() -> str:
        return str(await Direct([agent("clerk", [payment(51)])]).run(user_msg=TASK))

    with pytest.raises(ValueError, match="Direct overrides"):
        gated(Direct([agent("boss")]))
    (error,) = run(gated(agent("boss", [("ask_helper", {})], tools=[ask_helper])))
    assert ("Direct overrides" in error, paid) == (True, [])


@pytest.mark.parametrize("change", ["removed", "unused"])
def test_refuses_a_version_that_it_cannot_gate(monkeypatch: pytest.MonkeyPatch, change: str) -> None:
    if change == "removed":
        monkeypatch.delattr(AgentWorkflow, "_call_tool")
    else:
        monkeypatch.setattr(AgentWorkflow, "call_tool", lambda *_: None)
    monkeypatch.setattr(llama_index, "_install", llama_index._install.__wrapped__)
    with pytest.raises(RemitError, match=r"_call_tool.*remit-gate\[llama-index\]"):
        gated(agent("boss"))
