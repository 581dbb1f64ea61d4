"""What a LangChain tool is given and what it returns, as the tool itself sees them."""

import functools
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.tools import BaseTool, base
from langgraph.types import Command
from pydantic import BaseModel, ValidationError

from ._call import Call
from ._errors import unsupported
from ._methods import wrap_method
from ._wrappers import Parts

# Members of a text block that say nothing to the model.
_BLOCK_METADATA = {"id", "index", "cache_control"}


class _Original(NamedTuple):
    """What a tool returned, which LangChain or `ToolNode` may go on to print as a string."""

    # Kept so that no other object gets its id.
    message: ToolMessage
    content: object
    is_blocks: bool


# The tool that is starting, which a callback is not given.
starting: ContextVar[BaseTool | None] = ContextVar("remit_tool", default=None)
# Those of the tools beneath a gated call, by their messages' ids.
originals: ContextVar[dict[int, _Original] | None] = ContextVar("remit_originals", default=None)


@functools.cache
def install() -> None:
    if not hasattr(base, "_format_output"):
        raise unsupported("langchain", "it has no `_format_output`")
    base._format_output = functools.partial(_format_output, base._format_output)
    wrap_method(BaseTool, "run", _run)
    wrap_method(BaseTool, "arun", _arun)


def arguments(tool: BaseTool | None, given: dict[str, Any]) -> dict[str, Any]:
    """What the tool will see once its schema has coerced the model's arguments and filled in the defaults."""
    if tool is None:
        return given
    # The first has the tool's validators, but cannot be met here if LangChain injects arguments.
    for schema in (tool.args_schema, tool.tool_call_schema):
        if isinstance(schema, type) and issubclass(schema, BaseModel) and schema.model_fields:
            with suppress(ValidationError):
                coerced = dict(schema.model_validate(given))
                shown = tool.args
                return given | {key: value for key, value in coerced.items() if key in shown and value is not None}
    return given


def note(call: Call, reply: object) -> None:
    match reply:
        case ToolMessage():
            _add_message(call.parts, reply)
            if reply.status == "error":
                call.outcome = "unknown"
        case BaseMessage():
            call.parts.add_beside(reply.content)
        case Command(update=dict(update)):
            messages = update.get("messages", [])
            for message in messages if isinstance(messages, list) else [messages]:
                note(call, message)
        case {"role": "tool", "content": content} | {"type": "tool", "content": content}:
            _add_content(call.parts, content)
        case [_, *_] if all(isinstance(item, (ToolMessage, Command)) for item in reply):
            for item in reply:
                note(call, item)
        case _:
            call.parts.add(reply)


def _add_message(parts: Parts, message: ToolMessage) -> None:
    original = (originals.get() or {}).pop(id(message), None)
    content = original.content if original else message.content
    match message.artifact:
        # An MCP tool's.
        case {"structured_content": structured, **others} if not others and isinstance(content, list):
            parts.add_mcp({"content": list(map(_block, content)), "structuredContent": structured})
            return
    if original and not original.is_blocks:
        parts.add(content)
    else:
        _add_content(parts, content)
    parts.add_unseen(message.artifact)


def _add_content(parts: Parts, content: object) -> None:
    if not isinstance(content, list):
        parts.add(content)
        return
    for block in content:
        match block:
            case {"type": "json", "json": json, **others} if others.keys() <= _BLOCK_METADATA:
                parts.add(json)
            case _:
                parts.add_block(_block(block))


def _block(block: object) -> object:
    """As MCP writes it."""
    match block:
        case str():
            return {"type": "text", "text": block}
        case {"type": "text", **members}:
            return {"type": "text"} | {key: value for key, value in members.items() if key not in _BLOCK_METADATA}
    return block


def _format_output(original: Any, content: object, *args: Any, **kwargs: Any) -> Any:
    output = original(content, *args, **kwargs)
    kept = originals.get()
    if kept is not None and isinstance(output, ToolMessage) and output is not content:
        is_blocks = isinstance(output.content, list)
        kept[id(output)] = _Original(output, output.content if is_blocks else content, is_blocks)
    return output


def _run(tool: BaseTool, original: Any, /, *args: Any, **kwargs: Any) -> Any:
    outer = starting.set(tool)
    try:
        return original(tool, *args, **kwargs)
    finally:
        starting.reset(outer)


async def _arun(tool: BaseTool, original: Any, /, *args: Any, **kwargs: Any) -> Any:
    outer = starting.set(tool)
    try:
        return await original(tool, *args, **kwargs)
    finally:
        starting.reset(outer)
