"""What the agents here have in common: a model, and tools that write to the shop's database."""

import os
import sqlite3
from contextlib import closing

from google.adk.tools.tool_context import ToolContext

MODEL = "gemini-3.8-flash"


def look_up(order: str) -> dict[str, str]:
    """Find an order."""
    print("looking up", order)
    return {"order": order, "item": "kettle"}


def issue_refund(order: str, pence: int) -> dict[str, str]:
    """Refund an order."""
    if order == "lost":
        raise LookupError("the bank has no such payment")
    with closing(sqlite3.connect(os.environ["SHOP_DB"])) as database, database:
        database.execute("INSERT INTO refunds VALUES (?, ?)", (order, pence))
    return {"status": "refunded"}


def refund_once(order: str, pence: int, tool_context: ToolContext) -> dict[str, str]:
    """Refund an order. The call's id is the key, which is safe only if a restart keeps it."""
    with closing(sqlite3.connect(os.environ["SHOP_DB"])) as database, database:
        database.execute("INSERT OR IGNORE INTO payouts VALUES (?, ?)", (tool_context.function_call_id, pence))
    return {"status": "refunded"}
