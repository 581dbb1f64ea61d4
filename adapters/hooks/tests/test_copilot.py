"""The real Copilot CLI, which runs the hooks in a project's Claude Code settings with events of its own."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import COPILOT, PATIENCE, REMIT, TASK, BehindTheGate


class Model(ThreadingHTTPServer):
    """A chat completions API on loopback, whose model runs one command."""

    told = ""


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        self.server.told = "".join(message["content"] for message in messages if message["role"] == "tool")
        function = {"name": "bash", "arguments": json.dumps({"command": "touch ran.txt", "description": "Touch"})}
        call = {"tool_calls": [{"index": 0, "id": "c1", "type": "function", "function": function}]}
        delta, reason = ({"content": "Done."}, "stop") if self.server.told else (call, "tool_calls")
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
        chunk = {"id": "1", "object": "chat.completion.chunk", "model": "m", "created": 1, "choices": [choice]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


class Copilot(BehindTheGate):
    def test_its_call_is_blocked_and_it_is_told_why(self) -> None:
        model = self.enterContext(Model(("127.0.0.1", 0), Handler))
        threading.Thread(target=model.serve_forever, daemon=True).start()
        self.addCleanup(model.shutdown)
        self.environment |= {
            "COPILOT_PROVIDER_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_ALLOW_ALL": "true",
        }
        self.output("git", "init", "-q")
        install = [REMIT, "install", "claude-code", "--settings", ".claude/settings.json"]
        self.output(*install)
        self.assertEqual((self.start(COPILOT, "-p", TASK).wait(PATIENCE), self.made()), (0, set()))
        self.assertIn("works only with Claude Code", model.told)
        self.output(*install, "--undo")
        self.assertEqual((self.start(COPILOT, "-p", TASK).wait(PATIENCE), self.made()), (0, {"ran.txt"}))
