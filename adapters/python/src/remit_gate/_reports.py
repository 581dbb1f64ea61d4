"""Delivers reports through an outage. The coroutines here run on the private loop."""

import asyncio
import atexit
import os
import time
import weakref
from collections import deque
from contextlib import suppress
from typing import Any

from ._daemon import RESEND_EVERY_SECONDS, Daemon
from ._errors import Refused, RemitError, log
from ._loop import run

RETRY_KEPT_EVERY_SECONDS = 1.0


class _Kept:
    """The reports that an outage kept from one daemon, oldest first."""

    def __init__(self) -> None:
        self.reports: deque[dict[str, Any]] = deque()
        self.sending = asyncio.Lock()
        self.retrying: asyncio.Task[None] | None = None
        self.process = os.getpid()


_kept: weakref.WeakKeyDictionary[Daemon, _Kept] = weakref.WeakKeyDictionary()


async def deliver(daemon: Daemon, report: dict[str, Any]) -> bool:
    """Says whether the report is on record. One that an outage defeats is kept, for `catch_up`."""
    give_up = time.monotonic() + daemon._patience
    while True:
        try:
            return await _send(daemon, report)
        except RemitError as error:
            if time.monotonic() >= give_up:
                log.warning("Remit has yet to be told how a call ended, and decides no other until then: %s", error)
                _keep(daemon, report)
                return False
        await asyncio.sleep(RESEND_EVERY_SECONDS)


async def catch_up(daemon: Daemon) -> None:
    """Delivers the reports that were kept, or raises. A call is judged with every result that the model has seen."""
    kept = _kept.get(daemon)
    if kept is None or kept.process != os.getpid():
        return
    async with kept.sending:
        while kept.reports:
            await _send(daemon, kept.reports[0])
            kept.reports.popleft()


async def _send(daemon: Daemon, report: dict[str, Any]) -> bool:
    """Raises if a later try may succeed."""
    try:
        await daemon._request("call.report", report)
    except Refused as refusal:
        if report["result"] is not None:
            return await _send(daemon, {**report, "result": None, "unread": True})
        log.warning("Remit was not told how a call ended, so it counts as unknown: %s", refusal)
        return False
    return True


def _keep(daemon: Daemon, report: dict[str, Any]) -> None:
    kept = _kept.get(daemon)
    if kept is None or kept.process != os.getpid():
        kept = _kept[daemon] = _Kept()
    kept.reports.append(report)
    # The conversation may go on in another process, so the report cannot wait for this one's next call.
    kept.retrying = kept.retrying or asyncio.create_task(_retry(daemon, kept))


async def _retry(daemon: Daemon, kept: _Kept) -> None:
    while kept.reports:
        await asyncio.sleep(RETRY_KEPT_EVERY_SECONDS)
        with suppress(RemitError):
            await catch_up(daemon)
    kept.retrying = None


@atexit.register
def _catch_up_all() -> None:
    for daemon in list(_kept):
        with suppress(RemitError):
            run(catch_up(daemon))
