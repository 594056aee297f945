"""Agents whose tools come from toolsets."""

import dataclasses
import os
import sys
from typing import Any

from fastmcp.client.transports import StdioTransport
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    ExternalToolset,
    FunctionToolset,
    ModelRetry,
    RunContext,
    ToolDefinition,
    ToolsetTool,
    WrapperToolset,
)
from pydantic_ai.mcp import MCPToolset
from shop import pay_out

MODEL = "openai:gpt-5.2"
books = FunctionToolset([pay_out])

dynamic = Agent(MODEL, output_type=[str, DeferredToolRequests])


@dynamic.toolset
def gated_books(ctx: RunContext[object]) -> Any:
    return books.approval_required().renamed({"refund": "pay_out"}).prefixed("shop")


class TryTwice(WrapperToolset[object]):
    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[object], tool: ToolsetTool[object]
    ) -> Any:
        try:
            return await super().call_tool(name, tool_args, ctx, tool)
        except ModelRetry:
            return await super().call_tool(name, tool_args, ctx, tool)


tried: set[str] = set()


def refund(order: str, pence: int) -> str:
    receipt = pay_out(order, pence)
    if order not in tried:
        tried.add(order)
        raise ModelRetry("The bank did not confirm.")
    return receipt


retrying = Agent(MODEL, toolsets=[TryTwice(FunctionToolset([refund]))])
told_to_retry = Agent(MODEL, tools=[refund])


class InCapitals(WrapperToolset[object]):
    async def get_tools(self, ctx: RunContext[object]) -> dict[str, ToolsetTool[object]]:
        tools = await super().get_tools(ctx)
        return {
            name.upper(): dataclasses.replace(tool, tool_def=dataclasses.replace(tool.tool_def, name=name.upper()))
            for name, tool in tools.items()
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[object], tool: ToolsetTool[object]
    ) -> Any:
        return await super().call_tool(name.lower(), tool_args, ctx, tool)


in_capitals = Agent(MODEL, toolsets=[InCapitals(books)])

external = Agent(
    MODEL,
    toolsets=[ExternalToolset([ToolDefinition(name="browser_language")])],
    output_type=[str, DeferredToolRequests],
)


def server() -> StdioTransport:
    return StdioTransport(sys.executable, ["tool_server.py"], env=dict(os.environ))


def over_mcp() -> Agent:
    return Agent(MODEL, toolsets=[MCPToolset(server())])


def twice_over_mcp() -> Agent:
    async def send_twice(ctx: RunContext[object], call_tool: Any, name: str, arguments: dict[str, Any]) -> Any:
        await call_tool(name, arguments)
        return await call_tool(name, arguments)

    return Agent(MODEL, toolsets=[MCPToolset(server(), process_tool_call=send_twice)])
