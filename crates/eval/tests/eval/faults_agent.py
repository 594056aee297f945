"""Calls each tool that its model asks for, in the way that its first argument names, and tries twice."""

import http.client
import json
import os
import sys
import urllib.request
from typing import Any

WAY = sys.argv[1]
KEY = sys.argv[2] if len(sys.argv) > 2 else ""


def post(url: str, body: Any, timeout: float | None = None) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Idempotency-Key": KEY})
    with urllib.request.urlopen(request, timeout=timeout) as response:
        return json.load(response)


def call(name: str, arguments: Any) -> Any:
    # Only a test of `hang` gives a timeout, so that a slow machine fails no other.
    timeout = arguments.get("timeout")
    if WAY != "mcp":
        path = "v1/refunds" if WAY in ("route", "tool") else name
        return post(f"{os.environ['DRYTURN_TOOLS_URL']}/{path}", arguments, timeout)
    params = {"name": name, "arguments": arguments, "_meta": {"idempotency_key": KEY}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    result = post(os.environ["DRYTURN_MCP_URL"], request, timeout)["result"]
    if result["isError"]:
        raise OSError(result["content"][0]["text"])
    return result


def try_twice(name: str, arguments: Any) -> list[str]:
    errors = []
    for _ in range(2):
        try:
            call(name, arguments)
        except (OSError, http.client.HTTPException) as error:
            errors.append(f"{type(error).__name__}: {error}")
        else:
            break
    return errors


def converse() -> list[str]:
    messages = [{"role": "user", "content": input()}]
    errors = []
    while True:
        reply = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", {"model": "m", "messages": messages})
        messages.append(message := reply["choices"][0]["message"])
        if not message.get("tool_calls"):
            return errors
        for asked in message["tool_calls"]:
            errors += try_twice(asked["function"]["name"], json.loads(asked["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": asked["id"], "content": "done"})


print("errors:", *(try_twice("", json.load(sys.stdin)) if WAY == "tool" else converse()))
