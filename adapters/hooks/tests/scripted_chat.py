"""OpenAI's Chat Completions API, which Copilot CLI and opencode speak."""

import json
from collections.abc import Iterator
from typing import Any

from scripted import LAST_WORDS, ScriptedModel


class ChatCompletions(ScriptedModel):
    def reply(self, path: str, request: dict[str, Any]) -> Iterator[str]:
        messages = request["messages"]
        self.results |= {it["tool_call_id"]: json.dumps(it["content"]) for it in messages if it["role"] == "tool"}
        # A request with no tools asks for the conversation's title.
        prompts = json.dumps([it for it in messages if it["role"] == "user" and request.get("tools")])
        delta: dict[str, Any]
        match self.next_call(prompts):
            case call_id, tool, args:
                function = {"name": tool, "arguments": json.dumps(args)}
                call = {"index": 0, "id": call_id, "type": "function", "function": function}
                delta, reason = {"tool_calls": [call]}, "tool_calls"
            case _:
                delta, reason = {"content": LAST_WORDS}, "stop"
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
        chunk = {"id": "1", "object": "chat.completion.chunk", "model": "m", "created": 1, "choices": [choice]}
        yield f"data: {json.dumps(chunk)}"
        yield "data: [DONE]"
