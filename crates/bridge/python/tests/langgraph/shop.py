"""The tools of a shop, which pay refunds into the database that SHOP_DB names."""

import os
import sqlite3
from contextlib import closing

from langchain.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver

MODEL = "openai:gpt-5.4-mini"
PRICES = {"A-17": 4200, "B-2": 900}


def pay(number: str, amount_pence: int, key: str | None = None) -> str:
    """Pays a refund, unless one with the same key has been paid."""
    with closing(sqlite3.connect(os.environ["SHOP_DB"])) as database, database:
        database.execute("INSERT OR IGNORE INTO refunds VALUES (?, ?, ?)", (number, amount_pence, key))
    return f"Refunded {amount_pence}p."


def stored_checkpoints() -> SqliteSaver:
    return SqliteSaver(sqlite3.connect(os.environ["CHECKPOINTS_DB"], check_same_thread=False))


@tool
def look_up_order(number: str) -> dict[str, int]:
    """Look up an order."""
    return {"total_pence": PRICES[number]}


@tool
def issue_refund(number: str, amount_pence: int) -> str:
    """Refund an order."""
    return pay(number, amount_pence)
