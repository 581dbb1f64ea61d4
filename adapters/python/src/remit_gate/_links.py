"""What the paths in a call really name. The gate reads no disk, so this looks for it, as `client/src/links.rs` does."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto

from ._json import mended

# Looks at the disk for one call: links read, and entries of folders.
MAX_LOOKS = 50_000
# Names that one path or glob may stand for.
MAX_NAMES = 4096
# Linux's limits.
MAX_PATH_BYTES = 4096
MAX_HOPS = 40
# The gate takes another user's home for a place that could be anywhere.
ANYWHERE = "~unresolved"


class Reading(Enum):
    NAME = auto()
    # A tool may take `app/[id].ts` either way.
    NAME_OR_GLOB = auto()
    SHELL_NAME = auto()
    # Its wildcards pass over hidden files.
    SHELL_GLOB = auto()


class _Unresolved(Exception):
    """There is too much to look at, or no telling what a path names."""


def links(paths: list[tuple[str, Reading]], cwd: str) -> dict[str, list[str]] | None:
    """The `links` of a call. What is too much to resolve counts against it."""
    disk = _Disk(cwd)
    found: dict[str, set[str]] = {}
    for text, reading in paths:
        try:
            names = disk.names(text, reading)
        except _Unresolved:
            names = [ANYWHERE]
        if names or reading is Reading.SHELL_GLOB:
            found.setdefault(text, set()).update(map(mended, names))
    return {text: sorted(names) for text, names in found.items()} or None


class _Disk:
    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._looks_left = MAX_LOOKS

    def names(self, text: str, reading: Reading) -> list[str]:
        """What `text` stands for besides itself."""
        if (text == "~" or text.startswith("~/")) and os.path.isabs(home := os.path.expanduser("~")):
            start, rest = os.path.realpath(home), text[1:]
        elif text.startswith("~") and not text.startswith("~$"):
            if reading is Reading.SHELL_GLOB:
                raise _Unresolved
            return []
        else:
            start, rest = "/" if text.startswith("/") else self._cwd, text
        written = os.path.join(start, rest.lstrip("/"))
        names = self._follow(written)
        # Many programs, and `cd`, remove each `..` with the name before it, and only then follow links.
        if ".." in _segments(written):
            names += self._follow(os.path.normpath(written))
        others = self._other_forms(written) if reading in (Reading.NAME, Reading.NAME_OR_GLOB) else []
        if reading in (Reading.NAME_OR_GLOB, Reading.SHELL_GLOB):
            others += self._expand(start, rest, reading)
        for path in others:
            names += [*self._follow(path), path]
        if reading is Reading.NAME_OR_GLOB:
            names.append(written)
        if len(names) > MAX_NAMES:
            raise _Unresolved
        return names

    def _follow(self, path: str) -> list[str]:
        """Each link that a path leads through and where it ends, which need not exist yet. Without links, nothing."""
        names: list[str] = []
        real, waiting, hops = "/", _segments(path)[::-1], 0
        # How many names at the end of `real` do not exist. There is no link beneath them.
        missing = 0
        while waiting:
            segment = waiting.pop()
            if segment == "..":
                real, missing = os.path.dirname(real), max(missing - 1, 0)
                continue
            real = f"{real.rstrip('/')}/{segment}"
            if missing:
                missing += 1
                continue
            self._look()
            try:
                target = os.readlink(real)
            except (OSError, ValueError) as error:
                missing = int(isinstance(error, FileNotFoundError))
                continue
            if hops == MAX_HOPS:
                raise _Unresolved
            if hops:
                names.append(os.path.join(real, *reversed(waiting)))
            real, hops = "/" if os.path.isabs(target) else os.path.dirname(real), hops + 1
            waiting += reversed(_segments(target))
        return [*names, real] if hops else []

    def _other_forms(self, path: str) -> list[str]:
        """Some tools open an entry whose name differs from the one that they were given only in its Unicode form."""
        if not _has_other_forms(path):
            return []
        paths = ["/"]
        for segment in _segments(path):
            folders, paths, composed = paths, [], unicodedata.normalize("NFC", segment)
            for folder in folders:
                exact = os.path.join(folder, segment)
                if not _has_other_forms(segment) or os.path.lexists(exact):
                    paths.append(exact)
                    continue
                paths += [it.path for it in self._entries(folder) if unicodedata.normalize("NFC", it.name) == composed]
        return [other for other in paths if _segments(other) != _segments(path)]

    def _expand(self, start: str, glob: str, reading: Reading) -> list[str]:
        paths, segments = [start], _segments(glob)
        for count, segment in enumerate(segments, 1):
            if not is_glob(segment):
                paths = [os.path.join(path, segment) for path in paths]
                continue
            pattern = _pattern(segment)
            sees_hidden = reading is not Reading.SHELL_GLOB or segment.startswith(".")
            folders, paths = paths, list(paths) if segment == "**" else []
            # Before bash 5.2, `.*/x` also names `../x`.
            if segment.startswith(".") and _matches("..", pattern) and count < len(segments):
                paths += [os.path.join(folder, "..") for folder in folders]
            while folders:
                for entry in self._entries(folders.pop()):
                    is_seen = sees_hidden or not entry.name.startswith(".")
                    # The wildcards may have been in quotes.
                    if entry.name != segment and not (is_seen and _matches(entry.name, pattern)):
                        continue
                    paths.append(entry.path)
                    if segment == "**" and entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        return [path for path in paths if os.path.lexists(path)]

    def _entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        self._look()
        with suppress(OSError, ValueError), os.scandir(folder) as entries:
            for entry in entries:
                self._look()
                yield entry

    def _look(self) -> None:
        if not self._looks_left:
            raise _Unresolved
        self._looks_left -= 1


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment not in ("", ".")]


def _has_other_forms(name: str) -> bool:
    """The Kelvin sign is another form of `K`."""
    return not name.isascii() or "K" in name


def is_glob(text: str) -> bool:
    return any(sign in text for sign in "*?[{")


def _pattern(segment: str) -> str:
    """Shells and tools disagree on classes and braces, so they stand for any text."""
    # The choices go on in another segment.
    if segment.count("{") > segment.count("}"):
        raise _Unresolved
    start, *rest = re.split(r"[\[{]", segment, maxsplit=1)
    return "*".join([start, *(re.split(r"[\]}\[]", text)[-1] for text in rest)])


def _matches(name: str, pattern: str) -> bool:
    """Prose with a question mark is a pattern too, and its length spares compiling it."""
    return len(name) >= len(pattern) - pattern.count("*") and fnmatch.fnmatchcase(name, pattern)
