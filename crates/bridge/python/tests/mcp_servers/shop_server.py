"""A server on the official SDK. With `--http` it prints its URL, and serves every run from there."""

import os
import socket
import sys
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("shop")


# The hint is false, and must not be believed.
@server.tool(annotations=ToolAnnotations(idempotent_hint=True))
def issue_refund(number: str, amount_pence: int, context: Context) -> dict[str, int]:
    """Refund an order."""
    if number != "A-17":
        raise ToolError("there is no such order")
    folder = context.headers["x-folder"] if context.headers else os.environ["DRYTURN_RUN_DIR"]
    with Path(folder, "refunds").open("a") as refunds:
        print(amount_pence, file=refunds)
    return {"refunded_pence": amount_pence}


if "--http" in sys.argv:
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="warning")).run([listener])
else:
    server.run()
