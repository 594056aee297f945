"""Hooking the toolsets that hold the bodies of tools.

The hook is on the `call_tool` of the toolset that defines a tool. That is inside every gate, retry and
hook of the agent, so each execution is seen, and a stub replaces nothing but the body.
"""

import functools
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from pydantic_ai import ModelRetry, RunContext, ToolFailed
from pydantic_ai.toolsets import (
    AbstractToolset,
    CombinedToolset,
    FunctionToolset,
    PrefixedToolset,
    RenamedToolset,
    ToolsetTool,
    WrapperToolset,
)

from ... import _reporting
from ..._reporting import Tool, ToolError
from .executions import as_json, execute


@dataclass(frozen=True)
class Source:
    """The toolset that defines a tool, and the tool's name there."""

    toolset: AbstractToolset[Any]
    name: str


@dataclass(frozen=True)
class Arguments:
    """A call's arguments as they were written, and what validation made of them."""

    written: Mapping[str, Any]
    validated: Any


@dataclass(frozen=True)
class Call:
    """A call on its way to a body. `sources` has all the tools of its step, by the model's names."""

    name: str
    id: str
    arguments: Arguments | None
    sources: Mapping[str, Source]


@dataclass
class Execution:
    """A reported `call_tool`, which may hand its work on to a base class or to a toolset that it wraps."""

    name: str
    handed_on: bool = False


_call: ContextVar[Call | None] = ContextVar("call", default=None)
_execution: ContextVar[Execution | None] = ContextVar("execution", default=None)
_hooked: set[type] = set()


@contextmanager
def holding(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def calling(call: Call) -> Iterator[None]:
    with holding(_call, call), holding(_execution, None):
        yield


class SourceFinder:
    """Follows the tools of one step back through prefixes and renamings."""

    def __init__(self, context: RunContext[Any]) -> None:
        self._context = context
        self._listings: dict[int, dict[str, ToolsetTool[Any]]] = {}

    async def find(self, name: str, tool: ToolsetTool[Any]) -> Source:
        toolset = tool.toolset
        if isinstance(toolset, PrefixedToolset):
            inner_name = name.removeprefix(f"{toolset.prefix}_")
        elif isinstance(toolset, RenamedToolset):
            inner_name = toolset.name_map.get(name, name)
        else:
            return Source(toolset, name)
        if id(toolset) not in self._listings:
            self._listings[id(toolset)] = await toolset.wrapped.get_tools(self._context)
        inner_tool = self._listings[id(toolset)].get(inner_name)
        if inner_tool is None:
            return Source(toolset, name)
        return await self.find(inner_name, inner_tool)


def hook(toolset: AbstractToolset[Any]) -> None:
    """Hooks the toolset's class, since Pydantic AI copies toolsets for each run, and the classes that it extends."""
    kind: Any
    for kind in type(toolset).__mro__:
        if kind in _hooked:
            continue
        _hooked.add(kind)
        if "call_tool" in vars(kind):
            kind.call_tool = reported(kind.call_tool)
        if "direct_call_tool" in vars(kind):
            kind.direct_call_tool = reported_directly(kind.direct_call_tool)


def reported(call_tool: Any) -> Any:
    @functools.wraps(call_tool)
    async def call(self: AbstractToolset[Any], name: str, tool_args: dict[str, Any], *rest: Any, **more: Any) -> Any:
        body = functools.partial(call_tool, self, name, tool_args, *rest, **more)
        tool = more.get("tool", rest[-1] if rest else None)
        return await intercept(Source(self, name), tool_args, body, timeout_of(self, tool))

    return call


def timeout_of(toolset: AbstractToolset[Any], tool: object) -> float | None:
    if not isinstance(toolset, FunctionToolset) or not isinstance(tool, ToolsetTool):
        return None
    return toolset.timeout if tool.tool_def.timeout is None else tool.tool_def.timeout


def reported_directly(direct_call_tool: Any) -> Any:
    """An MCP toolset reaches its server this way, and its `process_tool_call` may do so more than once."""

    @functools.wraps(direct_call_tool)
    async def call(self: AbstractToolset[Any], name: str, args: dict[str, Any], **more: Any) -> Any:
        body = functools.partial(direct_call_tool, self, name, args, **more)
        return await intercept(Source(self, name), args, body)

    return call


async def intercept(
    source: Source, tool_args: dict[str, Any], body: Callable[[], Awaitable[Any]], timeout: float | None = None
) -> Any:
    """Reports `body`, unless it only passes the call along or is part of an execution that is reported."""

    async def run_body() -> Any:
        with holding(_execution, Execution(source.name)):
            return await body()

    listed_name = listed_name_of(source)
    if listed_name is None and isinstance(source.toolset, (WrapperToolset, CombinedToolset)):
        return await body()
    outer = _execution.get()
    if outer is not None and outer.name == source.name and not outer.handed_on:
        outer.handed_on = True
        return await run_body()
    try:
        return await report(listed_name or source.name, tool_args, run_body, timeout)
    except ToolError as error:
        # An MCP toolset has a setting for what becomes of its tools' errors.
        behavior = getattr(source.toolset, "tool_error_behavior", None)
        if behavior == "retry":
            raise ModelRetry(str(error)) from error
        if behavior == "failed":
            raise ToolFailed(str(error)) from error
        raise


def listed_name_of(source: Source) -> str | None:
    """The name by which the model knows a tool. One that it knows by several has that of the current call."""
    call = _call.get()
    if call is None:
        return None
    names = [
        name for name, listed in call.sources.items() if listed.toolset is source.toolset and listed.name == source.name
    ]
    if call.name in names:
        return call.name
    if names:
        return names[0]
    # A wrapper of the team's own may have renamed the tool without saying so in its listing.
    called = call.sources.get(call.name)
    if called is not None and called.toolset is source.toolset and _execution.get() is None:
        return call.name
    return None


async def report(
    name: str, tool_args: dict[str, Any], body: Callable[[], Awaitable[Any]], timeout: float | None
) -> Any:
    arguments = as_json(tool_args)
    call = _call.get()
    if call is None or call.name != name:
        # The agent's own code makes this call, as a toolset that runs the model's code does.
        _reporting.name_tools([Tool(name)])
        return await execute(name, arguments, None, body, timeout)
    if call.arguments is not None and call.arguments.validated == arguments:
        # Validation adds defaults and changes types, but these are still the arguments that a reviewer saw.
        arguments = call.arguments.written
    return await execute(name, arguments, call.id, body, timeout)
