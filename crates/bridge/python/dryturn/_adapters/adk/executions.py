"""Reporting each execution of a tool, below ADK's callbacks, plugins and confirmation.

A callback may skip a tool, swallow its error or run it again, so no callback can tell what ran. The hooks are
on a `FunctionTool`'s function, and on the `run_async` of any other tool.
"""

import functools
import inspect
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext
from google.adk.workflow._errors import NodeInterruptedError

from ... import _functions, _reporting
from ..._agents import acting_as
from ..._executions import Body, running_as
from ..._reporting import Running, Stubbed, ToolError
from .kinds import describe, error_in, has_body, is_mcp, is_output_tool, is_run_by_adk, mcp_result

HOOKED = "_dryturn_hooked"


class Execution:
    """A body that dryturn has let run. An exception in a `with` block ends it."""

    def __init__(self, running: Running, context: ToolContext | None) -> None:
        self._running = running
        self._context = context
        self._asked_before = self._confirmation_asked()
        self._open_blocks = 0
        self._ended = False

    def body(self, name: str) -> Body:
        return Body(name, running=self._running)

    def __enter__(self) -> None:
        self._open_blocks += 1

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._open_blocks -= 1
        if error is None or self._ended:
            return
        self._ended = True
        if isinstance(error, NodeInterruptedError):
            self._running.paused()
        else:
            self._running.failed(error)

    def returned(self, result: Any, *, error: str | None = None) -> Any:
        """Ends the execution, unless an enclosing block is still to, and gives the result to hand on.

        `error` is a failure that `result` tells of.
        """
        if self._open_blocks or self._ended:
            return result
        self._ended = True
        if self._confirmation_asked() is not self._asked_before:
            self._running.paused()
        elif error is not None:
            self._running.failed(error)
        else:
            self._running.returned(result)
        return self._running.handed_on(result)

    def _confirmation_asked(self) -> object:
        if self._context is None:
            return None
        return self._context.actions.requested_tool_confirmations.get(self._context.function_call_id or "")


@dataclass
class Call:
    """A `run_async` in progress."""

    tool: BaseTool
    arguments: dict[str, Any]
    context: ToolContext
    id: str | None
    execution: Execution | None = None
    """Begun by a subclass's `run_async`. The first run of the tool's function is a part of it."""

    def start(self) -> Execution | Stubbed:
        started = _reporting.start(self.tool.name, self.arguments, call_id=self.id)
        return started if isinstance(started, Stubbed) else Execution(started, self.context)


_current_call: ContextVar[Call | None] = ContextVar("current_call", default=None)
_seen: dict[int, BaseTool] = {}
"""By identity. Holding each tool keeps its identity from being used again."""


def watch(tools: Iterable[BaseTool]) -> None:
    """Hooks `tools`, and names those that dryturn has not heard of."""
    reported = []
    output_tools = []
    for tool in tools:
        if is_output_tool(tool):
            output_tools.append(tool.name)
        elif has_body(tool):
            if id(tool) not in _seen:
                _seen[id(tool)] = tool
                function = tool.func if isinstance(tool, FunctionTool) else None
                reported.append(_functions.watch(describe(tool), function))
            hook(tool)
    _reporting.name_new(reported, output_tools=output_tools)


def hook(tool: BaseTool) -> None:
    """Has every later execution of `tool` reported."""
    kind: Any = type(tool)
    if not hasattr(kind.run_async, HOOKED):
        kind.run_async = hooked_run_async(kind.run_async)
    own_run_async = vars(tool).get("run_async")
    if own_run_async is not None and not hasattr(own_run_async, HOOKED):
        vars(tool)["run_async"] = hooked_own_run_async(tool, own_run_async)
    if isinstance(tool, FunctionTool) and is_plain_function(tool.func) and not hasattr(tool.func, HOOKED):
        tool.func = hooked_function(tool.func, tool.name)


def is_plain_function(function: object) -> bool:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        return False
    return inspect.isfunction(function) or inspect.ismethod(function)


def marked(wrapper: Callable[..., Any]) -> Callable[..., Any]:
    setattr(wrapper, HOOKED, True)
    return wrapper


def hooked_own_run_async(tool: BaseTool, original: Callable[..., Awaitable[Any]]) -> Callable[..., Any]:
    """For a `run_async` that the team has set on one tool, which hides that of its class."""
    return marked(functools.partial(hooked_run_async(lambda _tool, **call: original(**call)), tool))


def hooked_run_async(original: Callable[..., Awaitable[Any]]) -> Callable[..., Any]:
    @functools.wraps(original)
    async def run_async(tool: BaseTool, *, args: dict[str, Any], tool_context: ToolContext) -> Any:
        body = functools.partial(original, tool, args=args, tool_context=tool_context)
        watch([tool])
        call = Call(tool, args, tool_context, tool_context.function_call_id)
        outer = _current_call.get()
        if outer is not None and outer.context is tool_context:
            if outer.tool is tool or (outer.tool.name == tool.name and not runs_only_its_function(outer.tool)):
                # A subclass, or a wrapper of the same name, is passing its call on.
                return await body()
            call.id = None
        token = _current_call.set(call)
        try:
            with acting_as(agent_of(tool_context)):
                return await (body() if runs_only_its_function(tool) else run_reported(call, body))
        finally:
            _current_call.reset(token)

    return marked(run_async)


def agent_of(context: ToolContext) -> str | None:
    """A tool that is a node of a workflow has none. `agent_name` would call that "unknown"."""
    agent = context._invocation_context.agent
    return None if agent is None else agent.name


def runs_only_its_function(tool: BaseTool) -> bool:
    return isinstance(tool, FunctionTool) and hasattr(tool.func, HOOKED) and is_run_by_adk(tool)


async def run_reported(call: Call, body: Callable[[], Awaitable[Any]]) -> Any:
    """Runs a tool whose `run_async` is its body."""
    try:
        started = call.start()
        if isinstance(started, Stubbed):
            return stub_result(call, started.result)
        call.execution = started
        with started, running_as(started.body(call.tool.name)):
            result = await body()
        return started.returned(result, error=error_in(call.tool, result))
    except ToolError as error:
        if is_mcp(call.tool):
            return mcp_result(str(error), is_error=True)
        raise


def stub_result(call: Call, result: Any) -> Any:
    """What the real tool would give the model for `result`."""
    if isinstance(call.tool, AgentTool) and call.tool.skip_summarization:
        call.context.actions.skip_summarization = True
    return mcp_result(result, is_error=False) if is_mcp(call.tool) else result


def hooked_function(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    def start(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Execution | Stubbed:
        call = _current_call.get()
        if call is None or not (call.tool.name == name or getattr(call.tool, "func", None) is wrapper):
            return start_direct_call(name, inspect.signature(function).bind(*args, **kwargs))
        enclosing = call.execution
        call.execution = None
        return enclosing or call.start()

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        started = start(args, kwargs)
        if isinstance(started, Stubbed):
            return started.result
        body = started.body(name)
        with started, running_as(body):
            result = function(*args, **kwargs)
        if inspect.isawaitable(result):
            return finish(started, body, result)
        return started.returned(result)

    @functools.wraps(function)
    async def run_async(*args: Any, **kwargs: Any) -> Any:
        result = run(*args, **kwargs)
        return await result if inspect.isawaitable(result) else result

    wrapper = marked(run_async if inspect.iscoroutinefunction(function) else run)
    return wrapper


async def finish(execution: Execution, body: Body, rest: Awaitable[Any]) -> Any:
    with execution, running_as(body):
        result = await rest
    return execution.returned(result)


def start_direct_call(name: str, bound: inspect.BoundArguments) -> Execution | Stubbed:
    """For the team's own call to `tool.func`, as in a callback that tries again."""
    context = None
    arguments = {}
    for key, value in bound.arguments.items():
        if isinstance(value, ToolContext):
            context = value
        else:
            arguments[key] = value
    started = _reporting.start(name, arguments)
    return started if isinstance(started, Stubbed) else Execution(started, context)
