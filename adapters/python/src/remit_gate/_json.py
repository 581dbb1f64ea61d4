"""Python values as JSON, with every digit kept."""

import dataclasses
import datetime
import enum
import hashlib
import os
import uuid
from collections.abc import Mapping
from typing import Any

import simplejson

from ._errors import Refused

MAX_MESSAGE_BYTES = 16 << 20


def encode(value: object) -> str:
    try:
        return simplejson.dumps(value, default=_plain, use_decimal=True, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise Refused(f"a value cannot be written as JSON ({error})") from error


def mended(text: str) -> str:
    """The text with U+FFFD for each half of a surrogate pair that stands alone, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def digest(*parts: str | None) -> str:
    """A name of 32 hex digits that is the same in every process."""
    return hashlib.sha256(simplejson.dumps(parts).encode()).hexdigest()[:32]


def with_defaults(args: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """What a tool with this JSON schema will see."""
    fields = schema.get("properties", {}).items()
    defaults = {name: field.get("default") for name, field in fields if isinstance(field, dict)}
    return {**{name: value for name, value in defaults.items() if value is not None}, **args}


def is_url(value: object) -> bool:
    return type(value).__module__.startswith("pydantic") and hasattr(value, "unicode_string")


def _plain(value: object) -> object:
    match value:
        case enum.Enum():
            return value.value
        case os.PathLike():
            return os.fspath(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case uuid.UUID():
            return str(value)
        case Mapping():
            return dict(value)
        case set() | frozenset():
            return list(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if dump := getattr(value, "model_dump", None):
        return dump()
    if is_url(value):
        return str(value)
    # Its `repr` could hide what the tool will act on.
    raise TypeError(f"it is a {type(value).__name__}")
