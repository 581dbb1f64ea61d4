"""Links and globs, in a small project whose folder is written `@`."""

from pathlib import Path

import pytest
from conftest import Gate, in_background

from remit_gate import Denied, Session, _links, guard
from remit_gate._links import Reading


@pytest.fixture(autouse=True)
def project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    root = tmp_path.resolve() / "project"
    (root / "src/deep").mkdir(parents=True)
    for file in (".env", "src/a.rs", "src/deep/b.rs"):
        (root / file).touch()
    for link, target in {
        "notes": ".env",
        "hop": "notes",
        "soon": "src/new",
        "down": "src/deep",
        "loop": "loop",
    }.items():
        (root / link).symlink_to(target)
    (root / "cafe\u0301").symlink_to(".env")
    monkeypatch.chdir(root)
    monkeypatch.setenv("HOME", str(root))
    return root


@pytest.mark.parametrize(
    ("text", "reading", "names"),
    [
        ("src/a.rs", Reading.NAME, None),
        ("~/hop", Reading.NAME, ["@/.env", "@/notes"]),
        ("soon", Reading.NAME, ["@/src/new"]),
        ("down/../x/y", Reading.NAME, ["@/src/x/y"]),
        ("down/../notes", Reading.NAME, ["@/.env", "@/src/notes"]),
        ("none/deeper/../../notes", Reading.SHELL_NAME, ["@/.env"]),
        ("caf\u00e9", Reading.NAME, ["@/.env", "@/cafe\u0301"]),
        ("src/.*/.env", Reading.SHELL_GLOB, ["@/src/../.env"]),
        ("loop", Reading.NAME, ["~unresolved"]),
        ("a\0*", Reading.NAME, None),
        ("src/[id].ts", Reading.NAME_OR_GLOB, ["@/src/[id].ts"]),
        ("*env", Reading.NAME_OR_GLOB, ["@/*env", "@/.env"]),
        ("*env", Reading.SHELL_GLOB, []),
        ("src/**/*.rs", Reading.SHELL_GLOB, ["@/src/a.rs", "@/src/deep/b.rs"]),
        (".[[:alpha:]]nv", Reading.SHELL_GLOB, ["@/.env"]),
        ("not?s", Reading.SHELL_GLOB, ["@/.env", "@/notes"]),
        ("{src/a,b}", Reading.SHELL_GLOB, ["~unresolved"]),
        ("~ann/*", Reading.SHELL_GLOB, ["~unresolved"]),
    ],
)
def test_resolves_as_the_rust_client_does(project: Path, text: str, reading: Reading, names: list[str] | None) -> None:
    expected = None if names is None else {text: [name.replace("@", str(project)) for name in names]}
    assert _links.links([(text, reading)], str(project)) == expected


def test_what_is_too_much_to_resolve_could_be_anywhere(project: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_links, "MAX_LOOKS", 1)
    assert _links.links([("a/b", Reading.NAME)], str(project)) == {"a/b": ["~unresolved"]}


@pytest.mark.parametrize(
    ("tool", "harmless", "harmful"),
    [
        ("read_file", Path("src/a.rs"), Path("hop")),
        ("read_file", "src/*.rs", "not?s"),
        ("run", "cat src/*.rs", "cat <notes"),
        ("run", "cd src && cat 'a.rs'", "cd src && cat ../n*"),
    ],
)
def test_the_gate_judges_what_is_really_named(gate: Gate, tool: str, harmless: object, harmful: object) -> None:
    use, name = guard(lambda **_: "done", name=tool), "command" if tool == "run" else "path"
    with Session("assistant"):
        assert use(**{name: harmless}) == "done"
        with pytest.raises(Denied) as denial:
            use(**{name: harmful})
    assert denial.value.check is not None


def test_much_text_is_no_obstacle(gate: Gate) -> None:
    pages = [f"Is page {number} here? " + " ".join(f"{word:040}" for word in range(2500)) for number in range(4)]
    with Session("assistant"):
        assert guard(lambda pages: "done", name="task")(pages) == "done"


def test_a_link_that_moves_during_a_hold_stops_the_call(gate: Gate, project: Path) -> None:
    def copy() -> None:
        with Session("assistant"):
            guard(lambda path: None, name="copy_file")("src/a.rs")

    call = in_background(copy)
    gate.held()
    (project / "src/a.rs").unlink()
    (project / "src/a.rs").symlink_to("../.env")
    gate.answer("allow")
    with pytest.raises(Denied, match="name other files"):
        call.result(20)
