"""Wrapping a framework's method, where it has no hook."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

_WRAPPER = "_remit_wrapper"


def wrap_method(kind: type, name: str, wrapper: Callable[..., Any]) -> None:
    """From now on the method calls `wrapper(self, original, ...)`. Wrapping it again does nothing."""
    original = getattr(kind, name)
    if getattr(original, _WRAPPER, None) is wrapper:
        return

    @functools.wraps(original)
    def method(self: object, /, *args: Any, **kwargs: Any) -> Any:
        return wrapper(self, original, *args, **kwargs)

    @functools.wraps(original)
    async def coroutine(self: object, /, *args: Any, **kwargs: Any) -> Any:
        return await wrapper(self, original, *args, **kwargs)

    wrapped = coroutine if inspect.iscoroutinefunction(original) else method
    setattr(wrapped, _WRAPPER, wrapper)
    setattr(kind, name, wrapped)
