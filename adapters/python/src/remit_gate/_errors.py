"""What the package raises, and what a tool may raise to it."""

import logging

log = logging.getLogger("remit_gate")


class RemitError(Exception):
    """The daemon refused a request, or could not be asked."""


class Refused(RemitError):
    """The same request would fail again."""


class Denied(RemitError):
    """The tool was not run. The message is written for the model."""

    def __init__(self, reason: str, check: str | None = None) -> None:
        super().__init__(reason)
        self.check = check
        """The check that denied the call, or `None` if the gate could not decide it."""


class NoEffect(Exception):
    """Raised by a tool that certainly did nothing, to refund its cost and free its idempotency key."""

    _claimed = False


def unsupported(extra: str, lack: str) -> RemitError:
    return RemitError(
        f"this version of {extra} cannot be gated, since {lack}; run `pip install 'remit-gate[{extra}]'` for one that can"
    )


def undecided(cause: object) -> Denied:
    return Denied(
        f"The call was not run, because Remit could not decide it: {cause}. "
        "Do not work around this: tell the user, and try again once they have put it right."
    )
