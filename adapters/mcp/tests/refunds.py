"""A loopback server with Stripe's refund tool. Usage: refunds.py LISTENING_FD LEDGER json|sse."""

import json
import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

server = MCPServer("refunds")


# Stripe asks for no header. With one, the library checks that the proxy's agrees with the body.
@server.tool()
def create_refund(
    payment_intent: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Payment"})],
    context: Context,
    amount: int | None = None,
) -> str:
    headers = context.request_context.request.headers
    with open(sys.argv[2], "a") as ledger:
        print(json.dumps([amount or "everything", headers["authorization"], "mcp-session-id" in headers]), file=ledger)
    return payment_intent


app = server.streamable_http_app(json_response=sys.argv[3] == "json")
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([socket.socket(fileno=int(sys.argv[1]))])
