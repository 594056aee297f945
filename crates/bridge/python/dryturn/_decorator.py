"""Marking a function as a tool."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _reporting
from ._reporting import Running, Stubbed, Tool

Function = TypeVar("Function", bound=Callable[..., Any])


def tool(function: Function) -> Function:
    """Reports each call of `function` to dryturn, as the tool of that name. Outside a run it does nothing."""
    if not _reporting.is_in_a_run():
        return function
    name = function.__name__
    signature = inspect.signature(function)
    _reporting.name_tools([Tool(name, inspect.getdoc(function))])

    def start(*args: Any, **kwargs: Any) -> Running | Stubbed:
        return _reporting.start(name, signature.bind(*args, **kwargs).arguments)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        started = start(*args, **kwargs)
        if isinstance(started, Stubbed):
            return started.result
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            started.failed(error)
            raise
        started.returned(result)
        return result

    @functools.wraps(function)
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        started = start(*args, **kwargs)
        if isinstance(started, Stubbed):
            return started.result
        try:
            result = await function(*args, **kwargs)
        except Exception as error:
            started.failed(error)
            raise
        started.returned(result)
        return result

    return cast(Function, call_async if inspect.iscoroutinefunction(function) else call)
