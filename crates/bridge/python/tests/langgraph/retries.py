"""Agents that try a tool again with LangChain's own middleware."""

import asyncio
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware, wrap_tool_call
from langchain.messages import ToolMessage
from langchain.tools import BaseTool, ToolRuntime, tool
from shop import MODEL, issue_refund, pay


def retrying(refund: BaseTool) -> Any:
    return create_agent(MODEL, [refund], middleware=[ToolRetryMiddleware[Any, None](initial_delay=0)])


def without_a_key() -> Any:
    return retrying(issue_refund)


def with_a_key() -> Any:
    @tool("issue_refund")
    def refund_once(number: str, amount_pence: int, runtime: ToolRuntime) -> str:
        """Refund an order."""
        return pay(number, amount_pence, key=runtime.tool_call_id)

    return retrying(refund_once)


def impatient() -> Any:
    @tool("issue_refund")
    async def refund(number: str, amount_pence: int) -> str:
        """Refund an order."""
        return pay(number, amount_pence)

    @wrap_tool_call
    async def give_up_soon(request: Any, handler: Any) -> Any:
        try:
            return await asyncio.wait_for(handler(request), 1)
        except asyncio.TimeoutError:
            return ToolMessage("The bank did not answer.", tool_call_id=request.tool_call["id"], status="error")

    return create_agent(MODEL, [refund], middleware=[give_up_soon])
