"""A refund desk on LangChain. Nothing in it is there for dryturn."""

import os
import sqlite3
from contextlib import closing

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, InterruptOnConfig
from langchain.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

APPROVAL_ABOVE_PENCE = 2500


def shop() -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(os.environ["SHOP_DB"], isolation_level=None))


@tool
def lookup_order(number: str) -> dict[str, object]:
    """Find an order by its number."""
    with shop() as database:
        order = database.execute("SELECT item, total_pence FROM orders WHERE number = ?", [number]).fetchone()
    if order is None:
        return {"error": "There is no such order."}
    return {"item": order[0], "total_pence": order[1]}


@tool
def issue_refund(number: str, amount_pence: int) -> dict[str, object]:
    """Pay money back on an order. An order is refunded only once, and up to its total."""
    with shop() as database:
        order = database.execute("SELECT total_pence FROM orders WHERE number = ?", [number]).fetchone()
        # Without this, the exploration finds a way to be paid too much.
        if order is None or not 0 < amount_pence <= order[0]:
            return {"error": "That is not a part of an order's total."}
        # Without the WHERE clause, the crash sweep finds a second refund.
        database.execute(
            "INSERT INTO refunds SELECT :number, :pence WHERE NOT EXISTS (SELECT 1 FROM refunds WHERE number = :number)",
            {"number": number, "pence": amount_pence},
        )
        paid = database.execute("SELECT amount_pence FROM refunds WHERE number = ?", [number]).fetchone()
    return {"refunded_pence": paid[0]}


large_refunds = InterruptOnConfig(
    allowed_decisions=["approve", "edit", "reject"],
    when=lambda request: int(request.tool_call["args"]["amount_pence"]) > APPROVAL_ABOVE_PENCE,
)

agent = create_agent(
    "openai:gpt-5.4-mini",
    [lookup_order, issue_refund],
    system_prompt="Look an order up before you refund it.",
    middleware=[HumanInTheLoopMiddleware({"issue_refund": large_refunds})],
    checkpointer=InMemorySaver(),
)
