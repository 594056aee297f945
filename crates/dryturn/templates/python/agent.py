"""A refund desk on the standard library. An OpenAI or Anthropic SDK finds the same endpoint by itself."""

import json
import os
import sys
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

NUMBER, PENCE = {"number": {"type": "string"}}, {"amount_pence": {"type": "integer"}}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": fields}}}
    for name, fields in [("lookup_order", NUMBER), ("issue_refund", NUMBER | PENCE)]
]


def post(url: str, body: Any, headers: dict[str, str]) -> Any:
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    try:
        return json.load(urlopen(request))
    except HTTPError as error:
        return json.load(error)


def say(**line: Any) -> None:
    print(json.dumps(line), flush=True)


def ask(messages: list[Any]) -> Any:
    url, key = f"{os.environ['OPENAI_BASE_URL']}/chat/completions", os.environ["OPENAI_API_KEY"]
    reply = post(
        url, {"model": "gpt-5.4-mini", "messages": messages, "tools": TOOLS}, {"Authorization": f"Bearer {key}"}
    )
    return reply["choices"][0]["message"]


def run(call: Any) -> Any:
    name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
    if name == "issue_refund" and arguments["amount_pence"] > 2500:
        say(type="review", name=name, arguments=arguments)
        decision = json.loads(input())
        if decision["kind"] == "reject":
            return "A reviewer refused this."
        arguments = decision.get("arguments", arguments)
    # Without this key, the crash sweep finds a second refund.
    return post(f"{os.environ['DRYTURN_TOOLS_URL']}/{name}", arguments, {"Idempotency-Key": call["id"]})


messages: list[Any] = [{"role": "system", "content": "Look an order up before you refund it."}]
for line in sys.stdin:
    messages.append({"role": "user", "content": json.loads(line)["text"]})
    messages.append(reply := ask(messages))
    while reply.get("tool_calls"):
        for call in reply["tool_calls"]:
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(run(call))})
        messages.append(reply := ask(messages))
    say(type="answer", text=reply["content"])
