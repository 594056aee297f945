"""A tool that calls the plain function of another, and a guard that answers in a tool's place."""

from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain.messages import ToolMessage
from langchain.tools import ToolRuntime
from shop import MODEL


def issue_refund(order: str, pence: int, runtime: ToolRuntime) -> str:
    """Refund an order."""
    return f"Refunded {pence}p."


ON_CANCELLING = [issue_refund]


def cancel_order(order: str, runtime: ToolRuntime) -> str:
    """Cancel an order."""
    return ON_CANCELLING[0](order, 4200, runtime)


@wrap_tool_call
def cap(request: Any, handler: Any) -> Any:
    if request.tool_call["args"].get("pence", 0) > 5000:
        return ToolMessage("over the cap", tool_call_id=request.tool_call["id"])
    return handler(request)


agent = create_agent(MODEL, [issue_refund, cancel_order], middleware=[cap])
