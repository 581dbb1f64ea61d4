"""The OpenAI Agents SDK: `gate(agent, "assistant")`.

The SDK has no hook that a nested run inherits, so the first `gate` wraps `AgentBase.get_all_tools`, which every turn
calls, and the methods that start, save and restore a run. They act only for the run of a gated agent, and for any run
that a gated tool starts.
"""

import copy
import functools
import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, TypeVar

import agents
from agents import AgentBase, FunctionTool, Handoff, ItemHelpers, RunContextWrapper, Tool, agent_tool_state
from agents.tool_context import ToolContext

from . import _openai_runs
from ._agent import Agent
from ._call import Call, enclosing
from ._conversations import handed_to, placed
from ._errors import Denied, undecided, unsupported
from ._held import NO_CALLBACKS, AskUser, Callbacks, OnHold
from ._json import with_defaults
from ._methods import wrap_method
from ._openai_runs import call_key, current
from ._wrappers import Parts

__all__ = ["gate"]

_A = TypeVar("_A", bound=agents.Agent[Any])
_Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]

# Where a gated agent, and the function of a gated tool, keep their team.
_TEAM = "_remit_team"
# A tool's function inside the SDK's error handling, which would make an exception look like a result.
_INNER = "_invoke_tool_impl"


def gate(
    agent: _A,
    role: str,
    *,
    roles: Mapping[str, str] | None = None,
    on_hold: OnHold | None = None,
    ask_user: AskUser | None = None,
    propose: bool = True,
) -> _A:
    """Gates, in place, the tools of `agent`, of those that it hands off to, and of those that its tools run.

    Outside a `with Session` block, each conversation has a session. A sub-agent's role is its name, or what `roles`
    maps that to. Raises `ValueError`, and changes nothing, if there is a tool that cannot be gated.

    `on_hold` and `ask_user` are as for `Session`. The agent's final reply is proposed before the user's next words, so
    pass `propose=False` unless the user is shown that reply whole.
    """
    _install()
    members = _members(agent)
    if _TEAM in vars(agent):
        raise ValueError(f"{agent.name!r} is already gated; call `gate` once, on the first agent")
    team = replace(_Team.led_by(agent, role, roles or {}), callbacks=Callbacks.of(on_hold, ask_user), proposes=propose)
    gated = {name: _gated(member.tools, team) for name, member in members.items()}
    for name, tools in gated.items():
        members[name].tools = tools
        vars(members[name]).setdefault(_TEAM, team)
    return agent


@dataclass
class _Team:
    first: str
    role: str
    roles: Mapping[str, str]
    handoffs: Mapping[str, list[str]]
    callbacks: Callbacks = NO_CALLBACKS
    proposes: bool = False

    @staticmethod
    def led_by(first: agents.Agent[Any], role: str, roles: Mapping[str, str]) -> "_Team":
        handoffs = {name: [target.name for target in _handoffs(member)] for name, member in _members(first).items()}
        return _Team(first.name, role, roles, handoffs)


@functools.cache
def _install() -> None:
    probe = agents.function_tool(lambda: None, name_override="probe")
    needs = {
        "get_all_tools": AgentBase,
        _INNER: probe.on_invoke_tool,
        "_agent_instance": probe,
        "_convert_tool_output_as_structured": ItemHelpers,
        "peek_agent_tool_run_result": agent_tool_state,
        "_agent_ref": agents.handoff(agents.Agent("probe")),
    }
    for name, holder in needs.items():
        if not hasattr(holder, name):
            raise unsupported("openai-agents", f"it has no `{name}`")
    _openai_runs.install(on_start=lambda: _wrap_get_all_tools(AgentBase))
    _wrap_get_all_tools(AgentBase)


def _wrap_get_all_tools(kind: Any) -> None:
    """In subclasses too, since an override may add tools of its own."""
    wrap_method(kind, "get_all_tools", _get_all_tools)
    for subclass in kind.__subclasses__():
        _wrap_get_all_tools(subclass)


async def _get_all_tools(agent: Any, original: Any, run_context: RunContextWrapper[Any]) -> list[Tool]:
    tools: list[Tool] = await original(agent, run_context)
    run = current.get()
    team = (run and run.team) or _team_of(agent, tools)
    if run is None:
        # A saved state is being restored.
        return _gated(tools, team) if team else tools
    if run.team is None and (above := enclosing.get()) and not (team and team.first == run.first.name):
        roles = {**(team.roles if team else {}), **above.roles}
        team = _Team.led_by(run.first, roles.get(run.first.name, run.first.name), roles)
    if team is None:
        return tools
    run.team = team
    await run.begin(run_context, team.role, team.first, team.proposes)
    return _gated(tools, team)


def _team_of(agent: AgentBase[Any], tools: list[Tool]) -> _Team | None:
    """A clone of a gated agent is known by its tools."""
    holders = [agent, *(getattr(*_slot(tool)) for tool in tools if isinstance(tool, FunctionTool))]
    return next((team for holder in holders if isinstance(team := getattr(holder, _TEAM, None), _Team)), None)


def _slot(tool: FunctionTool) -> tuple[object, str]:
    return (tool.on_invoke_tool, _INNER) if hasattr(tool.on_invoke_tool, _INNER) else (tool, "on_invoke_tool")


def _gated(tools: list[Tool], team: _Team) -> list[Tool]:
    return [tool if hasattr(getattr(*_slot(tool)), _TEAM) else _wrap(tool, team) for tool in map(_gateable, tools)]


def _wrap(original: FunctionTool, team: _Team) -> FunctionTool:
    tool = copy.copy(original)
    invoke: _Invoke = getattr(*_slot(tool))

    @functools.wraps(invoke, assigned=())
    async def gated(context: ToolContext[Any], arguments: str) -> Any:
        try:
            return await _call(tool, invoke, team, context, arguments)
        except Denied as denial:
            return str(denial)

    # The SDK reads the signature to choose which context to pass.
    vars(gated).pop("__wrapped__")
    vars(gated)[_TEAM] = team
    holder, name = _slot(tool)
    setattr(holder, name, gated)
    return tool


async def _call(tool: FunctionTool, invoke: _Invoke, team: _Team, context: ToolContext[Any], arguments: str) -> Any:
    run, key = current.get(), call_key(context.tool_call_id, arguments)
    team, paused = (run.team or team, run.paused) if run else (team, {})
    if run:
        # A resumed run may call a tool before it lists any.
        await run.begin(context, team.role, team.first, team.proposes)
    args = with_defaults(_parsed(arguments), tool.params_json_schema)
    async with Call(_caller(team, context), tool.qualified_name, args, paused.pop(key, None), team.callbacks) as call:
        call.roles = team.roles
        if run:
            run.remember([key])
        with call.running():
            output = await invoke(context, arguments)
        if output is None and _has_paused(context):
            paused[key], call.is_paused = call.id, True
        _add_output(call.parts, output)
        return output


def _caller(team: _Team, context: ToolContext[Any]) -> Agent:
    run = current.get()
    first = placed(team.role, team.first) or (run.session() if run else None)
    if context.agent is None or first is None:
        raise undecided("no agent's run is making it")
    return handed_to(context.agent.name, team.first, first, team.handoffs, team.roles)


def _has_paused(context: ToolContext[Any]) -> bool:
    """Whether the tool is an agent that waits for one of the SDK's approvals."""
    scope = agent_tool_state.get_agent_tool_state_scope(context)
    pending = context.tool_call and agent_tool_state.peek_agent_tool_run_result(context.tool_call, scope_id=scope)
    return bool(pending and pending.interruptions)


def _add_output(parts: Parts, output: object) -> None:
    items: Any = ItemHelpers._convert_tool_output_as_structured(output)
    if items is None:
        parts.add(output)
        return
    for item in items:
        parts.add_block(item)


def _members(first: agents.Agent[Any]) -> dict[str, agents.Agent[Any]]:
    members: dict[str, agents.Agent[Any]] = {}
    waiting = [first]
    while waiting:
        member = waiting.pop()
        if member.name in members:
            if members[member.name] is not member:
                raise ValueError(f"two agents are named {member.name!r}, so their roles cannot be told apart")
            continue
        if member.mcp_servers:
            raise ValueError(f"the MCP servers of {member.name!r} cannot be gated here; put them behind `remit mcp`")
        if getattr(member, "capabilities", None):
            raise ValueError(f"the capabilities of {member.name!r} add tools that cannot be gated")
        members[member.name] = member
        waiting += _handoffs(member)
        waiting += [inner for tool in member.tools if (inner := _gateable(tool)._agent_instance)]
    return members


def _handoffs(member: agents.Agent[Any]) -> list[agents.Agent[Any]]:
    targets = []
    for handoff in member.handoffs:
        target = (handoff._agent_ref and handoff._agent_ref()) if isinstance(handoff, Handoff) else handoff
        if not isinstance(target, agents.Agent):
            raise ValueError(f"a handoff of {member.name!r} hides its agent; make it with `handoff()`")  # noqa: TRY004
        targets.append(target)
    return targets


def _gateable(tool: Tool) -> FunctionTool:
    if isinstance(tool, FunctionTool):
        return tool
    raise ValueError(f"a {type(tool).__name__} cannot be gated; remove it, or make it a function tool")


def _parsed(arguments: str) -> dict[str, Any]:
    try:
        parsed = json.loads(arguments or "{}", parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise Denied(f"The call was not run, because its arguments are not JSON: {error}.") from error
    if not isinstance(parsed, dict):
        raise undecided("its arguments are not an object")
    return parsed
