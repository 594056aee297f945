"""Watching the plain function behind a tool, so that it is reported when the team's own code calls it."""

import contextlib
import dataclasses
import functools
import inspect
import sys
import sysconfig
import threading
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

from ._executions import Execution, current_body
from ._parameters import arguments_in, shown_to_model
from ._reporting import Running, Tool
from ._trampoline import copy_of, divert

FRAMEWORKS = ("agents", "google.adk", "langchain", "langchain_core", "langgraph", "pydantic_ai")


@dataclasses.dataclass(frozen=True)
class Use:
    """A tool that runs a function."""

    tool: Tool
    execution: type[Execution]
    fixed: Mapping[str, Any]
    """The arguments that a bound method or a partial supplies by position."""
    is_decorated: bool
    """Whether a decorator stands before the function. That is part of the body, and may call it many times."""
    is_under_decorators: bool
    """Whether it is the last function under one or more decorators. A result is lost here, so that they see it."""

    def may_be_meant_by(self, given: Mapping[str, Any]) -> bool:
        """`partial(send, "refund")` is not what `send("receipt")` calls."""
        return all(given.get(name) == value for name, value in self.fixed.items() if isinstance(value, (str, int)))

    def is_bound_to(self, given: Mapping[str, Any]) -> bool:
        return all(given.get(name) is value for name, value in self.fixed.items())


class Watched:
    """Receives each call of one function."""

    def __init__(self, function: FunctionType) -> None:
        self.uses: dict[str, Use] = {}
        self._body = copy_of(function)
        self._is_async = inspect.iscoroutinefunction(function)
        self._own_signature = inspect.signature(self._body)
        # A decorator takes `*args`, and shows the parameters of what it wraps.
        self._shown_signature = inspect.signature(function)

    def by_name(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of a call, with those of `**kwargs` among them."""
        for signature in (self._shown_signature, self._own_signature):
            with contextlib.suppress(TypeError):
                return arguments_in(signature.bind_partial(*args, **kwargs))
        return dict(kwargs)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        body = functools.partial(self._body, *args, **kwargs)
        if self._is_reported():
            faulted = self._execution_with_a_lost_result()
            if faulted is None:
                return body()
            return (run_losing_async if self._is_async else run_losing)(faulted, body)
        given = self.by_name(args, kwargs)
        possible = [use for use in list(self.uses.values()) if use.may_be_meant_by(given)]
        # If nothing tells which of its tools is meant, it is a call of each, so that no gate is passed by.
        for use in [use for use in possible if use.is_bound_to(given)] or possible:
            own = {name: value for name, value in given.items() if name not in use.fixed}
            execution = use.execution(use.tool.name, shown_to_model(own, use.tool.parameters))
            body = functools.partial(execution.run_async if self._is_async else execution.run, self._entering(body))
        return body()

    def _execution_with_a_lost_result(self) -> Running | None:
        body = current_body()
        if body is None or body.running is None or not self.uses[body.name].is_under_decorators:
            return None
        return body.running if body.running.loses_result else None

    def _entering(self, body: Any) -> Any:
        """`body`, as the one call of this function that its execution covers."""

        def enter() -> Any:
            self._is_reported()
            return body()

        return enter

    def _is_reported(self) -> bool:
        """Whether this call is the one that a running tool of this function has reported. It is so only once."""
        running = current_body()
        if running is None or running.name not in self.uses:
            return False
        with _lock:
            is_first = self not in running.entered
            running.entered.add(self)
        return is_first or self.uses[running.name].is_decorated


def run_losing(running: Running, function: Callable[[], Any]) -> Any:
    """Runs a decorated function and loses its result. If a decorator then calls it again, that is a new execution."""
    if running.has_lost_result:
        running.start_again()
    result = function()
    # What is still to be awaited has not acted yet.
    if running.loses_result and not inspect.isawaitable(result):
        running.returned(result)
    return result


async def run_losing_async(running: Running, function: Callable[[], Any]) -> Any:
    if running.has_lost_result:
        await running.start_again_async()
    result = await function()
    if running.loses_result:
        running.returned(result)
    return result


_lock = threading.Lock()
_watched: dict[FunctionType, Watched] = {}


def watch(tool: Tool, body: object, execution: type[Execution] = Execution) -> Tool:
    """Reports each call of the function in `body` as one of `tool`. Gives `tool`, which says if that can be done."""
    args: tuple[Any, ...] = ()
    is_watched = False
    has_decorators = False
    while body is not None:
        if isinstance(body, functools.partial):
            args = (*body.args, *args)
            body = body.func
        elif inspect.ismethod(body):
            args = (body.__self__, *args)
            body = body.__func__
        elif inspect.isfunction(body) or hasattr(body, "__wrapped__"):
            if inspect.isfunction(body) and can_be_watched(body):
                watched = watcher_of(body)
                is_last = has_decorators and not hasattr(body, "__wrapped__")
                watched.uses[tool.name] = Use(tool, execution, watched.by_name(args, {}), is_watched, is_last)
                is_watched = True
            has_decorators = True
            body = getattr(body, "__wrapped__", None)
        elif inspect.isfunction(inspect.getattr_static(type(body), "__call__", None)):
            body = body.__call__  # type: ignore[operator]
        else:
            break
    return dataclasses.replace(tool, watched=is_watched)


def watcher_of(function: FunctionType) -> Watched:
    with _lock:
        if function not in _watched:
            _watched[function] = Watched(function)
            divert(function, _watched[function])
        return _watched[function]


def can_be_watched(function: FunctionType) -> bool:
    """A generator acts after its call. Python's, the frameworks' and our own functions have other callers."""
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        return False
    module = f"{function.__globals__.get('__name__')}."
    file = function.__code__.co_filename
    if "site-packages" in file or "dist-packages" in file:
        return not module.startswith(tuple(f"{package}." for package in (*FRAMEWORKS, "dryturn")))
    if module.partition(".")[0] in sys.stdlib_module_names:
        return not file.startswith((sysconfig.get_path("stdlib"), "<frozen"))
    return not module.startswith("dryturn.")
