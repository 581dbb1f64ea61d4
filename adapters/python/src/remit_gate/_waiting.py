"""The wait of one held call: the app is told, its user is asked, and the daemon is asked until there is a verdict."""

import asyncio
import copy
import time
from collections.abc import Callable
from typing import Any

from ._agent import Agent
from ._daemon import Absent, Lost, TimedOut, Unavailable, is_failure, malformed
from ._errors import Denied, Refused, log
from ._held import CallbackFailed, Callbacks, Caller, Held

# A held call is asked for again, and not awaited: a `call.await` cannot be taken back, so it would spend the grant
# after the caller had gone, and the retry would have to ask a person again.
ASK_EVERY_SECONDS = 0.2


class Wait:
    """It runs on the private loop."""

    def __init__(
        self, agent: Agent, request: dict[str, Any], callbacks: Callbacks, caller: Caller, has_left: Callable[[], bool]
    ) -> None:
        self.veto: Denied | None = None
        """Why the tool must not run, whatever the verdict."""
        self._agent = agent
        self._request = request
        self._callbacks = callbacks
        self._caller = caller
        self._has_left = has_left
        self._held: Held | None = None
        self._question: dict[str, Any] = {}
        # The user's answer, until it has been sent.
        self._asking: asyncio.Task[object] | None = None

    async def decision(self, first: dict[str, Any]) -> dict[str, Any]:
        """The last one, once a person has answered or the caller has left. The question outlives a restart."""
        try:
            return await self._poll(first)
        finally:
            # An answer that came during the last request may still stop the call.
            self._answer()
            self._stop_asking()

    async def _poll(self, decision: dict[str, Any]) -> dict[str, Any]:
        daemon, answered_at = self._agent._daemon, time.monotonic()
        await self._follow(decision)
        while not self.veto or self._asking:
            await asyncio.sleep(ASK_EVERY_SECONDS)
            if self._has_left():
                break
            try:
                decision = await daemon._request("call.authorize", self._request)
                # An answer names only its call, so it is sent just after seeing that the question is the same.
                if decision.get("verdict") == "ask" and await self._follow(decision) and await self._send_answer():
                    decision = await daemon._request("call.authorize", self._request)
            except (Absent, Lost, TimedOut, Unavailable):
                if time.monotonic() - answered_at >= daemon._patience:
                    raise
                continue
            if decision.get("verdict") == "ask":
                answered_at = time.monotonic()
            elif not is_failure(decision) or time.monotonic() - answered_at >= daemon._patience:
                break
        return decision

    async def _follow(self, decision: dict[str, Any]) -> bool:
        """Calls the app back if the question is new, and says whether it is the one that the app knows."""
        if "approval" not in decision:
            raise malformed("it holds a call for no approval")
        question = decision.get("question") or {}
        is_new = self._held is None or self._held.approval != decision["approval"]
        if not is_new and question == self._question:
            return True
        # A no stands, whatever has become of its question.
        self._answer()
        was_asked = not is_new and bool(self._question) and self._asking is None
        self._stop_asking()
        self._question = question
        # A copy, since the arguments are sent again.
        tool, args = self._request["tool"], copy.deepcopy(self._request["args"])
        text, covers = question.get("text"), question.get("covers")
        held = self._held = Held(
            tool, args, self._agent.id or "", decision["approval"], decision.get("check"), text, covers
        )
        on_hold, ask_user = self._callbacks
        if on_hold and is_new and not self.veto:
            await self._announce(asyncio.create_task(self._caller.run(on_hold, held)))
        if ask_user and text and not (was_asked or self.veto or self._has_left()):
            self._asking = asyncio.create_task(self._caller.run(ask_user, held))
        return False

    async def _announce(self, telling: asyncio.Task[object]) -> None:
        """No grant is collected meanwhile, so the tool cannot have run by the time that the callback raises."""
        while not telling.done():
            if self._has_left():
                telling.cancel()
                return
            await asyncio.wait([telling], timeout=ASK_EVERY_SECONDS)
        self._result("on_hold", telling)

    async def _send_answer(self) -> bool:
        if not (self._asking and self._asking.done()):
            return False
        if answer := self._answer():
            call = {"token": self._request["token"], "call": self._request["call"]}
            try:
                await self._agent._daemon._request("call.answer", call | answer)
            except Refused as refusal:
                log.info("Remit did not take the user's answer: %s", refusal)
        self._stop_asking()
        return answer is not None

    def _answer(self) -> dict[str, Any] | None:
        """The params of `call.answer`, if the user has given an answer. A no or a failure sets `veto`."""
        if self._asking is None or not self._asking.done():
            return None
        match self._result("ask_user", self._asking):
            case True:
                return {"verdict": "allow", "for": self._question.get("for")}
            case "once" | "session" as extent:
                return {"verdict": "allow", "for": extent}
            case False:
                self.veto = Denied("The user refused this call. Do not try it again.", "approval")
                return {"verdict": "deny"}
            case None:
                pass
            case other:
                # The text "no" is true in Python.
                expected = 'True, False, "once", "session" or None'
                self._fail("ask_user", TypeError(f"`ask_user` must return {expected}, not {other!r}"))
        return None

    def _result(self, name: str, task: asyncio.Task[object]) -> object:
        error = CallbackFailed("it was cancelled") if task.cancelled() else task.exception()
        if error is None:
            return task.result()
        self._fail(name, error.__cause__ or error)
        return None

    def _fail(self, name: str, error: BaseException) -> None:
        """The model is not shown the error, which may quote the question."""
        if not self.veto:
            log.error("`%s` failed, so %s was not run", name, self._request["tool"], exc_info=error)
            self.veto = Denied(
                f"The call was not run: it needs approval, and the app's `{name}` failed. Tell the user."
            )
            self.veto.__cause__ = error

    def _stop_asking(self) -> None:
        if self._held:
            self._held.over.set()
        if self._asking:
            self._asking.cancel()
            self._asking = None
