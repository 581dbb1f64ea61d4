"""A loopback server that signs its users in, and can resume a stream. Usage: accounts.py LISTENING_FD LOG."""

import asyncio
import secrets
import socket
import sys
import time

import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import (
    AuthSettings,
    ClientRegistrationOptions,
    RevocationOptions,
)
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http import EventMessage, EventStore
from mcp.shared.auth import OAuthToken

LISTENER = socket.socket(fileno=int(sys.argv[1]))
ORIGIN = f"http://127.0.0.1:{LISTENER.getsockname()[1]}"


def log(event):
    with open(sys.argv[2], "a") as file:
        print(event, file=file)


class Accounts:
    """Says yes to every sign-in. The library checks PKCE, the redirect address and the scopes."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code, asked = secrets.token_hex(), params.model_dump(exclude={"state"})
        self.codes[code] = AuthorizationCode(code=code, client_id=client.client_id, expires_at=time.time() + 60, **asked)
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        log("signed in")
        return self.issue(authorization_code)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.pop(refresh_token, None)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        log("refreshed")
        return self.issue(refresh_token)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def issue(self, grant):
        assert grant.resource == f"{ORIGIN}/mcp"
        access, refresh = secrets.token_hex(), secrets.token_hex()
        granted = grant.model_dump(include={"client_id", "scopes", "resource"})
        self.access[access] = AccessToken(token=access, **granted)
        self.refresh[refresh] = RefreshToken(token=refresh, **granted)
        return OAuthToken(access_token=access, refresh_token=refresh, scope=" ".join(grant.scopes))


class Events(EventStore):
    def __init__(self):
        self.events = []

    async def store_event(self, stream_id, message):
        self.events.append((stream_id, message))
        return str(len(self.events) - 1)

    async def replay_events_after(self, last_event_id, send_callback):
        log("resumed")
        wanted = self.events[int(last_event_id)][0]
        for number, (stream, message) in list(enumerate(self.events))[int(last_event_id) + 1 :]:
            if stream == wanted and message:
                await send_callback(EventMessage(message, str(number)))
        return wanted


accounts = Accounts()
settings = AuthSettings(
    issuer_url=ORIGIN,
    resource_server_url=f"{ORIGIN}/mcp",
    required_scopes=["notes"],
    validate_token_resource=True,
    client_registration_options=ClientRegistrationOptions(enabled=True, default_scopes=["notes"]),
    revocation_options=RevocationOptions(enabled=True),
)
server = MCPServer("accounts", auth_server_provider=accounts, auth=settings)


@server.tool()
def show_header(context: Context) -> str:
    return context.request_context.request.headers["authorization"]


@server.tool()
def expire() -> str:
    for token in accounts.access.values():
        token.expires_at = 1
    return "expired"


@server.tool()
async def break_stream(context: Context) -> str:
    log("ran")
    await context.close_sse_stream()
    await asyncio.sleep(0.2)
    return "whole"


app = server.streamable_http_app(event_store=Events(), retry_interval=50)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([LISTENER])
