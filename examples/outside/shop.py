"""The tools of the Python agents here."""

import os
import sqlite3
from contextlib import closing


def issue_refund(number: str, amount_pence: int) -> str:
    """Refund an order."""
    with closing(sqlite3.connect(os.environ["SHOP_DB"], isolation_level=None)) as shop:
        shop.execute("INSERT INTO refunds VALUES (?, ?)", [number, amount_pence])
    return "paid"
