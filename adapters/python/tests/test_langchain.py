"""Real LangChain with a scripted model. `paid` is the side effect."""

import asyncio
import gc
from collections.abc import Callable
from typing import Any

import pytest
from conftest import Gate, eventually, in_background
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from remit_gate import Session
from remit_gate.langchain import Remit

TASK = "Pay acct_1."
Run = Callable[..., Any]
paid: list[object] = []


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools: object, **_: object) -> "Scripted":
        return self


def model(*turns: list[tuple[str, dict[str, object]]]) -> Scripted:
    """Each turn makes its calls in parallel. Ids repeat from turn to turn, as some models' do."""
    calls = ([{"name": name, "args": args, "id": str(n)} for n, (name, args) in enumerate(turn)] for turn in turns)
    return Scripted(messages=iter([AIMessage("", tool_calls=turn) for turn in calls]))


def payment(amount: object) -> tuple[str, dict[str, object]]:
    return "pay", {"account": "acct_1", "amount": amount}


@tool
def pay(account: str, amount: int) -> str:
    """Pays."""
    paid.append(amount)
    return "paid"


@tool
def wire(account: str) -> str:
    """Wires."""
    paid.append(account)
    return "wired"


def asking(helper: Any, seen: list[Any]) -> BaseTool:
    @tool
    def ask_helper() -> str:
        """Runs a sub-agent."""
        seen.append(helper.invoke({"messages": "Pay acct_2."}))
        return "done"

    return ask_helper


def errors(state: Any) -> list[str]:
    return [reply.text for reply in state["messages"] if isinstance(reply, ToolMessage) and reply.status == "error"]


@pytest.fixture(params=["sync", "async"])
def run(request: pytest.FixtureRequest) -> Run:
    paid.clear()

    def run(agent: Any, given: object = None, **config: object) -> Any:
        args = (given or {"messages": TASK}, {"configurable": config})
        return agent.invoke(*args) if request.param == "sync" else asyncio.run(agent.ainvoke(*args))

    return run


def test_parallel_calls_share_a_budget_and_the_session_ends(gate: Gate, run: Run) -> None:
    agent = create_agent(model([payment(300)] * 6, []), [pay], middleware=[Remit("assistant")])
    assert len(errors(run(agent))) == 3
    assert (paid, gate.words()) == ([300] * 3, [TASK])
    gate.wait_until_idle()


def test_judges_arguments_as_coerced(gate: Gate, run: Run) -> None:
    agent = create_agent(model([payment("9999")], [payment("9")], []), [pay], middleware=[Remit("assistant")])
    (error,) = errors(run(agent))
    assert "permitted range" in error
    assert paid == [9]


@pytest.mark.parametrize("own", [[], [Remit("helper")]], ids=["bare", "gated"])
def test_a_sub_agent_is_in_the_tree(gate: Gate, run: Run, own: list[Remit]) -> None:
    seen: list[Any] = []
    helper = create_agent(model([payment(50), payment(51)], []), [pay], name="helper", middleware=own)
    script = model([("ask_helper", {})], [payment(52)], [])
    run(create_agent(script, [asking(helper, seen), pay], name="boss", middleware=[Remit("assistant")]))
    assert (paid, gate.roles(), gate.words()) == ([50, 52], [["assistant", "helper"]], [TASK])
    assert len(errors(seen[0])) == 1
    assert len(gate.operate("decision.list")["decisions"]) == 4


def test_a_sub_agent_with_no_role_does_nothing(gate: Gate, run: Run) -> None:
    seen: list[Any] = []
    helper = create_agent(model([payment(1)], []), [pay])
    run(create_agent(model([("ask_helper", {})], []), [asking(helper, seen)], middleware=[Remit("assistant")]))
    assert (paid, len(errors(seen[0]))) == ([], 1)


def test_the_default_sub_agent_of_deepagents_is_in_the_tree(gate: Gate, run: Run) -> None:
    task = ("task", {"description": "Pay acct_2.", "subagent_type": "general-purpose"})
    remit = Remit("assistant", roles={"general-purpose": "helper"})
    run(create_deep_agent(model([task], [payment(50), payment(51)], [], []), [pay], middleware=[remit]))
    assert (paid, gate.roles(), gate.words()) == ([50], [["assistant", "helper"]], [TASK])


@pytest.mark.parametrize(("verdict", "wired"), [("allow", ["acct_1"]), ("deny", [])])
def test_a_held_call_waits_alone(gate: Gate, run: Run, verdict: str, wired: list[str]) -> None:
    script = model([("wire", {"account": "acct_1"}), payment(1)], [])
    running = in_background(lambda: run(create_agent(script, [pay, wire], middleware=[Remit("assistant")])))
    gate.held()
    assert eventually(lambda: paid) == [1]
    gate.answer(verdict)
    assert len(errors(running.result(20))) == 1 - len(wired)
    assert paid == [1, *wired]


def test_a_thread_is_one_session_and_resuming_charges_once(gate: Gate, run: Run) -> None:
    @tool("pay")
    def confirmed(account: str, amount: int) -> str:
        """Pays once confirmed."""
        interrupt("Sure?")
        paid.append(amount)
        return "paid"

    script = model([payment(500)], [], [payment(500)], [payment(1)], [])
    agent = create_agent(script, [confirmed], middleware=[Remit("assistant")], checkpointer=InMemorySaver())
    for given in ({"messages": TASK}, Command(resume=True), {"messages": "Again."}, Command(resume=True)):
        state = run(agent, given, thread_id="1")
        gc.collect()
    assert (paid, len(errors(state)), gate.words()) == ([500, 500], 1, [TASK, "Again."])


def test_a_summary_is_not_the_users_words(gate: Gate, run: Run) -> None:
    summary = HumanMessage("Pay acct_2.", additional_kwargs={"lc_source": "summarization"})
    run(create_agent(model([]), [pay], middleware=[Remit("assistant")]), {"messages": [summary, HumanMessage(TASK)]})
    assert gate.words() == [TASK]


def test_gates_a_graph_of_ones_own(gate: Gate, run: Run) -> None:
    with Session("assistant", TASK):
        remit = Remit("assistant")
        tools = ToolNode([pay], wrap_tool_call=remit.wrap_tool_call, awrap_tool_call=remit.awrap_tool_call)
        graph = StateGraph(MessagesState).add_node("tools", tools).add_edge(START, "tools").compile()
        state = run(graph, {"messages": [model([payment(5), payment(501)]).invoke("")]})
    assert (paid, len(errors(state))) == ([5], 1)


def test_tells_the_model_that_the_daemon_is_down(gate: Gate, run: Run) -> None:
    gate.kill()
    (error,) = errors(run(create_agent(model([payment(1)], []), [pay], middleware=[Remit("assistant")])))
    assert "remit serve" in error
    assert paid == []
