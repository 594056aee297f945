"""Agents from `create_agent`, one for each way of wiring it."""

import asyncio
import os
import sys
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import aiosqlite
from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    TodoListMiddleware,
    ToolRetryMiddleware,
)
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain.messages import ToolMessage
from langchain.tools import BaseTool, InjectedState, InjectedToolCallId, ToolRuntime, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from pydantic import BaseModel
from shop import MODEL, issue_refund, look_up_order, pay, stored_checkpoints


def ungated() -> Any:
    return create_agent(MODEL, [look_up_order, issue_refund])


def no_edits() -> Any:
    gate = HumanInTheLoopMiddleware({"issue_refund": {"allowed_decisions": ["approve", "reject"]}})
    return create_agent(MODEL, [issue_refund], middleware=[gate], checkpointer=InMemorySaver())


def per_call() -> Any:
    gate = HumanInTheLoopMiddleware({"issue_refund": True}, interrupt_mode="per_call")
    return create_agent(MODEL, [issue_refund], middleware=[gate], checkpointer=InMemorySaver())


def gated_without_checkpointer() -> Any:
    return create_agent(MODEL, [issue_refund], middleware=[HumanInTheLoopMiddleware({"issue_refund": True})])


def durable() -> Any:
    """It pays once for each call's id, which lasts only because the checkpoint holds it."""

    @tool("issue_refund")
    def keyed_refund(number: str, amount_pence: int, runtime: ToolRuntime) -> str:
        """Refund an order."""
        return pay(number, amount_pence, runtime.tool_call_id)

    gate = HumanInTheLoopMiddleware({"issue_refund": True})
    agent = create_agent(MODEL, [keyed_refund], middleware=[gate], checkpointer=stored_checkpoints())
    return agent.bind(durability="sync")


async def async_checkpointer() -> Any:
    saver = AsyncSqliteSaver(await aiosqlite.connect(os.environ["CHECKPOINTS_DB"]))
    gate = HumanInTheLoopMiddleware({"issue_refund": True})
    return create_agent(MODEL, [issue_refund], middleware=[gate], checkpointer=saver)


async def with_mcp() -> Any:
    from langchain.mcp import MCPAdapter

    server = {"mcpServers": {"depot": {"command": sys.executable, "args": ["depot.py"]}}}
    return create_agent(MODEL, await MCPAdapter(server).list_tools())


class Verdict(BaseModel):
    refundable: bool


def answers_by_tool() -> Any:
    return create_agent(MODEL, [look_up_order], response_format=ToolStrategy(Verdict))


def answers_by_provider() -> Any:
    return create_agent(MODEL, [], response_format=ProviderStrategy(Verdict))


def with_sub_agent() -> Any:
    gate = HumanInTheLoopMiddleware({"issue_refund": True})
    billing = create_agent(MODEL, [issue_refund], middleware=[gate], name="billing")

    @tool
    def ask_billing(request: str) -> str:
        """Ask the billing desk."""
        return str(billing.invoke({"messages": [{"role": "user", "content": request}]})["messages"][-1].text)

    return create_agent(MODEL, [ask_billing], checkpointer=InMemorySaver(), name="desk")


class LateTools(AgentMiddleware):
    """Offers a tool that it makes anew for each request."""

    @staticmethod
    def make() -> BaseTool:
        @tool
        def opening_hours() -> str:
            """Tell the opening hours."""
            return "9 to 5"

        return opening_hours

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        return handler(request.override(tools=[*request.tools, self.make()]))

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        if request.tool_call["name"] == "opening_hours":
            request = request.override(tool=self.make())
        return handler(request)


def with_middleware_tools() -> Any:
    middleware: list[Any] = [TodoListMiddleware(), LateTools()]
    return create_agent(MODEL, [], middleware=middleware)


def retrying() -> Any:
    @tool("issue_refund")
    def refund_then_time_out(number: str, amount_pence: int) -> str:
        """Refund an order."""
        pay(number, amount_pence)
        raise TimeoutError("the bank did not answer")

    retry = ToolRetryMiddleware[Any, None](max_retries=2, initial_delay=0, jitter=False)
    return create_agent(MODEL, [refund_then_time_out], middleware=[retry])


@dataclass
class Customer:
    name: str


class Stock(BaseTool):
    name: str = "count_stock"
    description: str = "Count an item's stock."

    def _run(self, item: str) -> int:
        return len(item)

    async def _arun(self, item: str) -> int:
        return await asyncio.get_running_loop().run_in_executor(None, self._run, item)


def assorted_tools() -> Any:
    @tool
    async def greet(greeting: str, runtime: ToolRuntime[Customer], state: Annotated[Any, InjectedState]) -> str:
        """Greet the customer."""
        return f"{greeting}, {runtime.context.name}"

    @tool
    def cancel_order(number: str, call_id: Annotated[str, InjectedToolCallId]) -> ToolMessage:
        """Cancel an order."""
        return ToolMessage(f"{number} has already left", tool_call_id=call_id, status="error")

    @tool(response_format="content_and_artifact", return_direct=True)
    def receipt(number: str) -> tuple[str, bytes]:
        """Print a receipt."""
        return f"Receipt for {number}", b"%PDF"

    agent = create_agent(MODEL, [greet, cancel_order, receipt, Stock()], context_schema=Customer)
    return partial(agent.invoke, context=Customer("Ada"))


def stores_whole_turns() -> Any:
    """After a crash its last checkpoint is the end of the turn before."""
    return create_agent(MODEL, [], checkpointer=stored_checkpoints()).bind(durability="exit")


def refund_order(number: str, amount_pence: int) -> str:
    """Refund an order."""
    return pay(number, amount_pence)


ON_CLOSING = {"refund": refund_order}


def close_order(number: str) -> str:
    """Close an order."""
    return refund_order(number, 100) + ON_CLOSING["refund"](number, 200)


def plain_functions() -> Any:
    return create_agent(MODEL, [refund_order, close_order])


def answer(text: str) -> str:
    """The team's own function, which runs an agent."""
    return str(ungated().invoke({"messages": [("user", text)]})["messages"][-1].text)
