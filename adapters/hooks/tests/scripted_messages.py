"""Anthropic's Messages API, which Claude Code speaks."""

import json
from collections.abc import Iterator
from typing import Any

from scripted import LAST_WORDS, ScriptedModel, event


class Messages(ScriptedModel):
    was_notified = False

    def reply(self, path: str, request: dict[str, Any]) -> Iterator[str]:
        messages = request.get("messages", [])
        self.was_notified |= "</task-notification>" in json.dumps(messages[1:])
        for message in messages:
            for block in message["content"]:
                if isinstance(block, dict) and block["type"] == "tool_result":
                    self.results[block["tool_use_id"]] = json.dumps(block.get("content"))
        prompts = json.dumps([message for message in messages if message["role"] == "user"])
        if request.get("tools") and (call := self.next_call(prompts)):
            start, stop = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
        else:
            start, stop = {"type": "text", "text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": LAST_WORDS}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{start.get('id', len(self.results))}", "type": "message", "role": "assistant"}
        yield event("message_start", {"message": {**message, "model": request["model"], "content": [], "usage": usage}})
        yield event("content_block_start", {"index": 0, "content_block": start})
        yield event("content_block_delta", {"index": 0, "delta": delta})
        yield event("content_block_stop", {"index": 0})
        yield event("message_delta", {"delta": {"stop_reason": stop}, "usage": usage})
        yield event("message_stop", {})
