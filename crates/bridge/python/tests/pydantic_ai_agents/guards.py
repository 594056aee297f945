"""A tool that calls the plain function of another, and a guard that answers in a tool's place."""

from pydantic_ai import Agent, ModelRetry, RunContext, Tool


def issue_refund(ctx: RunContext[object], order: str, pence: int) -> str:
    """Refund an order."""
    return f"Refunded {pence}p."


ON_CANCELLING = [issue_refund]


async def cancel_order(ctx: RunContext[object], order: str) -> str:
    """Cancel an order."""
    return ON_CANCELLING[0](ctx, order, 4200)


def cap(ctx: RunContext[object], order: str, pence: int) -> None:
    if pence > 5000:
        raise ModelRetry("over the cap")


agent = Agent("openai:gpt-5.2", tools=[Tool(issue_refund, args_validator=cap), cancel_order])
