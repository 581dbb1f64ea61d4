"""All that is read from the disk for one call, since the gate reads no disk. `client/src/found.rs` does the same."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._daemon import Daemon, malformed
from ._links import MAX_PATH_BYTES, Reading, is_glob, links
from ._scripts import Scripts

# The gate reads no longer command, and `command.paths` takes twice as much at a time.
MAX_COMMAND_BYTES = 128 << 10
# How many commands `command.paths` takes together with scripts.
MAX_COMMANDS_WITH_SCRIPTS = 16

# The arguments whose scripts are read. Any other path would be taken for a program to run.
_COMMAND_ARGUMENT = re.compile(r".*(command|cmd).*|chars|input|line|script|shell", re.IGNORECASE)
# As a command, such a word is a program with no operands.
_PLAIN_WORD = re.compile(r"[\w./@:,+-]*")


class Found:
    """The `cwd`, `links` and `scripts` of a call."""

    def __init__(self, project: str) -> None:
        self._cwd = os.getcwd()
        self._paths: list[tuple[str, Reading]] = []
        self._scripts = Scripts(Path(self._cwd), Path(project))
        self.params: dict[str, Any] = {}

    async def look(self, args: object, daemon: Daemon) -> None:
        """Each string is read as a path and as a command, since only the policy knows which it is."""
        strings = set(_strings(args, is_command=False))
        # Short ones first, so that a file's content cannot use up the looks that its path needs.
        texts = sorted({(len(text.encode(errors="replace")), text) for text, _ in strings})
        self._paths = [
            (text, Reading.NAME_OR_GLOB if is_glob(text) else Reading.NAME)
            for size, text in texts
            if 0 < size <= MAX_PATH_BYTES
        ]
        commands = [(size, text) for size, text in texts if (text, True) in strings and not text.startswith("*** ")]
        others = [it for it in sorted({*texts} - {*commands}) if not _PLAIN_WORD.fullmatch(it[1])]
        for batch in _batches(commands, MAX_COMMANDS_WITH_SCRIPTS):
            self._add_words(await self._read_scripts(batch, daemon))
        for batch in _batches(others, len(others)):
            self._add_words(await daemon._request_with_retries("command.paths", {"commands": batch}))
        self.params = {"cwd": self._cwd, "links": links(self._paths, self._cwd), "scripts": self._scripts.sent or None}

    def change(self) -> str | None:
        """How the disk now differs from what the gate was told."""
        if os.getcwd() != self._cwd or links(self._paths, self._cwd) != self.params["links"]:
            return "its paths name other files than when it was held"
        return "a script that it runs changed while it was held" if self._scripts.have_changed() else None

    async def _read_scripts(self, commands: list[str], daemon: Daemon) -> dict[str, Any]:
        """Reads the files that the commands run, and those that they run. The reply takes all of them into account."""
        while True:
            sent = dict(self._scripts.sent)
            reply = await daemon._request_with_retries("command.paths", {"commands": commands, "scripts": sent})
            for written in reply.get("scripts", []):
                self._scripts.add(written)
            if len(self._scripts.sent) == len(sent):
                return reply

    def _add_words(self, reply: dict[str, Any]) -> None:
        match reply:
            case {"names": list(names), "globs": list(globs)}:
                self._paths += [(name, Reading.SHELL_NAME) for name in names]
                self._paths += [(glob, Reading.SHELL_GLOB) for glob in globs]
            case _:
                raise malformed("it lists no paths")


def _strings(value: object, is_command: bool) -> Iterator[tuple[str, bool]]:
    """Each with whether its argument's name says that it is a command."""
    if isinstance(value, str):
        yield value, is_command
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, is_command)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _strings(item, bool(_COMMAND_ARGUMENT.fullmatch(name)))


def _batches(texts: list[tuple[int, str]], most: int) -> Iterator[list[str]]:
    """In batches that the daemon takes."""
    batch: list[str] = []
    total = 0
    for size, text in texts:
        if size > MAX_COMMAND_BYTES:
            continue
        if batch and (total + size > MAX_COMMAND_BYTES or len(batch) == most):
            yield batch
            batch, total = [], 0
        batch.append(text)
        total += size + 1
    if batch:
        yield batch
