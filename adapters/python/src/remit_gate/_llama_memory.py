"""Which conversation a LlamaIndex context belongs to."""

import weakref
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import Memory
from llama_index.core.memory.types import BaseChatStoreMemory
from workflows import Context

from ._conversations import new_name

_CONVERSATION = "remit_conversation"

# The conversation of each memory that has no chat store, by its id.
_names: dict[int, str] = {}


async def conversation_of(ctx: Context) -> str:
    """A context and a memory can each be saved without the other, so the name is kept in both."""
    name: str | None = await ctx.store.get(_CONVERSATION, default=None)
    if name is None:
        name = await _name_in(await ctx.store.get("memory"))
        await ctx.store.set(_CONVERSATION, name)
    return name


async def _name_in(memory: Any) -> str:
    """The name is a message under a key of its own in the memory's store, so the model is never shown it."""
    memory = getattr(memory, "primary_memory", memory)
    read: Any
    add: Any
    if isinstance(memory, Memory):
        key, read, add = memory.session_id, memory.sql_store.get_messages, memory.sql_store.add_message
    elif isinstance(memory, BaseChatStoreMemory):
        key, read, add = memory.chat_store_key, memory.chat_store.aget_messages, memory.chat_store.async_add_message
    else:
        if id(memory) not in _names:
            weakref.finalize(memory, _names.pop, id(memory), None)
        return _names.setdefault(id(memory), new_name())
    key = f"{_CONVERSATION}:{key}"
    if not await read(key):
        await add(key, ChatMessage(new_name(), role="system"))
    # Of two runs that add one at once, both take the first.
    return str((await read(key))[0].content)
