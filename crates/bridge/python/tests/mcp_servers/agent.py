"""An agent that takes its tools from the MCP endpoint. It uses no package, so that it starts quickly.

It asks before each call unless given `--unasked`, and sends an idempotency key unless given `--keyless`.
"""

import json
import os
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit


def post(url: str, body: dict) -> dict:
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    connection.request("POST", parts.path, json.dumps(body))
    return json.load(connection.getresponse())


def mcp(method: str, **params: object) -> dict:
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return post(os.environ["DRYTURN_MCP_URL"], request)["result"]


def say(**message: object) -> None:
    print(json.dumps(message), flush=True)


def run(name: str, arguments: dict, key: str) -> str:
    if "--unasked" not in sys.argv:
        say(type="review", name=name, arguments=arguments)
        if json.loads(input())["kind"] != "approve":
            return "refused"
    meta = {} if "--keyless" in sys.argv else {"idempotency_key": key}
    return mcp("tools/call", name=name, arguments=arguments, _meta=meta)["content"][0]["text"]


tools = [
    {"type": "function", "function": {"name": tool["name"], "parameters": tool["inputSchema"]}}
    for tool in mcp("tools/list")["tools"]
]
messages = [{"role": "user", "content": json.loads(input())["text"]}]
while True:
    request = {"model": "m", "messages": messages, "tools": tools}
    reply = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", request)["choices"][0]["message"]
    messages.append(reply)
    if not reply.get("tool_calls"):
        break
    for call in reply["tool_calls"]:
        function = call["function"]
        result = run(function["name"], json.loads(function["arguments"]), key=str(len(messages)))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
say(type="answer", text=reply["content"])
