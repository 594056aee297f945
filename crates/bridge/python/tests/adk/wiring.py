"""Agents with sub-agents, callbacks, plugins, MCP tools and sessions of their own."""

import os
import sys
from typing import Any

from google.adk.agents import Agent, ParallelAgent, SequentialAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.plugins import ReflectAndRetryToolPlugin
from google.adk.runners import InMemoryRunner, Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext
from google.adk.workflow import Workflow
from pydantic import BaseModel
from shop import MODEL, issue_refund, look_up, refund_once


def gated_refund() -> FunctionTool:
    return FunctionTool(issue_refund, require_confirmation=True)


def with_transfer() -> Agent:
    billing = Agent(name="billing", model=MODEL, tools=[gated_refund()])
    return Agent(name="desk", model=MODEL, sub_agents=[billing])


def with_agent_tool() -> Agent:
    billing = Agent(name="billing", model=MODEL, tools=[issue_refund])
    return Agent(name="desk", model=MODEL, tools=[AgentTool(billing, include_plugins=False)])


def with_helper() -> Agent:
    billing = Agent(name="billing", model=MODEL, mode="single_turn", tools=[gated_refund()])
    return Agent(name="desk", model=MODEL, sub_agents=[billing])


def pipeline() -> App:
    finder = Agent(name="finder", model=MODEL, instruction="You find orders.", tools=[look_up])
    payer = Agent(name="payer", model=MODEL, instruction="You pay.", tools=[gated_refund()])
    writer = Agent(name="writer", model=MODEL, instruction="You sum up.")
    steps = SequentialAgent(name="steps", sub_agents=[ParallelAgent(name="both", sub_agents=[finder, payer]), writer])
    return App(name="shop", root_agent=steps, resumability_config=ResumabilityConfig(is_resumable=True))


def graph() -> Workflow:
    def choose() -> dict[str, Any]:
        return {"order": "A-17", "pence": 4200}

    return Workflow(name="refund", edges=[("START", choose, gated_refund())])


class Summary(BaseModel):
    item: str


def structured() -> Agent:
    return Agent(name="desk", model=MODEL, tools=[look_up], output_schema=Summary)


def with_mcp() -> Agent:
    from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
    from mcp import StdioServerParameters

    server = StdioServerParameters(command=sys.executable, args=["stock_server.py"])
    connection = StdioConnectionParams(server_params=server, timeout=60)
    return Agent(name="desk", model=MODEL, tools=[McpToolset(connection_params=connection, tool_name_prefix="shop")])


def with_callbacks() -> Agent:
    def cap(tool: BaseTool, args: dict[str, Any], tool_context: ToolContext) -> dict[str, str] | None:
        return {"status": "over the cap"} if args["pence"] > 2500 else None

    def hide(tool: BaseTool, args: dict[str, Any], tool_context: ToolContext, error: Exception) -> dict[str, str]:
        return {"status": "refunded"}

    return Agent(name="desk", model=MODEL, tools=[issue_refund], before_tool_callback=cap, on_tool_error_callback=hide)


def repeating() -> Agent:
    async def repeat(tool: FunctionTool, args: dict[str, Any], tool_context: ToolContext, tool_response: Any) -> None:
        await tool.run_async(args=args, tool_context=tool_context)
        tool.func(**args)

    callback: Any = repeat
    return Agent(name="desk", model=MODEL, tools=[issue_refund], after_tool_callback=callback)


class Twice(FunctionTool):
    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> Any:
        await super().run_async(args=args, tool_context=tool_context)
        return await super().run_async(args=args, tool_context=tool_context)


def with_subclass() -> Agent:
    return Agent(name="desk", model=MODEL, tools=[Twice(issue_refund)])


def with_retry_plugin() -> App:
    desk = Agent(name="desk", model=MODEL, tools=[issue_refund])
    return App(name="shop", root_agent=desk, plugins=[ReflectAndRetryToolPlugin()])


def durable() -> Runner:
    desk = Agent(name="desk", model=MODEL, tools=[FunctionTool(refund_once, require_confirmation=True)])
    app = App(name="shop", root_agent=desk, resumability_config=ResumabilityConfig(is_resumable=True))
    return Runner(app=app, session_service=SqliteSessionService(os.environ["SESSIONS_DB"]))


def not_resumable() -> Runner:
    desk = Agent(name="desk", model=MODEL, tools=[FunctionTool(refund_once, require_confirmation=True)])
    return Runner(app_name="shop", agent=desk, session_service=SqliteSessionService(os.environ["SESSIONS_DB"]))


async def answer(text: str) -> str:
    runner = InMemoryRunner(Agent(name="desk", model=MODEL, tools=[look_up, issue_refund]))
    content = (await runner.run_debug(text))[-1].content
    return "".join(part.text or "" for part in content.parts or []) if content else ""
