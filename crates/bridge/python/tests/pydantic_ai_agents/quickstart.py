"""An agent with approvals, in the form that Pydantic AI's manual gives."""

from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, RunContext
from shop import pay_out

agent = Agent("openai:gpt-5.2", output_type=[str, DeferredToolRequests])


@agent.tool_plain(requires_approval=True)
def refund(order: str, pence: int, note: str = "") -> str:
    return pay_out(order, pence)


@agent.tool
def goodwill(ctx: RunContext[object], order: str, pence: int) -> str:
    if pence > 500 and not ctx.tool_call_approved:
        raise ApprovalRequired(metadata={"reason": "large"})
    return pay_out(order, pence)


@agent.tool_plain
def refund_postage(order: str) -> str:
    return pay_out(order, 300)


@agent.tool_plain
def price_of(order: str) -> int:
    return {"A-17": 4200}[order]
