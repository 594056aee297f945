"""ADK's three ways to have a call confirmed, and an agent that uses none."""

import shop
from google.adk.agents import Agent
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext
from shop import MODEL, issue_refund, look_up

root_agent = Agent(name="desk", model=MODEL, tools=[look_up, FunctionTool(issue_refund, require_confirmation=True)])

ungated = Agent(name="desk", model=MODEL, tools=[look_up, issue_refund])


def is_large(order: str, pence: int) -> bool:
    return pence > 2500


by_amount = Agent(name="desk", model=MODEL, tools=[FunctionTool(issue_refund, require_confirmation=is_large)])


async def goodwill(order: str, tool_context: ToolContext) -> dict[str, str]:
    """Pay something for the trouble."""
    confirmation = tool_context.tool_confirmation
    if confirmation is None:
        tool_context.request_confirmation(hint="How much?", payload={"pence": 500})
        tool_context.actions.skip_summarization = True
        return {"status": "waiting for a manager"}
    if not confirmation.confirmed or confirmation.payload is None:
        return {"status": "refused"}
    return shop.issue_refund(order, confirmation.payload["pence"])


asks_inside = Agent(name="desk", model=MODEL, tools=[goodwill])
