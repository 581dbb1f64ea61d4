"""The OpenAI Agents SDK: `gate(agent, "assistant")`.

The SDK has no hook that a nested run inherits, so the first `gate` wraps `AgentBase.get_all_tools`, which every turn
calls. It acts only for the run of a gated agent, and for any run that a gated tool starts.
"""

import copy
import functools
import itertools
import json
import weakref
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TypeVar

import agents
from agents import AgentBase, FunctionTool, Handoff, RunContextWrapper, Tool
from agents.tool_context import ToolContext

from ._agent import Agent, Session
from ._call import Call, enclosing
from ._conversations import handed_to, owned_by, placed
from ._errors import Denied, undecided, unsupported

__all__ = ["gate"]

_A = TypeVar("_A", bound=agents.Agent[Any])
_Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]

# Where a gated agent, and the function of a gated tool, keep their team.
_TEAM = "_remit_team"
# A tool's function inside the SDK's error handling, which would make an exception look like a result.
_INNER = "_invoke_tool_impl"


def gate(agent: _A, role: str, *, roles: Mapping[str, str] | None = None) -> _A:
    """Gates, in place, the tools of `agent`, of those that it hands off to, and of those that its tools run.

    Outside a `with Session` block, each run has a session. A sub-agent's role is its name, or what `roles` maps that
    to. Raises `ValueError`, and changes nothing, if there is a tool that cannot be gated.
    """
    _install()
    members = _members(agent)
    if _TEAM in vars(agent):
        raise ValueError(f"{agent.name!r} is already gated; call `gate` once, on the first agent")
    team = _Team.led_by(agent, role, roles or {})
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

    @staticmethod
    def led_by(first: agents.Agent[Any], role: str, roles: Mapping[str, str]) -> "_Team":
        handoffs = {name: [target.name for target in _handoffs(member)] for name, member in _members(first).items()}
        return _Team(first.name, role, roles, handoffs)


@dataclass
class _Run:
    team: _Team
    # As the run began, since a handoff's filter may put a model's words in their place.
    input: list[Any] = field(default_factory=list)
    heard: bool = False

    def caller(self, context: ToolContext[Any]) -> Agent:
        if context.agent is None:
            raise undecided("no agent is making it")
        team = self.team
        given = placed(team.role, team.first)
        agent = given or owned_by(context.usage, team.role)
        if isinstance(agent, Session) and not self.heard:
            self.heard = True
            for text in _words(self.input or context.turn_input, newest=given is not None):
                agent.say(text)
        return handed_to(context.agent.name, team.first, agent, team.handoffs, team.roles)


_runs: dict[tuple[int, str | None], _Run] = {}


def _key(context: RunContextWrapper[Any]) -> tuple[int, str | None]:
    """A run's contexts are copies, but they share its usage. So do the runs of its agents as tools."""
    above = enclosing.get()
    return id(context.usage), above.id if above else None


def _begin(context: RunContextWrapper[Any], team: _Team) -> _Run:
    key = _key(context)
    weakref.finalize(context.usage, _runs.pop, key, None)
    return _runs.setdefault(key, _Run(team, list(context.turn_input)))


@functools.cache
def _install() -> None:
    probe = agents.function_tool(lambda: None, name_override="probe")
    needs = {
        "get_all_tools": AgentBase,
        _INNER: probe.on_invoke_tool,
        "_agent_instance": probe,
        "_agent_ref": agents.handoff(agents.Agent("probe")),
    }
    for name, holder in needs.items():
        if not hasattr(holder, name):
            raise unsupported("openai-agents", f"it has no `{name}`")
    base: Any = AgentBase
    base.get_all_tools = functools.partialmethod(_get_all_tools, base.get_all_tools)


async def _get_all_tools(agent: Any, original: Any, run_context: RunContextWrapper[Any]) -> list[Tool]:
    tools: list[Tool] = await original(agent, run_context)
    run = _runs.get(_key(run_context))
    if run is None:
        team, above = _team_of(agent, tools), enclosing.get()
        if above and not (team and team.first == agent.name):
            roles = {**(team.roles if team else {}), **above.roles}
            team = _Team.led_by(agent, roles.get(agent.name, agent.name), roles)
        if team is None:
            return tools
        run = _begin(run_context, team)
    return _gated(tools, run.team)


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
        run = _runs.get(_key(context)) or _begin(context, team)
        try:
            async with Call(run.caller(context), tool.qualified_name, _parsed(arguments)) as call:
                call.roles = run.team.roles
                with call.running():
                    call.result = await invoke(context, arguments)
                return call.result
        except Denied as denial:
            return str(denial)

    # The SDK reads the signature to choose which context to pass.
    vars(gated).pop("__wrapped__")
    vars(gated)[_TEAM] = team
    holder, name = _slot(tool)
    setattr(holder, name, gated)
    return tool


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


def _words(items: list[Any], *, newest: bool) -> list[str]:
    """A session that outlasts the run has heard the earlier turns."""
    if newest:
        items = list(itertools.takewhile(lambda item: item.get("role") not in ("assistant", None), items[::-1]))[::-1]
    contents = (item["content"] for item in items if item.get("role") == "user")
    return [text if isinstance(text, str) else "\n".join(part.get("text", "") for part in text) for text in contents]
