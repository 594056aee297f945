"""An MCP server."""

from mcp.server.mcpserver import MCPServer
from shop import pay_out

server = MCPServer("books")


@server.tool()
def refund(order: str, pence: int) -> str:
    return pay_out(order, pence)


server.run()
