"""A refund desk, in the form of the SDK's guide to approvals."""

import os
import sqlite3
from contextlib import closing

from agents import Agent, function_tool


def pay(number: str, amount_pence: int) -> str:
    if number == "B-99":
        raise RuntimeError("the card has expired")
    with closing(sqlite3.connect(os.environ["SHOP_DB"])) as db, db:
        db.execute("INSERT INTO refunds VALUES (?, ?)", (number, amount_pence))
    return f"Refunded order {number}."


async def is_large(_context, arguments, _call_id) -> bool:
    return arguments["amount_pence"] > 2500


@function_tool(needs_approval=is_large)
def issue_refund(number: str, amount_pence: int) -> str:
    """Pays money back for an order."""
    print("paying", number)
    return pay(number, amount_pence)


agent = Agent(name="Refunds", instructions="You handle refunds.", tools=[issue_refund])
ungated = agent.clone(tools=[function_tool(pay, name_override="issue_refund")])
