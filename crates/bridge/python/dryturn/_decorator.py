"""Marking a function as a tool."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, overload

from . import _reporting
from ._channel import ConversationOver
from ._parameters import Parameters
from ._reporting import Running, Stubbed, Tool

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def tool(function: Function, /, *, name: str | None = None) -> Function: ...


@overload
def tool(*, name: str | None = None) -> Callable[[Function], Function]: ...


def tool(function: Any = None, /, *, name: str | None = None) -> Any:
    """Reports each call of a function or method to dryturn. Outside a run it does nothing.

    `name` is the tool's name, if that is not the function's.
    """
    if function is None:
        return functools.partial(tool, name=name)
    if not _reporting.is_in_a_run():
        return function
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(tool(function.__func__, name=name))
    name = name or getattr(function, "__name__", None)
    if name is None:
        raise TypeError(f"{function!r} has no name, so give `dryturn.tool` a `name=`")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise _no_generators(name)
    return _reported(function, name)


def _reported(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    parameters = Parameters(function)
    _reporting.name_tools([Tool(name, inspect.getdoc(function), parameters.schema())], parallel=False)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        started = _reporting.start(name, parameters.arguments(args, kwargs))
        if isinstance(started, Stubbed):
            return started.result
        with _reporting_failure(started):
            result = function(*args, **kwargs)
            if inspect.isgenerator(result) or inspect.isasyncgen(result):
                raise _no_generators(name)
        if inspect.isawaitable(result):
            return _finish(started, result)
        started.returned(result)
        return result

    @functools.wraps(function)
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        result = call(*args, **kwargs)
        # A stub's result is JSON, and so never awaitable.
        return await result if inspect.isawaitable(result) else result

    return call_async if inspect.iscoroutinefunction(function) else call


async def _finish(running: Running, body: Awaitable[Any]) -> Any:
    with _reporting_failure(running):
        result = await body
    running.returned(result)
    return result


@contextmanager
def _reporting_failure(running: Running) -> Iterator[None]:
    """A body that is cancelled has failed, like one that raises."""
    try:
        yield
    except ConversationOver:
        raise
    except BaseException as error:
        running.failed(error)
        raise


def _no_generators(name: str) -> TypeError:
    return TypeError(f"`dryturn.tool` cannot report {name}: a generator acts after its call has returned")
