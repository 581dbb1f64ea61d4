"""LangChain and LangGraph: `create_agent(model, tools, middleware=[Remit("assistant")])`."""

import itertools
import uuid
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Annotated, Any, NotRequired, TypeVar

from langchain.agents.middleware.types import AgentMiddleware, AgentState, PrivateStateAttr
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tracers.context import register_configure_hook
from langgraph.channels import UntrackedValue
from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolInvocationError
from langgraph.types import Command
from pydantic import BaseModel, ValidationError

from ._agent import Agent, Session
from ._call import Call
from ._conversations import MAX_REMEMBERED, conversation, end_with, hear, placed
from ._errors import Denied, undecided
from ._loop import arun, run

__all__ = ["Remit"]

_T = TypeVar("_T")
_Reply = ToolMessage | Command[Any]


class _Lease:
    """Lives as long as a run's state."""


class _State(AgentState[Any]):
    remit_conversation: NotRequired[Annotated[str, PrivateStateAttr]]
    remit_lease: NotRequired[Annotated[object, PrivateStateAttr, UntrackedValue]]


class Remit(AgentMiddleware[_State, Any, Any]):
    """Gates an agent's tools, and those of the sub-agents that they run. List it last, so it sees the final arguments.

    Outside a `with Session` block, it opens a session for each run, or for each thread of a checkpointer. A
    sub-agent's role is its name, or what `roles` maps that to.
    """

    state_schema = _State

    def __init__(self, role: str, *, roles: Mapping[str, str] | None = None) -> None:
        self._role = role
        self._roles = roles or {}
        # The ids of calls that LangGraph interrupted. It runs them again on resuming, which must not be charged twice.
        self._interrupted: dict[tuple[str, str | None], str] = {}

    def before_agent(self, state: _State, runtime: object) -> dict[str, Any] | None:
        return run(self._begin(state, placed(self._role, None), _has_thread()))

    async def abefore_agent(self, state: _State, runtime: object) -> dict[str, Any] | None:
        return await arun(self._begin(state, placed(self._role, None), _has_thread()))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Reply]) -> _Reply:
        try:
            with self._call(request) as call, self._running(call, request):
                return _note(call, handler(request))
        except Denied as denial:
            return _error(request, denial)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Reply]]
    ) -> _Reply:
        try:
            async with self._call(request) as call:
                with self._running(call, request):
                    return _note(call, await handler(request))
        except Denied as denial:
            return _error(request, denial)

    async def _begin(self, state: _State, agent: Agent | None, lasting: bool) -> dict[str, Any] | None:
        messages = state["messages"]
        newest = list(itertools.takewhile(lambda message: message.type in ("human", "system"), reversed(messages)))
        newest.reverse()
        if agent:
            if isinstance(agent, Session):
                await hear(agent, _words(newest))
            return None
        known = state.get("remit_conversation")
        name, lease = known or uuid.uuid4().hex, _Lease()
        session = conversation(self._role, name)
        await hear(session, _words(newest if known else messages))
        if not lasting and not known:
            end_with(lease, session)
        return {"remit_conversation": name, "remit_lease": lease}

    def _call(self, request: ToolCallRequest) -> Call:
        call = Call(self._caller(request), request.tool_call["name"], _arguments(request))
        call.roles = self._roles
        call.id = self._interrupted.pop(_task(request), call.id)
        return call

    def _caller(self, request: ToolCallRequest) -> Agent:
        metadata = request.runtime.config.get("metadata", {})
        name, net = metadata.get("lc_agent_name"), _net.get()
        if net and (above := net.above(_place(metadata))) is not net.call:
            return above.child(self._role, name)
        if agent := placed(self._role, name):
            return agent
        if isinstance(request.state, dict) and (name := request.state.get("remit_conversation")):
            return conversation(self._role, name)
        raise undecided("this run has no session; run a graph of your own in a `with Session` block")

    @contextmanager
    def _running(self, call: Call, request: ToolCallRequest) -> Iterator[None]:
        net = _net.set(_Net(call, request, self._roles))
        try:
            with call.running():
                yield
        except GraphInterrupt:
            if len(self._interrupted) < MAX_REMEMBERED:
                self._interrupted[_task(request)], call.outcome = call.id, None
            raise
        finally:
            _net.reset(net)


class _Net(BaseCallbackHandler):
    """Gates the tools that start beneath a gated one. Sub-agents inherit callbacks, though not middleware.

    Its methods are not async, because LangChain's sync code swallows what an async handler raises.
    """

    raise_error = True

    def __init__(self, call: Call, request: ToolCallRequest, roles: Mapping[str, str]) -> None:
        self.call = call
        self._roles = roles
        self._expected: str | None = request.tool_call["name"]
        self._places = {_task(request)[0]: call}
        self._started: dict[uuid.UUID, Call] = {}

    def above(self, place: str) -> Call:
        """The innermost call that a place in the graph lies within."""
        while place and place not in self._places:
            place = place.rpartition("|")[0]
        return self._places.get(place, self.call)

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: uuid.UUID, **event: Any) -> None:
        if _net.get() not in (self, None):
            return
        if serialized["name"] == self._expected:
            self._expected = None
            return
        metadata, inputs = event.get("metadata") or {}, event.get("inputs")
        place, name = _place(metadata), metadata.get("lc_agent_name")
        above = self.above(place)
        agent = above.agent if place in self._places else above.child(_role_of(name, self._roles), name)
        call = Call(agent, serialized["name"], {"input": input_str} if inputs is None else inputs)
        try:
            self._started[run_id] = call.__enter__()
        except Denied as denial:
            raise _Refusal(denial) from None
        self._places.setdefault(place, call)

    def on_tool_end(self, output: Any, *, run_id: uuid.UUID, **_: Any) -> None:
        if call := self._started.pop(run_id, None):
            _note(call, output)
            call.__exit__(None, None, None)

    def on_tool_error(self, error: BaseException, *, run_id: uuid.UUID, **_: Any) -> None:
        if call := self._started.pop(run_id, None):
            call.__exit__(None, error, None)


_net: ContextVar[_Net | None] = ContextVar("remit_net", default=None)
register_configure_hook(_net, inheritable=True)


class _Refusal(ToolInvocationError, Denied):
    """The one kind of exception that a `ToolNode` hands to the model by default."""

    def __init__(self, denial: Denied) -> None:
        Exception.__init__(self, str(denial))
        self.message, self.check = str(denial), denial.check


def _has_thread() -> bool:
    return get_config().get("configurable", {}).get("thread_id") is not None


def _words(messages: list[Any]) -> list[str]:
    """Middleware marks the human messages that it writes, such as a summary, with `lc_source`."""
    human = (message for message in messages if isinstance(message, HumanMessage))
    return [str(message.text) for message in human if "lc_source" not in message.additional_kwargs]


def _role_of(name: str | None, roles: Mapping[str, str]) -> str:
    name = name or "sub-agent"
    return roles.get(name, name)


def _place(metadata: Mapping[str, Any]) -> str:
    return str(metadata.get("langgraph_checkpoint_ns", ""))


def _task(request: ToolCallRequest) -> tuple[str, str | None]:
    return _place(request.runtime.config.get("metadata", {})), request.tool_call["id"]


def _arguments(request: ToolCallRequest) -> dict[str, Any]:
    """What the tool will see once its schema has coerced the model's arguments and filled in the defaults."""
    given = request.tool_call["args"]
    if request.tool is None:
        return given
    # The first has the tool's validators, but cannot be met here if LangChain injects arguments.
    for schema in (request.tool.args_schema, request.tool.tool_call_schema):
        if isinstance(schema, type) and issubclass(schema, BaseModel) and schema.model_fields:
            with suppress(ValidationError):
                coerced = dict(schema.model_validate(given))
                shown = request.tool.args
                return given | {key: value for key, value in coerced.items() if key in shown and value is not None}
    return given


def _note(call: Call, reply: _T) -> _T:
    call.result = reply
    if isinstance(reply, Command) and isinstance(reply.update, dict):
        call.result = [getattr(message, "content", message) for message in reply.update.get("messages", [])]
    elif isinstance(reply, ToolMessage):
        call.result = reply.content
        if reply.status == "error":
            call.outcome = "unknown"
    return reply


def _error(request: ToolCallRequest, denial: Denied) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(str(denial), tool_call_id=call["id"], name=call["name"], status="error")
