"""What an app is told of a held call, and how its callbacks are run."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

# A loop that is silent for this long is taken to be waiting for the very call that needs it.
BLOCKED_AFTER_SECONDS = 2.0


@dataclass(frozen=True)
class Held:
    """A call that waits for a person. Show it to the user, and never to the model."""

    tool: str
    args: Mapping[str, Any] = field(repr=False)
    """As the gate was sent them, with any secret that they hold."""
    agent: str
    approval: str
    """What an operator answers, as in `remit approve`."""
    check: str | None
    question: str | None
    """What to ask the user, or `None` if they may not answer."""
    covers: str | None
    """What the answer `"session"` would stop asking about, if anything."""
    over: threading.Event = field(default_factory=threading.Event, repr=False, compare=False)
    """Set once no answer from the user is awaited, so that a dialog can close."""


Answer: TypeAlias = bool | Literal["once", "session"] | None
OnHold: TypeAlias = Callable[[Held], object]
AskUser: TypeAlias = Callable[[Held], Answer | Awaitable[Answer]]


class Callbacks(NamedTuple):
    on_hold: OnHold | None = None
    ask_user: AskUser | None = None

    @staticmethod
    def of(on_hold: OnHold | None, ask_user: AskUser | None) -> "Callbacks":
        for name, given in (("on_hold", on_hold), ("ask_user", ask_user)):
            if not (given is None or callable(given)):
                raise TypeError(f"`{name}` must be a function that takes a `Held`, not {given!r}")
        return Callbacks(on_hold, ask_user)

    def or_else(self, outer: "Callbacks") -> "Callbacks":
        return Callbacks(self.on_hold or outer.on_hold, self.ask_user or outer.ask_user)


NO_CALLBACKS = Callbacks()


class Caller:
    """Where a call was made. Its callbacks get that context, and never block the private loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None, outer: "Caller | None") -> None:
        """`loop` is the one that awaits the call. A sync call has none, but may be made for one that has."""
        self._context = copy_context()
        self._is_awaited = loop is not None
        self._loop: asyncio.AbstractEventLoop | None = loop or (outer._loop if outer else None)

    async def run(self, callback: Callable[[Held], object], held: Held) -> object:
        """Cancelling it cancels a coroutine. A plain function runs to its end, and its result is dropped."""
        context = self._context.copy()
        result = await _on_thread(context, lambda: callback(held))
        if not inspect.isawaitable(result):
            return result
        if self._loop and (self._is_awaited or await _is_responsive(self._loop)):
            return await _on_loop(self._loop, context, result)
        loop = Context().run(asyncio.new_event_loop)
        threading.Thread(target=_run_until_stopped, args=[loop], name="remit-callback", daemon=True).start()
        try:
            return await _on_loop(loop, context, result)
        finally:
            loop.call_soon_threadsafe(loop.stop)


class CallbackFailed(Exception):
    """Carries whatever a callback raised, since a bare `SystemExit` would end the private loop."""


async def _on_thread(context: Context, work: Callable[[], object]) -> object:
    """Unlike an executor's, this thread cannot keep the program from ending while it waits for a user."""
    future: Future[object] = Future()
    future.set_running_or_notify_cancel()

    def finish() -> None:
        try:
            future.set_result(context.run(work))
        except BaseException as error:  # noqa: BLE001
            future.set_exception(_failed(error))

    threading.Thread(target=finish, name="remit-callback", daemon=True).start()
    return await asyncio.wrap_future(future)


async def _on_loop(loop: asyncio.AbstractEventLoop, context: Context, work: Awaitable[object]) -> object:
    async def finish() -> object:
        try:
            return await work
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            raise _failed(error) from error

    return await asyncio.wrap_future(context.run(asyncio.run_coroutine_threadsafe, finish(), loop))


def _failed(error: BaseException) -> CallbackFailed:
    failure = CallbackFailed(f"it raised {type(error).__name__}")
    failure.__cause__ = error
    return failure


async def _is_responsive(loop: asyncio.AbstractEventLoop) -> bool:
    reached: Future[None] = Future()
    reached.set_running_or_notify_cancel()
    with suppress(RuntimeError, TimeoutError):
        loop.call_soon_threadsafe(reached.set_result, None)
        await asyncio.wait_for(asyncio.wrap_future(reached), BLOCKED_AFTER_SECONDS)
        return True
    return False


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    # Leaving the block lets a cancelled callback clean up.
    with asyncio.Runner(loop_factory=lambda: loop):
        loop.run_forever()
