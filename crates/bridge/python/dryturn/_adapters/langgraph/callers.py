"""Telling which agent makes each call. An agent is a graph, and every way to run one goes through its streams."""

import functools
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import aclosing, closing
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config
from langgraph.pregel import Pregel

from ..._agents import acting_as, current_agent
from ..._reporting import name_agents
from .executions import is_in_a_tool

UNNAMED = "LangGraph"
"""What LangGraph calls a graph that was given no name."""
END = object()


def own_name(graph: Any) -> str | None:
    return None if graph.name == UNNAMED else str(graph.name)


def name_graphs(parts: Iterable[Any]) -> None:
    name_agents(own_name(part) for part in parts if issubclass(type(part), Pregel))


def agent_of(graph: Any) -> str | None:
    """A sub-graph with no name is a part of the agent around it. With none around it, it has its node's name."""
    if name := own_name(graph):
        return name
    if is_in_a_tool():
        return None
    metadata = (var_child_runnable_config.get() or {}).get("metadata") or {}
    return current_agent() or metadata.get("langgraph_node")


@functools.cache
def hook() -> None:
    stream: Any = Pregel.stream
    astream: Any = Pregel.astream

    # The name holds only while the graph works, and not while its caller handles an item.
    @functools.wraps(stream)
    def named_stream(graph: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
        agent = agent_of(graph)
        name_agents([agent])
        with closing(stream(graph, *args, **kwargs)) as items:
            while True:
                with acting_as(agent):
                    item = next(items, END)
                if item is END:
                    return
                yield item

    @functools.wraps(astream)
    async def named_astream(graph: Any, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        agent = agent_of(graph)
        name_agents([agent])
        async with aclosing(astream(graph, *args, **kwargs)) as items:
            while True:
                with acting_as(agent):
                    item = await anext(items, END)
                if item is END:
                    return
                yield item

    setattr(Pregel, "stream", named_stream)  # noqa: B010 - A method cannot be assigned to in typed code.
    setattr(Pregel, "astream", named_astream)  # noqa: B010
