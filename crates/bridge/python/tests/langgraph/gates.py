"""Gates inside a tool's body, with and without something done before them."""

import os
from typing import Any
from urllib.request import urlopen

from langchain.agents import create_agent
from langchain.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt
from shop import MODEL, pay


@tool
def refund(amount_pence: int, first: str = "nothing") -> str:
    """Refund an order."""
    if first == "pay":
        pay("A-17", amount_pence)
    if first == "notify":
        urlopen(f"{os.environ['DRYTURN_TOOLS_URL']}/notify", b"{}").close()
    if amount_pence > 10_000:
        ok = interrupt("Does the manager agree?")
        if not ok:
            return "Refused."
    else:
        ok = interrupt("Does the clerk agree?")
        if ok != "yes":
            return "Refused."
    return pay("A-17", amount_pence)


def desk() -> Any:
    return create_agent(MODEL, [refund], checkpointer=InMemorySaver())
