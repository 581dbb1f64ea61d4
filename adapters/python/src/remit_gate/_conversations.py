"""Where a framework's run stands in the tree of agents, and the sessions that the adapters open."""

import atexit
import functools
import json
import os
import re
import threading
import uuid
import weakref
from collections import OrderedDict, deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent import futures
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from ._agent import Agent, Session, entered
from ._call import enclosing
from ._errors import RemitError
from ._loop import arun, start

# One that falls out is joined again by its name.
MAX_REMEMBERED = 1024

MARK = "remit"
# A mark cannot name a session that a program opened with a `join` name of its own.
_NAME = re.compile("[0-9a-f]{32}")

_K = TypeVar("_K")
_V = TypeVar("_V")

# With the process that is to close each, which a forked child is not.
_idling: dict[object, tuple[int, Session]] = {}


def placed(role: str, name: str | None) -> Agent | None:
    """The agent of a run that starts inside a tool or a `with` block. Only a `Session` may be told the run's prompt."""
    above, agents = enclosing.get(), entered.get()
    if above and agents[-1] is above.agent:
        return above.child(role, name)
    if not agents:
        return None
    return agents[-1] if agents[-1]._params["role"] == role else agents[-1]._below(role, name)


def handed_to(
    goal: str, start: str, agent: Agent, handoffs: Mapping[str, Iterable[str]], roles: Mapping[str, str]
) -> Agent:
    """The sub-agent for `goal`, by the fewest handoffs from `start`, which `agent` stands for."""
    paths: dict[str, list[str]] = {start: []}
    waiting = deque([start])
    while waiting:
        source = waiting.popleft()
        for target in handoffs.get(source, ()):
            if target not in paths:
                paths[target] = [*paths[source], target]
                waiting.append(target)
    for name in paths.get(goal, [goal]):
        agent = agent._below(roles.get(name, name), name)
    return agent


def conversation(role: str, name: str) -> Session:
    """The name is safe to keep in a framework's state, which a token is not."""
    return _remembered(role, name).session


class _Remembered:
    """Its session goes idle when it is forgotten, so that a busy service does not fill its key's live sessions."""

    def __init__(self, role: str, name: str) -> None:
        self.session = Session(role, join=name)
        idle_with(self, self.session)


_remembered = functools.lru_cache(MAX_REMEMBERED)(_Remembered)


class Reply(NamedTuple):
    """The text with which the agent ended its last turn."""

    text: str
    # How many messages the user has sent since.
    answers: int


async def send_words(
    session: Session, words: Sequence[str], earlier: Iterable[str] = (), reply: Reply | None = None
) -> None:
    """Sends the words now, since another process may resume the run. If that fails, the next call tries again.

    `earlier` are those of past turns, which the session may have already. `reply` is proposed just before the words
    that answer it, and not when it is made: only then is it known which reply a forked or edited history ends with.
    """
    for text in earlier:
        session._recall(text)
    # The app knows best what it showed.
    reply = None if session._has_proposed else reply
    for at, text in enumerate(words):
        if reply and at == len(words) - reply.answers and text.strip() and _is_prose(reply.text):
            session.propose(reply.text)
        session.say(text)
    with suppress(RemitError):
        await arun(session._ready())


def _is_prose(text: str) -> bool:
    """Structured output is for the app, which may show any part of it."""
    try:
        return not isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return bool(text.strip())


def new_name() -> str:
    return uuid.uuid4().hex


def mark(role: str, name: str) -> dict[str, str]:
    """What a message carries under `MARK`, so that a run which is given it continues this conversation."""
    return {"conversation": name, "role": role}


def last_mark(marks: Sequence[object], role: str) -> tuple[str | None, int]:
    """From each message's mark, the conversation that they belong to, and how many of them this role has been sent."""
    name = None
    for count in range(len(marks), 0, -1):
        match marks[count - 1]:
            case {"conversation": str(found), "role": own} if _NAME.fullmatch(found) and name in (None, found):
                name = found
                if own == role:
                    return name, count
    return name, 0


def idle_with(owner: object, session: Session) -> None:
    """Lets the session go idle once `owner` is gone: frameworks have no hook that fires however a run stops."""
    key = object()
    _idling[key] = os.getpid(), session
    weakref.finalize(owner, _go_idle, key).atexit = False


def _go_idle(key: object) -> None:
    process, session = _idling[key]
    if process == os.getpid():
        start(session._go_idle()).add_done_callback(lambda _: _idling.pop(key))


@atexit.register
def _idle_all() -> None:
    sessions = {session for process, session in _idling.copy().values() if process == os.getpid()}
    futures.wait([start(session._go_idle()) for session in sessions])


class Recent(Generic[_K, _V]):
    """The latest entries of a map that threads share."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._entries: OrderedDict[_K, _V] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: _K) -> _V | None:
        return self._entries.get(key)

    def replace(self, key: _K, value: _V) -> _V | None:
        """Returns the value that was there."""
        with self._lock:
            earlier = self._entries.pop(key, None)
            self._entries[key] = value
            if len(self._entries) > self._limit:
                self._entries.popitem(last=False)
            return earlier
