"""Reporting one execution of a tool's body."""

import inspect
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, ToolException
from langchain_core.tools.base import get_all_basemodel_annotations
from langgraph.errors import GraphInterrupt, ParentCommand
from langgraph.types import Command

from ... import _executions, _reporting
from ..._channel import Review
from . import origins
from .parts import is_a


@dataclass(frozen=True)
class Invocation:
    """What a tool was invoked with. Its body is given neither the call's id nor the arguments as they came."""

    tool: BaseTool
    given: Any
    call_id: str | None


_invocation: ContextVar[Invocation | None] = ContextVar("invocation", default=None)
"""The invocation whose body has yet to start."""
_execution: ContextVar["Execution | None"] = ContextVar("execution", default=None)
"""The innermost body that is running."""
_awaited: list["Execution"] = []
"""Each `_arun` that is running. It may hand its work to `_run` on a thread that has neither of the above."""
_lock = threading.Lock()


@contextmanager
def invoking(tool: BaseTool, given: Any, call_id: str | None) -> Iterator[None]:
    token = _invocation.set(Invocation(tool, given, call_id))
    try:
        yield
    finally:
        _invocation.reset(token)


def is_in_a_tool() -> bool:
    return _execution.get() is not None


def is_inside(tool: BaseTool) -> bool:
    """Whether a body that starts now belongs to an execution that is already reported.

    That is so when `_arun` calls `_run`, or when a tool wraps another of the same name. It is so only once,
    since the outer body may be trying again.
    """
    outer = _execution.get()
    invocation = _invocation.get()
    with _lock:
        if outer is None and invocation is None:
            outer = next((each for each in _awaited if each.tool is tool and not each.has_delegated), None)
        if outer is None or outer.has_delegated or outer.call.name != tool.name:
            return False
        if invocation is not None and invocation.call_id not in (None, outer.call.id):
            return False
        if invocation is not None and model_facing(tool, invocation.given) != outer.call.arguments:
            return False
        outer.has_delegated = True
    return True


def body_of(tool: BaseTool) -> _executions.Body:
    """The body of `tool` that is about to run, within the current execution."""
    execution = _execution.get()
    return _executions.Body(tool.name, running=execution.running() if execution else None)


class Execution:
    """Reports the start on entry and the end on exit. In between, the body is to set `result` if `is_to_run`."""

    def __init__(self, tool: BaseTool, body: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        invocation = _invocation.get()
        if invocation is None or invocation.tool is not tool:
            # The body was called directly, as in `tool.func(…)`.
            by_position = dict(zip(inspect.signature(body).parameters, args))
            invocation = Invocation(tool, {**by_position, **kwargs}, None)
        self.call = Review(tool.name, model_facing(tool, invocation.given), invocation.call_id)
        self.result: Any = None
        self.is_to_run = False
        self.has_delegated = False
        self.tool = tool
        self._is_arun = inspect.iscoroutinefunction(body) and getattr(body, "__self__", None) is tool
        self._has_artifact = tool.response_format == "content_and_artifact"

    def __enter__(self) -> "Execution":  # noqa: PYI034 - `Self` needs Python 3.11.
        with self._failing_as_the_tool():
            self._started = _reporting.start(self.call.name, self.call.arguments, call_id=self.call.id)
        return self._enter()

    async def __aenter__(self) -> "Execution":  # noqa: PYI034
        with self._failing_as_the_tool():
            self._started = await _reporting.start_async(self.call.name, self.call.arguments, call_id=self.call.id)
        return self._enter()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    def running(self) -> _reporting.Running | None:
        return self._started if isinstance(self._started, _reporting.Running) else None

    def _enter(self) -> "Execution":
        if isinstance(self._started, _reporting.Stubbed):
            self.result = (self._started.result, None) if self._has_artifact else self._started.result
        else:
            self.is_to_run = True
        self._outer_invocation = _invocation.set(None)
        self._outer_execution = _execution.set(self)
        if self._is_arun:
            with _lock:
                _awaited.append(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._is_arun:
            with _lock:
                _awaited.remove(self)
        _execution.reset(self._outer_execution)
        _invocation.reset(self._outer_invocation)
        if isinstance(self._started, _reporting.Running):
            with self._failing_as_the_tool():
                self._end(self._started, error)
            self.result = self._started.handed_on(self.result)

    def _end(self, running: _reporting.Running, error: BaseException | None) -> None:
        if error is not None:
            report_exception(running, error, self.call)
        elif self._has_artifact and isinstance(self.result, tuple) and self.result:
            report_result(running, self.result[0], self.call.id)
        else:
            report_result(running, self.result, self.call.id)

    @contextmanager
    def _failing_as_the_tool(self) -> Iterator[None]:
        """A tool with `handle_tool_error` fails by raising `ToolException`."""
        try:
            yield
        except _reporting.ToolError as error:
            if self.tool.handle_tool_error:
                raise ToolException(str(error)) from error
            raise


class DirectCall(_executions.Execution):
    """The team's own call of a tool's plain function."""

    def returned(self, running: _reporting.Running, result: Any) -> None:
        report_result(running, result, None)

    def raised(self, running: _reporting.Running, error: BaseException) -> None:
        report_exception(running, error, self.call)


def report_exception(running: _reporting.Running, error: BaseException, call: Review) -> None:
    if isinstance(error, GraphInterrupt):
        origins.note(error, tool_call=call)
        running.paused()
    elif isinstance(error, ParentCommand):
        # A sub-agent in the body has handed over to a node of the graph above.
        report_result(running, error.args[0], call.id)
    else:
        running.failed(error)


def model_facing(tool: BaseTool, given: Any) -> dict[str, Any]:
    """The arguments, without those that LangChain injects."""
    if not isinstance(given, Mapping):
        return {next(iter(tool.args), "input"): given}
    injected = {"run_manager", "callbacks", "config"}
    if not isinstance(tool.args_schema, dict):
        injected.update(get_all_basemodel_annotations(tool.get_input_schema()))
    schema = tool.tool_call_schema
    if isinstance(schema, dict):
        injected.difference_update(schema.get("properties", {}))
    else:
        injected.difference_update(get_all_basemodel_annotations(schema))
    return {
        name: value
        for name, value in given.items()
        if name not in injected and not is_a(value, "langgraph.prebuilt.tool_node", "ToolRuntime")
    }


def report_result(running: _reporting.Running, result: Any, call_id: str | None) -> None:
    """Reports what the model will be shown of `result`."""
    messages = list(tool_messages(result))
    answers = [message for message in messages if call_id in (None, message.tool_call_id)]
    if answers and answers[-1].status == "error":
        running.failed(answers[-1].text)
    elif answers:
        running.returned(text_of_blocks(answers[-1].content))
    elif isinstance(result, Command):
        running.returned(None)
    else:
        running.returned(text_of_blocks(result))


def tool_messages(result: Any) -> Iterator[ToolMessage]:
    if isinstance(result, ToolMessage):
        yield result
    elif isinstance(result, Command) and isinstance(result.update, Mapping):
        yield from tool_messages(result.update.get("messages"))
    elif isinstance(result, list):
        for item in result:
            yield from tool_messages(item)


def text_of_blocks(content: Any) -> Any:
    """An MCP tool's text comes as blocks, each with an id that differs from run to run."""
    if not isinstance(content, list) or not content:
        return content
    if all(is_text_block(block) for block in content):
        return "\n".join(block["text"] for block in content)
    return content


def is_text_block(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") == "text" and isinstance(block.get("text"), str)
