"""The decorator that puts any function behind the gate."""

import functools
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Generator
from contextlib import AsyncExitStack, aclosing, closing
from typing import Any, TypeVar, cast, overload

from ._agent import Agent, entered
from ._call import Call
from ._errors import undecided
from ._held import AskUser, Callbacks, OnHold

F = TypeVar("F", bound=Callable[..., Any])


@overload
def guard(
    function: F,
    /,
    *,
    name: str | None = None,
    agent: Agent | None = None,
    ignore: Collection[str] = (),
    on_hold: OnHold | None = None,
    ask_user: AskUser | None = None,
) -> F: ...
@overload
def guard(
    *,
    name: str | None = None,
    agent: Agent | None = None,
    ignore: Collection[str] = (),
    on_hold: OnHold | None = None,
    ask_user: AskUser | None = None,
) -> Callable[[F], F]: ...
def guard(
    function: F | None = None,
    /,
    *,
    name: str | None = None,
    agent: Agent | None = None,
    ignore: Collection[str] = (),
    on_hold: OnHold | None = None,
    ask_user: AskUser | None = None,
) -> F | Callable[[F], F]:
    """Makes a function raise `Denied` unless Remit allows the call, and wait while it is held.

    `name` is the tool's in the policy, by default the function's. The caller is `agent`, by default that of the
    innermost `with` block. Parameters in `ignore`, such as a database handle, are not shown to the gate.
    `on_hold` and `ask_user` are as for `Session`, and take the place of the session's.
    """
    callbacks = Callbacks.of(on_hold, ask_user)
    if function is None:
        return lambda function: guard(
            function, name=name, agent=agent, ignore=ignore, on_hold=on_hold, ask_user=ask_user
        )
    tool = name or getattr(function, "__name__", None)
    if tool is None:
        raise TypeError(f"{function!r} has no name, so give `guard` one")
    signature = inspect.signature(function)
    hidden = {ignore} if isinstance(ignore, str) else set(ignore)
    hidden |= {"self", "cls"}.intersection(list(signature.parameters)[:1])

    def call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        shown = {key: value for key, value in _named(signature, args, kwargs).items() if key not in hidden}
        if agent is None and not entered.get():
            raise undecided(f"{tool} was called outside `with Session(...)`; on a new thread, give `guard` its `agent`")
        return Call(agent or entered.get()[-1], tool, shown, callbacks=callbacks)

    return cast(F, functools.wraps(function)(_wrapper(function, call)))


def _named(signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """What the function will see, defaults included."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    named: dict[str, Any] = {}
    for key, value in bound.arguments.items():
        parameter = signature.parameters[key]
        if parameter.kind is parameter.VAR_KEYWORD:
            if twice := named.keys() & value.keys():
                raise TypeError(f"got multiple values for argument {min(twice)!r}")
            named |= value
        elif not (value is None and parameter.default is None):
            named[key] = value
    return named


def _wrapper(
    function: Callable[..., Any], call: Callable[[tuple[Any, ...], dict[str, Any]], Call]
) -> Callable[..., Any]:
    """A function of the same kind, since frameworks look at that to decide how to call it."""

    def plain(*args: Any, **kwargs: Any) -> Any:
        with call(args, kwargs) as allowed, allowed.running():
            result = function(*args, **kwargs)
            if inspect.iscoroutine(result):
                allowed.is_paused = True
                return _finishing(allowed, result)
            if inspect.isawaitable(result):
                # The work is still to come.
                allowed.outcome = "unknown"
            allowed.parts.add(result)
            return result

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        async with call(args, kwargs) as allowed:
            with allowed.running():
                result = await function(*args, **kwargs)
            allowed.parts.add(result)
            return result

    # A generator shares its consumer's context, so the call encloses each step and not the pauses between them.
    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with call(args, kwargs) as allowed, closing(function(*args, **kwargs)) as source:
            sent = None
            while True:
                try:
                    with allowed.running():
                        item = source.send(sent)
                except StopIteration as end:
                    allowed.parts.add_item(end.value)
                    return end.value
                allowed.show(item)
                sent = yield item

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        async with call(args, kwargs) as allowed, aclosing(function(*args, **kwargs)) as source:
            sent = None
            while True:
                try:
                    with allowed.running():
                        item = await source.asend(sent)
                except StopAsyncIteration:
                    return
                allowed.show(item)
                sent = yield item

    if inspect.isasyncgenfunction(function):
        return async_generator
    if inspect.isgeneratorfunction(function):
        return generator
    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
    return coroutine if is_async else plain


async def _finishing(call: Call, work: Awaitable[Any]) -> Any:
    call.is_paused = False
    async with AsyncExitStack() as stack:
        stack.push_async_exit(call)
        with call.running():
            result = await work
        call.parts.add(result)
        return result
