"""Agents that use the rest of the SDK."""

import asyncio
import copy
import sys
from dataclasses import dataclass

import desk
from agents import (
    Agent,
    ApplyPatchTool,
    CustomTool,
    FunctionTool,
    GuardrailFunctionOutput,
    LocalShellTool,
    RunContextWrapper,
    Runner,
    ShellTool,
    function_tool,
    input_guardrail,
)
from agents.mcp import MCPServerStdio
from pydantic import BaseModel


@input_guardrail(run_in_parallel=False)
def needs_the_request(_context, _agent, said) -> GuardrailFunctionOutput:
    """Trips if a turn starts without the history in which the refund was asked for."""
    return GuardrailFunctionOutput(None, tripwire_triggered="I want a refund" not in str(said))


refunds = desk.agent.clone(handoffs=[], input_guardrails=[needs_the_request])
triage = Agent(name="Triage", instructions="You route requests.", handoffs=[refunds])
refunds.handoffs.append(triage)

manager = Agent(name="Manager", tools=[desk.agent.as_tool("ask_refunds", "Asks the refund desk.")])


@function_tool
async def consult(question: str) -> str:
    """Asks an agent that is made on the spot."""
    clerk = Agent(name="Clerk", tools=[function_tool(desk.pay, name_override="issue_refund")])
    return (await Runner.run(clerk, question)).final_output


consulting = Agent(name="Consulting", tools=[consult])


class Order(BaseModel):
    number: str
    total_pence: int


@function_tool
def find_order(number: str) -> Order:
    """Looks up an order."""
    return Order(number=number, total_pence=4200)


structured = Agent(name="Orders", tools=[find_order], output_type=Order)
direct = Agent(name="Direct", tools=[find_order], tool_use_behavior="stop_on_first_tool")
strict = Agent(
    name="Strict", tools=[function_tool(desk.pay, name_override="issue_refund", failure_error_function=None)]
)


@function_tool(timeout=0.05)
async def ask_warehouse() -> str:
    """Never answers."""
    await asyncio.Event().wait()
    return "in stock"


impatient = Agent(name="Impatient", tools=[ask_warehouse])


async def pay_twice(context, arguments: str) -> str:
    await desk.issue_refund.on_invoke_tool(context, arguments)
    return await desk.issue_refund.on_invoke_tool(context, arguments)


async def ring(_context, _arguments: str) -> str:
    return "rung"


repeating_refund = copy.copy(desk.issue_refund)
repeating_refund.on_invoke_tool = pay_twice
bell = FunctionTool("ring_bell", "Rings the bell.", {"type": "object", "properties": {}}, ring)
by_hand = Agent(name="By hand", tools=[repeating_refund, bell])


@input_guardrail(run_in_parallel=False)
def no_homework(_context, _agent, said) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput(None, tripwire_triggered="homework" in str(said))


guarded = desk.agent.clone(input_guardrails=[no_homework])


@dataclass
class Customer:
    order: str


@function_tool
def refund_my_order(context: RunContextWrapper[Customer], amount_pence: int) -> str:
    """Refunds the order of the customer who is signed in."""
    return desk.pay(context.context.order, amount_pence)


personal = Agent(name="Personal", tools=[refund_my_order])


def signed_in(text: str) -> str:
    return Runner.run_sync(personal, text, context=Customer("A-17")).final_output


def with_server(**options) -> Agent:
    server = MCPServerStdio({"command": sys.executable, "args": ["stock_server.py"]}, **options)
    return Agent(name="Stock", mcp_servers=[server])


stock = with_server(require_approval={"reserve": "always"}, client_session_timeout_seconds=60)
retrying_stock = with_server(max_retry_attempts=1, retry_backoff_seconds_base=0, client_session_timeout_seconds=60)


class Editor:
    def create_file(self, operation) -> str:
        return f"Created {operation.path}."

    def update_file(self, operation) -> str:
        raise FileNotFoundError(operation.path)

    def delete_file(self, operation) -> str:
        return f"Deleted {operation.path}."


coder = Agent(
    name="Coder",
    tools=[
        ShellTool(executor=lambda _request: "README.md", needs_approval=True),
        LocalShellTool(executor=lambda _request: "/home"),
        ApplyPatchTool(editor=Editor(), needs_approval=True),
        CustomTool("shout", "Writes text in capitals.", lambda _context, text: text.upper(), needs_approval=True),
    ],
)
