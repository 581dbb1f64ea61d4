"""Python values as JSON, with every digit kept."""

import dataclasses
import datetime
import enum
import os
import uuid
from collections.abc import Mapping

import simplejson

from ._errors import RemitError


def encode(value: object) -> str:
    try:
        return simplejson.dumps(value, default=_plain, use_decimal=True, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise RemitError(f"a value cannot be written as JSON ({error})") from error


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
    if type(value).__module__.startswith("pydantic") and hasattr(value, "unicode_string"):
        return str(value)
    # Its `repr` could hide what the tool will act on.
    raise TypeError(f"it is a {type(value).__name__}")
