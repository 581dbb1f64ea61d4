"""A stdio server that gives one record in each of the library's wrappers."""

import json

from mcp.server.mcpserver import MCPServer
from mcp.types import EmbeddedResource, TextResourceContents

server = MCPServer("crm")
RECORD = {"name": "Ann", "card": "4000123456789010"}


@server.tool()
def profile_text() -> str:
    return json.dumps(RECORD)


@server.tool()
def profile_list() -> list[dict[str, str]]:
    return [RECORD]


@server.tool(structured_output=False)
def profile_resource() -> EmbeddedResource:
    return EmbeddedResource(type="resource", resource=TextResourceContents(uri="crm://ann", text=json.dumps(RECORD)))


@server.tool()
def mail(body: str) -> str:
    return body


server.run()
