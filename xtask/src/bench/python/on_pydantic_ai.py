"""A Pydantic AI agent whose refunds wait for a person."""

from pydantic_ai import Agent, DeferredToolRequests, Tool
from shop import issue_refund, lookup_order

agent = Agent(
    "openai:gpt-5-mini",
    tools=[Tool(lookup_order), Tool(issue_refund, requires_approval=True)],
    output_type=[str, DeferredToolRequests],
    defer_model_check=True,
)
