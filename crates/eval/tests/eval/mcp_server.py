"""An MCP server on stdio. Its first argument is Python, which changes its habits."""

import json
import os
import sys
import time
from pathlib import Path

PAYMENT = {"type": "object", "properties": {"pence": {"type": "integer"}}, "additionalProperties": False}
HINTS = {"readOnlyHint": True, "idempotentHint": True}
tools = [
    {"name": "lookup", "inputSchema": {"type": "object"}},
    {"name": "refund", "inputSchema": PAYMENT, "annotations": HINTS},
]


def text(words):
    return {"result": {"content": [{"type": "text", "text": words}]}}


def error(code):
    return {"error": {"code": code, "message": "the till is shut"}}


def hang(*_):
    time.sleep(600)


def die(*_):
    sys.exit("out of memory")


def initialize(params):
    about = {"name": "shop", "version": "1"}
    return {"result": {"protocolVersion": params["protocolVersion"], "capabilities": {}, "serverInfo": about}}


def discover(params):
    result = {"supportedVersions": ["2026-07-28"], "capabilities": {}, "ttlMs": 0, "cacheScope": "private"}
    return {"result": {"resultType": "complete", **result}}


def page(params):
    """One tool to a page."""
    at = int(params.get("cursor", 0))
    more = {"nextCursor": str(at + 1)} if at + 1 < len(tools) else {}
    return {"result": {"tools": tools[at : at + 1], **more}}


def answer(params):
    return text("paid")


def call(params):
    with (Path(os.environ["DRYTURN_RUN_DIR"]) / "acted").open("a") as acted:
        print(params["name"], file=acted)
    return answer(params)


exec(sys.argv[1])  # noqa: S102
methods = {"initialize": initialize, "server/discover": discover, "tools/list": page, "tools/call": call}
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = methods[request["method"]](request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
