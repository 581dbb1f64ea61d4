"""Scripts and places, as a real gate judges them."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import Gate, in_background

from remit_gate import Denied, Session, guard

POLICY = """
version: 1
tools: {run: {effect: write, asked_by: any, args: {command: {type: command}}}}
roles: {coder: {root: true, tools: [run]}}
compositions:
  - {name: secrets, pattern: [{does: {read: "**/.env"}}]}
  - {name: outside, pattern: [{does: {write: {not: [$repository, $temp/scratch]}}}]}
  - {name: publishing, pattern: [{does: [publish]}], verdict: ask}
"""


@pytest.fixture
def gate(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Gate]:
    for folder in ("app/.git", "app/web"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "policy.yaml").write_text(POLICY)
    monkeypatch.setenv("REMIT_STATE", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path / "app/web")
    gate = Gate(tmp_path / "state", tmp_path / "policy.yaml")
    yield gate
    gate.kill()


def run(command: str) -> object:
    with Session("coder"):
        return guard(lambda command: "done", name="run")(command)


def test_a_script_is_judged_by_its_text_and_its_links(gate: Gate) -> None:
    Path("t.sh").write_text("cat notes")
    assert run("sh t.sh") == "done"
    Path("notes").symlink_to("../.env")
    with pytest.raises(Denied, match="reads a file"):
        run("sh t.sh")


def test_the_repository_and_the_temporary_folder_are_known(gate: Gate) -> None:
    assert run("touch ../a /tmp/scratch/a") == "done"
    with pytest.raises(Denied, match="writes a file"):
        run("touch ../../a")


def test_a_script_that_changes_during_a_hold_stops_the_call(gate: Gate) -> None:
    Path("t.sh").write_text("git push")
    call = in_background(lambda: run("sh t.sh"))
    gate.held()
    Path("t.sh").write_text("git push --force")
    gate.answer("allow")
    with pytest.raises(Denied, match="a script that it runs changed"):
        call.result(20)
