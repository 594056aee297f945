"""A hand-written loop, with agents that differ in their tools. Each real effect is noted in $ACTED."""

import json
import os
import sqlite3
import sys
import urllib.request
from collections.abc import Callable
from contextlib import closing
from typing import Any

import dryturn

Tools = dict[str, Callable[..., Any]]
PENCE = {"type": "object", "properties": {"pence": {"type": "integer"}}, "required": ["pence"]}


def post(variable: str, path: str, body: object) -> Any:
    with urllib.request.urlopen(f"{os.environ[variable]}/{path}", json.dumps(body).encode()) as response:
        return json.load(response)


def loop(text: str, tools: Tools, later: Tools) -> str:
    """Offers `tools`, and from its second request on `later` too."""
    messages: list[Any] = [{"role": "user", "content": text}]
    while True:
        offered = [{"type": "function", "function": {"name": name, "parameters": PENCE}} for name in tools]
        reply = post("OPENAI_BASE_URL", "chat/completions", {"model": "m", "messages": messages, "tools": offered})
        message = reply["choices"][0]["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            return str(message["content"])
        for call in message["tool_calls"]:
            result = tools[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
        tools = {**tools, **later}


def refund(pence: int) -> str:
    if not 0 < pence <= 2500:
        raise ValueError("out of range")
    with closing(sqlite3.connect(f"{os.environ['DRYTURN_RUN_DIR']}/ledger.db")) as db, db:
        db.execute("INSERT INTO refunds VALUES (?)", [pence])
    return "paid"


def mail(pence: int) -> str:
    with open(os.environ["ACTED"], "a") as acted:
        print(pence, file=acted)
    return "sent"


def desk(text: str) -> str:
    return loop(text, {"refund": dryturn.tool(refund)}, {})


def mails_later(text: str) -> str:
    return loop(text, {"refund": dryturn.tool(refund)}, {"mail": mail})


def mails_from_a_tool(text: str) -> str:
    def refund(pence: int) -> str:
        return dryturn.tool(mail)(pence=pence)

    return loop(text, {"refund": dryturn.tool(refund)}, {})


def pay(**arguments: Any) -> Any:
    return post("DRYTURN_TOOLS_URL", "pay", arguments)


if __name__ == "__main__":
    print(loop(sys.stdin.read(), {"mail": mail} if sys.argv[1:] == ["mail"] else {"pay": pay}, {}))
