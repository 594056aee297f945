"""A refund desk on the standard library. An OpenAI or Anthropic SDK finds the same endpoint by itself."""

import json
import os
import sys
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

APPROVAL_ABOVE_PENCE = 2500


def tool(name: str, **properties: Any) -> Any:
    parameters = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


TOOLS = [
    tool("lookup_order", number={"type": "string"}),
    tool("issue_refund", number={"type": "string"}, amount_pence={"type": "integer"}),
]


def post(url: str, body: Any, headers: dict[str, str]) -> Any:
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    try:
        return json.load(urlopen(request))
    except HTTPError as error:
        return json.load(error)


def tell_dryturn(**line: Any) -> None:
    print(json.dumps(line), flush=True)


def ask_model(messages: list[Any]) -> Any:
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    body = {"model": "gpt-5.4-mini", "messages": messages, "tools": TOOLS}
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    return post(url, body, headers)["choices"][0]["message"]


def run_tool(call: Any) -> Any:
    name = call["function"]["name"]
    arguments = json.loads(call["function"]["arguments"])
    if name == "issue_refund" and arguments["amount_pence"] > APPROVAL_ABOVE_PENCE:
        tell_dryturn(type="review", name=name, arguments=arguments)
        decision = json.loads(input())
        if decision["kind"] == "reject":
            return "A reviewer refused this."
        # A reviewer may have edited the arguments.
        arguments = decision.get("arguments", arguments)
    headers = {}
    if name == "issue_refund":
        # Without this key, the crash sweep finds a second refund. The call's id would not do: after
        # a crash the model is asked again, and gives a new one. Here an order is refunded only once.
        headers["Idempotency-Key"] = f"refund-{quote(arguments['number'])}"
    return post(f"{os.environ['DRYTURN_TOOLS_URL']}/{name}", arguments, headers)


def answer(messages: list[Any]) -> Any:
    """Runs the tools that the model asks for, until it answers."""
    while True:
        reply = ask_model(messages)
        messages.append(reply)
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            result = json.dumps(run_tool(call))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


messages: list[Any] = [{"role": "system", "content": "Look an order up before you refund it."}]
for line in sys.stdin:
    messages.append({"role": "user", "content": json.loads(line)["text"]})
    tell_dryturn(type="answer", text=answer(messages))
