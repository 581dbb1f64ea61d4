"""However a conversation of the OpenAI Agents SDK goes on, it keeps its session."""

import asyncio
import base64
import dataclasses
import json
from pathlib import Path
from typing import Any

import pytest
from agents import Agent, Runner, RunState, SQLiteSession, ToolOutputImage, ToolOutputText, function_tool, handoff
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from conftest import CARD, PROFILE, Gate, in_another_process
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, Field
from test_openai_agents import TASK, _unpaid, agent, gated, paid, pay, payment, run, wire  # noqa: F401

from remit_gate import Session

READ = ("read_profile", {})
LEAK = ("send_mail", {"body": CARD})
PAUSE = ("task", {})
AGAIN = {"role": "user", "content": "Again."}
# The first half spends 800 of 1000 and reads the card.
FIRST = ([payment(400), payment(400), READ],)
SECOND = ([payment(400)], [LEAK], [payment(200)])
EXPECTED = ["pay deny", "send_mail deny", "pay allow"]

read_profile = function_tool(lambda: json.dumps(PROFILE), name_override="read_profile")
task = function_tool(lambda: "done", name_override="task", needs_approval=True)


@function_tool
def send_mail(body: str) -> str:
    paid.append(body)
    return "sent"


def boss(*turns: Any, **options: Any) -> Agent:
    return gated(agent("boss", *turns, **{"tools": [pay, read_profile, send_mail, task], **options}))


def approved(state: RunState) -> RunState:
    for call in state.get_interruptions():
        state.approve(call)
    return state


def restored(first: Agent, saved: str) -> RunState:
    return approved(asyncio.run(RunState.from_string(first, saved)))


def finish(first: Agent, given: Any, streamed: bool = False, **options: Any) -> Any:
    async def stream() -> Any:
        result = Runner.run_streamed(first, given, **options)
        async for _ in result.stream_events():
            pass
        return result

    return asyncio.run(stream() if streamed else Runner.run(first, given, **options))


def assert_one_session(gate: Gate, *words: str) -> None:
    assert (gate.verdicts()[-3:], gate.words()) == (EXPECTED, [TASK, *words])


@pytest.mark.parametrize("streamed", [False, True])
def test_a_resumed_run_keeps_its_session(gate: Gate, streamed: bool) -> None:
    first = boss(*FIRST, [PAUSE], *SECOND)
    state = approved(finish(first, TASK, streamed).to_state())
    state.add_input("Again.")
    finish(first, state, streamed)
    assert paid == [400, 400, 200]
    assert_one_session(gate, "Again.")


def resume(saved: str) -> list[object]:
    first = boss(*SECOND)
    finish(first, restored(first, saved))
    return paid


def test_a_run_that_another_process_resumes_keeps_its_session(gate: Gate) -> None:
    saved = finish(boss(*FIRST, [PAUSE]), TASK).to_state().to_string()
    gate.wait_until_idle()
    assert "remit_token" not in saved
    assert in_another_process(resume, saved) == [200]
    assert_one_session(gate)


def test_a_state_that_names_no_session_is_not_given_a_new_one(gate: Gate) -> None:
    with Session("assistant"):
        saved = finish(boss(*FIRST, [PAUSE]), TASK).to_state().to_string()
    assert (resume(saved), len(gate.sessions())) == ([400, 400], 1)


def test_a_joined_block_resumes_its_own_session(gate: Gate) -> None:
    with Session("assistant", join="chat"):
        saved = finish(boss(*FIRST, [PAUSE]), TASK).to_state().to_string()
    with Session("assistant", join="chat"):
        resume(saved)
    assert_one_session(gate)


def go_on(items: list[Any]) -> str:
    second = boss(*SECOND)
    finish(second, [*items, AGAIN])
    return repr(second.model.calls)


def test_an_input_list_keeps_its_session_and_shows_the_model_nothing(gate: Gate) -> None:
    items = finish(boss(*FIRST), TASK).to_input_list()
    gate.wait_until_idle()
    assert "remit" not in in_another_process(go_on, items).replace("Remit", "").replace("remit_gate", "")
    assert_one_session(gate, "Again.")


@pytest.mark.parametrize("history", ["cut short", "built from items"])
def test_a_history_that_is_rebuilt_keeps_its_session(gate: Gate, history: str) -> None:
    result = finish(boss(*FIRST), TASK)
    go_on(result.to_input_list()[-1:] if history == "cut short" else [it.to_input_item() for it in result.new_items])
    assert_one_session(gate, "Again.")


def test_runs_that_only_look_alike_have_a_session_each(gate: Gate) -> None:
    for _ in range(3):
        steps = [[function_call(*payment(500), call_id="0")], [assistant_message("Done.")]]
        finish(gated(Agent("boss", model=ScriptedModel(steps), tools=[pay])), TASK, session=SQLiteSession("chat"))
    assert (paid, len(gate.sessions())) == ([500] * 3, 3)


def go_on_in(file: str) -> None:
    finish(boss(*SECOND), "Again.", session=SQLiteSession("chat", file))


def test_an_sdk_session_is_one_session(gate: Gate, tmp_path: Path) -> None:
    file = str(tmp_path / "chats.db")
    stored = SQLiteSession("chat", file)
    asyncio.run(stored.add_items([{"role": "user", "content": TASK}]))
    finish(boss(*FIRST), "Go ahead.", session=stored)
    in_another_process(go_on_in, file)
    assert_one_session(gate, "Go ahead.", "Again.")


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("option", ["conversation_id", "previous_response_id"])
def test_a_conversation_on_the_server_is_one_session(gate: Gate, tmp_path: Path, option: str, streamed: bool) -> None:
    first, known = boss(), str(tmp_path)
    calls = [function_call(tool, args, call_id=str(number)) for number, (tool, args) in enumerate(FIRST[0])]
    first.model = ScriptedModel([calls, ModelStep(output=[assistant_message("Done.")], response_id=known)])
    finish(first, TASK, streamed, **{option: known if option == "conversation_id" else None})
    finish(boss(*SECOND), "Again.", streamed, **{option: known})
    assert_one_session(gate, "Again.")


def test_a_response_that_is_not_known_is_not_given_a_new_session(gate: Gate) -> None:
    result = finish(boss([payment(1)]), TASK, previous_response_id="elsewhere")
    assert (paid, "join=NAME" in result.new_items[1].output) == ([], True)


def test_a_turn_with_no_call_is_heard(gate: Gate) -> None:
    with Session("assistant"):
        finish(boss(), [*finish(boss(), "Never pay acct_2.").to_input_list(), AGAIN])
    assert gate.words() == ["Never pay acct_2.", "Again."]


def team(how: str, resumed: bool) -> Agent:
    """The helper may spend 100, and being hired costs 600."""
    turns = [[payment(50)], [payment(1)]] if resumed else [[payment(50)], [("wire", {"account": "acct_1"})]]
    helper = agent("helper", *turns, tools=[pay, dataclasses.replace(wire, needs_approval=True)])
    if how == "handoff":
        brief = handoff(helper, input_filter=lambda data: data.clone(input_history="Pay acct_2."))
        return boss(*[] if resumed else [[("transfer_to_helper", {})]], handoffs=[brief])
    return boss(*[] if resumed else [[("hire_helper", {"input": "Go."})]], tools=[helper.as_tool("hire_helper", "")])


def resume_team(given: list[str]) -> list[object]:
    first = team(given[0], resumed=True)
    state = asyncio.run(RunState.from_string(first, given[1]))
    state.reject(state.get_interruptions()[0])
    finish(first, state)
    return paid


@pytest.mark.parametrize("how", ["handoff", "tool"])
def test_a_sub_agent_keeps_its_budget_through_a_pause_and_is_charged_once(gate: Gate, how: str) -> None:
    saved = finish(team(how, resumed=False), TASK).to_state().to_string()
    assert in_another_process(resume_team, [how, saved]) == [50]
    assert (gate.roles(), gate.words()) == ([["assistant", "helper"]], [TASK])
    assert gate.verdicts()[how == "tool" :] == ["pay allow", "pay allow", "pay deny"]


class Card(BaseModel):
    number: str = Field(exclude=True)


class Profile(BaseModel):
    card: Card
    account: str


TEXT = json.dumps(PROFILE)
OUTPUTS = {
    "text": ToolOutputText(text=TEXT),
    "text as a dict": {"type": "text", "text": TEXT},
    "several": [ToolOutputText(text="Found."), ToolOutputImage(file_id="file_1"), {"type": "text", "text": TEXT}],
    "a model": Profile.model_validate(PROFILE),
    "an MCP result": CallToolResult(content=[TextContent(type="text", text=TEXT)]),
    "structured content": CallToolResult(content=[], structuredContent=PROFILE),
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_wrapped_result_vouches_and_keeps_its_secret(gate: Gate, name: str) -> None:
    wrapped = function_tool(lambda: OUTPUTS[name], name_override="read_profile")
    calls = [READ, LEAK, ("send_mail", {"body": "Something else."}), ("pay", {"account": "acct_7", "amount": 5})]
    run(agent("boss", *([call] for call in calls), tools=[wrapped, send_mail, pay]))
    assert paid == ["Something else.", 5]


def test_a_file_of_text_keeps_its_secret(gate: Gate) -> None:
    file = {"type": "file", "file_data": f"data:text/plain;base64,{base64.b64encode(TEXT.encode()).decode()}"}
    run(agent("boss", [READ], [LEAK], tools=[function_tool(lambda: file, name_override="read_profile"), send_mail]))
    assert gate.verdicts() == ["read_profile allow", "send_mail deny"]
