"""A tool that calls the plain function of another, and a guard that answers in a tool's place."""

import json
from typing import Any

from agents import Agent, RunContextWrapper, ToolGuardrailFunctionOutput, function_tool, tool_input_guardrail


def issue_refund(ctx: RunContextWrapper[object], order: str, pence: int) -> str:
    """Refund an order."""
    return f"Refunded {pence}p."


ON_CANCELLING = [issue_refund]


async def cancel_order(ctx: RunContextWrapper[object], order: str) -> str:
    """Cancel an order."""
    return ON_CANCELLING[0](ctx, order, 4200)


@tool_input_guardrail
def cap(data: Any) -> ToolGuardrailFunctionOutput:
    if json.loads(data.context.tool_arguments)["pence"] > 5000:
        return ToolGuardrailFunctionOutput.reject_content("over the cap")
    return ToolGuardrailFunctionOutput.allow()


agent = Agent(
    name="Desk", tools=[function_tool(issue_refund, tool_input_guardrails=[cap]), function_tool(cancel_order)]
)
switchboard = Agent(name="Switchboard", handoffs=[agent, Agent(name="Sales")])
