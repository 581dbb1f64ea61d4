"""Checks `remit policy schema` with a validator, reading YAML as an editor does.

Needs pytest, jsonschema and ruamel.yaml, and a debug build of `remit`.
"""

import json
import subprocess
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

ROOT = Path(__file__).parent.parent
REMIT = ROOT / "target/debug/remit"
TYPOS = [
    ("version: 1", "version: 2"),
    ("compositions:", "composition:"),
    ("effect: pay", "effect: spend"),
    ("effect: pay", "tags: []"),
    ("idempotency_key", "idempotence_key"),
    ("type: email", "type: mail"),
    ("money, max: 500", "money"),
    ("max: 200", "maximum: 200"),
    ("max: 200", "max: $200"),
    ("{not: internal}", "{except: internal}"),
    ("root: true", "root: yes"),
    ("per: 24h", "per: 1 day"),
    ("needs: {action: backup}", "needs: backup"),
]


@pytest.fixture(scope="module")
def validator() -> Draft7Validator:
    schema = json.loads(subprocess.check_output([REMIT, "policy", "schema"]))
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


@pytest.mark.parametrize("path", sorted(ROOT.glob("policies/**/*.yaml")), ids=lambda path: path.name)
def test_every_policy_that_ships_is_valid(validator: Draft7Validator, path: Path) -> None:
    validator.validate(YAML(typ="safe").load(path))


@pytest.mark.parametrize(("right", "wrong"), TYPOS)
def test_a_typo_fails_the_schema_as_it_fails_the_compiler(
    validator: Draft7Validator, tmp_path: Path, right: str, wrong: str
) -> None:
    path = tmp_path / "policy.yaml"
    path.write_text((ROOT / "policies/demo.yaml").read_text().replace(right, wrong))
    assert not validator.is_valid(YAML(typ="safe").load(path))
    assert subprocess.run([REMIT, "policy", "check", path], capture_output=True, check=False).returncode == 1
