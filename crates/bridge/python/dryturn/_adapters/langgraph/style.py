"""Choosing between `invoke` and `ainvoke`. Many graphs work with only one of them."""

from typing import Any

from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import StructuredTool, Tool
from langgraph.checkpoint.base import BaseCheckpointSaver

from ..._loop import wait_for
from .parts import is_a, is_middleware


def must_be_awaited(graph: Any, parts: list[Any], thread: RunnableConfig) -> bool:
    has_async_part = any(map(is_async_only, parts))
    saver = graph.checkpointer
    if not isinstance(saver, BaseCheckpointSaver):
        return has_async_part
    # The async savers for SQLite and Postgres hand each sync call to their `loop`, which would be at rest.
    if hasattr(saver, "loop") or type(saver).get_tuple is BaseCheckpointSaver.get_tuple:
        return True
    return has_async_part and can_be_awaited(saver, thread)


def can_be_awaited(saver: BaseCheckpointSaver[Any], thread: RunnableConfig) -> bool:
    try:
        wait_for(saver.aget_tuple(thread))
    except NotImplementedError:
        return False
    return True


def is_async_only(part: Any) -> bool:
    if issubclass(type(part), (StructuredTool, Tool)):
        return part.func is None and part.coroutine is not None
    if issubclass(type(part), RunnableLambda):
        return not hasattr(part, "func")
    if is_a(part, "langgraph._internal._runnable", "RunnableCallable"):
        return part.func is None
    if is_middleware(part):
        hooks = ("wrap_model_call", "wrap_tool_call")
        return any(overrides(part, f"a{hook}") and not overrides(part, hook) for hook in hooks)
    return False


def overrides(middleware: object, hook: str) -> bool:
    return sum(hook in vars(kind) for kind in type(middleware).__mro__) > 1
