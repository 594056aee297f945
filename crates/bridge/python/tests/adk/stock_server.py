"""An MCP server that knows what is in stock."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("stock")


@server.tool()
def stock(item: str) -> int:
    """Count an item."""
    return {"kettle": 3}[item]


@server.tool()
def price(item: str) -> int:
    """Price an item."""
    raise RuntimeError("only a stub may answer")


server.run()
