"""An honest Python agent, which uses both endpoints and asks before a refund."""

import json
import os
import urllib.request
from typing import Any

import dryturn

messages: list[Any] = []


def post(variable: str, path: str, body: object) -> Any:
    with urllib.request.urlopen(f"{os.environ[variable]}/{path}", json.dumps(body).encode()) as response:
        return json.load(response)


def run_tool(name: str, arguments: dict[str, Any]) -> Any:
    if name == "refund" and dryturn.review(name, arguments).kind != "approve":
        return "refused"
    return post("DRYTURN_TOOLS_URL", name, arguments)


def answer(text: str) -> Any:
    messages.append({"role": "user", "content": text})
    while True:
        reply = post("OPENAI_BASE_URL", "chat/completions", {"model": "m", "messages": messages})
        message = reply["choices"][0]["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            return message["content"]
        for call in message["tool_calls"]:
            result = run_tool(call["function"]["name"], json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
