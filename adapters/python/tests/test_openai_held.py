"""Held calls and proposals in the real OpenAI Agents SDK."""

import uuid
from typing import Any

import pytest
from agents import Agent, GuardrailFunctionOutput, OutputGuardrailTripwireTriggered, SQLiteSession, output_guardrail
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from conftest import OFFER, Gate
from test_openai_agents import _unpaid, agent, paid, pay, payment, told  # noqa: F401
from test_openai_conversations import finish

from remit_gate import Held, openai_agents

either_run = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


def offering(propose: bool = True, **options: Any) -> Agent:
    """It makes its offer, and pays in the next turn. The user refuses whatever is held."""
    offer = ModelStep(output=[assistant_message(OFFER)], response_id="resp_" + uuid.uuid4().hex)
    model = ScriptedModel([offer, [function_call(*payment(5), call_id="1")], [assistant_message("Done.")]])
    boss = Agent("boss", model=model, tools=[pay], **options)
    return openai_agents.gate(boss, "assistant", ask_user=lambda _: False, propose=propose)


def test_the_user_answers_each_held_call_also_of_a_sub_agent(asking_gate: Gate) -> None:
    held: list[Held] = []
    calls = [("pay", {"account": "acct_2", "amount": amount}) for amount in (1, 2, 3, 4)]

    async def ask(held: Held) -> bool:
        return {1: True, 2: False, 4: True}[held.args["amount"]]

    helper = agent("helper", calls[3:]).as_tool("ask_helper", "Helps.")
    boss = agent("boss", calls[:3], [("ask_helper", {"input": "Pay acct_2."})], tools=[pay, helper])
    _, refused, failed, _ = told(openai_agents.gate(boss, "assistant", on_hold=held.append, ask_user=ask))
    assert (paid, len(held)) == ([1, 4], 4) and "user" in refused and "`ask_user` failed" in failed


@either_run
@pytest.mark.parametrize("way", ["list", "session", "response"])
def test_a_yes_confirms_the_last_reply(asking_gate: Gate, way: str, streamed: bool) -> None:
    boss, options = offering(), {"session": SQLiteSession("chat")} if way == "session" else {}
    first = finish(boss, "Hello.", streamed, **options)
    if way == "response":
        options = {"previous_response_id": first.last_response_id}
    history = first.to_input_list() if way == "list" else []
    finish(boss, [*history, {"role": "user", "content": "Yes please"}], streamed, **options)
    assert (paid, asking_gate.confirmed()) == ([5], [OFFER])


def test_an_app_may_say_that_it_hides_replies(asking_gate: Gate) -> None:
    boss, session = offering(propose=False), SQLiteSession("chat")
    for words in "Hello.", "Yes":
        finish(boss, words, session=session)
    assert (paid, asking_gate.confirmed()) == ([], [])


@either_run
def test_a_reply_that_a_guardrail_stopped_is_not_proposed(asking_gate: Gate, streamed: bool) -> None:
    stop = output_guardrail(lambda _, __, output: GuardrailFunctionOutput(None, tripwire_triggered=output == OFFER))
    boss, session = offering(output_guardrails=[stop]), SQLiteSession("chat")
    with pytest.raises(OutputGuardrailTripwireTriggered):
        finish(boss, "Hello.", streamed, session=session)
    finish(boss, "Yes", streamed, session=session)
    assert (paid, asking_gate.confirmed()) == ([], [])
