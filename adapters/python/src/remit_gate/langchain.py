"""LangChain and LangGraph: `create_agent(model, tools, middleware=[Remit("assistant")])`."""

import dataclasses
import itertools
import uuid
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware.types import AgentMiddleware, AgentState, ModelRequest, ModelResponse, PrivateStateAttr
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tracers.context import register_configure_hook
from langgraph.channels import UntrackedValue
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolInvocationError
from langgraph.types import Command

from . import _langchain_threads as threads
from . import _langchain_tools as tools
from ._agent import Agent, Session
from ._call import Call
from ._conversations import MARK, Reply, conversation, idle_with, last_mark, mark, new_name, placed, send_words
from ._errors import Denied, undecided
from ._held import AskUser, Callbacks, OnHold
from ._loop import arun, run

__all__ = ["Remit"]

_Request = ModelRequest[Any]
_Response = ModelResponse[Any]
_Reply = ToolMessage | Command[Any]


class _Lease:
    """Lives as long as a run's state."""


class _State(AgentState[Any]):
    remit_conversation: NotRequired[Annotated[str, PrivateStateAttr]]
    remit_lease: NotRequired[Annotated[object, PrivateStateAttr, UntrackedValue]]


class Remit(AgentMiddleware[_State, Any, Any]):
    """Gates an agent's tools, and those of the sub-agents that they run. List it last, so it sees the final arguments.

    Outside a `with Session` block, the runs that share a checkpointer's thread or a list of messages share a session. A
    sub-agent's role is its name, or what `roles` maps that to.

    `on_hold` and `ask_user` are as for `Session`. The agent's final reply is proposed before the user's next words, so
    pass `propose=False` unless the user is shown that reply whole.
    """

    state_schema = _State

    def __init__(
        self,
        role: str,
        *,
        roles: Mapping[str, str] | None = None,
        on_hold: OnHold | None = None,
        ask_user: AskUser | None = None,
        propose: bool = True,
    ) -> None:
        tools.install()
        self._role = role
        self._roles = roles or {}
        self._callbacks = Callbacks.of(on_hold, ask_user)
        self._proposes = propose

    def before_agent(self, state: _State, runtime: object) -> dict[str, Any] | None:
        agent = placed(self._role, None)
        saved = None if agent or self._conversation(state) else threads.thread_conversation()
        return run(self._begin(state, agent, saved, threads.has_thread()))

    async def abefore_agent(self, state: _State, runtime: object) -> dict[str, Any] | None:
        agent = placed(self._role, None)
        saved = None if agent or self._conversation(state) else await threads.athread_conversation()
        return await arun(self._begin(state, agent, saved, threads.has_thread()))

    def wrap_model_call(self, request: _Request, handler: Callable[[_Request], _Response]) -> _Response:
        return self._marked(handler(request), request)

    async def awrap_model_call(
        self, request: _Request, handler: Callable[[_Request], Awaitable[_Response]]
    ) -> _Response:
        return self._marked(await handler(request), request)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Reply]) -> _Reply:
        try:
            with self._call(request) as call, self._running(call, request):
                tools.note(call, reply := handler(request))
                return reply
        except Denied as denial:
            return _error(request, denial)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Reply]]
    ) -> _Reply:
        try:
            async with self._call(request) as call:
                with self._running(call, request):
                    tools.note(call, reply := await handler(request))
                    return reply
        except Denied as denial:
            return _error(request, denial)

    async def _begin(
        self, state: _State, agent: Agent | None, saved: str | None, lasting: bool
    ) -> dict[str, Any] | None:
        messages = state["messages"]
        newest = list(itertools.takewhile(lambda message: message.type in ("human", "system"), reversed(messages)))
        newest.reverse()
        reply = _reply(messages[: len(messages) - len(newest)], newest) if self._proposes else None
        if agent:
            if isinstance(agent, Session):
                await send_words(agent, _words(newest), reply=reply)
            return None
        known = self._conversation(state) or saved
        name, lease = known or new_name(), _Lease()
        session = conversation(self._role, name)
        if not known:
            await send_words(session, _words(messages), reply=reply)
        elif "remit_conversation" in state:
            await send_words(session, _words(newest), reply=reply)
        else:
            _, sent = last_mark(_marks(messages), self._role)
            await send_words(session, _words(newest), _words(messages[sent : len(messages) - len(newest)]), reply)
        if not lasting and not known:
            idle_with(lease, session)
        return {"remit_conversation": name, "remit_lease": lease}

    def _conversation(self, state: _State) -> str | None:
        return state.get("remit_conversation") or last_mark(_marks(state["messages"]), self._role)[0]

    def _marked(self, response: _Response, request: _Request) -> _Response:
        """A run that is given these messages continues this conversation. No model is sent their metadata."""
        name = request.state.get("remit_conversation")
        if not isinstance(name, str) or placed(self._role, None):
            return response
        own = {MARK: mark(self._role, name)}
        marked = [it.model_copy(update={"response_metadata": it.response_metadata | own}) for it in response.result]
        return dataclasses.replace(response, result=marked)

    def _call(self, request: ToolCallRequest) -> Call:
        args = tools.arguments(request.tool, request.tool_call["args"])
        call = threads.call_for(_task(request), self._caller(request), request.tool_call["name"], args, self._callbacks)
        call.roles = self._roles
        return call

    def _caller(self, request: ToolCallRequest) -> Agent:
        metadata = request.runtime.config.get("metadata", {})
        name, nested = metadata.get("lc_agent_name"), _nested_gate.get()
        if nested and (above := nested.above(_place(metadata))) is not nested.call:
            return above.child(self._role, name)
        if agent := placed(self._role, name):
            return agent
        if isinstance(request.state, dict) and (name := request.state.get("remit_conversation")):
            return conversation(self._role, name)
        raise undecided("this run has no session; run a graph of your own in a `with Session` block")

    @contextmanager
    def _running(self, call: Call, request: ToolCallRequest) -> Iterator[None]:
        nested, originals = _nested_gate.set(_NestedToolGate(call, request, self._roles)), tools.originals.set({})
        try:
            with call.running():
                yield
        except GraphInterrupt:
            threads.keep_interrupted(_task(request), call)
            raise
        finally:
            tools.originals.reset(originals)
            _nested_gate.reset(nested)


class _NestedToolGate(BaseCallbackHandler):
    """Gates the tools that start beneath a gated one. Sub-agents inherit callbacks, though not middleware.

    Its methods are not async, because LangChain's sync code swallows what an async handler raises.
    """

    raise_error = True

    def __init__(self, call: Call, request: ToolCallRequest, roles: Mapping[str, str]) -> None:
        self.call = call
        self._roles = roles
        self._expected: str | None = request.tool_call["name"]
        self._places = {_place(request.runtime.config.get("metadata", {})): call}
        self._started: dict[uuid.UUID, tuple[str, Call]] = {}

    def above(self, place: str) -> Call:
        """The innermost call that a place in the graph lies within."""
        while place and place not in self._places:
            place = place.rpartition("|")[0]
        return self._places.get(place, self.call)

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: uuid.UUID, **event: Any) -> None:
        if _nested_gate.get() not in (self, None):
            return
        if serialized["name"] == self._expected:
            self._expected = None
            return
        metadata, inputs = event.get("metadata") or {}, event.get("inputs")
        place, name = _place(metadata), metadata.get("lc_agent_name")
        above = self.above(place)
        agent = above.agent if place in self._places else above.child(_role_of(name, self._roles), name)
        args = {"input": input_str} if inputs is None else tools.arguments(tools.starting.get(), inputs)
        task = threads.task_of(place, serialized["name"], event.get("tool_call_id"))
        call = threads.call_for(task, agent, serialized["name"], args)
        try:
            self._started[run_id] = task, call.__enter__()
        except Denied as denial:
            raise _Refusal(denial) from None
        self._places.setdefault(place, call)

    def on_tool_end(self, output: Any, *, run_id: uuid.UUID, **_: Any) -> None:
        if run_id in self._started:
            call = self._started.pop(run_id)[1]
            tools.note(call, output)
            call.__exit__(None, None, None)

    def on_tool_error(self, error: BaseException, *, run_id: uuid.UUID, **_: Any) -> None:
        if run_id in self._started:
            task, call = self._started.pop(run_id)
            if isinstance(error, GraphInterrupt):
                threads.keep_interrupted(task, call)
            call.__exit__(None, error, None)


_nested_gate: ContextVar[_NestedToolGate | None] = ContextVar("remit_nested_gate", default=None)
register_configure_hook(_nested_gate, inheritable=True)


class _Refusal(ToolInvocationError, Denied):
    """The one kind of exception that a `ToolNode` hands to the model by default."""

    def __init__(self, denial: Denied) -> None:
        Exception.__init__(self, str(denial))
        self.message, self.check = str(denial), denial.check


def _marks(messages: list[Any]) -> list[object]:
    return [message.response_metadata.get(MARK) for message in messages]


def _words(messages: list[Any]) -> list[str]:
    """Middleware marks the human messages that it writes, such as a summary, with `lc_source`."""
    human = (message for message in messages if isinstance(message, HumanMessage))
    return [str(message.text) for message in human if "lc_source" not in message.additional_kwargs]


def _reply(before: list[Any], newest: list[Any]) -> Reply | None:
    """Text beside a tool call is seldom shown, and `text` leaves out reasoning."""
    last = before[-1] if before else None
    if not isinstance(last, AIMessage) or last.tool_calls or last.invalid_tool_calls:
        return None
    return Reply(str(last.text), len(_words(newest)))


def _role_of(name: str | None, roles: Mapping[str, str]) -> str:
    name = name or "sub-agent"
    return roles.get(name, name)


def _place(metadata: Mapping[str, Any]) -> str:
    return str(metadata.get("langgraph_checkpoint_ns", ""))


def _task(request: ToolCallRequest) -> str:
    place = _place(request.runtime.config.get("metadata", {}))
    return threads.task_of(place, request.tool_call["name"], request.tool_call["id"])


def _error(request: ToolCallRequest, denial: Denied) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(str(denial), tool_call_id=call["id"], name=call["name"], status="error")
