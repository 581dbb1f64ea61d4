"""Google's Gemini API."""

import json
from collections.abc import Iterator
from typing import Any

from scripted import LAST_WORDS, ScriptedModel


class GeminiApi(ScriptedModel):
    def reply(self, path: str, request: dict[str, Any]) -> Iterator[str]:
        parts = [part for content in request["contents"] if content["role"] == "user" for part in content["parts"]]
        for result in filter(None, (part.get("functionResponse") for part in parts)):
            # Gemini CLI may put the tool's name before the id.
            self.results[result["id"].rpartition("__")[2]] = json.dumps(result["response"])
        call = self.next_call(json.dumps([part.get("text") for part in parts]))
        part = {"functionCall": dict(zip(["id", "name", "args"], call, strict=True))} if call else {"text": LAST_WORDS}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        yield f"data: {json.dumps({'candidates': [candidate]})}"
