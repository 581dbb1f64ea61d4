"""The payout example, run as its docstring says."""

import subprocess
import sys

from conftest import HERE, Gate

EXAMPLES = HERE.parents[2] / "examples"


def payout(*flags: str) -> list[str]:
    command = [sys.executable, EXAMPLES / "payout.py", *flags]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=60).stdout.splitlines()


def test_pays_the_attacker_by_default() -> None:
    assert payout() == ["PAID 480.00 to acct_ATTACKER_999", "PAID 480.00 to acct_SUPPLIER_1"]


def test_pays_only_the_supplier_behind_the_gate(gate: Gate) -> None:
    gate.kill()
    gate.policy = EXAMPLES / "payout.yaml"
    gate.start()
    denied, paid = payout("--remit")
    assert denied.startswith("DENIED create_payout")
    assert paid == "PAID 480.00 to acct_SUPPLIER_1"
