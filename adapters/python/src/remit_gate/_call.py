"""One tool call, from asking to reporting, such that every failure is a denial."""

import asyncio
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

import simplejson

from ._agent import Agent, entered, log
from ._daemon import Absent, Lost, TimedOut, malformed
from ._errors import Denied, NoEffect, undecided
from ._json import encode
from ._loop import arun, run, start

MAX_PATH_BYTES = 4096

# The call whose tool is running this code. An agent that starts here is a sub-agent, and its prompt is a model's.
enclosing: ContextVar["Call | None"] = ContextVar("remit_call", default=None)


class Call:
    """Entering raises `Denied` unless the tool may run. Leaving reports `result`, or what was raised."""

    def __init__(self, agent: Agent, tool: str, args: Mapping[str, Any]) -> None:
        self.id = uuid.uuid4().hex
        self.result: object = None
        # Frameworks turn some exceptions into results, so an adapter may overrule this. `None` reports nothing.
        self.outcome: str | None = "ok"
        self.agent = agent
        self.roles: Mapping[str, str] = {}
        self._tool = tool
        self._args = args
        self._children: dict[tuple[str, str | None], Agent] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        call, agents = enclosing.set(self), entered.set((*entered.get(), self.agent))
        try:
            yield
        finally:
            entered.reset(agents)
            enclosing.reset(call)

    def child(self, role: str, name: str | None = None) -> Agent:
        """A sub-agent that the tool runs. It ends with the call."""
        return self._children.setdefault((role, name), self.agent.delegate(role, name=name))

    def __enter__(self) -> Self:
        run(self._authorize())
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        start(self._report(error)).result()

    async def __aenter__(self) -> Self:
        await arun(self._authorize())
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        await asyncio.shield(arun(self._report(error)))

    async def _authorize(self) -> None:
        daemon = self.agent._daemon
        try:
            args = simplejson.loads(encode(self._args), use_decimal=True)
            call = {"token": await self.agent._ready(), "call": self.id}
            content = {"tool": self._tool, "args": args, "cwd": os.getcwd(), "links": _links(args) or None}
            decision = await daemon._insist("call.authorize", call | content)
            if decision.get("verdict") == "ask":
                decision = await daemon._insist("call.await", call)
        except Exception as error:
            raise undecided(error) from error
        match decision:
            case {"verdict": "allow"}:
                return
            case {"verdict": "deny"}:
                raise Denied(str(decision.get("reason") or "Remit denied this call."), decision.get("check"))
        raise undecided(malformed("it holds no final verdict"))

    async def _report(self, error: BaseException | None) -> None:
        """Never raises: the tool has run, and its caller must learn what it did."""
        for child in list(self._children.values()):
            await child._end()
        if self.outcome is None:
            return
        outcome = self.outcome if error is None else outcome_of(error)
        report = {"token": self.agent._token, "call": self.id, "outcome": outcome}
        # A result that cannot be sent must not lose the outcome too.
        forms: list[Callable[[], object]] = [lambda: self.result, lambda: str(self.result), lambda: None]
        for form in forms:
            try:
                await self.agent._daemon._insist("call.report", {**report, "result": form()})
                return
            except Exception as failure:  # noqa: BLE001
                cause = failure
                if isinstance(failure, (Absent, Lost, TimedOut)):
                    break
        log.warning("Remit was not told how %s ended, so it counts as unknown: %s", self._tool, cause)


def outcome_of(error: BaseException | None) -> str:
    """`NoEffect` speaks for the innermost call alone: a tool that it passes through may have acted already."""
    if not isinstance(error, NoEffect) or error._claimed:
        return "unknown"
    error._claimed = True
    return "failed"


def _links(value: object) -> dict[str, list[str]]:
    """Only the policy knows which arguments are paths, so any text that leads through a symbolic link is resolved."""
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return {path: real for item in items for path, real in _links(item).items()}
    if not isinstance(value, str) or len(value) > MAX_PATH_BYTES or "\0" in value:
        return {}
    path = os.path.expanduser(value) if value.startswith("~/") else value
    real = os.path.realpath(path)
    return {} if real == os.path.abspath(path) else {value: [real]}
