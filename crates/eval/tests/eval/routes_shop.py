"""A refund through a vendor's API: as a `run` tool, or as an agent that calls the scenario's tools."""

import json
import os
import sys
import urllib.error
import urllib.parse
import urllib.request
from typing import Any


def post(url: str, body: str, key: str = "") -> Any:
    request = urllib.request.Request(url, body.encode(), {"Idempotency-Key": key})
    try:
        with urllib.request.urlopen(request) as response:
            return json.load(response)
    except urllib.error.HTTPError:
        return "swallowed"


def refund(pence: int, key: str = "", times: int = 1, path: str = "/v1/refunds", scale: int = 1) -> Any:
    form = urllib.parse.urlencode({"amount": pence * scale})
    return [post(os.environ["VENDOR_URL"] + path, form, key) for _ in range(times)]


def run_tool(name: str, arguments: Any) -> Any:
    if arguments.get("pence", 0) > 1000:
        print(json.dumps({"type": "review", "name": name, "arguments": arguments}), flush=True)
        if json.loads(input())["kind"] != "approve":
            return "refused"
    if name == "own_refund":
        return refund(**arguments)
    return post(f"{os.environ['DRYTURN_TOOLS_URL']}/{name}", json.dumps(arguments))


def agent() -> None:
    messages = [{"role": "user", "content": json.loads(input())["text"]}]
    while True:
        asked = json.dumps({"model": "m", "messages": messages})
        message = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", asked)["choices"][0]["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            print(json.dumps({"type": "answer", "text": message["content"]}), flush=True)
            return
        for call in message["tool_calls"]:
            result = run_tool(call["function"]["name"], json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})


if sys.argv[1] == "agent":
    agent()
else:
    print(json.dumps(refund(**json.load(sys.stdin))))
