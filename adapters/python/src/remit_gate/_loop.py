"""One private event loop owns every connection, so that any thread or loop may share a session."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextvars import Context
from typing import Any, TypeVar

T = TypeVar("T")

# Re-entrant, since the garbage collector may end a session at any point.
_starting = threading.RLock()
# By process, since a thread does not survive a fork.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def run(work: Coroutine[Any, Any, T]) -> T:
    future = start(work)
    try:
        return future.result()
    finally:
        future.cancel()


async def arun(work: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(start(work))


def start(work: Coroutine[Any, Any, T]) -> Future[T]:
    with _starting:
        loop = _loops.get(os.getpid())
        if loop is None:
            loop = _loops[os.getpid()] = Context().run(asyncio.new_event_loop)
            threading.Thread(target=loop.run_forever, name="remit", daemon=True).start()
    # In the caller's context, a pooled connection would keep the caller's whole run alive.
    return Context().run(asyncio.run_coroutine_threadsafe, work, loop)
