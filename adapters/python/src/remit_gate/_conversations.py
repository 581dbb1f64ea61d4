"""Where a framework's run stands in the tree of agents, and the sessions that the adapters open."""

import atexit
import functools
import os
import weakref
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ._agent import Agent, Session, entered
from ._call import enclosing
from ._errors import RemitError
from ._loop import run, start

# One that falls out is joined again by its name.
MAX_REMEMBERED = 1024

# With the process that is to end each, which a forked child is not.
_ending: dict[Session, int] = {}
_owned: dict[tuple[int, str], Session] = {}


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


def owned_by(owner: object, role: str) -> Session:
    """The session that lasts as long as `owner` does."""
    key, fresh = (id(owner), role), Session(role)
    session = _owned.setdefault(key, fresh)
    if session is fresh:
        weakref.finalize(owner, _owned.pop, key)
        end_with(owner, session)
    return session


@functools.lru_cache(MAX_REMEMBERED)
def conversation(role: str, name: str) -> Session:
    """The name is safe to keep in a framework's state, which a token is not."""
    return Session(role, join=name)


async def hear(session: Session, words: Iterable[str]) -> None:
    """Sends the words now, since another process may resume the run. If that fails, the next call tries again."""
    for text in words:
        session.say(text)
    with suppress(RemitError):
        await session._ready()


def end_with(owner: object, session: Session) -> None:
    """Ends the session once `owner` is gone: frameworks have no hook that fires however a run stops."""
    _ending[session] = os.getpid()
    weakref.finalize(owner, _end, session).atexit = False


def _end(session: Session) -> None:
    if _ending.get(session) == os.getpid():
        start(session._end()).add_done_callback(lambda _: _ending.pop(session, None))


@atexit.register
def _end_all() -> None:
    for session, process in _ending.copy().items():
        if process == os.getpid():
            run(session._end())
