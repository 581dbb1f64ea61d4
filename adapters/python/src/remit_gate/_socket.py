"""The daemon's Unix socket, which unlike a port cannot be taken by another user while the daemon is down."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SOCKET = "remit.sock"
SCHEME = "unix:"
# What a socket's address holds on every Unix system.
MAX_ADDRESS_BYTES = 103


def addresses(urls: str) -> list[str | Path]:
    """A socket's path for each `unix:PATH`. Commas part them, and so does white space, except in such a path."""
    found: list[str | Path] = []
    for part in map(str.strip, urls.split(",")):
        is_socket = part.startswith(SCHEME) and part != SCHEME
        found += [Path(part.removeprefix(SCHEME)).absolute()] if is_socket else part.split()
    return found


@contextmanager
def short_name(path: Path) -> Iterator[str]:
    """A name for the socket that fits in an address, however long its path is."""
    if len(os.fsencode(path)) <= MAX_ADDRESS_BYTES:
        yield str(path)
    elif sys.platform == "linux":
        folder = os.open(path.parent, os.O_PATH)
        try:
            yield f"/proc/self/fd/{folder}/{path.name}"
        finally:
            os.close(folder)
    else:
        with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
            os.symlink(path.parent, f"{scratch}/to")
            yield f"{scratch}/to/{path.name}"
