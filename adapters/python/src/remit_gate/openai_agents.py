"""The OpenAI Agents SDK: `gate(agent, "assistant")`."""

import copy
import functools
import itertools
import json
import weakref
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TypeVar

import agents
from agents import FunctionTool, Handoff
from agents.tool_context import ToolContext

from ._agent import Agent, Session
from ._call import Call, enclosing
from ._conversations import handed_to, owned_by, placed
from ._errors import Denied, undecided

__all__ = ["gate"]

_A = TypeVar("_A", bound=agents.Agent[Any])
_Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]

# The call that is running an agent as a tool, and that agent's name.
_as_tool: ContextVar[tuple[Call | None, str]] = ContextVar("remit_as_tool", default=(None, ""))


def gate(agent: _A, role: str, *, roles: Mapping[str, str] | None = None) -> _A:
    """Gates, in place, the tools of `agent` and of every agent that it reaches by handoffs or as tools.

    Outside a `with Session` block, each run has a session. A sub-agent's role is its name, or what `roles` maps that
    to. Raises `ValueError`, and changes nothing, if there is a tool that cannot be gated.
    """
    team = _team(agent)
    handoffs = {name: [target.name for target in _handoffs(member)] for name, member in team.items()}
    keeper = _Keeper(agent.name, role, roles or {}, handoffs)
    gated = {name: [keeper.wrap(_gateable(tool), name) for tool in member.tools] for name, member in team.items()}
    for name, tools in gated.items():
        team[name].tools = [*tools]
    return agent


@dataclass
class _Keeper:
    root: str
    role: str
    roles: Mapping[str, str]
    handoffs: Mapping[str, list[str]]
    heard: set[int] = field(default_factory=set)

    def wrap(self, original: FunctionTool, owner: str) -> FunctionTool:
        tool = copy.copy(original)
        # Inside the SDK's error handling, which would make an exception look like a result.
        holder, slot = (tool.on_invoke_tool, "_invoke_tool_impl")
        if not hasattr(holder, slot):
            return self._wrap_at(tool, tool, "on_invoke_tool", owner)
        return self._wrap_at(tool, holder, slot, owner)

    def _wrap_at(self, tool: FunctionTool, holder: object, slot: str, owner: str) -> FunctionTool:
        invoke: _Invoke = getattr(holder, slot)
        if hasattr(invoke, "remit_gated"):
            raise ValueError(f"{tool.name} is already gated; call `gate` once, on the first agent")

        @functools.wraps(invoke, assigned=())
        async def gated(context: ToolContext[Any], arguments: str) -> Any:
            try:
                async with Call(self._caller(context, owner), tool.qualified_name, _parsed(arguments)) as call:
                    token = _as_tool.set((call if tool._agent_instance else None, _name(tool._agent_instance)))
                    try:
                        with call.running():
                            call.result = await invoke(context, arguments)
                    finally:
                        _as_tool.reset(token)
                    return call.result
            except Denied as denial:
                return str(denial)

        # The SDK reads the signature to choose which context to pass.
        vars(gated).pop("__wrapped__")
        vars(gated)["remit_gated"] = True
        setattr(holder, slot, gated)
        return tool

    def _caller(self, context: ToolContext[Any], owner: str) -> Agent:
        call, start = _as_tool.get()
        if call and call is enclosing.get():
            agent = call.child(self.roles.get(start, start), start)
        else:
            # A run's contexts are copies, but they share its usage.
            start, run = self.root, context.usage
            given = placed(self.role, start)
            agent = given or owned_by(run, self.role)
            if isinstance(agent, Session) and id(run) not in self.heard:
                self.heard.add(id(run))
                weakref.finalize(run, self.heard.discard, id(run))
                for text in _words(context.turn_input, newest=given is not None):
                    agent.say(text)
        return handed_to(owner, start, agent, self.handoffs, self.roles)


def _team(root: agents.Agent[Any]) -> dict[str, agents.Agent[Any]]:
    team: dict[str, agents.Agent[Any]] = {}
    waiting = [root]
    while waiting:
        member = waiting.pop()
        if member.name in team:
            if team[member.name] is not member:
                raise ValueError(f"two agents are named {member.name!r}, so their roles cannot be told apart")
            continue
        if member.mcp_servers:
            raise ValueError(f"the MCP servers of {member.name!r} cannot be gated here; put them behind `remit mcp`")
        if getattr(member, "capabilities", None):
            raise ValueError(f"the capabilities of {member.name!r} add tools that cannot be gated")
        team[member.name] = member
        waiting += _handoffs(member)
        waiting += [inner for tool in member.tools if (inner := _gateable(tool)._agent_instance)]
    return team


def _handoffs(member: agents.Agent[Any]) -> list[agents.Agent[Any]]:
    targets = []
    for handoff in member.handoffs:
        target = (handoff._agent_ref and handoff._agent_ref()) if isinstance(handoff, Handoff) else handoff
        if not isinstance(target, agents.Agent):
            raise ValueError(f"a handoff of {member.name!r} hides its agent; make it with `handoff()`")  # noqa: TRY004
        targets.append(target)
    return targets


def _gateable(tool: agents.Tool) -> FunctionTool:
    if isinstance(tool, FunctionTool):
        return tool
    raise ValueError(f"a {type(tool).__name__} cannot be gated; remove it, or make it a function tool")


def _name(agent: agents.Agent[Any] | None) -> str:
    return agent.name if agent else ""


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
