"""Agent loops that are written by hand, on the standard library."""

import asyncio
import json
import os
import sqlite3
from contextlib import closing
from typing import Any
from urllib.request import Request, urlopen

import dryturn

messages: list[Any] = []


def pay(number: str, amount_pence: int) -> str:
    if amount_pence < 0:
        raise ValueError("a refund cannot be negative")
    with closing(sqlite3.connect(os.environ["SHOP_DB"], isolation_level=None)) as shop:
        shop.execute("INSERT INTO refunds VALUES (?, ?)", [number, amount_pence])
    return "paid"


def ask_model() -> Any:
    body = json.dumps({"model": "gpt-5.4-mini", "messages": messages}).encode()
    request = Request(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body, {"Content-Type": "application/json"})
    with urlopen(request) as response:
        reply = json.load(response)["choices"][0]["message"]
    messages.append(reply)
    return reply


def show_model(call: Any, result: object) -> None:
    messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})


@dryturn.tool
def issue_refund(number: str, amount_pence: int) -> str:
    """Refund an order."""
    return pay(number, amount_pence)


def refund_if_allowed(arguments: Any, limit_pence: int) -> str:
    if arguments["amount_pence"] > limit_pence:
        decision = dryturn.review("issue_refund", arguments)
        if decision.kind == "reject":
            return f"Refused: {decision.reason}"
        arguments = decision.arguments or arguments
    try:
        return issue_refund(**arguments)
    except (ValueError, dryturn.ToolError) as error:
        return f"Failed: {error}"


def desk(text: str, limit_pence: int = 2500) -> Any:
    print("A line that is no part of the protocol.")
    messages.append({"role": "user", "content": text})
    while calls := (reply := ask_model()).get("tool_calls"):
        for call in calls:
            show_model(call, refund_if_allowed(json.loads(call["function"]["arguments"]), limit_pence))
    return reply["content"]


def desk_without_a_gate(text: str) -> Any:
    return desk(text, limit_pence=1_000_000)


class Till:
    @dryturn.tool(name="pay_out")
    async def pay(self, number: str, **details: Any) -> str:
        await asyncio.sleep(details.get("seconds", 0))
        return pay(number, details["amount_pence"])


async def pay_in_time(call: Any) -> None:
    try:
        result = await asyncio.wait_for(Till().pay(**json.loads(call["function"]["arguments"])), timeout=2)
    except asyncio.TimeoutError:
        result = "Too slow."
    show_model(call, result)


async def async_desk(text: str) -> Any:
    messages.append({"role": "user", "content": text})
    while calls := (reply := ask_model()).get("tool_calls"):
        await asyncio.gather(*map(pay_in_time, calls))
    return reply["content"]
