"""What a tool returned, as a report gives it. Reading it never fails: what must be left out is marked as unread."""

import dataclasses
import datetime
import enum
import ipaddress
import math
import numbers
import os
import sys
import uuid
from collections.abc import Iterable, Mapping, Sequence, ValuesView
from collections.abc import Set as AbstractSet
from contextlib import suppress
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

import simplejson

from ._json import MAX_MESSAGE_BYTES, is_url, mended

# A message may be nested 64 deep, and a report takes a few levels itself.
MAX_STRICT_DEPTH = 60
# Well within Python's own limit on recursion.
MAX_DEPTH = 128
# What each value counts for besides its text, so that a long run of empty ones reaches the limit too.
BYTES_PER_VALUE = 8

_WRITTEN_WHOLE = (uuid.UUID, datetime.timedelta, numbers.Number, ipaddress.IPv4Address, ipaddress.IPv6Address)


@dataclasses.dataclass(frozen=True)
class Returned:
    """The `result` and `unread` of a report. The default is for a call that returned nothing."""

    result: object = None
    unread: bool = False


class RepeatedKey(str):
    """A key that is written like an earlier one, as `"1"` is like `1`. It equals no other, so both values are kept."""

    __slots__ = ()
    __hash__ = object.__hash__
    __eq__ = object.__eq__


class Reader:
    """Copies values into lists, dicts and scalars, up to what one report can hold."""

    def __init__(self) -> None:
        self.unread = False
        self._bytes_left = MAX_MESSAGE_BYTES
        self._above: set[int] = set()

    def read(self, value: object) -> Any:
        """Gives `None` for a value that is too large, or whose own code raises."""
        try:
            return self._copy(value)
        except Exception:  # noqa: BLE001
            self.unread = True
            return None

    def _copy(self, value: object) -> Any:
        self._spend(BYTES_PER_VALUE)
        if type(value) is str:
            self._spend(len(value))
            return mended(value)
        if value is None or type(value) in (bool, float, Decimal):
            return value
        if type(value) is int:
            # The daemon takes no number beyond a float's range, and Python refuses to write a very long one.
            return value if value.bit_length() < sys.float_info.max_exp else self._copy(str(Decimal(value)))
        if id(value) in self._above or len(self._above) >= MAX_DEPTH:
            self.unread = True
            return None
        self._above.add(id(value))
        try:
            if type(value) is dict:
                return self._members(value.items())
            if type(value) is list:
                return [self._copy(item) for item in value]
            return self._convert(value)
        finally:
            self._above.remove(id(value))

    def _convert(self, value: Any) -> Any:
        match value:
            case enum.Enum():
                return self._copy(value.value)
            case str():
                return self._copy(str.__str__(value))
            case bytes() | bytearray() | memoryview():
                return self._copy(_decoded(bytes(value)))
            case int() | float():
                return self._copy(int(value) if isinstance(value, int) else float(value))
            case os.PathLike():
                return self._copy(os.fspath(value))
            case datetime.date() | datetime.time():
                return value.isoformat()
            case Mapping():
                return self._members(value.items())
        if isinstance(value, _WRITTEN_WHOLE) or is_url(value):
            return self._copy(str(value))
        if (fields := _fields(value)) is not None:
            return self._members(fields.items()) if isinstance(fields, dict) else self._copy(fields)
        if isinstance(value, (Sequence, AbstractSet, ValuesView)):
            return [self._copy(item) for item in value]
        if hasattr(value, "get_secret_value"):
            # It shows nothing when it is printed, and must not reach the record either.
            return None
        # An iterator cannot be read without using it up, and any other object may hold more than it prints.
        self.unread = True
        return self._copy(str(value))

    def _members(self, items: Iterable[tuple[object, object]]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in items:
            name = self._copy(key)
            name = name if isinstance(name, str) else as_text(name)
            members[RepeatedKey(name) if name in members else name] = self._copy(value)
        return members

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise OverflowError


def as_text(json: object) -> str:
    return simplejson.dumps(json, use_decimal=True, allow_nan=True, ensure_ascii=False, separators=(",", ":"))


def strict_or_text(json: object) -> object:
    """What is not strict JSON is given as text, in which the gate finds secrets but nothing that vouches."""
    return json if is_strict(json) else as_text(json)


def is_strict(json: object, depth: int = 0) -> bool:
    match json:
        case dict():
            return not has_repeated_key(json) and is_strict(list(json.values()), depth)
        case list():
            return depth < MAX_STRICT_DEPTH and all(is_strict(item, depth + 1) for item in json)
        case float():
            return math.isfinite(json)
        case Decimal():
            return json.is_finite()
    return True


def has_repeated_key(members: dict[str, Any]) -> bool:
    return RepeatedKey in map(type, members)


def parsed_or_text(text: str) -> object:
    """The value of a text that is strict JSON, or else the text."""

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise ValueError("a key appears twice")
        return found

    with suppress(ValueError, ArithmeticError, RecursionError):
        json = simplejson.loads(text, use_decimal=True, allow_nan=False, object_pairs_hook=members)
        # This fails on an escape for half a surrogate pair.
        as_text(json).encode()
        if is_strict(json):
            return json
    return text


def _decoded(data: bytes) -> str:
    """Bytes that are no text are given as a model is shown them."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return repr(data)[2:-1]


def _fields(value: Any) -> object:
    """The data of a record, or `None` for an object of another kind."""
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
    if hasattr(kind, "__attrs_attrs__"):
        return {field.name: getattr(value, field.name) for field in kind.__attrs_attrs__}
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return dict(zip(kind._fields, value, strict=True))
    if isinstance(value, SimpleNamespace):
        return vars(value)
    if hasattr(kind, "__pydantic_fields__") and hasattr(kind, "model_dump"):
        return value.root if kind.__pydantic_root_model__ else _model_fields(value)
    return value.model_dump() if hasattr(kind, "model_dump") else None


def _model_fields(model: Any) -> dict[str, Any]:
    """A dump adds computed fields, but leaves out excluded ones, which a printed model still shows."""
    fields = dict(model)
    with suppress(ValueError, TypeError):
        return {**model.model_dump(warnings=False), **fields}
    return fields
