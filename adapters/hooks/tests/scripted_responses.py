"""OpenAI's Responses API, which Codex speaks."""

import json
from collections.abc import Iterator
from typing import Any

from scripted import LAST_WORDS, ScriptedModel, event


class Responses(ScriptedModel):
    def reply(self, path: str, request: dict[str, Any]) -> Iterator[str]:
        items = request["input"]
        self.results |= {item["call_id"]: json.dumps(item["output"]) for item in items if "output" in item}
        item: dict[str, Any]
        match self.next_call(json.dumps([item for item in items if item.get("role") == "user"])):
            case call_id, "apply_patch", args:
                item = {"type": "custom_tool_call", "call_id": call_id, "name": "apply_patch", **args}
            case call_id, tool, args:
                namespace, _, name = tool.rpartition(".")
                item = {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(args)}
                item |= {"namespace": namespace} if namespace else {}
            case _:
                text = {"type": "output_text", "text": LAST_WORDS}
                item = {"type": "message", "role": "assistant", "content": [text]}
        response = {"response": {"id": f"resp_{len(self.results)}"}}
        yield event("response.created", response)
        yield event("response.output_item.done", {"item": item})
        yield event("response.completed", response)
