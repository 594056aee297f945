"""Where each interrupt came from. LangGraph hands over only its value."""

import traceback
from dataclasses import dataclass
from types import FrameType
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt, interrupt

from ..._agents import current_agent
from ..._channel import Review


@dataclass(frozen=True)
class Node:
    name: str
    state: Any


@dataclass(frozen=True)
class Origin:
    """An interrupt, and the innermost tool or node that it left."""

    interrupt: Interrupt
    caller: tuple[FrameType, int] | None
    """The frame and the line that called `interrupt()`."""
    tool_call: Review | None
    node: Node | None
    agent: str | None = None


_origins: list[Origin] = []


def note(error: GraphInterrupt, *, tool_call: Review | None = None, node: Node | None = None) -> None:
    frames = list(traceback.walk_tb(error.__traceback__))
    caller = None
    if len(frames) > 1 and frames[-1][0].f_code is interrupt.__code__:
        caller = frames[-2]
    for raised in error.args[0]:
        _origins.append(Origin(raised, caller, tool_call, node, current_agent()))


def take(interrupts: list[Interrupt]) -> list[Origin]:
    """The origin of each of `interrupts`. Everything that was noted is then forgotten."""
    found = [origin_of(raised) for raised in interrupts]
    _origins.clear()
    return found


def origin_of(raised: Interrupt) -> Origin:
    # Tools that run in one node raise interrupts with the same id, so the object itself is looked for.
    for origin in _origins:
        if origin.interrupt is raised:
            return origin
    return Origin(raised, None, None, None)


class NodeWatcher(BaseCallbackHandler):
    """Notes the interrupts that leave nodes, in sub-agents too."""

    run_inline = True

    def __init__(self) -> None:
        self._running: dict[UUID, Node] = {}

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        name = (kwargs.get("metadata") or {}).get("langgraph_node")
        if name is not None and name == kwargs.get("name"):
            self._running[run_id] = Node(name, inputs)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._running.pop(run_id, None)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        node = self._running.pop(run_id, None)
        if node is not None and isinstance(error, GraphInterrupt):
            note(error, node=node)
