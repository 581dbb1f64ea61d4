"""The text of the local files that a command runs, read as `client/src/scripts.rs` reads it."""

import json
import os
import re
from pathlib import Path

from ._files import is_secret, read_start, real
from ._json import mended
from ._places import home_folder, is_too_wide, repository

MAX_SCRIPT_BYTES = 256 << 10
# The gate's limit.
MAX_SCRIPTS = 64
# Past these, files are only named, as not read.
MAX_READ = 32
MAX_READ_BYTES = 512 << 10
MAX_PATH_BYTES = 4096

# Where the user's programs are installed. Like a program on the `PATH`, one of these is judged by its name.
_INSTALLED = re.compile(r"/(Applications|Library|System|bin|etc|lib|nix|opt|private/etc|sbin|snap|usr)/")
# Likewise in the home folder, with the shell's own files at its top.
_INSTALLED_AT_HOME = re.compile(
    r"\.[^/]*\Z|\.(asdf|bun|cargo|conda|config|deno|fnm|ghcup|gradle|gvm|local|m2|nvm|oh-my-zsh|opam|pyenv|rbenv"
    r"|rustup|rvm|sdkman|volta)/"
)
# What is read there depends on who reads it.
_DEVICES = re.compile(r"/(dev(?!/shm/)|proc|sys)/")
_PACKAGE = "package.json"
# The names under which a program looks for its file, and whether it looks in the folders above.
_SOUGHT = {
    _PACKAGE: ([_PACKAGE], True),
    "Makefile": (["GNUmakefile", "makefile", "Makefile"], False),
    "justfile": (["justfile", "Justfile", ".justfile"], True),
}
_SCRIPT_ENDINGS = (".cjs", ".js", ".justfile", ".mjs", ".py", ".sh", ".ts")
_KEY_LINE = re.compile(r"-----.*-----|[A-Za-z0-9+/=]*")
# Comments, and `NAME=VALUE` whose value runs no command. In an address, what follows `&` is another setting.
_SETTINGS = re.compile(
    r"""(?: \s*+ (?: \#[^\n]*+ | (?:export\ )? \w++ = (?:
        '[^']*+' | " (?: \\. | \$(?![(']) | [^"\\`$] )*+ " | \\.? | \$(?![(']) | [^\s'"\\`$()<>&;|]
    )*+ (?: [&;|] | (?=\s) | \Z ) ) )++ \s*+""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)


class _NoScript(Exception):
    """The file is none of the project's scripts, and the gate is not told of it."""


class Scripts:
    """The scripts of one call. A text is `None` if the gate cannot be shown it."""

    def __init__(self, cwd: Path, project: Path) -> None:
        self.sent: dict[str, str | None] = {}
        self._cwd, self._project = cwd, project
        # Each name that was looked for, in order.
        self._names: dict[str, None] = {}
        self._bytes_left = MAX_READ_BYTES

    def add(self, written: str) -> None:
        if written in self._names or len(self.sent) == MAX_SCRIPTS or len(written.encode()) > MAX_PATH_BYTES:
            return
        self._names[written] = None
        try:
            text = self._text(*self._locate(written))
        except _NoScript:
            return
        if text is not None and (len(self.sent) >= MAX_READ or len(text.encode()) > self._bytes_left):
            text = None
        self._bytes_left -= len((text or "").encode())
        self.sent[written] = text

    def have_changed(self) -> bool:
        now = Scripts(self._cwd, self._project)
        for written in self._names:
            now.add(written)
        return now.sent != self.sent

    def _locate(self, written: str) -> tuple[Path, int]:
        """The file that a program would take for this name, and how many folders up it is."""
        if (written == "~" or written.startswith("~/")) and (home := home_folder()):
            path = home / written[1:].lstrip("/")
        elif written.startswith("~") and not written.startswith("~$"):
            raise _NoScript
        else:
            path = self._cwd / written
        if path.name not in _SOUGHT:
            return path, 0
        (names, looks_above), folder = _SOUGHT[path.name], real(path.parent)
        for ups, above in enumerate([folder, *(folder.parents if looks_above else ())] if folder else []):
            for name in names:
                if os.path.isfile(above / name):
                    return above / name, ups
        raise _NoScript

    def _text(self, path: Path, ups: int) -> str | None:
        file = real(path)
        if file is None or self._is_installed(file):
            raise _NoScript
        try:
            data = read_start(file, MAX_SCRIPT_BYTES + 1)
        except FileNotFoundError:
            raise _NoScript from None
        except OSError:
            return None
        # A shell refuses a file whose first line holds a NUL, and drops any later one.
        if b"\0" in data[:80].partition(b"\n")[0]:
            raise _NoScript
        if len(data) > MAX_SCRIPT_BYTES:
            return None
        text = data.decode(errors="replace").replace("\0", "")
        is_key = text.startswith("-----BEGIN") and all(map(_KEY_LINE.fullmatch, text.splitlines()))
        if is_key or _SETTINGS.fullmatch(text):
            raise _NoScript
        # A hidden script is sent if its name says that it is one, as `.release.sh` and `.justfile` do.
        if is_secret(file) or (file.name.startswith(".") and not file.name.endswith(_SCRIPT_ENDINGS)):
            return None
        return _package_scripts(text, ups) if path.name == _PACKAGE else text

    def _is_installed(self, file: Path) -> bool:
        """Whether it belongs to the system, or to the user's tools, as `~/.nvm` and `~/.zshrc` do."""
        if _DEVICES.match(str(file)):
            return True
        home = home_folder()
        is_at_home = home is not None and file.is_relative_to(home)
        is_apart = _INSTALLED_AT_HOME.match(os.path.relpath(file, home)) if is_at_home else _INSTALLED.match(str(file))
        return bool(is_apart) and not any(
            file.is_relative_to(folder) and not is_too_wide(folder) for folder in repository(self._project)
        )


def _package_scripts(text: str, ups: int) -> str | None:
    """Only `scripts`. They run in their package's folder, so those of one that is further up begin by going there."""
    try:
        package = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    scripts = package.get("scripts") if isinstance(package, dict) else None
    start = f"cd {'../' * ups} && " if ups else ""
    listed = scripts.items() if isinstance(scripts, dict) else ()
    lines = {name: start + line for name, line in listed if isinstance(line, str)}
    return mended(json.dumps({"scripts": lines}, ensure_ascii=False, separators=(",", ":"), sort_keys=True))
