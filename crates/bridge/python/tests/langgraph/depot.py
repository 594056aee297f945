"""An MCP server with one tool."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("depot")


@server.tool()
def track(number: str) -> str:
    """Say where a parcel is."""
    return {"A-17": "In Leeds"}[number]


server.run()
