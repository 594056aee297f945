"""A hand-written loop that looks an order up in the way that its first argument names."""

import json
import os
import sys
import urllib.request
from typing import Any

import dryturn

WAY = sys.argv[1]


def post(url: str, body: object) -> Any:
    with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
        return json.load(response)


def lookup() -> Any:
    tools = os.environ["DRYTURN_TOOLS_URL"]
    if WAY == "route":
        return post(f"{tools}/v1/orders", {})
    if WAY in ("content", "structuredContent"):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "lookup"}}
        return post(os.environ["DRYTURN_MCP_URL"], request)["result"][WAY]
    if WAY in ("own", "unreported"):
        return {"id": "A-17", "note": "It leaks."}
    result = post(f"{tools}/lookup", {})
    if WAY == "note":
        return result["note"]
    return {"id": result["id"]} if WAY == "filtered" else result


def refund(pence: int) -> Any:
    return post(f"{os.environ['DRYTURN_TOOLS_URL']}/refund", {"pence": pence})


bodies: dict[str, Any] = {"lookup": dryturn.tool(lookup) if WAY == "own" else lookup, "refund": refund}
offered = [{"type": "function", "function": {"name": name}} for name in bodies]
messages: list[Any] = [{"role": "user", "content": sys.stdin.read()}]
while True:
    body = {"model": "m", "messages": messages, "tools": offered}
    message = post(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body)["choices"][0]["message"]
    if not message.get("tool_calls"):
        break
    messages.append(message)
    for call in message["tool_calls"]:
        result = bodies[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
print(message["content"])
