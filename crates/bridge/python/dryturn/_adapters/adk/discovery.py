"""Finding an agent's tools: in its tree before it runs, and as any runner in the process comes to use them."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.plugins.plugin_manager import PluginManager
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.workflow import BaseNode, Workflow

from ..._agents import forget_agent
from ..._reporting import name_agents
from .executions import watch


@functools.cache
def watch_every_runner() -> None:
    """A plugin would miss the runners that an `AgentTool` or the team's code makes, so this hooks their manager."""
    watch_before("run_before_run_callback", lambda given: begin_run(given["invocation_context"].agent))
    watch_before("run_before_model_callback", lambda given: given["llm_request"].tools_dict.values())
    watch_before("run_before_tool_callback", lambda given: [given["tool"]])


def begin_run(root: object) -> Iterator[BaseTool]:
    """Names the agents of a run that is about to start, and gives their tools."""
    forget_agent()
    name_agents(node.name for node in nodes_under(root) if isinstance(node, LlmAgent))
    return tools_under(root)


def watch_before(method: str, tools_in: Callable[[dict[str, Any]], Iterable[BaseTool]]) -> None:
    original = getattr(PluginManager, method)

    @functools.wraps(original)
    async def run_callbacks(manager: PluginManager, **given: Any) -> Any:
        watch(tools_in(given))
        return await original(manager, **given)

    setattr(PluginManager, method, run_callbacks)


def tools_under(root: object) -> Iterator[BaseTool]:
    """The tools that are known without running anything. A toolset lists its own when its agent runs."""
    for node in nodes_under(root):
        tool_of_node = getattr(node, "tool", None)
        if isinstance(tool_of_node, BaseTool):
            yield tool_of_node
        if not isinstance(node, LlmAgent):
            continue
        for entry in node.tools:
            if isinstance(entry, BaseTool):
                yield entry
            elif callable(entry) and not isinstance(entry, BaseNode):
                yield FunctionTool(entry)


def nodes_under(root: object) -> list[object]:
    """`root`, with its sub-agents, the agents that are its tools, and the nodes of its workflows."""
    found: dict[int, object] = {}
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if id(node) in found:
            continue
        found[id(node)] = node
        if isinstance(node, BaseAgent):
            waiting.extend(node.sub_agents)
        if isinstance(node, LlmAgent):
            waiting.extend(entry.agent for entry in node.tools if isinstance(entry, AgentTool))
            waiting.extend(entry for entry in node.tools if isinstance(entry, BaseNode))
        if isinstance(node, Workflow) and node.graph is not None:
            waiting.extend(node.graph.nodes)
    return list(found.values())
