"""Holding a conversation with an agent, as an application does: by keeping its messages."""

import functools
import types
from typing import Any, Union, get_args, get_origin

from pydantic_ai import DeferredToolRequests, ModelMessage, ModelMessagesTypeAdapter, RunContext
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability

from ..._loop import wait_for
from ..base import Adapter, Answer, Unsupported
from ..kept import keep, kept
from .capability import report_every_run
from .deferred import settle
from .executions import as_json


class PydanticAiAdapter(Adapter):
    """Drives an agent, or `functools.partial(agent.run, …)` with the options of each run, such as `deps`."""

    def __init__(self, agent: Any) -> None:
        self.watch()
        self._run = agent if isinstance(agent, functools.partial) else functools.partial(agent.run)
        self._agent = agent.func.__self__ if isinstance(agent, functools.partial) else agent  # type: ignore[attr-defined]
        self._history: list[ModelMessage] = list(self._run.keywords.get("message_history") or ())
        self._capabilities = list(self._run.keywords.get("capabilities") or ())
        if "deps" not in self._run.keywords:
            self._capabilities.append(RequireDeps())

    @staticmethod
    def watch() -> None:
        report_every_run()

    @staticmethod
    def drives(agent: object) -> bool:
        if isinstance(agent, functools.partial):
            owner = getattr(agent.func, "__self__", None)
            return isinstance(owner, AbstractAgent) and agent.func == owner.run and not agent.args
        return isinstance(agent, AbstractAgent)

    def turn(self, text: str) -> Answer:
        # Only a later turn needs the history after a crash, so a conversation of one turn does not pay for this.
        if self._history:
            keep(ModelMessagesTypeAdapter.dump_json(self._history).decode())
        result = wait_for(self._run(text, message_history=self._history, capabilities=self._capabilities))
        while isinstance(result.output, DeferredToolRequests):
            resumed = self._run(
                message_history=result.all_messages(),
                deferred_tool_results=settle(result.output, self._agent.name),
                capabilities=self._capabilities,
            )
            result = wait_for(resumed)
        self._history = result.all_messages()
        if isinstance(result.output, str):
            return Answer(text=result.output)
        return Answer(data=as_json(result.output))

    def recover(self, text: str) -> Answer:
        if history := kept():
            self._history = ModelMessagesTypeAdapter.validate_json(history)
        return self.turn(text)


class RequireDeps(AbstractCapability[Any]):
    """Stops a run that lacks its `deps`, which would otherwise fail somewhere in a tool, or not at all."""

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        wanted = ctx.agent.deps_type if ctx.agent else object
        if ctx.deps is None and not admits_none(wanted):
            raise Unsupported(
                f"the agent needs `deps` of type {getattr(wanted, '__name__', wanted)}. Name a function "
                "without arguments that returns `functools.partial(agent.run, deps=…)`."
            )
        return self


def admits_none(kind: object) -> bool:
    if get_origin(kind) in (Union, types.UnionType):
        return types.NoneType in get_args(kind)
    return kind in (object, Any, None, types.NoneType)
