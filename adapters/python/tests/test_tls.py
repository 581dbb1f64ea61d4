"""What the package accepts of a daemon with TLS."""

import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import HERE, Gate

from remit_gate import Daemon, RemitError, Session, guard


def issue(folder: Path, name: str = "localhost", *, expired: bool = False) -> None:
    """Writes a certificate that vouches for itself, as the manual does."""

    def openssl(words: str) -> None:
        subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True)

    folder.mkdir(exist_ok=True)
    openssl(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout key.pem -out cert.pem -subj /CN=localhost "
        f"-addext subjectAltName=DNS:{name} -addext basicConstraints=critical,CA:FALSE"
    )
    if expired:
        openssl("x509 -in cert.pem -key key.pem -days 0 -out cert.pem")


@guard
def pay(account: str, amount: int) -> str:
    return "paid"


def pay_through(daemon: Daemon | None = None) -> None:
    with Session("assistant", task="Pay acct_1.", daemon=daemon):
        assert pay("acct_1", 5) == "paid"


def over_tls(gate: Gate, ca_file: Path | None = None) -> Daemon:
    return Daemon(url=(gate.state / "url").read_text().strip(), key_file=gate.state / "agent.key", ca_file=ca_file)


@pytest.fixture
def secure(tmp_path: Path) -> Iterator[Gate]:
    issue(tmp_path)
    flags = ["--tls-cert", str(tmp_path / "cert.pem"), "--tls-key", str(tmp_path / "key.pem")]
    gate = Gate(tmp_path / "state", HERE / "policy.yaml", *flags)
    yield gate
    gate.kill()


def test_the_variables_stand_in_for_the_state_folder(secure: Gate, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("REMIT_STATE", str(secure.state / "elsewhere"))
    monkeypatch.setenv("REMIT_URL", (secure.state / "url").read_text().strip())
    with pytest.raises(ValueError, match="REMIT_KEY_FILE"):
        pay_through()
    monkeypatch.setenv("REMIT_KEY_FILE", str(secure.state / "agent.key"))
    with pytest.raises(RemitError, match="cannot verify the daemon"):
        pay_through()
    monkeypatch.setenv("REMIT_CA_FILE", str(secure.state.parent / "cert.pem"))
    pay_through()


def test_a_named_ca_replaces_the_systems(secure: Gate, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    issue(tmp_path / "other")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    pay_through(over_tls(secure))
    for name, cause in [("other/cert.pem", "cannot verify"), ("key.pem", "no certificate"), ("none", "No such file")]:
        with pytest.raises(RemitError, match=cause):
            pay_through(over_tls(secure, tmp_path / name))


@pytest.mark.parametrize(
    ("name", "expired", "cause"), [("gate.test", False, "Hostname mismatch"), ("localhost", True, "expired")]
)
def test_a_wrong_name_or_date_is_refused(secure: Gate, tmp_path: Path, name: str, expired: bool, cause: str) -> None:
    issue(tmp_path, name, expired=expired)
    with pytest.raises(RemitError, match=cause):
        pay_through(over_tls(secure, tmp_path / "cert.pem"))


def test_the_wrong_scheme_is_named(secure: Gate, tmp_path: Path) -> None:
    plain = Gate(tmp_path / "plain", HERE / "policy.yaml")
    try:
        for gate, scheme, cause in [(secure, "ws", "this daemon speaks TLS"), (plain, "wss", "may not speak TLS")]:
            url = f"{scheme}:{(gate.state / 'url').read_text().strip().partition(':')[2]}"
            with pytest.raises(RemitError, match=cause):
                pay_through(Daemon(url=url, key_file=gate.state / "agent.key"))
    finally:
        plain.kill()


def test_no_key_goes_in_the_clear_to_anything_but_loopback(tmp_path: Path) -> None:
    (tmp_path / "key").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # It is not a loopback address, yet dialling it would reach this listener.
        url = f"ws://0.0.0.0:{listener.getsockname()[1]}/v1"
        with pytest.raises(RemitError, match="use wss://"):
            pay_through(Daemon(url=url, key_file=tmp_path / "key", timeout=1))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
