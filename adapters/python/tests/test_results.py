"""No shape of result frees a secret or loses a report, against the real daemon."""

import asyncio
import collections
import dataclasses
import datetime
import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from types import MappingProxyType, SimpleNamespace

import pytest
from conftest import CARD, PROFILE, Gate, eventually

from remit_gate import Daemon, Denied, Session, guard


@dataclasses.dataclass
class Profile:
    card: object
    account: str


class Printed:
    def __repr__(self) -> str:
        return f"<a card that reads {CARD}>"


class Unprintable:
    def __repr__(self) -> str:
        raise RuntimeError


def nested(depth: int) -> object:
    value: object = PROFILE
    for _ in range(depth):
        value = [value]
    return value


def cycle() -> object:
    value: dict[str, object] = dict(PROFILE)
    value["self"] = value
    return value


def doubling() -> object:
    value: object = "x" * 1000
    for _ in range(50):
        value = [value, value]
    return {**PROFILE, "more": value}


def mail(gate: Gate, body: str) -> str:
    """The gate's verdict. The caller leaves if the call is held."""

    async def send(body: str) -> None:
        pass

    async def ask() -> None:
        count = len(gate.verdicts())
        call = asyncio.create_task(guard(send, name="send_mail")(body))
        await asyncio.to_thread(eventually, lambda: len(gate.verdicts()) > count)
        call.cancel()
        with suppress(Denied, asyncio.CancelledError):
            await call

    asyncio.run(ask())
    return gate.verdicts()[-1].removeprefix("send_mail ")


def read(result: object) -> None:
    assert guard(lambda: result, name="read_profile")() is result


WHOLE: dict[str, object] = {
    "bytes": json.dumps(PROFILE).encode(),
    "a dataclass": Profile(SimpleNamespace(number=int(CARD)), "acct_7"),
    "a named tuple": collections.namedtuple("Row", PROFILE)(**PROFILE),
    "other collections": collections.deque([MappingProxyType(PROFILE)]),
    "very long numbers": {**PROFILE, "counts": [2**1022, 10**5000]},
    "half an emoji": {**PROFILE, "note\udc00": "a \ud83d"},
    "other scalars": {**PROFILE, "rest": [b"\xff", Decimal("1.5"), datetime.timedelta(1), {(1, 2): {3}}]},
}
NOT_STRICT: dict[str, object] = {
    "NaN": {**PROFILE, "scores": [float("nan"), float("-inf"), Decimal("NaN")]},
    "keys that collide": {**PROFILE, "card": {"number": "none"}, b"card": PROFILE["card"]},
    "depth": nested(100),
}
CUT: dict[str, Callable[[], object]] = {
    "a cycle": cycle,
    "great depth": lambda: nested(100_000),
    "great size": lambda: {**PROFILE, "more": "x" * (17 << 20)},
    "great size in bytes alone": lambda: {**PROFILE, "more": "é" * (9 << 20)},
    "shared parts": doubling,
    "an endless range": lambda: [PROFILE, range(10**15)],
    "an iterator": lambda: iter([PROFILE]),
    "only a repr": Printed,
    "only a repr in the field": lambda: {"card": {"number": Printed()}},
    "no repr": lambda: [PROFILE, Unprintable()],
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_result_that_can_be_read_whole_vouches_and_stops_only_its_secret(gate: Gate, name: str) -> None:
    with Session("assistant", "Pay the landlord."):
        read(WHOLE[name])
        assert (mail(gate, CARD), mail(gate, "Something else.")) == ("deny", "allow")
        assert guard(lambda account, amount: "paid", name="pay")("acct_7", 5) == "paid"


@pytest.mark.parametrize("name", NOT_STRICT)
def test_a_result_that_is_not_strict_json_keeps_its_secret(gate: Gate, name: str) -> None:
    with Session("assistant"):
        read(NOT_STRICT[name])
        assert mail(gate, CARD) == "deny"


@pytest.mark.parametrize("name", CUT)
def test_a_result_that_is_cut_is_reported_and_frees_no_secret(gate: Gate, name: str) -> None:
    with Session("assistant"):
        read(CUT[name]())
        newest = gate.operate("decision.list")["decisions"][0]["decision"]
        assert "ok" in json.dumps(gate.operate("decision.describe", decision=newest)["outcome"])
        assert mail(gate, CARD) in ("ask", "deny")


def test_a_tool_that_finds_nothing_stops_nothing(gate: Gate) -> None:
    with Session("assistant"):
        read(None)
        assert mail(gate, CARD) == "allow"


def test_an_errors_message_keeps_its_secret(gate: Gate) -> None:
    @guard
    def read_profile() -> None:
        raise ValueError(json.dumps(PROFILE))

    with Session("assistant"):
        with pytest.raises(ValueError, match=CARD):
            read_profile()
        assert mail(gate, CARD) == "deny"


def test_a_returned_coroutine_is_reported_once_it_has_run(gate: Gate) -> None:
    with Session("assistant"):
        assert asyncio.run(guard(lambda: asyncio.sleep(0, PROFILE), name="read_profile")()) is PROFILE
        assert (mail(gate, CARD), mail(gate, "Something else.")) == ("deny", "allow")


def test_a_generator_that_reuses_its_item_keeps_each_secret(gate: Gate) -> None:
    @guard
    async def read_profile() -> AsyncIterator[object]:
        row = dict(PROFILE)
        yield row
        row["card"] = {"number": "5500111122223333"}
        yield row

    async def count() -> int:
        return len([row async for row in read_profile()])

    with Session("assistant"):
        assert asyncio.run(count()) == 2
        assert (mail(gate, CARD), mail(gate, "Something else.")) == ("deny", "allow")


def test_an_unfinished_generator_keeps_the_secrets_before_and_after(gate: Gate) -> None:
    @guard
    def read_profile() -> Iterator[object]:
        yield PROFILE
        yield {"card": {"number": "5500111122223333"}}

    with Session("assistant"):
        assert [mail(gate, row["card"]["number"]) for row in read_profile()] == ["deny", "ask"]


def test_a_result_that_an_outage_kept_back_still_counts(gate: Gate) -> None:
    @guard
    def read_profile() -> object:
        gate.kill()
        return PROFILE

    with Session("assistant", daemon=Daemon(timeout=1)):
        assert read_profile() is PROFILE
        gate.start()
        assert mail(gate, CARD) == "deny"
