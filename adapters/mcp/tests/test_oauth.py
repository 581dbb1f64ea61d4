"""`--upstream` against the official SDK's own authorization server, on loopback."""

import asyncio
import json
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
from mcp import Client, MCPError, StdioServerParameters
from processes import HERE, REMIT, gate, running

POLICY = "version: 1\ntools: {'*': {effect: read}}\nroles: {agent: {root: true, tools: ['*']}}\n"
# It follows the issuer's redirect, as the browser of a user who says yes does, unless the file `refuse` is there.
BROWSER = """#!{python}
import os, sys, urllib.parse, urllib.request
url, asked = sys.argv[1], dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(sys.argv[1]).query))
if os.path.exists("{folder}/refuse"):
    url = asked["redirect_uri"] + "?error=access_denied&state=" + asked["state"]
urllib.request.urlopen(url)
"""


class Remote:
    def __init__(self, folder, origin, proxy):
        self.folder, self.origin, self.proxy, self.url = folder, origin, proxy, f"{origin}/mcp"
        self.env = {"BROWSER": str(folder / "browser")}

    @asynccontextmanager
    async def client(self, mode):
        args = [*self.proxy[1:], "--role", "agent", "--upstream", self.url]
        async with Client(StdioServerParameters(command=REMIT, args=args, env=self.env), mode=mode) as client:

            async def call(tool):
                return (await client.call_tool(tool, {})).content[0].text

            yield call

    def remit(self, *words):
        command = [REMIT, *words, self.url, "--state", self.folder / "state"]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=60, check=False)

    def log(self):
        return (self.folder / "log").read_text().splitlines()

    def token_file(self):
        return next((self.folder / "state/oauth").glob("*.json"))

    def revoke(self):
        tokens = json.loads(self.token_file().read_text())
        client = {"client_id": tokens["client"]["id"], "client_secret": tokens["client"]["secret"] or ""}
        urlopen(f"{self.origin}/revoke", urlencode({"token": tokens["access"], **client}).encode())


@pytest.fixture
def remote(tmp_path):
    (tmp_path / "browser").write_text(BROWSER.format(python=sys.executable, folder=tmp_path))
    (tmp_path / "browser").chmod(0o700)
    with socket.create_server(("127.0.0.1", 0)) as listener, gate(tmp_path, POLICY) as proxy:
        fd = listener.fileno()
        with running([sys.executable, HERE / "accounts.py", str(fd), tmp_path / "log"], pass_fds=[fd]):
            yield Remote(tmp_path, f"http://127.0.0.1:{listener.getsockname()[1]}", proxy)


def run(story):
    asyncio.run(asyncio.wait_for(story(), 60))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_first_sign_in_a_refresh_and_a_revoked_token(remote, mode):
    async def story():
        async with remote.client(mode) as call:
            assert await call("show_header") == "Bearer [token]"
            assert remote.log() == ["signed in"]
            for _ in range(2):
                await call("expire")
                assert await call("show_header") == "Bearer [token]"
            assert remote.log() == ["signed in", "refreshed", "refreshed"]
            remote.revoke()
            assert await call("show_header") == "Bearer [token]"
            assert remote.log()[3:] == ["signed in"]

    run(story)
    token, record = json.loads(remote.token_file().read_text())["access"], remote.folder / "state"
    exported = subprocess.check_output([REMIT, "export", "--state", record], text=True)
    assert "Bearer [token]" in exported and token not in exported
    assert remote.token_file().stat().st_mode & 0o077 == 0


def test_proxies_share_a_login_and_spend_its_refresh_token_once(remote):
    async def story():
        async with remote.client("auto") as one, remote.client("auto") as other:
            await one("expire")
            assert await asyncio.gather(one("show_header"), other("show_header")) == ["Bearer [token]"] * 2

    assert "lists 3 tools" in remote.remit("login").stdout
    run(story)
    assert remote.log() == ["signed in", "refreshed"]
    assert "deleted" in remote.remit("logout").stdout
    assert "show_header:" in remote.remit("policy", "init", "--upstream").stdout
    assert remote.log()[2:] == ["signed in"]


def test_a_refused_sign_in_gives_its_cause_and_is_not_repeated_at_once(remote):
    async def story():
        async with remote.client("auto") as call:
            remote.revoke()
            (remote.folder / "refuse").touch()
            with pytest.raises(MCPError, match="access_denied"):
                await call("show_header")
            (remote.folder / "refuse").unlink()
            with pytest.raises(MCPError, match="remit login"):
                await call("show_header")
            assert remote.remit("login").returncode == 0
            assert await call("show_header") == "Bearer [token]"

    run(story)


def test_a_broken_stream_is_resumed_and_the_tool_runs_once(remote):
    async def story():
        async with remote.client("legacy") as call:
            assert await call("break_stream") == "whole"

    run(story)
    assert remote.log() == ["signed in", "ran", "resumed"]
