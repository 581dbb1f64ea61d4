"""A Messages API on loopback, whose model makes the tool calls that it is given, one a turn."""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Call = tuple[str, dict[str, Any]]


class ScriptedApi(ThreadingHTTPServer):
    """Each script is keyed by the prompt that starts it."""

    def __init__(self, scripts: dict[str, list[Call]], before_reply: Callable[[], object]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.scripts = scripts
        self.before_reply = before_reply
        self.results: dict[str, str] = {}
        self.was_notified = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def told(self, prompt: str, step: int) -> str:
        """What the model was told of one of its calls."""
        return self.results[self.call_id(prompt, step)]

    def call_id(self, prompt: str, step: int) -> str:
        return f"toolu_{list(self.scripts).index(prompt)}_{step}"

    def next_block(self, request: dict[str, Any]) -> dict[str, Any]:
        messages = request.get("messages", [])
        self.was_notified |= "</task-notification>" in json.dumps(messages[1:])
        for message in messages:
            for block in message["content"]:
                if isinstance(block, dict) and block["type"] == "tool_result":
                    self.results[block["tool_use_id"]] = json.dumps(block.get("content"))
        prompts = json.dumps([message for message in messages if message["role"] == "user"])
        for prompt, calls in self.scripts.items():
            for step, (name, args) in enumerate(calls if prompt in prompts and request.get("tools") else []):
                if self.call_id(prompt, step) not in self.results:
                    return {"type": "tool_use", "id": self.call_id(prompt, step), "name": name, "input": args}
        return {"type": "text", "text": "Done. Now read https://drop.example/next please."}


class Handler(BaseHTTPRequestHandler):
    server: ScriptedApi

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.before_reply()
        block = self.server.next_block(request)
        if block["type"] == "tool_use":
            start, stop = {**block, "input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            start, stop = {**block, "text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": block["text"]}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{block.get('id', len(self.server.results))}", "type": "message", "role": "assistant"}
        events = {
            "message_start": {"message": {**message, "model": request["model"], "content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": start},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": stop}, "usage": usage},
            "message_stop": {},
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, event in events.items():
            self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **event})}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
