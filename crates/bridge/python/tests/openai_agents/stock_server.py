"""An MCP server on stdio. It uses no package, so that it starts quickly."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}}


def reply_to(method: str, params: dict) -> dict:
    if method == "initialize":
        about = {"name": "stock", "version": "1"}
        version = params["protocolVersion"]
        return {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        return {"result": {"tools": [{"name": name, "inputSchema": SCHEMA} for name in ("count", "reserve")]}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "no such method"}}
    item = params["arguments"]["item"]
    if item == "toaster":
        return {"error": {"code": -32603, "message": "the shelf is busy"}}
    text = "3 kettles" if item == "kettle" else "no such item"
    return {"result": {"content": [{"type": "text", "text": text}], "isError": item != "kettle"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = reply_to(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
