"""Sessions and their agents. The private coroutines run on the private loop, which is why they need no thread lock."""

import asyncio
import os
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from . import _reports
from ._daemon import Daemon, malformed, usual
from ._errors import RemitError, log
from ._held import NO_CALLBACKS, AskUser, Callbacks, OnHold
from ._json import mended
from ._loop import arun, run
from ._places import places

if TYPE_CHECKING:
    from ._call import Call

# The daemon lets no longer one be confirmed.
MAX_PROPOSAL_CHARS = 2000

# The agents whose `with` blocks this code is in, outermost first.
entered: ContextVar[tuple["Agent", ...]] = ContextVar("remit_agents", default=())


class Agent:
    """One agent of a session, as `delegate` returns it. Its `with` block makes it the caller of guarded functions."""

    def __init__(self, daemon: Daemon, parent: "Agent | None", params: dict[str, Any]) -> None:
        self._daemon = daemon
        self._parent = parent
        self._params = params
        # Where the session started.
        self._project: str = parent._project if parent else params["cwd"]
        self._token: str | None = None
        self._id: str | None = None
        self._closed = False
        self._blocks = 0
        self._callbacks: Callbacks = parent._callbacks if parent else NO_CALLBACKS
        # The user's words and the proposals that wait to be sent. Another process may have sent words to `recall`.
        self._unsaid: deque[tuple[str, Literal["say", "recall", "propose"]]] = deque()
        # The session's generators that have yielded something, and are not reported yet.
        self._streams: set[Call] = parent._streams if parent else set()
        self._opening = asyncio.Lock()
        self._kept: dict[tuple[str, str | None], Agent] = {}

    @property
    def id(self) -> str | None:
        """The name that operators see, once the daemon knows of this agent."""
        return self._id

    def delegate(
        self,
        role: str,
        task: str | None = None,
        *,
        name: str | None = None,
        scope: Mapping[str, Any] | None = None,
        budget: Mapping[str, Any] | None = None,
        ttl: str | None = None,
    ) -> "Agent":
        """A sub-agent, which holds no more than this one passes down. Its `task` is only shown."""
        params = {"role": role, "task": task, "name": name, "scope": scope, "budget": budget, "ttl": ttl}
        return Agent(self._daemon, self, params)

    def __enter__(self) -> Self:
        run(self._enter())
        entered.set((*entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        self._leave()
        run(self._close())

    async def __aenter__(self) -> Self:
        await arun(self._enter())
        entered.set((*entered.get(), self))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._leave()
        await arun(self._close())

    def _below(self, role: str, name: str | None) -> "Agent":
        """The same sub-agent each time, and in each process. It ends with this one."""
        return self._kept.setdefault((role, name), self._joined(role, name, name or role))

    def _joined(self, role: str, name: str | None, join: str) -> "Agent":
        return Agent(self._daemon, self, {"role": role, "name": name, "join": join})

    def _leave(self) -> None:
        innermost_first = list(reversed(entered.get()))
        # A fixture or a generator may leave its block in another context.
        with suppress(ValueError):
            innermost_first.remove(self)
        entered.set(tuple(reversed(innermost_first)))

    async def _enter(self) -> None:
        await self._ready()
        self._blocks += 1

    async def _ready(self) -> str:
        """This agent's token, once the daemon knows of it and of all that the user has said."""
        above = await self._parent._ready() if self._parent else None
        if self._token and not self._unsaid and not self._closed:
            return self._token
        async with self._opening:
            if self._closed:
                raise RemitError("this agent has ended; make its calls before its `with` block or its tool ends")
            token = self._token or await self._open(above)
            while self._unsaid:
                text, kind = self._unsaid[0]
                if kind == "recall":
                    # Joining adds a task to the user's words only if they lack it.
                    await self._daemon._request_with_retries("session.open", {**self._params, "task": text})
                else:
                    await self._daemon._request_with_retries(f"session.{kind}", {"token": token, "text": text})
                self._unsaid.popleft()
            return token

    async def _open(self, above: str | None) -> str:
        method = "agent.delegate" if above else "session.open"
        match await self._daemon._request(method, {**self._params, "token": above}):
            case {"agent": str(agent), "token": str(token)} if token:
                self._id, self._token = agent, token
                return token
        raise malformed("it names no agent")

    async def _close(self) -> None:
        self._blocks -= 1
        if self._params.get("join") is not None:
            # Other processes may still be working in a joined session, and need the user's last words.
            try:
                await self._ready()
            except RemitError as error:
                log.warning("Remit was not told all that the user said in %s: %s", self._id, error)
        elif not self._blocks:
            await self._end()

    async def _end(self) -> None:
        async with self._opening:
            was_open, self._closed = self._token and not self._closed, True
            try:
                if was_open:
                    await _reports.catch_up(self._daemon)
                    await self._daemon._request("agent.close", {"token": self._token})
            except RemitError as error:
                log.info("Remit could not close %s: %s", self._id, error)


class Session(Agent):
    """A session and its root agent. `task` is the user's own words, never a model's.

    The other parameters are those of the protocol's `session.open`. Entering the `with` block opens the session or
    raises `RemitError`, and leaving the last one ends the session, unless it has a `join` name.

    `on_hold` is called with a `Held` when a call begins to wait. `ask_user` is called with it if the policy lets the
    user answer, and returns `True`, `False`, `"once"`, `"session"`, or `None` to leave the call to an operator. Each
    may be async. If one raises, the call is denied.
    """

    def __init__(
        self,
        role: str,
        task: str | None = None,
        *,
        name: str | None = None,
        subject: str | None = None,
        scope: Mapping[str, Any] | None = None,
        budget: Mapping[str, Any] | None = None,
        known: Mapping[str, Sequence[str]] | None = None,
        ttl: str | None = None,
        join: str | None = None,
        daemon: Daemon | None = None,
        on_hold: OnHold | None = None,
        ask_user: AskUser | None = None,
    ) -> None:
        home = os.path.expanduser("~")
        task = task and mended(task)
        params = {"role": role, "task": task, "name": name, "subject": subject, "scope": scope, "budget": budget}
        params |= {"known": known, "ttl": ttl, "join": join, "cwd": os.getcwd(), "places": places(Path.cwd())}
        self._sent_words = {hash(task)}
        super().__init__(
            daemon or usual(), None, {**params, "reopen": True, "home": home if os.path.isabs(home) else None}
        )
        self._callbacks = Callbacks.of(on_hold, ask_user)
        # Since the user last spoke.
        self._has_proposed = False

    def say(self, text: str) -> None:
        """Adds to the user's words. It does not block: they are sent before the session's next call."""
        if text.strip():
            self._sent_words.add(hash(text))
            self._unsaid.append((mended(text), "say"))
            self._has_proposed = False

    def propose(self, text: str) -> None:
        """Records all that the agent has just shown the user, for a yes in the next `say`. It does not block."""
        self._unsaid.append((mended(text[: MAX_PROPOSAL_CHARS + 1]), "propose"))
        self._has_proposed = True

    def _recall(self, text: str) -> None:
        """Adds words of an earlier turn, unless the session has them."""
        if text.strip() and hash(text) not in self._sent_words:
            self._sent_words.add(hash(text))
            self._unsaid.append((mended(text), "say" if self._params["join"] is None else "recall"))

    async def _go_idle(self) -> None:
        """Ends the session as `limits.idle` would, so that its next use opens it again with its history."""
        try:
            if self._token:
                await self._daemon._request("agent.close", {"token": self._token, "idle": True})
        except RemitError as error:
            log.info("Remit could not close %s: %s", self._id, error)
