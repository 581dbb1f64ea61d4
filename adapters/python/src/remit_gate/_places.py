"""The folders that `$repository` and `$temp` stand for, found as `client/src/places.rs` finds them.

An agent may write anywhere in its repository, so a worktree counts only if it points back.
"""

import os
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

from ._files import read_start, real
from ._json import mended

MAX_PLACES = 256
# A path, and the word before it.
MAX_POINTER_BYTES = 4200


def home_folder() -> Path | None:
    home = os.path.expanduser("~")
    return Path(os.path.realpath(home)) if os.path.isabs(home) else None


def places(project: Path) -> dict[str, list[str]]:
    """The `places` of a session that started in `project`."""
    found = {"repository": repository(project), "temp": _temp()}
    return {kind: [mended(str(folder)) for folder in folders] for kind, folders in found.items()}


def repository(project: Path) -> list[Path]:
    """The repository that holds `project`, and then its other worktrees. Without one, it is `project` itself."""
    above = takewhile(lambda folder: not is_too_wide(folder), [project, *project.parents])
    root = next((folder for folder in above if os.path.lexists(folder / ".git")), None)
    if root is None:
        return [project]
    shared = _shared_folder(root)
    others = [folder for folder in (_worktrees(shared) if shared else []) if folder != root and not is_too_wide(folder)]
    return [root, *sorted(others)][:MAX_PLACES]


def is_too_wide(folder: Path) -> bool:
    """Many people keep their home folder in git, and it is no project."""
    home = home_folder()
    return folder == folder.parent or (home is not None and home.is_relative_to(folder))


def _shared_folder(root: Path) -> Path | None:
    """The folder of git's that all the worktrees of the repository share."""
    marker = root / ".git"
    if os.path.isdir(marker) and not os.path.islink(marker):
        return marker
    own = real(_pointer(marker, "gitdir: "))
    if own and own.parent.name == "worktrees" and _worktree(own) == root:
        return own.parent.parent
    # As with a bare repository in `.bare`.
    return own if own and own.is_relative_to(root) else None


def _worktrees(shared: Path) -> list[Path]:
    found = [shared.parent] if shared.name == ".git" else []
    # Entries stay after their folders are removed.
    with suppress(OSError), os.scandir(shared / "worktrees") as entries:
        found += filter(None, (_worktree(Path(entry.path)) for entry in islice(entries, 4 * MAX_PLACES)))
    return found


def _worktree(entry: Path) -> Path | None:
    """The folder that an entry of `worktrees` names, if that names the entry in turn."""
    marker = _pointer(entry / "gitdir", "")
    folder = real(marker and marker.parent)
    return folder if folder and real(_pointer(folder / ".git", "gitdir: ")) == entry else None


def _pointer(file: Path, prefix: str) -> Path | None:
    """The path that a file holds after `prefix`, which may be relative to the file's folder."""
    try:
        text = read_start(file, MAX_POINTER_BYTES).decode()
    except (OSError, ValueError):
        return None
    return file.parent / text.removeprefix(prefix).rstrip("\r\n") if text.startswith(prefix) else None


def _temp() -> list[Path]:
    """`/tmp` and the folder in `TMPDIR`, by each of their names. On macOS both are really beneath `/private`."""
    folders, named = {Path("/tmp")}, Path(os.environ.get("TMPDIR", ""))
    if named.is_absolute() and not is_too_wide(resolved := real(named) or named):
        folders |= {named, resolved}
    for folder in list(folders):
        match folder.parts[1:]:
            case ("private", "tmp" | "var", *_):
                folders.add(Path("/", *folder.parts[2:]))
            case ("tmp" | "var", *_):
                folders.add(Path("/private", *folder.parts[1:]))
    return sorted(folders)
