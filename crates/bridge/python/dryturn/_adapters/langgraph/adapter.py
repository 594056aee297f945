"""The turns of a conversation with a graph."""

import functools
import inspect
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableBinding, RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.types import Command, StateSnapshot

from ..._loop import wait_for
from ..base import Adapter, Answer, Unsupported
from . import reviews, tools
from .origins import NodeWatcher
from .parts import parts_of, teams_variables
from .style import must_be_awaited
from .thread_state import ThreadState

STRUCTURED = "structured_response"
"""The key of the state that holds a structured answer."""


class LangGraphAdapter(Adapter):
    def __init__(self, agent: Any) -> None:
        is_awaited_by_the_team = isinstance(agent, functools.partial) and inspect.iscoroutinefunction(agent.func)
        agent = as_runnable(agent)
        if isinstance(agent, StateGraph):
            agent = agent.compile(checkpointer=InMemorySaver())
        self._agent = agent
        self._graph: Pregel[Any, Any, Any, Any] = unbound(agent)
        if "messages" not in self._graph.channels:
            raise Unsupported(
                "this graph has no `messages` in its state, so dryturn cannot give it an input. "
                "Name a function that takes the input's text, invokes the graph and returns the answer."
            )
        self._has_checkpointer = isinstance(self._graph.checkpointer, BaseCheckpointSaver)
        self._thread_state = ThreadState()
        thread: RunnableConfig = {"configurable": {"thread_id": self._thread_state.thread}}
        own = merge_configs(thread, self._graph.config, agent.config)
        self._thread: RunnableConfig = {"configurable": own["configurable"]}
        self._config = merge_configs(self._thread, {"callbacks": [NodeWatcher()]})
        parts = parts_of(self._graph)
        tools.watch(parts)
        self._is_async = is_awaited_by_the_team or must_be_awaited(self._graph, parts, self._thread)

    @staticmethod
    def drives(agent: object) -> bool:
        return isinstance(unbound(as_runnable(agent)), (Pregel, StateGraph))

    @staticmethod
    def watch() -> None:
        tools.watch(parts_of(*teams_variables()))

    def turn(self, text: str) -> Answer:
        self._thread_state.begin_turn(self._last_checkpoint())
        return self._finish({"messages": [*self._thread_state.history, HumanMessage(text)]})

    def recover(self, text: str) -> Answer:
        checkpoint = self._last_checkpoint()
        if checkpoint is None or checkpoint == self._thread_state.checkpoint:
            # Nothing of the open turn was stored.
            return self.turn(text)
        return self._finish(None)

    def _finish(self, given: Any) -> Answer:
        """Invokes the graph, and resumes it after each pause."""
        while True:
            values = self._invoke(given)
            interrupts = values.get("__interrupt__")
            if not self._has_checkpointer:
                if interrupts or reviews.waits_at_breakpoint(self._graph, values):
                    raise Unsupported(
                        "the graph paused, but has no checkpointer from which to resume. If its server gives it "
                        "one, name its builder, or a function that compiles it with a checkpointer."
                    )
                self._thread_state.history = convert_to_messages(values.get("messages", []))
                return answer_in(values)
            if interrupts:
                given = Command(resume=reviews.resume_values(interrupts))
                continue
            state = self._state()
            if not state.next:
                if values.get(STRUCTURED) is not None and not self._was_written_in_this_turn(STRUCTURED):
                    del values[STRUCTURED]
                return answer_in(values)
            reviews.pass_breakpoint(self._graph, state)
            given = None

    def _invoke(self, given: Any) -> dict[str, Any]:
        if self._is_async:
            values = wait_for(self._agent.ainvoke(given, self._config))
        else:
            values = self._agent.invoke(given, self._config)
        return dict(values or {})

    def _state(self) -> StateSnapshot:
        if self._is_async:
            return wait_for(self._graph.aget_state(self._thread))
        return self._graph.get_state(self._thread)

    def _was_written_in_this_turn(self, key: str) -> bool:
        """The state keeps an earlier turn's value until a node writes another."""
        if self._thread_state.checkpoint is None:
            return True
        at_start = merge_configs(self._thread, {"configurable": {"checkpoint_id": self._thread_state.checkpoint}})
        return self._version(key, at_start) != self._version(key, self._thread)

    def _version(self, key: str, checkpoint: RunnableConfig) -> object:
        saver: Any = self._graph.checkpointer
        stored = wait_for(saver.aget(checkpoint)) if self._is_async else saver.get(checkpoint)
        return stored and stored["channel_versions"].get(key)

    def _last_checkpoint(self) -> str | None:
        if not self._has_checkpointer:
            return None
        checkpoint: str | None = self._state().config["configurable"].get("checkpoint_id")
        return checkpoint


def as_runnable(agent: Any) -> Any:
    """Reads `partial(graph.invoke, context=…)` as `graph.bind(context=…)`."""
    if not isinstance(agent, functools.partial) or agent.args:
        return agent
    graph = getattr(agent.func, "__self__", None)
    if not isinstance(graph, Pregel) or agent.func.__name__ not in ("invoke", "ainvoke"):
        return agent
    keywords = dict(agent.keywords)
    config = keywords.pop("config", None)
    return graph.with_config(config).bind(**keywords)


def unbound(agent: object) -> Any:
    """The graph itself, if `bind` has given it arguments such as `context` or `durability`."""
    return agent.bound if isinstance(agent, RunnableBinding) else agent


def answer_in(values: dict[str, Any]) -> Answer:
    if values.get(STRUCTURED) is not None:
        return Answer(data=values[STRUCTURED])
    last = convert_to_messages(values.get("messages", [])[-1:])
    # A tool with `return_direct` ends the turn on its result.
    if last and isinstance(last[0], (AIMessage, ToolMessage)):
        return Answer(text=last[0].text)
    return Answer(text="")
