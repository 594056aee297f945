"""Choosing between `invoke` and `ainvoke`. Many graphs work with only one of them."""

from typing import Any

from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool, StructuredTool, Tool
from langgraph.checkpoint.base import BaseCheckpointSaver

from ..._loop import wait_for
from .parts import is_a, is_middleware

WRAPPING_HOOKS = ("wrap_model_call", "wrap_tool_call")
"""The hooks of middleware for which neither form stands in for the other."""


def must_be_awaited(graph: Any, parts: list[Any], thread: RunnableConfig) -> bool:
    has_async_part = any(map(is_async_only, parts))
    if not has_async_part and any(map(has_own_arun, parts)):
        # Its `_run` may do nothing but raise.
        has_async_part = not any(map(is_sync_only, parts))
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
        return any(overrides(part, f"a{hook}") and not overrides(part, hook) for hook in WRAPPING_HOOKS)
    return False


def is_sync_only(part: Any) -> bool:
    if not is_middleware(part):
        return False
    return any(overrides(part, hook) and not overrides(part, f"a{hook}") for hook in WRAPPING_HOOKS)


def has_own_arun(part: Any) -> bool:
    kind = type(part)
    return issubclass(kind, BaseTool) and kind._arun not in (BaseTool._arun, StructuredTool._arun, Tool._arun)


def overrides(middleware: object, hook: str) -> bool:
    return sum(hook in vars(kind) for kind in type(middleware).__mro__) > 1
