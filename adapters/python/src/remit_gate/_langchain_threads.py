"""What ties a LangGraph run to earlier ones: its thread's conversation, and the calls that were interrupted."""

from collections.abc import Iterable, Mapping
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.config import get_config

from ._agent import Agent
from ._call import Call
from ._conversations import MAX_REMEMBERED, Recent
from ._held import NO_CALLBACKS, Callbacks
from ._json import digest

CONVERSATION = "remit_conversation"

# For a task whose call is running or over.
_TAKEN = ""

# What this process knows of each task: the id of its interrupted call, or `_TAKEN`.
_tasks: Recent[str, str] = Recent(MAX_REMEMBERED)


def has_thread() -> bool:
    return _configurable().get("thread_id") is not None


def thread_conversation() -> str | None:
    """A fork from before the thread's first step has no name in its state, but another checkpoint has."""
    saver, thread = _saver()
    return _conversation_in(saver.list(thread)) if saver else None


async def athread_conversation() -> str | None:
    saver, thread = _saver()
    if saver:
        async for saved in saver.alist(thread):
            if name := _conversation_in([saved]):
                return name
    return None


def task_of(place: str, tool: str, call_id: str | None) -> str:
    """LangGraph gives a task the same place when it runs it again, in any process."""
    return digest(place, tool, call_id)


def call_for(task: str, agent: Agent, tool: str, args: Mapping[str, Any], callbacks: Callbacks = NO_CALLBACKS) -> Call:
    """An interrupted task can save nothing, so its first call's id is the task's own.

    A task that is run again with no answer to an interrupt may have crashed after its tool acted. That is a new call.
    """
    if (known := _tasks.replace(task, _TAKEN)) is not None:
        return Call(agent, tool, args, known or None, callbacks)
    config = _configurable()
    if _is_answered(config):
        return Call(agent, tool, args, task, callbacks)
    call = Call(agent, tool, args, None, callbacks)
    if "checkpoint_ns" in config and not config.get("__pregel_resuming"):
        call.id = task
    return call


def keep_interrupted(task: str, call: Call) -> None:
    _tasks.replace(task, call.id)
    call.is_paused = True


def _is_answered(config: Mapping[str, Any]) -> bool:
    answers = config.get("__pregel_scratchpad")
    is_given = answers is not None and (answers.resume or answers.get_null_resume(False) is not None)
    return bool(is_given or config.get("__pregel_resume_map"))


def _saver() -> tuple[Any, Any]:
    config = _configurable()
    saver = config.get("__pregel_checkpointer") if has_thread() else None
    return saver, {"configurable": {"thread_id": config.get("thread_id")}}


def _conversation_in(checkpoints: Iterable[CheckpointTuple]) -> str | None:
    return next(filter(None, (saved.checkpoint["channel_values"].get(CONVERSATION) for saved in checkpoints)), None)


def _configurable() -> Mapping[str, Any]:
    try:
        return get_config().get("configurable", {})
    except RuntimeError:
        # A tool is being run outside any graph.
        return {}
