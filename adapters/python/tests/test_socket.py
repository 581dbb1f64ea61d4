"""Finding the daemon through its Unix socket."""

import socket
import sys
from pathlib import Path

import pytest
from conftest import HERE, Gate

from remit_gate import Daemon, RemitError, Session, _socket


def opens(daemon: Daemon) -> bool:
    with Session("assistant", daemon=daemon) as session:
        return session.id is not None


@pytest.mark.parametrize("platform", [sys.platform, "darwin"])
def test_a_state_folder_may_have_any_length(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, platform: str) -> None:
    gate = Gate(tmp_path / ("long " * 30) / "state", HERE / "policy.yaml")
    monkeypatch.setattr(_socket, "sys", type("System", (), {"platform": platform}))
    try:
        (gate.state / "url").unlink()
        assert opens(Daemon(gate.state))
    finally:
        gate.kill()


def test_a_socket_is_a_url(gate: Gate, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "my files").symlink_to(gate.state)
    monkeypatch.chdir(tmp_path)
    daemon = Daemon(url="unix:gone.sock, unix:my files/remit.sock", key_file=gate.state / "agent.key")
    monkeypatch.chdir(gate.state)
    assert opens(daemon)


@pytest.mark.parametrize("has_socket", [True, False])
def test_whoever_takes_a_dead_daemons_port_gets_no_key(gate: Gate, has_socket: bool) -> None:
    gate.kill()
    if not has_socket:
        (gate.state / "remit.sock").unlink()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (gate.state / "url").write_text(f"ws://127.0.0.1:{listener.getsockname()[1]}/v1\n")
        with pytest.raises(RemitError, match="no daemon is running at unix:"):
            opens(Daemon(timeout=1))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
