"""The tools of the benchmark's agents."""

import os
import sqlite3
from contextlib import closing


def lookup_order(number: str) -> dict[str, int]:
    """Look up an order."""
    with closing(sqlite3.connect(os.environ["SHOP_DB"])) as database:
        (total,) = database.execute("SELECT total_pence FROM orders WHERE number = ?", [number]).fetchone()
    return {"total_pence": total}


def issue_refund(number: str, amount_pence: int) -> str:
    """Refund an order, once."""
    with closing(sqlite3.connect(os.environ["SHOP_DB"])) as database, database:
        database.execute("INSERT OR IGNORE INTO refunds VALUES (?, ?)", [number, amount_pence])
    return "Paid."
