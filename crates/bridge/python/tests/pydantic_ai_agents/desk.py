"""Agents with deps, sub-agents, structured answers and a handler of their own."""

import functools
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext, TextOutput, Tool, ToolOutput
from pydantic_ai.capabilities import HandleDeferredToolCalls
from shop import pay_out

MODEL = "openai:gpt-5.2"


@dataclass
class Customer:
    order: str


class Refund(BaseModel):
    pence: int
    reason: str = "faulty"


personal = Agent(MODEL, deps_type=Customer, output_type=[str, DeferredToolRequests])


@personal.tool(requires_approval=True)
def refund(ctx: RunContext[Customer], refund: Refund) -> str:
    return pay_out(ctx.deps.order, refund.pence)


@personal.tool
def my_order(ctx: RunContext[Customer]) -> str:
    return ctx.deps.order


def with_customer() -> Any:
    return functools.partial(personal.run, deps=Customer("A-17"))


def reply(text: str) -> object:
    return personal.run_sync(text, deps=Customer("A-17")).output


async def ask_billing(question: str) -> str:
    billing = Agent(MODEL, tools=[pay_out], name="billing")
    return (await billing.run(question)).output


delegating = Agent(MODEL, tools=[ask_billing], name="desk")
structured = Agent(MODEL, output_type=Refund)
handing_off = Agent(MODEL, output_type=[Refund, ToolOutput(ask_billing, name="hand_to_billing")])


def pay_and_say(text: str) -> str:
    return pay_out(text, 100)


acting_on_text = Agent(MODEL, output_type=TextOutput(pay_and_say))


def approve_small_sums(ctx: RunContext[object], requests: DeferredToolRequests) -> DeferredToolResults:
    small = [call for call in requests.approvals if call.args_as_dict()["pence"] <= 500]
    return requests.build_results(approvals={call.tool_call_id: True for call in small})


with_handler = Agent(
    MODEL,
    tools=[Tool(pay_out, requires_approval=True)],
    capabilities=[HandleDeferredToolCalls(approve_small_sums)],
    output_type=[str, DeferredToolRequests],
)

remembering = Agent(MODEL)


@remembering.tool
def first_words(ctx: RunContext[object]) -> str:
    """Stops the run unless it has the first turn's messages."""
    assert "I am Ada" in str(ctx.messages[0])
    return "I am Ada"
