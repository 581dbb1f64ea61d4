"""One tool call, from asking to reporting, such that every failure is a denial."""

import asyncio
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Self

import simplejson

from . import _reports
from ._agent import Agent, entered
from ._daemon import malformed
from ._errors import Denied, NoEffect, undecided
from ._found import Found
from ._held import NO_CALLBACKS, Callbacks, Caller
from ._json import digest, encode
from ._loop import arun, start
from ._result import Returned
from ._waiting import Wait
from ._wrappers import Parts

# The call whose tool is running this code. An agent that starts here is a sub-agent, and its prompt is a model's.
enclosing: ContextVar["Call | None"] = ContextVar("remit_call", default=None)


class Call:
    """Entering raises `Denied` unless the tool may run. Leaving reports `parts`, and what was raised.

    A framework runs a paused tool again from its start. With the paused call's id as `resumes`, that is one call.
    """

    def __init__(
        self,
        agent: Agent,
        tool: str,
        args: Mapping[str, Any],
        resumes: str | None = None,
        callbacks: Callbacks = NO_CALLBACKS,
    ) -> None:
        self.id = resumes or uuid.uuid4().hex
        self.parts = Parts()
        # Frameworks turn some exceptions into results, so an adapter may overrule this.
        self.outcome = "ok"
        # The tool has more to do, so leaving reports nothing.
        self.is_paused = False
        self.agent = agent
        self.roles: Mapping[str, str] = {}
        self._tool = tool
        self._args = args
        self._may_be_over = resumes is not None
        self._outer = enclosing.get()
        self._caller_left = False
        self._callbacks: Callbacks = callbacks.or_else(self._outer._callbacks if self._outer else NO_CALLBACKS)
        self._caller: Caller | None = None
        self._children: dict[tuple[str, str | None], Agent] = {}
        self._report: asyncio.Task[bool] | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        call, agents = enclosing.set(self), entered.set((*entered.get(), self.agent))
        try:
            yield
        finally:
            entered.reset(agents)
            enclosing.reset(call)

    def child(self, role: str, name: str | None = None) -> Agent:
        """A sub-agent that the tool runs. It outlasts a pause, and ends with the call."""
        return self._children.setdefault((role, name), self.agent._joined(role, name, digest(self.id, name)))

    def show(self, item: object) -> None:
        """Adds an item that the caller gets before the call ends."""
        self.parts.add_item(item)
        self.agent._streams.add(self)

    def __enter__(self) -> Self:
        with self._deciding(None) as decision:
            decision.result()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if not self.is_paused:
            start(self._finish(*self._ending(error))).result()

    async def __aenter__(self) -> Self:
        with self._deciding(asyncio.get_running_loop()) as decision:
            await asyncio.shield(asyncio.wrap_future(decision))
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        if not self.is_paused:
            await asyncio.shield(arun(self._finish(*self._ending(error))))

    @contextmanager
    def _deciding(self, loop: asyncio.AbstractEventLoop | None) -> Iterator[Future[None]]:
        self._caller = Caller(loop, self._outer._caller if self._outer else None)
        decision = start(self._decide(self._caller))
        try:
            yield decision
        except Denied:
            raise
        except BaseException:
            self._caller_left = True
            start(self._release_unused(decision))
            raise

    async def _release_unused(self, decision: Future[None]) -> None:
        """An `allow` that nobody waits for must not stay charged."""
        with suppress(Denied):
            await asyncio.wrap_future(decision)
            await self._finish("failed", Returned())

    async def _decide(self, caller: Caller) -> None:
        daemon = self.agent._daemon
        try:
            args, found = simplejson.loads(encode(self._args), use_decimal=True), Found(self.agent._project)
            token = await self.agent._ready()
            await self._report_streams()
            await _reports.catch_up(daemon)
            await found.look(args, daemon)
            request = {"token": token, "tool": self._tool, "args": args, **found.params}
            decision = await daemon._request_with_retries("call.authorize", {**request, "call": self.id})
            if self._may_be_over and decision.get("check") == "idempotency":
                # A pause that is resumed for a second time runs the tool for a second time.
                self.id = uuid.uuid4().hex
                decision = await daemon._request_with_retries("call.authorize", {**request, "call": self.id})
            veto = None
            if decision.get("verdict") == "ask":
                callbacks = self._callbacks.or_else(self.agent._callbacks)
                wait = Wait(self.agent, {**request, "call": self.id}, callbacks, caller, lambda: self._caller_left)
                decision = await wait.decision(decision)
                change = found.change()
                veto = wait.veto or (Denied(f"The call was not run: {change}. Call again.") if change else None)
        except Exception as error:
            raise undecided(error) from error
        match decision:
            case {"verdict": "allow"} if veto:
                await self._finish("failed", Returned())
                raise veto
            case {"verdict": "allow"}:
                return
            case {"verdict": "deny"}:
                raise Denied(str(decision.get("reason") or "Remit denied this call."), decision.get("check"))
        raise veto or undecided(malformed("it holds no final verdict"))

    async def _report_streams(self) -> None:
        """This call may carry what an unfinished generator has yielded, and only a call's first report counts."""
        streams, outer = self.agent._streams.copy(), self._outer
        while streams and outer:
            streams.discard(outer)
            outer = outer._outer
        for stream in streams:
            await stream._report_once("unknown", Returned(stream.parts.returned().result, unread=True))

    def _ending(self, error: BaseException | None) -> tuple[str, Returned]:
        if error is None:
            return self.outcome, self.parts.returned()
        # The model is often shown the message.
        self.parts.add_error(error)
        return outcome_of(error), self.parts.returned()

    async def _finish(self, outcome: str, returned: Returned) -> None:
        """Never raises: the tool has run, and its caller must learn what it did."""
        await self._report_once(outcome, returned)
        for child in list(self._children.values()):
            await child._end()

    async def _report_once(self, outcome: str, returned: Returned) -> None:
        content = {"outcome": outcome, "result": returned.result, "unread": returned.unread or None}
        report = {"token": self.agent._token, "call": self.id, **content}
        self._report = self._report or asyncio.create_task(_reports.deliver(self.agent._daemon, report))
        await self._report
        self.agent._streams.discard(self)


def outcome_of(error: BaseException | None) -> str:
    """`NoEffect` speaks for the innermost call alone: a tool that it passes through may have acted already."""
    if not isinstance(error, NoEffect) or error._claimed:
        return "unknown"
    error._claimed = True
    return "failed"
