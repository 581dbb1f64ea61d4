"""Starts what the tests need."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

REMIT, TOOLS, HERE = os.environ["REMIT"], Path(os.environ["MCP_TOOLS"]), Path(__file__).parent


@contextmanager
def running(command: list[Any], **options: Any) -> Iterator[None]:
    with subprocess.Popen(command, **options) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def gate(folder: Path, policy: str) -> Iterator[list[str]]:
    """Yields the start of a proxy's command line."""
    file, state = folder / "policy.yaml", folder / "state"
    file.write_text(policy)
    with running([REMIT, "serve", "--policy", file, "--state", state, "--listen", "127.0.0.1:0"]):
        deadline = time.monotonic() + 20
        while not (state / "url").exists():
            assert time.monotonic() < deadline, "the daemon did not start"
            time.sleep(0.02)
        yield [REMIT, "mcp", "--state", str(state)]
