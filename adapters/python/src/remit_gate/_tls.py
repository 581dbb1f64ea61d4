"""The key leaves only over loopback, or once the daemon's certificate is verified."""

import functools
import ipaddress
import ssl
from pathlib import Path
from typing import Any

from websockets.exceptions import InvalidURI
from websockets.uri import parse_uri

from ._errors import RemitError


class Trust:
    """The certificates in `ca_file` alone, or else the system's. Verification cannot be turned off."""

    def __init__(self, ca_file: Path | None) -> None:
        self._ca_file = ca_file

    def route(self, url: str) -> dict[str, Any]:
        """The options with which it is safe to connect."""
        try:
            uri = parse_uri(url)
        except (InvalidURI, ValueError):
            forms = "ws://127.0.0.1:7341/v1, wss://HOST:7341/v1 or unix:PATH"
            raise RemitError(f"{url!r} is not a daemon's address, which looks like {forms}") from None
        if uri.secure:
            return {"ssl": self._named() if self._ca_file else self._system}
        # No resolver is asked, since it could send any name anywhere.
        host = "127.0.0.1" if uri.host == "localhost" else uri.host
        if not _is_loopback(host):
            raise RemitError(f"{url} is not on loopback, and the key would cross the network in the clear; use wss://")
        return {"host": host}

    def _named(self) -> ssl.SSLContext:
        """Read each time, since a renewal may replace it."""
        try:
            return _context(self._ca_file)
        except ssl.SSLError:
            raise RemitError(f"cannot read {self._ca_file}: it holds no certificate in PEM form") from None
        except OSError as error:
            raise RemitError(f"cannot read {self._ca_file}: {error.strerror}") from None

    @functools.cached_property
    def _system(self) -> ssl.SSLContext:
        return _context(None)


def unverified(url: str, error: ssl.SSLError) -> RemitError:
    if isinstance(error, ssl.SSLCertVerificationError):
        cause = f"{error.verify_message.rstrip('.')}; check its certificate, and `ca_file` or REMIT_CA_FILE"
    else:
        cause = f"it may not speak TLS ({error.reason})"
    return RemitError(f"cannot verify the daemon at {url}: {cause}")


def _context(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=ca_file)
    # As in the Rust client: names come from subjectAltName alone, and a trusted certificate need not be a root.
    context.hostname_checks_common_name = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
