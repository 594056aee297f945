"""Marking a function as a tool."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, overload

from . import _reporting
from ._executions import Execution, current_body
from ._functions import watch
from ._parameters import Parameters
from ._reporting import Tool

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
    described = Tool(name, inspect.getdoc(function), parameters.schema())
    watch(described, function)
    # It is not named as watched: a loop of the team's own may answer a call with any other code.
    _reporting.name_tools([described], parallel=False)

    def execute(
        run: Callable[[Execution, Callable[[], Any]], Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        def body() -> Any:
            if (inside := current_body()) is not None:
                inside.entered.add(call)
            result = function(*args, **kwargs)
            if inspect.isgenerator(result) or inspect.isasyncgen(result):
                raise _no_generators(name)
            return result

        running = current_body()
        if running is not None and running.name == name and not running.entered:
            # It is a framework's tool too, whose adapter has reported this call.
            return body()
        return run(Execution(name, parameters.arguments(args, kwargs)), body)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return execute(Execution.run, args, kwargs)

    @functools.wraps(function)
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await execute(Execution.run_async, args, kwargs)

    return call_async if inspect.iscoroutinefunction(function) else call


def _no_generators(name: str) -> TypeError:
    return TypeError(f"`dryturn.tool` cannot report {name}: a generator acts after its call has returned")
