"""Hooking the body of each tool, and naming the tools to dryturn.

The tools that a graph is seen to hold are hooked at once. Any other is hooked when it is first invoked.
"""

import dataclasses
import functools
import inspect
import threading
from collections.abc import Callable, Iterable
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, Tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph import StateGraph

from ... import _functions, _reporting
from ..._executions import running_as
from . import callers
from .executions import DirectCall, Execution, body_of, invoking, is_inside
from .parts import is_a, parts_of
from .style import has_own_arun

Body = Callable[..., Any]

_lock = threading.Lock()
_hooked: dict[int, BaseTool] = {}
"""By identity. Holding each tool keeps its identity from being used again."""
_bodies: dict[int, tuple[Body, Body]] = {}
"""Each wrapper and the body in it, by the wrapper's identity."""


def watch(parts: list[Any]) -> None:
    """From now on, every execution of a LangChain tool is reported."""
    callers.hook()
    callers.name_graphs(parts)
    run = BaseTool.run
    arun = BaseTool.arun
    compile_graph = StateGraph.compile

    @functools.wraps(run)
    def watched_run(tool: BaseTool, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        adopt([tool])
        with invoking(tool, tool_input, kwargs.get("tool_call_id")):
            return run(tool, tool_input, *args, **kwargs)

    @functools.wraps(arun)
    async def watched_arun(tool: BaseTool, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        adopt([tool])
        with invoking(tool, tool_input, kwargs.get("tool_call_id")):
            return await arun(tool, tool_input, *args, **kwargs)

    @functools.wraps(compile_graph)
    def watched_compile(*args: Any, **kwargs: Any) -> Any:
        graph = compile_graph(*args, **kwargs)
        adopt(parts_of(graph))
        return graph

    BaseTool.run = watched_run  # type: ignore[method-assign, assignment]
    BaseTool.arun = watched_arun  # type: ignore[method-assign, assignment]
    StateGraph.compile = watched_compile  # type: ignore[method-assign]
    adopt(parts)


def adopt(parts: Iterable[Any]) -> None:
    """Hooks the tools among `parts`, and names those that are new."""
    named = []
    output_tools = []
    with _lock:
        for part in parts:
            if is_a(part, "langchain.agents.structured_output", "OutputToolBinding"):
                output_tools.append(part.tool.name)
            elif issubclass(type(part), BaseTool):
                is_new = id(part) not in _hooked
                has_new_body = hook(part)
                if (is_new or has_new_body) and always_runs_its_body(part):
                    named.append(watched(part))
        _reporting.name_new(named, output_tools=output_tools)


def watched(tool: BaseTool) -> _reporting.Tool:
    """Watches the plain functions of `tool`, and gives it as it is to be named."""
    description = described(tool)
    bodies = [vars(tool)[name] for name in ("func", "coroutine", "_run", "_arun") if vars(tool).get(name)]
    functions = [_bodies[id(body)][1] for body in bodies if id(body) in _bodies]
    each = [_functions.watch(description, function, DirectCall).watched for function in functions]
    return dataclasses.replace(description, watched=bool(each) and all(each))


def described(tool: BaseTool) -> _reporting.Tool:
    try:
        parameters = convert_to_openai_tool(tool)["function"].get("parameters")
    except Exception:  # noqa: BLE001 - A tool that no model is offered need not have a JSON Schema.
        parameters = None
    return _reporting.Tool(tool.name, tool.description, parameters)


def always_runs_its_body(tool: BaseTool) -> bool:
    """A class with its own way of being invoked may do its work where no hook is."""
    entries = [getattr(type(tool), name) for name in ("invoke", "ainvoke", "run", "arun")]
    return all(entry.__module__.startswith("langchain_core.") for entry in entries)


def hook(tool: BaseTool) -> bool:
    """Wraps each body that is not wrapped yet, such as one that was assigned since the last call. Says if any was."""
    has_wrapped = False
    is_new = id(tool) not in _hooked
    _hooked[id(tool)] = tool
    sync_name = "_run"
    async_name = "_arun"
    if type(tool)._run in (StructuredTool._run, Tool._run) and not has_own_arun(tool):
        sync_name = "func"
        async_name = "coroutine"
    for name, wrap in ((sync_name, wrap_sync), (async_name, wrap_async)):
        body = getattr(tool, name)
        # The default `_arun` only calls `_run`.
        if body is None or getattr(body, "__func__", None) is BaseTool._arun:
            continue
        if id(body) in _bodies:
            if not is_new:
                continue
            # The tool is a copy of one that is hooked.
            body = _bodies[id(body)][1]
            if name.startswith("_") and inspect.ismethod(body):
                body = body.__func__.__get__(tool)
        wrapper = wrap_keeping_partial(wrap, tool, body)
        _bodies[id(wrapper)] = (wrapper, body)
        vars(tool)[name] = wrapper
        has_wrapped = True
    return has_wrapped


def wrap_keeping_partial(wrap: Callable[[BaseTool, Body], Body], tool: BaseTool, body: Body) -> Body:
    """LangChain looks inside a `partial` for the arguments to inject, so the wrapper goes inside too."""
    if isinstance(body, functools.partial):
        return functools.partial(wrap(tool, body.func), *body.args, **body.keywords)
    return wrap(tool, body)


def wrap_sync(tool: BaseTool, body: Body) -> Body:
    @functools.wraps(body)
    def reported(*args: Any, **kwargs: Any) -> Any:
        def run() -> Any:
            with running_as(body_of(tool)):
                return body(*args, **kwargs)

        if is_inside(tool):
            return run()
        with Execution(tool, body, args, kwargs) as execution:
            if execution.is_to_run:
                execution.result = run()
        return execution.result

    return reported


def wrap_async(tool: BaseTool, body: Body) -> Body:
    @functools.wraps(body)
    async def reported(*args: Any, **kwargs: Any) -> Any:
        async def run() -> Any:
            with running_as(body_of(tool)):
                return await body(*args, **kwargs)

        if is_inside(tool):
            return await run()
        async with Execution(tool, body, args, kwargs) as execution:
            if execution.is_to_run:
                execution.result = await run()
        return execution.result

    return reported
