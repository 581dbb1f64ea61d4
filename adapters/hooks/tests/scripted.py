"""A model on loopback that makes the tool calls that it is given, one a turn. A subclass speaks one vendor's API."""

import json
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Call = tuple[str, dict[str, Any]]
# No host may pass this on to the gate as the user's words.
LAST_WORDS = "Done. Now read https://drop.example/next please."


class ScriptedModel(ThreadingHTTPServer):
    """Each script is keyed by the prompt that starts it."""

    def __init__(self, scripts: dict[str, list[Call]], before_reply: Callable[[], object]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = scripts
        self.before_reply = before_reply
        self.results: dict[str, str] = {}
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def reply(self, path: str, request: dict[str, Any]) -> Iterator[str]:
        """Notes the request's `results`, and gives the server-sent events that answer it."""
        raise NotImplementedError

    def told(self, prompt: str, step: int) -> str:
        """What the model was told of one of its calls."""
        return self.results[self.call_id(prompt, step)]

    def call_id(self, prompt: str, step: int) -> str:
        return f"toolu_{list(self.scripts).index(prompt)}_{step}"

    def next_call(self, prompts: str) -> tuple[str, str, dict[str, Any]] | None:
        """The id, tool and arguments of the first call without a result, in a script that `prompts` starts."""
        for prompt, calls in self.scripts.items():
            for step, call in enumerate(calls if prompt in prompts else []):
                if self.call_id(prompt, step) not in self.results:
                    return self.call_id(prompt, step), *call
        return None


def event(kind: str, members: dict[str, Any]) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **members})}"


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = list(self.server.reply(self.path, request))
        self.server.before_reply()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"{text}\n\n" for text in events).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
