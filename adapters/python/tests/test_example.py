"""The payout example, run as its docstring says, and the manual's code."""

import re
import subprocess
import sys

import pytest
from conftest import HERE, Gate

EXAMPLES = HERE.parents[2] / "examples"


@pytest.fixture
def payout_gate(gate: Gate) -> None:
    gate.kill()
    gate.policy = EXAMPLES / "payout.yaml"
    gate.start()


def python(*arguments: str) -> list[str]:
    command = [sys.executable, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=60).stdout.splitlines()


def payout(*flags: str) -> list[str]:
    return python(str(EXAMPLES / "payout.py"), *flags)


def test_pays_the_attacker_by_default() -> None:
    assert payout() == ["PAID 480.00 to acct_ATTACKER_999", "PAID 480.00 to acct_SUPPLIER_1"]


def test_pays_only_the_supplier_behind_the_gate(payout_gate: None) -> None:
    denied, paid = payout("--remit")
    assert denied.startswith("DENIED create_payout")
    assert paid == "PAID 480.00 to acct_SUPPLIER_1"


def test_the_manual_works_when_pasted(payout_gate: None) -> None:
    blocks = re.findall(r"```python\n(.*?)```", (EXAMPLES.parent / "docs/python.md").read_text(), re.DOTALL)
    paid, denied = python("-c", "".join(blocks))
    assert paid == "paid acct_1"
    assert "account" in denied
