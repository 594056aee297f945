"""Finding the agents that one agent leads to, and naming their tools to dryturn."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from agents import Agent, FunctionTool, Handoff, handoff
from agents.agent import AgentBase

from ... import _functions, _reporting
from ..._agents import forget_agent
from ..._reporting import Tool
from . import built_in, callers, functions, servers
from .attributes import is_wrapped


@functools.cache
def hook() -> None:
    """From now on, reports the tools of every agent that runs in this process."""
    functions.hook()
    built_in.hook()
    servers.hook()
    callers.hook()
    get_all_tools = AgentBase.get_all_tools

    # The SDK asks this before each request to the model, so agents and tools that turn up late are named too.
    @functools.wraps(get_all_tools)
    async def get_and_name_tools(self: Any, run_context: Any) -> Any:
        forget_agent()
        name_all(reachable_from(self))
        tools = await get_all_tools(self, run_context)
        name(tools)
        return tools

    AgentBase.get_all_tools = get_and_name_tools  # type: ignore[method-assign]


def reachable_from(first: Any) -> list[Any]:
    """`first`, and the agents to which handoffs and tools lead from it. The order is the same in each run."""
    agents = [first]
    for agent in agents:
        for other in next_to(agent):
            if isinstance(other, Agent) and not any(other is known for known in agents):
                agents.append(other)
    return agents


def next_to(agent: Any) -> list[Any]:
    targets = [functions.target_of(way) if isinstance(way, Handoff) else way for way in agent.handoffs]
    return targets + [getattr(tool, "_agent_instance", None) for tool in agent.tools]


def name_all(agents: Sequence[Any]) -> None:
    """Names `agents`, and the tools and handoffs that they list. Those of their servers are known only by asking."""
    _reporting.name_agents(agent.name for agent in agents)
    found = []
    for agent in agents:
        found.extend(agent.tools)
        found.extend(handoff(way) if isinstance(way, Agent) else way for way in agent.handoffs)
        for server in agent.mcp_servers:
            servers.hook_server(server)
    name(found)


def name(tools: Iterable[object]) -> None:
    described = [describe(tool) for tool in tools]
    _reporting.name_new(tool for tool in described if tool is not None)


def describe(tool: object) -> Tool | None:
    """`tool` as it is named to dryturn, or `None` if its executions are not reported."""
    if isinstance(tool, FunctionTool) and is_wrapped(tool, "on_invoke_tool"):
        server = tool._mcp_server_ref() if tool._mcp_server_ref else None
        if servers.is_dryturns_own(server):
            return None
        described = Tool(tool.name, tool.description, tool.params_json_schema)
        return _functions.watch(described, getattr(tool, "__wrapped__", None))
    if isinstance(tool, Handoff) and is_wrapped(tool, "on_invoke_handoff"):
        return Tool(tool.tool_name, tool.tool_description, tool.input_json_schema, watched=True)
    return built_in.describe(tool)
