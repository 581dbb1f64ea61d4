"""Which conversation a run of the OpenAI Agents SDK continues, and what the user said in it.

A conversation's name travels with whatever continues it: a `RunState`, its JSON, or the items of `to_input_list()`.
"""

import copy
import functools
import itertools
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any, TypedDict

from agents import ItemHelpers, RunContextWrapper, RunState
from agents.result import RunResultBase
from agents.run import AgentRunner

from ._agent import MAX_PROPOSAL_CHARS, Session
from ._call import enclosing
from ._conversations import (
    MARK,
    MAX_REMEMBERED,
    Recent,
    Reply,
    conversation,
    idle_with,
    last_mark,
    mark,
    new_name,
    placed,
    send_words,
)
from ._errors import undecided
from ._json import digest
from ._methods import wrap_method

MAX_REMEMBERED_IDS = 100_000

# Where a run's context keeps its `Saved`. The copy that `to_state()` makes has it too.
_SAVED = "_remit_saved"
# The SDK takes this member out of an item before it sends the item to a model.
_PRIVATE = "provider_data"
# For an id that several conversations have had.
_AMBIGUOUS = ""


class Saved(TypedDict):
    """What a paused run needs in order to go on. It holds no token."""

    # None for a run in a `with` block or in a tool.
    conversation: str | None
    role: str
    words: list[str]
    # The ids that the gate knows paused calls by.
    paused: dict[str, str]


current: ContextVar["Run | None"] = ContextVar("remit_run", default=None)

# The conversation of each response and tool call, for a history that carries no mark.
_by_id: Recent[str, str] = Recent(MAX_REMEMBERED_IDS)
# The final text of each response, for a history that the server keeps.
_replies: Recent[str, str] = Recent(MAX_REMEMBERED)
# The conversation of each SDK session that keeps its items in memory, by the object's id.
_in_memory: dict[int, str] = {}


class Run:
    """One call of `Runner`, gated or not."""

    def __init__(self, first: Any, given: Any, options: Mapping[str, Any]) -> None:
        self.first = first
        self.team: Any = None
        outer = current.get() if enclosing.get() else None
        self.paused: dict[str, str] = outer.paused if outer else {}
        self._state = given if isinstance(given, RunState) else None
        self._input = given
        self._options = {name: options.get(name) for name in ("session", "conversation_id", "previous_response_id")}
        self._saved: Saved | None = None
        self._has_begun = False

    async def begin(self, context: RunContextWrapper[Any], role: str, name: str, proposes: bool) -> None:
        """Finds the run's session and tells it the user's words, before a handoff's filter can replace them."""
        if self._has_begun:
            return
        self._has_begun = True
        agent = placed(role, name)
        if agent and not isinstance(agent, Session):
            return
        carrier = vars(self._state._context if self._state else context)
        before: Saved | None = carrier.get(_SAVED)
        if self._state:
            found = before["conversation"] if before else None
            earlier, words = before["words"] if before else [], _words(self._state.pending_input)
            self.paused = before["paused"] if before else {}
        elif agent:
            found, earlier, words = None, [], _words(_newest(self._items))
        else:
            found, earlier, words = self._continued(context, role, before)
        self._saved = carrier[_SAVED] = Saved(
            conversation=found, role=role, words=[*earlier, *words], paused=self.paused
        )
        reply = self._reply(context) if proposes and not self._state else None
        if isinstance(agent, Session):
            await send_words(agent, words, earlier, reply)
        elif found:
            # A resumed run's own session has its words, unless the daemon was down.
            await send_words(conversation(role, found), words, earlier, reply)

    def _reply(self, context: RunContextWrapper[Any]) -> Reply | None:
        answers = len(_words(_newest(self._items)))
        history: list[Any] = context.turn_input if self._options["session"] is not None else self._items
        match history[: len(history) - len(_newest(history))]:
            # Words that a stopped run left unanswered come between the reply and these.
            case _ if len(_words(_newest(history))) != answers:
                return None
            case [*_, {"role": "assistant", "content": str(text)}]:
                return Reply(text, answers)
            case [*_, {"role": "assistant", "content": list(parts)}]:
                return Reply("".join(part.get("text", "") for part in parts), answers)
            case [] if known := _replies.get(self._options["previous_response_id"] or ""):
                return Reply(known, answers)
        return None

    @functools.cached_property
    def _items(self) -> list[Any]:
        """A new run's input, in plain dicts."""
        return ItemHelpers.input_to_new_input_list(self._input)

    def session(self) -> Session | None:
        """The conversation's. It raises `Denied` if that is unknown, since a new one would forget what was done."""
        if self._saved is None:
            return None
        if found := self._saved["conversation"]:
            return conversation(self._saved["role"], found)
        if self._state:
            raise undecided("its saved state names no session; resume it in a `with Session(..., join=NAME)` block")
        raise undecided(
            "this process does not know which conversation `previous_response_id` continues; "
            "use `conversation_id`, or run each turn in a `with Session(..., join=NAME)` block"
        )

    def remember(self, ids: Iterable[str | None]) -> None:
        if self._saved and (name := self._saved["conversation"]):
            for known in filter(None, ids):
                if _by_id.replace(known, name) not in (None, name):
                    _by_id.replace(known, _AMBIGUOUS)

    def end(self, result: RunResultBase) -> None:
        self.remember(response.response_id for response in result.raw_responses)
        if self._saved and result.last_response_id and isinstance(result.final_output, str):
            _replies.replace(result.last_response_id, result.final_output[: MAX_PROPOSAL_CHARS + 1])

    def _continued(
        self, context: RunContextWrapper[Any], role: str, before: Saved | None
    ) -> tuple[str | None, list[str], list[str]]:
        """The conversation, the words that its session may have already, and the words that are new."""
        name, sent = last_mark([_mark_of(item) for item in self._items], role)
        if name and sent:
            return name, [], _words(self._items[sent:])
        session, server_id, response_id = self._options.values()
        calls = (call_key(item.get("call_id"), item.get("arguments")) for item in reversed(self._items))
        if name or (name := next(filter(None, map(_by_id.get, calls)), None)):
            newest = _newest(self._items)
            return name, _words(self._items[: len(self._items) - len(newest)]), _words(newest)
        words = _words(self._items)
        if session is not None:
            stored = _words(context.turn_input)
            return _name_of(session), stored[: max(len(stored) - len(words), 0)], words
        if server_id:
            return digest("conversation", server_id), [], words
        if response_id:
            return _by_id.get(response_id) or None, [], words
        if before and before["conversation"]:
            return before["conversation"], [], words
        idle_with(self, conversation(role, name := new_name()))
        return name, [], words


def call_key(call_id: object, arguments: object) -> str:
    """Some models number their calls from zero, so an id alone tells little."""
    return digest(str(call_id), str(arguments)) if call_id and arguments is not None else ""


def install(on_start: Callable[[], None]) -> None:
    wrappers: list[tuple[Any, str, Any]] = [
        (AgentRunner, "run", functools.partial(_run, on_start)),
        (AgentRunner, "run_streamed", functools.partial(_run_streamed, on_start)),
        (RunResultBase, "to_input_list", _to_input_list),
        (RunState, "to_json", _to_json),
    ]
    for holder, name, wrapper in wrappers:
        wrap_method(holder, name, wrapper)
    state: Any = RunState
    state.from_json = staticmethod(functools.partial(_from_json, RunState.from_json))


async def _run(on_start: Any, runner: Any, original: Any, starting_agent: Any, input: Any, **options: Any) -> Any:
    on_start()
    run = Run(starting_agent, input, options)
    outer = current.set(run)
    try:
        result = await original(runner, starting_agent, _unmarked(input), **options)
    finally:
        current.reset(outer)
    run.end(result)
    return result


def _run_streamed(on_start: Any, runner: Any, original: Any, starting_agent: Any, input: Any, **options: Any) -> Any:
    on_start()
    run = Run(starting_agent, input, options)
    outer = current.set(run)
    try:
        result = original(runner, starting_agent, _unmarked(input), **options)
    finally:
        current.reset(outer)
    result.run_loop_task.add_done_callback(lambda _: run.end(result))
    return result


def _to_input_list(result: RunResultBase, original: Any, **options: Any) -> list[Any]:
    items: list[Any] = original(result, **options)
    saved: Saved | None = vars(result.context_wrapper).get(_SAVED)
    if saved is None or saved["conversation"] is None:
        return items
    own = {MARK: mark(saved["role"], saved["conversation"])}
    # On every reply, so that a history keeps the mark when it is cut short.
    return [{**item, _PRIVATE: {**(item.get(_PRIVATE) or {}), **own}} if _is_reply(item) else item for item in items]


def _to_json(state: RunState[Any], original: Any, **options: Any) -> dict[str, Any]:
    json: dict[str, Any] = original(state, **options)
    saved = vars(state._context).get(_SAVED)
    return {**json, MARK: copy.deepcopy(saved)} if saved else json


async def _from_json(original: Any, initial_agent: Any, state_json: Any, **options: Any) -> Any:
    state = await original(initial_agent, state_json, **options)
    vars(state._context)[_SAVED] = copy.deepcopy(state_json.get(MARK))
    return state


def _is_reply(item: Mapping[str, Any]) -> bool:
    kind = item.get("type")
    return kind == "function_call_output" or (kind == "message" and item.get("role") == "assistant")


def _mark_of(item: object) -> object:
    match item:
        case {"provider_data": dict(private)}:
            return private.get(MARK)
    return None


def _unmarked(given: Any) -> Any:
    def unmarked(item: dict[str, Any]) -> dict[str, Any]:
        private = {key: value for key, value in item[_PRIVATE].items() if key != MARK}
        return {**item, _PRIVATE: private} if private else {key: item[key] for key in item if key != _PRIVATE}

    if not isinstance(given, list) or not any(map(_mark_of, given)):
        return given
    return [unmarked(item) if _mark_of(item) else item for item in given]


def _name_of(session: Any) -> str:
    """An SDK session is known by its id, and by its file if it has one."""
    store = getattr(session, "underlying_session", session)
    path = getattr(store, "db_path", None)
    if path is None:
        return digest("conversation", store.session_id)
    if str(path) != ":memory:":
        return digest("file", os.path.realpath(path), store.session_id)
    if id(store) not in _in_memory:
        weakref.finalize(store, _in_memory.pop, id(store), None)
    return _in_memory.setdefault(id(store), new_name())


def _newest(items: list[Any]) -> list[Any]:
    """The items since the model last spoke."""
    return list(itertools.takewhile(lambda item: item.get("role") not in ("assistant", None), items[::-1]))[::-1]


def _words(items: Iterable[Any]) -> list[str]:
    contents = (item["content"] for item in items if item.get("role") == "user")
    return [text if isinstance(text, str) else "\n".join(part.get("text", "") for part in text) for text in contents]
