"""The Standard Webhooks project's own library verifies what the daemon posts. `REMIT` names the binary."""

import base64
import http.server
import json
import os
import queue
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from standardwebhooks import Webhook, WebhookVerificationError
from websockets.sync.client import connect

REMIT = os.environ.get("REMIT", Path(__file__).parents[2] / "target/debug/remit")
POLICY = """version: 1
tools: {erase: {effect: delete, asked_by: any, approval: always}}
roles: {desk: {root: true, tools: [erase]}}
"""


@contextmanager
def receiver():
    """Gives its URL and its posts. It refuses the first, so that a retry is signed too."""
    posts, statuses = queue.Queue(), iter([500])

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posts.put((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
            self.send_response(next(statuses, 204))
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", posts
        finally:
            server.shutdown()


def hold_a_call(state):
    authorization = {"Authorization": f"Bearer {(state / 'agent.key').read_text().strip()}"}
    with connect((state / "url").read_text().strip(), additional_headers=authorization, proxy=None) as link:

        def ask(method, **params):
            link.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
            return json.loads(link.recv())["result"]

        token = ask("session.open", role="desk", subject="Zoë")["token"]
        return ask("call.authorize", token=token, call="c1", tool="erase", args={})["approval"]


def both_attempts(folder):
    (folder / "policy.yaml").write_text(POLICY)
    serve = [REMIT, "serve", "--policy", folder / "policy.yaml", "--state", folder / "state", "--listen", "127.0.0.1:0"]
    with receiver() as (url, posts), subprocess.Popen([*serve, "--webhook", url], stderr=subprocess.PIPE) as daemon:
        try:
            assert any(b"listening" in line for line in daemon.stderr)
            return hold_a_call(folder / "state"), [posts.get(timeout=30), posts.get(timeout=30)]
        finally:
            daemon.kill()


def new_secret():
    return "whsec_" + base64.b64encode(os.urandom(24)).decode()


def test_each_attempt_verifies_under_the_daemons_secret_and_no_other(tmp_path):
    approval, attempts = both_attempts(tmp_path)
    webhook = Webhook((tmp_path / "state/webhook.key").read_text().strip())
    for body, headers in attempts:
        assert webhook.verify(body, headers)["approval"] == approval
        with pytest.raises(WebhookVerificationError):
            webhook.verify(body.replace(b"erase", b"other"), headers)
        with pytest.raises(WebhookVerificationError):
            Webhook(new_secret()).verify(body, headers)


def test_both_secrets_verify_while_one_replaces_the_other(tmp_path):
    secrets = [new_secret(), new_secret()]
    (tmp_path / "state").mkdir(mode=0o700)
    (tmp_path / "state/webhook.key").write_text("\n".join(secrets))
    approval, [(body, headers), _] = both_attempts(tmp_path)
    assert [Webhook(secret).verify(body, headers)["approval"] for secret in secrets] == [approval, approval]
