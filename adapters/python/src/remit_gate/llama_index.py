"""LlamaIndex: `gate(agent, "assistant")`, for an agent or an `AgentWorkflow`.

LlamaIndex has no hook that a sub-agent inherits, so the first `gate` wraps two methods of its classes. They act only
for a gated agent, and for any agent that a gated tool runs.
"""

import functools
import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent
from llama_index.core.agent.workflow.multi_agent_workflow import handoff
from llama_index.core.base.llms.types import BaseContentBlock, DocumentBlock, TextBlock, ToolCallBlock
from llama_index.core.tools import ToolOutput
from workflows import Context
from workflows.runtime.types.results import WaitingForEvent

from ._agent import Agent, Session
from ._call import Call, enclosing, outcome_of
from ._conversations import Reply, conversation, handed_to, placed, send_words
from ._errors import Denied, unsupported
from ._held import NO_CALLBACKS, AskUser, Callbacks, OnHold
from ._json import digest, with_defaults
from ._llama_memory import conversation_of
from ._methods import wrap_method

__all__ = ["gate"]

_Runner = AgentWorkflow | BaseWorkflowAgent
_R = TypeVar("_R", bound=_Runner)

# More than a session may hold, since each held call takes up a worker and LlamaIndex has four.
_TOOL_WORKERS = 64
# Where a context keeps the ids of the calls that wait for an event.
_PAUSED = "remit_paused"


def gate(
    agent: _R,
    role: str,
    *,
    roles: Mapping[str, str] | None = None,
    on_hold: OnHold | None = None,
    ask_user: AskUser | None = None,
    propose: bool = True,
) -> _R:
    """Gates, in place, the tools of `agent`, of those that it hands off to, and of those that its tools run.

    Outside a `with Session` block, runs that share a memory or a `Context` share a session. A sub-agent's role is its
    name, or what `roles` maps that to. Raises `ValueError` for a subclass that runs tools in a way of its own.

    `on_hold` and `ask_user` are as for `Session`. The agent's final reply is proposed before the user's next words, so
    pass `propose=False` unless the user is shown that reply whole.
    """
    if not isinstance(agent, _Runner):
        raise TypeError(f"a {type(agent).__name__} is neither an agent nor an AgentWorkflow")
    _install()
    _refuse_overrides(agent)
    vars(agent)["_remit"] = _Settings(role, roles or {}, Callbacks.of(on_hold, ask_user), propose)
    return agent


@dataclass
class _Settings:
    role: str
    roles: Mapping[str, str] = field(default_factory=dict)
    callbacks: Callbacks = NO_CALLBACKS
    proposes: bool = False


@functools.cache
def _install() -> None:
    runners: list[Any] = [AgentWorkflow, BaseWorkflowAgent]
    for runner in runners:
        # A method that is still there, but no longer called, would let every tool through.
        for step, method in (("init_run", "_init_context"), ("call_tool", "_call_tool")):
            if not all(hasattr(runner, name) for name in (step, method)) or method not in _uses(getattr(runner, step)):
                raise unsupported("llama-index", f"`{runner.__name__}.{step}` does not call `{method}`")
        if not hasattr(getattr(runner.call_tool, "_step_config", None), "num_workers"):
            raise unsupported("llama-index", "its steps have no `_step_config.num_workers`")
    for runner in runners:
        wrap_method(runner, "_init_context", _init_context)
        wrap_method(runner, "_call_tool", _call_tool)
        runner.call_tool._step_config.num_workers = _TOOL_WORKERS


def _uses(function: Any) -> tuple[str, ...]:
    return tuple(inspect.unwrap(function).__code__.co_names)


def _refuse_overrides(runner: _Runner) -> None:
    for kind in type(runner).__mro__:
        if kind in (AgentWorkflow, BaseWorkflowAgent):
            return
        if own := vars(kind).keys() & {"call_tool", "_call_tool"}:
            raise ValueError(f"{kind.__name__} overrides `{min(own)}`, so its tools could pass the gate by")


async def _init_context(runner: _Runner, original: Any, ctx: Context, ev: Any) -> None:
    await original(runner, ctx, ev)
    settings = _settings(runner)
    if settings is None:
        return
    _refuse_overrides(runner)
    if isinstance(agent := await _first(runner, settings, ctx), Session):
        said = [message for message in ev.get("chat_history") or [] if message.role == "user"]
        said += [ev.get("user_msg")] if ev.get("user_msg") else []
        words = [message if isinstance(message, str) else message.content or "" for message in said]
        reply = await _reply(ctx, ev) if settings.proposes else None
        # A `with` block is sent each turn as it comes.
        await send_words(agent, words[-1:], [] if placed(settings.role, _name(runner)) else words[:-1], reply)


async def _reply(ctx: Context, ev: Any) -> Reply | None:
    """The message before the user's latest, which the memory does not have yet."""
    history = ev.get("chat_history") or await (await ctx.store.get("memory")).aget_all()
    match [*history, *([ev.get("user_msg")] if ev.get("user_msg") else [])]:
        case [*_, last, answer] if last.role == "assistant" and getattr(answer, "role", "user") == "user":
            calls = [block for block in last.blocks if isinstance(block, ToolCallBlock)]
            return None if calls or last.additional_kwargs.get("tool_calls") else Reply(last.content or "", 1)
    return None


async def _call_tool(runner: _Runner, original: Any, ctx: Context, tool: Any, tool_input: dict[str, Any]) -> Any:
    settings = _settings(runner)
    # A handoff does nothing by itself: the next agent is delegated to when it calls a tool.
    if settings is None or getattr(tool, "real_fn", None) is handoff:
        return await original(runner, ctx, tool, tool_input)
    name = tool.metadata.get_name()
    key = digest(name, json.dumps(tool_input, sort_keys=True, default=str))
    try:
        caller = await _caller(runner, settings, ctx)
        async with Call(
            caller, name, _arguments(tool, tool_input), await _take_paused(ctx, key), settings.callbacks
        ) as call:
            call.roles = settings.roles
            try:
                with call.running():
                    output = await original(runner, ctx, tool, tool_input)
            except WaitingForEvent:
                await _keep_paused(ctx, key, call)
                raise
            _note(call, output)
            return output
    except Denied as denial:
        return ToolOutput(content=str(denial), tool_name=name, raw_input=tool_input, raw_output=None, is_error=True)


def _arguments(tool: Any, given: dict[str, Any]) -> dict[str, Any]:
    """What the program fixed for the tool is not the model's choice, and may be a credential."""
    fixed = getattr(tool, "partial_params", {}).keys() - given.keys()
    args = with_defaults(given, tool.metadata.get_parameters_dict())
    return {name: value for name, value in args.items() if name not in fixed}


async def _keep_paused(ctx: Context, key: str, call: Call) -> None:
    """A tool that waits for an event is run again from its start, perhaps by a process that restored the context."""
    async with ctx.store.edit_state() as state:
        state[_PAUSED] = {**state.get(_PAUSED, {}), call.id: key}
    call.is_paused = True


async def _take_paused(ctx: Context, key: str) -> str | None:
    if not await ctx.store.get(_PAUSED, default=None):
        return None
    async with ctx.store.edit_state() as state:
        paused: dict[str, str] = state[_PAUSED]
        found = next((call for call in paused if paused[call] == key), None)
        state[_PAUSED] = {call: paused[call] for call in paused if call != found}
        return found


def _note(call: Call, output: ToolOutput) -> None:
    raw = output.raw_output
    items = raw if isinstance(raw, list) else [raw]
    if raw is None or (items and all(isinstance(item, BaseContentBlock) for item in items)):
        for block in output.blocks:
            call.parts.add_block({"text": block.text} if isinstance(block, TextBlock) else block)
            if isinstance(block, DocumentBlock) and isinstance(block.data, bytes):
                call.parts.add_encoded(block.data.decode(errors="replace"))
    else:
        call.parts.add(raw)
        # A tool's callback, or a tool of another class, chooses what the model is shown.
        if output.content != str(raw):
            call.parts.add_beside(output.content)
    if output.is_error:
        call.outcome = outcome_of(output.exception)


def _settings(runner: _Runner) -> _Settings | None:
    """A workflow runs its agents' tools itself, so gating one of them gates it too."""
    members = list(runner.agents.values()) if isinstance(runner, AgentWorkflow) else []
    own: dict[str, _Settings] = {member.name: vars(member)["_remit"] for member in members if "_remit" in vars(member)}
    above, name = enclosing.get(), _name(runner)
    settings: _Settings | None = vars(runner).get("_remit") or own.get(name)
    if not (settings or above or own):
        return None
    roles = {**(above.roles if above else {}), **{member: given.role for member, given in own.items()}}
    if settings:
        return replace(settings, roles={**roles, **settings.roles})
    callbacks = next((given.callbacks for given in own.values() if any(given.callbacks)), NO_CALLBACKS)
    return _Settings(roles.get(name, name), roles, callbacks)


async def _first(runner: _Runner, settings: _Settings, ctx: Context) -> Agent:
    return placed(settings.role, _name(runner)) or conversation(settings.role, await conversation_of(ctx))


async def _caller(runner: _Runner, settings: _Settings, ctx: Context) -> Agent:
    first = await _first(runner, settings, ctx)
    if not isinstance(runner, AgentWorkflow):
        return first
    team = runner.agents
    handoffs = {name: team if agent.can_handoff_to is None else agent.can_handoff_to for name, agent in team.items()}
    return handed_to(await ctx.store.get("current_agent_name"), runner.root_agent, first, handoffs, settings.roles)


def _name(runner: _Runner) -> str:
    return runner.root_agent if isinstance(runner, AgentWorkflow) else runner.name
