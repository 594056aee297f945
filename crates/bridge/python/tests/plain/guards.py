"""A tool that calls the unmarked function of another, and one that asks for its own approval."""

import json
from typing import Any

from loops import ask_model, messages, show_model

import dryturn


def issue_refund(order: str, pence: int) -> str:
    """Refund an order."""
    return f"Refunded {pence}p."


ON_CANCELLING = [issue_refund]


def cancel_order(order: str) -> str:
    """Cancel an order."""
    return ON_CANCELLING[0](order, 4200)


@dryturn.tool
def goodwill(order: str) -> str:
    return "Paid." if dryturn.review("goodwill", {"order": order}).kind == "approve" else "Refused."


TOOLS: Any = {
    "issue_refund": dryturn.tool(issue_refund),
    "cancel_order": dryturn.tool(cancel_order),
    "goodwill": goodwill,
}


def agent(text: str) -> Any:
    messages.append({"role": "user", "content": text})
    while calls := (reply := ask_model()).get("tool_calls"):
        for call in calls:
            show_model(call, TOOLS[call["function"]["name"]](**json.loads(call["function"]["arguments"])))
    return reply["content"]
