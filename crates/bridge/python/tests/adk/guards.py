"""A tool that calls the plain function of another, and a guard that answers in a tool's place."""

from typing import Any

from google.adk.agents import Agent
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from shop import MODEL


def issue_refund(order: str, pence: int, tool_context: ToolContext) -> str:
    """Refund an order."""
    return f"Refunded {pence}p."


ON_CANCELLING = [issue_refund]


async def cancel_order(order: str, tool_context: ToolContext) -> str:
    """Cancel an order."""
    return ON_CANCELLING[0](order, 4200, tool_context)


def cap(tool: BaseTool, args: dict[str, Any], tool_context: ToolContext) -> dict[str, str] | None:
    return {"status": "over the cap"} if args.get("pence", 0) > 5000 else None


agent = Agent(name="desk", model=MODEL, tools=[issue_refund, cancel_order], before_tool_callback=cap)


def goodwill(order: str, tool_context: ToolContext) -> str:
    """Pay something for the trouble."""
    if tool_context.tool_confirmation is None:
        tool_context.request_confirmation(hint="May I?")
        return "Waiting for a manager."
    return "Paid." if tool_context.tool_confirmation.confirmed else "Refused."


asks_inside = Agent(name="desk", model=MODEL, tools=[goodwill])
