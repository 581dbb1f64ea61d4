"""A loopback server with two of Stripe's tools. Usage: refunds.py LISTENING_FD LEDGER json|sse."""

import json
import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

server = MCPServer("refunds")


# As in Stripe's toolkit, the result is a JSON list in one text block.
@server.tool(structured_output=False)
def list_payment_intents() -> str:
    return json.dumps([{"id": id, "currency": "usd", "amount_received": 800} for id in ["pi_1001", "pi_1002"]])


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
