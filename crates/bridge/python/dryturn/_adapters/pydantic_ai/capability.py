"""The capability that joins every run of every agent, names its tools and follows their calls."""

import contextlib
import functools
import json
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic_ai import Agent, RunContext, ToolCallPart, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.output import OutputContext
from pydantic_ai.toolsets import FunctionToolset, ToolsetTool

from ..._agents import acting_as, forget_agent
from ..._functions import watch
from ..._reporting import Tool, name_agents, name_new
from .executions import ToolExecution, as_json, execute
from .toolsets import Arguments, Call, Source, SourceFinder, calling, hook


@functools.cache
def report_every_run() -> None:
    """Every way to run an agent goes through `iter`, so this also reaches sub-agents, wherever they are made."""
    original = Agent.iter

    @functools.wraps(original)
    def iter_and_report(self: Any, *args: Any, capabilities: Any = None, **kwargs: Any) -> Any:
        return original(self, *args, capabilities=[*(capabilities or ()), ReportTools()], **kwargs)

    setattr(Agent, "iter", iter_and_report)  # noqa: B010 - A method cannot be assigned to in typed code.


class ReportTools(AbstractCapability[Any]):
    """Each run has one of its own."""

    def __init__(self) -> None:
        self._tools: dict[str, ToolsetTool[Any]] | None = None
        self._sources: dict[str, Source] = {}
        self._output_functions: set[str] = set()
        self._written: dict[str, str | dict[str, Any]] = {}
        self._arguments: dict[str, Arguments] = {}

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        forget_agent()
        name_agents([agent_of(ctx)])
        await self._hook_tools(ctx)
        return request_context

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: str | dict[str, Any]
    ) -> str | dict[str, Any]:
        self._written[call.tool_call_id] = as_json(args)
        return args

    async def after_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        written = self._written.pop(call.tool_call_id, None)
        if isinstance(written, str):
            with contextlib.suppress(ValueError):
                written = json.loads(written)
        if isinstance(written, dict):
            self._arguments[call.tool_call_id] = Arguments(written, as_json(args))
        return args

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        # A run that resumes after a review executes calls before it asks the model anything.
        await self._hook_tools(ctx)
        arguments = self._arguments.get(call.tool_call_id)
        with acting_as(agent_of(ctx)), calling(Call(call.tool_name, call.tool_call_id, arguments, self._sources)):
            return await handler(args)

    async def wrap_output_process(
        self,
        ctx: RunContext[Any],
        *,
        output_context: OutputContext,
        output: Any,
        handler: Callable[[Any], Awaitable[Any]],
    ) -> Any:
        """An output function has a body that can act, so it is reported as a tool."""
        body = functools.partial(handler, output)
        call = output_context.tool_call
        if call is not None and call.tool_name in self._output_functions:
            with acting_as(agent_of(ctx)):
                return await execute(call.tool_name, call.args_as_dict(), call.tool_call_id, body)
        if not output_context.has_function:
            return await body()
        name = output_context.function_name or "output_function"
        name_new([Tool(name)])
        with acting_as(agent_of(ctx)):
            return await execute(name, {"output": as_json(output)}, None, body)

    async def _hook_tools(self, ctx: RunContext[Any]) -> None:
        """Hooks and names the tools of the current step."""
        manager = ctx.tool_manager
        if manager is None or manager.tools is None or manager.tools is self._tools:
            return
        manager.toolset.apply(hook)
        finder = SourceFinder(ctx)
        sources = {}
        reported = []
        answers = []
        for name, tool in manager.tools.items():
            definition = tool.tool_def
            if definition.kind == "external":
                # Its body is somewhere else, where no hook can see it.
                continue
            if definition.kind != "output":
                sources[name] = await finder.find(name, tool)
                hook(sources[name].toolset)
                function = function_of(sources[name], tool)
            elif is_output_function(name, tool.toolset):
                self._output_functions.add(name)
                function = output_function_of(name, tool.toolset)
            else:
                answers.append(name)
                continue
            described = Tool(name, definition.description, definition.parameters_json_schema)
            reported.append(watch(described, function, ToolExecution))
        name_new(reported, output_tools=answers)
        self._sources = sources
        self._tools = manager.tools


def agent_of(ctx: RunContext[Any]) -> str | None:
    return ctx.agent.name if ctx.agent else None


def function_of(source: Source, tool: ToolsetTool[Any]) -> object:
    """The plain function behind a tool, if it has one."""
    if not isinstance(source.toolset, FunctionToolset):
        return None
    # A `prepare` function may have renamed it.
    defined = source.toolset.tools.get(getattr(tool, "original_name", None) or source.name)
    return defined.function if defined else None


def output_function_of(name: str, output_toolset: Any) -> object:
    schema = output_toolset.processors[name]._function_schema
    return schema.function if schema else None


def is_output_function(name: str, output_toolset: Any) -> bool:
    """Whether an output tool runs a function, or one of several by choice. No public name tells before it is called."""
    processor = output_toolset.processors[name]
    choices = processor._choice_values or {}
    return processor._function_schema is not None or any(callable(choice) for choice in choices.values())
