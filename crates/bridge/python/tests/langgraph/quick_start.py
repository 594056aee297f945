"""An agent whose refunds wait for a person, as in LangChain's guide to approvals."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from shop import MODEL, issue_refund, look_up_order

agent = create_agent(
    model=MODEL,
    tools=[look_up_order, issue_refund],
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"issue_refund": True, "look_up_order": False})],
    checkpointer=InMemorySaver(),
)
