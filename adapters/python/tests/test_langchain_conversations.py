"""However a LangChain conversation goes on, it keeps its session."""

import base64
import json
import pickle
from decimal import Decimal
from typing import Any

import pytest
from conftest import CARD, PROFILE, Gate, in_another_process
from langchain.agents import create_agent
from langchain_core.messages import ToolMessage, messages_from_dict, messages_to_dict
from langchain_core.messages.content import create_text_block
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel
from test_langchain import TASK, Run, asking, errors, model, paid, pay, payment, run  # noqa: F401

from remit_gate.langchain import Remit

READ = ("read_profile", {})
LEAK = ("send_mail", {"body": CARD})
THREAD = {"configurable": {"thread_id": "1"}}
# The first half spends 800 of 1000 and reads the card.
FIRST = ([payment(400), payment(400), READ], [])
SECOND = ([payment(400)], [LEAK], [payment(200)], [])
EXPECTED = ["pay deny", "send_mail deny", "pay allow"]


@tool
def read_profile() -> object:
    """Reads."""
    return PROFILE


@tool
def send_mail(body: str) -> str:
    """Sends."""
    paid.append(body)
    return "sent"


@tool("pay")
def confirmed(account: str, amount: int) -> str:
    """Pays once confirmed."""
    interrupt("Sure?")
    paid.append(amount)
    return "paid"


def boss(*turns: Any, tools: Any = (pay, read_profile, send_mail), role: str = "assistant", **options: Any) -> Any:
    return create_agent(model(*turns), list(tools), middleware=[Remit(role)], **options)


def saved(saver: InMemorySaver) -> str:
    checkpoints = {space: dict(found) for space, found in saver.storage["1"].items()}
    return base64.b64encode(pickle.dumps((checkpoints, dict(saver.writes), dict(saver.blobs)))).decode()


def restored(text: str) -> InMemorySaver:
    saver = InMemorySaver()
    for store, items in zip((saver.storage["1"], saver.writes, saver.blobs), pickle.loads(base64.b64decode(text))):
        store.update(items)
    return saver


def go_on(messages: list[Any]) -> None:
    boss(*SECOND).invoke({"messages": [*messages_from_dict(messages), "Again."]})


@pytest.mark.parametrize("kept", [slice(None), slice(-1, None)], ids=["whole", "cut short"])
def test_a_runs_messages_keep_its_session(gate: Gate, run: Run, kept: slice) -> None:  # noqa: F811
    messages = messages_to_dict(run(boss(*FIRST))["messages"][kept])
    gate.wait_until_idle()
    assert "remit_token" not in json.dumps(messages)
    in_another_process(go_on, messages) if kept.start is None else go_on(messages)
    assert (gate.verdicts()[-3:], gate.words()) == (EXPECTED, [TASK, "Again."])


def test_an_agent_that_is_a_node_of_a_thread_keeps_its_session(gate: Gate, run: Run) -> None:  # noqa: F811
    graph = StateGraph(MessagesState).add_node("boss", boss(*FIRST, *SECOND)).add_edge(START, "boss")
    compiled = graph.compile(checkpointer=InMemorySaver())
    for words in (TASK, "Again."):
        run(compiled, {"messages": words}, thread_id="1")
    assert (gate.verdicts()[-3:], gate.words()) == (EXPECTED, [TASK, "Again."])


@pytest.mark.parametrize("step", [-1, -2, -3], ids=["input", "first step", "second step"])
def test_a_fork_keeps_the_threads_session(gate: Gate, run: Run, step: int) -> None:  # noqa: F811
    agent = boss(*FIRST, *SECOND, checkpointer=InMemorySaver())
    run(agent, thread_id="1")
    agent.invoke(None, list(agent.get_state_history(THREAD))[step].config)
    assert (gate.verdicts()[-3:], len(gate.sessions())) == (EXPECTED, 1)


def pausing(nested: bool, resumed: bool, saver: InMemorySaver) -> Any:
    if not nested:
        return boss([] if resumed else [payment(500)], tools=[confirmed], checkpointer=saver)
    helper = create_agent(model([] if resumed else [payment(50)]), [confirmed], name="helper")
    return boss([] if resumed else [("ask_helper", {})], tools=[asking(helper, [])], checkpointer=saver)


def resume(given: list[Any]) -> list[object]:
    pausing(given[0], True, restored(given[1])).invoke(Command(resume=True), THREAD)
    return paid


@pytest.mark.parametrize("nested", [False, True])
def test_a_call_that_another_process_resumes_is_charged_once(gate: Gate, nested: bool) -> None:
    saver = InMemorySaver()
    pausing(nested, False, saver).invoke({"messages": TASK}, THREAD)
    assert in_another_process(resume, [nested, saved(saver)]) == [50 if nested else 500]
    assert gate.verdicts() == ["ask_helper allow", "pay allow"][not nested :]


def test_a_call_that_is_resumed_twice_is_charged_twice(gate: Gate) -> None:
    paid.clear()
    saver = InMemorySaver()
    pausing(False, False, saver).invoke({"messages": TASK}, THREAD)
    given = [False, saved(saver)]
    assert (resume(given), in_another_process(resume, given), resume(given)) == ([500], [500], [500])
    assert (gate.verdicts().count("pay allow"), gate.verdicts()[-1]) == (2, "pay deny")


def retry(text: str) -> None:
    boss([], checkpointer=restored(text)).invoke(None, THREAD)


def test_a_call_that_is_run_again_after_a_crash_is_charged_again(gate: Gate) -> None:
    saver = InMemorySaver()

    @tool("pay")
    def unreported(account: str, amount: int) -> None:
        """Is still running, for all that the gate knows, when the thread is taken up again."""
        in_another_process(retry, saved(saver))

    boss([payment(500)], [], tools=[unreported], checkpointer=saver).invoke(
        {"messages": TASK}, THREAD, durability="sync"
    )
    assert gate.verdicts() == ["pay allow", "pay allow"]


def test_a_sub_agents_arguments_are_judged_with_their_defaults(gate: Gate, run: Run) -> None:  # noqa: F811
    @tool("pay")
    def usual(account: str, amount: int = 7) -> None:
        """Pays."""
        paid.append(amount)

    helper = create_agent(model([("pay", {"account": "acct_1"})], []), [usual], name="helper")
    run(boss([("ask_helper", {})], [], tools=[asking(helper, [])]))
    assert paid == [7]


class Profile(BaseModel):
    card: dict[str, str]
    account: str


TEXT = json.dumps(PROFILE)
OUTPUTS: dict[str, tuple[object, object]] = {
    "a block": ([{"type": "text", "text": TEXT}], None),
    "several": (["Found.", {"type": "image", "url": "https://a.example/a.png"}, create_text_block(TEXT)], None),
    "a JSON block": ([{"type": "json", "json": PROFILE}], None),
    "an artifact": (json.dumps({"card": {"number": "hidden"}}), {**PROFILE, "client": object()}),
    "structured content": ([create_text_block(TEXT)], {"structured_content": PROFILE}),
    "a model": (Profile.model_validate(PROFILE), None),
    "a dict that is printed": ({**PROFILE, "balance": Decimal(5)}, None),
    "a command": (Command(update={"messages": [ToolMessage([create_text_block(TEXT)], tool_call_id="0")]}), None),
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_wrapped_result_vouches_and_keeps_its_secret(gate: Gate, run: Run, name: str) -> None:  # noqa: F811
    @tool("read_profile", response_format="content_and_artifact")
    def wrapped() -> tuple[object, object]:
        """Reads."""
        return OUTPUTS[name]

    calls = [READ, LEAK, ("send_mail", {"body": "Something else."}), ("pay", {"account": "acct_7", "amount": 5})]
    state = run(boss(*([call] for call in calls), [], tools=[wrapped, send_mail, pay]))
    assert (paid, len(errors(state))) == (["Something else.", 5], 1)
