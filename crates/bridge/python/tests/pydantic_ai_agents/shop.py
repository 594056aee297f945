"""The shop's books, which outlive a crash of the agent."""

import os
import sqlite3
from contextlib import closing


def pay_out(order: str, pence: int) -> str:
    with closing(sqlite3.connect(os.environ["SHOP_DB"])) as books, books:
        books.execute("INSERT INTO refunds VALUES (?, ?)", (order, pence))
    return f"Refunded {pence} pence for {order}"
