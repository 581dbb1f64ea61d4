"""Finding the daemon, and sending it requests. The coroutines here run on the private loop."""

import asyncio
import contextlib
import functools
import json
import math
import os
import ssl
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.protocol import State

from ._errors import Refused, RemitError
from ._json import MAX_MESSAGE_BYTES, encode
from ._socket import SCHEME, SOCKET, addresses, short_name
from ._tls import Trust, unverified

MAX_IN_FLIGHT = 32
# Enough for a daemon to restart.
RESEND_FOR_SECONDS = 10.0
RESEND_EVERY_SECONDS = 0.1
# With another daemon to try, one that is silent gets less time. A sound one can wait 3 seconds for a lock.
FLEET_CONNECT_SECONDS = 2.0
FLEET_REPLY_SECONDS = 4.0


class Absent(RemitError):
    """Nothing was sent."""


class Lost(RemitError):
    """The daemon may or may not have acted on the request."""


class TimedOut(RemitError):
    """The daemon is there, but silent."""


class Unavailable(RemitError):
    """The daemon cannot act now, and another that shares its store may."""


class Daemon:
    """Where the daemon is: in `state`, else `$REMIT_STATE`, else `remit` in the system's state folder.

    `url` and `key_file` stand in for that folder's socket and key, and `ca_file` for the system's trusted certificates.
    They default to `$REMIT_URL`, `$REMIT_KEY_FILE` and `$REMIT_CA_FILE`. `timeout` is the seconds to wait for a reply.
    `url` may be `unix:PATH`, and may name several daemons that share a store, with commas between them.
    """

    def __init__(
        self,
        state: str | os.PathLike[str] | None = None,
        *,
        url: str | None = None,
        key_file: str | os.PathLike[str] | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        timeout: float = 20,
    ) -> None:
        url = url or os.environ.get("REMIT_URL")
        key_file = key_file or os.environ.get("REMIT_KEY_FILE")
        ca_file = ca_file or os.environ.get("REMIT_CA_FILE")
        if url and not key_file:
            reason = "so that the state folder's key goes to no other daemon"
            raise ValueError(f"`url` or REMIT_URL needs `key_file` or REMIT_KEY_FILE, {reason}")
        if not 0 < timeout < math.inf:
            raise ValueError(f"`timeout` must be a positive number of seconds, not {timeout}")
        self._state = Path(state or _usual_state()).expanduser().absolute()
        self._addresses = addresses(url or "") or [self._state / SOCKET]
        # How many times it has moved on to the next of them.
        self._turn = 0
        self._key_file = Path(key_file).expanduser().absolute() if key_file else self._state / "agent.key"
        self._trust = Trust(Path(ca_file).expanduser().absolute() if ca_file else None)
        self._timeout = timeout
        # How long an outage is waited out.
        self._patience = min(RESEND_FOR_SECONDS, timeout)
        self._is_fleet = len(self._addresses) > 1
        self._pools: dict[int, _Pool] = {}

    async def _request_with_retries(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        """Sends a request that is safe to repeat, through a restart of the daemon."""
        give_up = None
        while True:
            try:
                return await self._request(method, params)
            except (Absent, Lost) as error:
                now = time.monotonic()
                if give_up is None and isinstance(error, Lost):
                    give_up = now + self._patience
                if give_up is None or now >= give_up:
                    raise
            await asyncio.sleep(RESEND_EVERY_SECONDS)

    async def _request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in params.items() if value is not None}
        try:
            request = encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": given}).encode()
        except UnicodeEncodeError as error:
            raise Refused(f"some text is not valid Unicode ({error.reason})") from error
        if len(request) > MAX_MESSAGE_BYTES:
            raise Refused(f"the request is {len(request)} bytes long, and at most {MAX_MESSAGE_BYTES} are taken")
        # A forked child must not use its parent's sockets.
        pool = self._pools.setdefault(os.getpid(), _Pool())
        # A call that is sent again is charged once. At worst, an agent is left over that nobody has a token for.
        for _ in self._addresses[1:]:
            turn = self._turn
            with contextlib.suppress(Absent, Lost, TimedOut, Unavailable):
                result = await self._attempt(pool, turn, request)
                if not is_failure(result):
                    return result
            # Requests that fail together move on once.
            self._turn = max(self._turn, turn + 1)
        return await self._attempt(pool, self._turn, request)

    async def _attempt(self, pool: "_Pool", turn: int, request: bytes) -> dict[str, Any]:
        patience = min(self._timeout, FLEET_REPLY_SECONDS) if self._is_fleet else self._timeout
        try:
            async with asyncio.timeout(patience), pool.places:
                return await self._exchange(pool, turn, request)
        except TimeoutError:
            raise _timed_out(patience) from None

    async def _exchange(self, pool: "_Pool", turn: int, request: bytes) -> dict[str, Any]:
        """A connection carries one request at a time and is dropped after any mishap, so replies cannot be mixed up."""
        socket = pool.take(turn) or await self._connect(turn)
        try:
            await socket.send(request, text=True)
            result = _result(await socket.recv())
        except BaseException as error:
            socket.transport.abort()
            if isinstance(error, ConnectionClosed):
                advice = "see what `remit serve` last logged, and restart it"
                raise Lost(f"the connection to the daemon broke before it answered; {advice}") from error
            raise
        pool.keep(turn, socket)
        return result

    async def _connect(self, turn: int) -> ClientConnection:
        address = self._addresses[turn % len(self._addresses)]
        url = f"{SCHEME}{address}" if isinstance(address, Path) else address
        patience = min(self._timeout, FLEET_CONNECT_SECONDS) if self._is_fleet else self._timeout
        # Read each time, since a restart may change it.
        headers = {"Authorization": f"Bearer {_line(self._key_file)}"}
        dial = functools.partial(
            _Direct,
            additional_headers=headers,
            proxy=None,
            compression=None,
            open_timeout=patience,
            max_size=MAX_MESSAGE_BYTES,
        )
        try:
            if isinstance(address, str):
                return await dial(address, **self._trust.route(address))
            with short_name(address) as path:
                return await dial("ws://localhost/v1", unix=True, path=path)
        except TimeoutError:
            raise _timed_out(patience) from None
        except ssl.SSLError as error:
            raise unverified(url, error) from error
        except (OSError, ValueError, WebSocketException) as error:
            if isinstance(error, InvalidStatus) and error.response.status_code in (401, 403):
                advice = "give `Daemon` that daemon's `state`, or a `key_file` that it has not revoked"
                raise RemitError(f"the daemon at {url} does not accept the key in {self._key_file}; {advice}") from None
            if isinstance(error, InvalidStatus):
                reason = bytes(error.response.body[:200]).decode(errors="replace").strip() or str(error)
                raise Absent(f"the daemon at {url} refused the connection: {reason!r}") from None
            raise _absent(url, error) from error


def usual() -> Daemon:
    """Sessions that name no daemon share its connections."""
    return _at(_usual_state(), *map(os.environ.get, ("REMIT_URL", "REMIT_KEY_FILE", "REMIT_CA_FILE")))


@functools.cache
def _at(state: str, url: str | None, key_file: str | None, ca_file: str | None) -> Daemon:
    return Daemon(state, url=url, key_file=key_file, ca_file=ca_file)


def is_failure(result: dict[str, Any]) -> bool:
    """A denial that names no check is the gate's own failure."""
    return result.get("verdict") == "deny" and "check" not in result


def malformed(cause: str) -> RemitError:
    advice = "check that the address is Remit's, and that `remit` and `remit-gate` are of one version"
    return RemitError(f"a reply does not fit the protocol ({cause}); {advice}")


@dataclass
class _Pool:
    idle: list[ClientConnection] = field(default_factory=list)
    places: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MAX_IN_FLIGHT))
    turn: int = 0

    def take(self, turn: int) -> ClientConnection | None:
        if turn > self.turn:
            while self.idle:
                self.idle.pop().transport.abort()
            self.turn = turn
        self.idle = [socket for socket in self.idle if socket.state is State.OPEN]
        return self.idle.pop() if self.idle else None

    def keep(self, turn: int, socket: ClientConnection) -> None:
        if turn == self.turn and len(self.idle) < MAX_IN_FLIGHT:
            self.idle.append(socket)
        else:
            socket.transport.abort()


class _Direct(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """The key goes to the given address alone."""
        return exc


def _result(message: str | bytes) -> dict[str, Any]:
    try:
        reply = json.loads(message)
    except (ValueError, RecursionError):
        raise malformed("it is not JSON") from None
    match reply:
        # Not JSON, not a request, or no such method.
        case {"error": {"code": -32700 | -32600 | -32601, "message": str(cause)}}:
            raise malformed(cause)
        case {"error": {"message": str(cause), "data": {"unavailable": True}}}:
            raise Unavailable(cause)
        case {"error": {"message": str(cause)}}:
            raise Refused(cause)
        case {"jsonrpc": "2.0", "id": 1, "result": dict(result)} if "error" not in reply:
            return result
    raise malformed("it is not the request's result")


def _usual_state() -> str:
    return os.environ.get("REMIT_STATE") or platformdirs.user_state_dir("remit")


def _line(path: Path) -> str:
    try:
        line = path.read_text(encoding="utf-8-sig").strip()
    except FileNotFoundError:
        line = ""
    except (OSError, ValueError) as error:
        raise RemitError(f"cannot read {path}: {error}") from error
    if not line:
        raise _absent(path.parent, f"it holds no `{path.name}`")
    return line


def _timed_out(seconds: float) -> TimedOut:
    advice = "restart it, or give `Daemon` a longer `timeout`"
    return TimedOut(f"the daemon did not answer within {seconds:g} seconds; {advice}")


def _absent(place: object, cause: object) -> Absent:
    return Absent(f"no daemon is running at {place} ({cause}); start one with `remit serve --policy FILE`")
