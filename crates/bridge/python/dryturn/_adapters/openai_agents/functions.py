"""Reporting function tools, agents used as tools, and handoffs.

The SDK's public hooks cannot skip a body, and see its exception only as text for the model. A wrapper
around `on_invoke_tool` would also change which calls need approval. So this file uses private names.
"""

import dataclasses
import functools
import inspect
import typing
from typing import Any

import pydantic
from agents import FunctionTool, Handoff
from agents.agent_tool_state import _questions_to_offer, get_agent_tool_state_scope, peek_agent_tool_run_result
from agents.tool import _FailureHandlingFunctionToolInvoker as Invoker

from ..._reporting import Running
from ..base import Unsupported
from .attributes import wrap_attribute
from .callers import as_agent_of
from .executions import Call, execute, json_or_text


def hook() -> None:
    wrap_attribute(Invoker, "_invoke_tool_impl", wrap_made_by_sdk)
    wrap_attribute(FunctionTool, "on_invoke_tool", wrap_made_by_hand)
    wrap_attribute(Handoff, "on_invoke_handoff", wrap_handoff)


def wrap_made_by_sdk(invoker: Any, body: Any) -> Any:
    """Wraps a body inside the SDK's handling of errors, so that a stub's error is handled like a real one."""

    @functools.wraps(body)
    async def invoke(context: Any, text: str) -> Any:
        tool = invoker._function_tool
        if tool._mcp_tool_binding is not None:
            # It is reported at its server.
            return await body(context, text)
        validate(invoker, context, text)

        def end(running: Running, result: Any) -> None:
            if tool._is_agent_tool and waits_for_review(context):
                running.paused()
            else:
                running.returned(result)

        with as_agent_of(context):
            return await execute(
                call_of(tool, context, text),
                lambda: body(context, text),
                from_stub=lambda result: as_returned_by(tool, result),
                end=end,
            )

    return invoke


def wrap_made_by_hand(tool: FunctionTool, body: Any) -> Any:
    if hasattr(body, "__agents_bind_function_tool__"):
        # The SDK made it, and it is hooked further in.
        return body

    # The SDK picks the kind of context by the body's signature, which `wraps` passes on.
    @functools.wraps(body)
    async def invoke(context: Any, text: str) -> Any:
        with as_agent_of(context):
            return await execute(call_of(tool, context, text), lambda: body(context, text))

    return invoke


def wrap_handoff(handoff: Handoff[Any, Any], body: Any) -> Any:
    def from_stub(_result: Any) -> Any:
        target = target_of(handoff)
        if target is None:
            raise Unsupported(f"{handoff.tool_name} cannot be stubbed, since only its own code knows the next agent")
        return target

    def end(running: Running, agent: Any) -> None:
        running.returned(json_or_text(handoff.get_transfer_message(agent)))
        # The body returns the next agent, which must stay as it is.
        running.addition = None

    async def invoke(context: Any, text: str | None = None) -> Any:
        call = Call(handoff.tool_name, json_or_text(text))
        return await execute(call, lambda: body(context, text), from_stub=from_stub, end=end)

    return invoke


def target_of(handoff: Handoff[Any, Any]) -> Any:
    """The agent that it leads to, if that is known before it runs."""
    return handoff._agent_ref() if handoff._agent_ref else None


def call_of(tool: FunctionTool, context: Any, text: str) -> Call:
    # One tool may invoke another with its own context, whose id is then not that of this call.
    is_own_context = getattr(context, "tool_name", None) == tool.name
    return Call(tool.name, json_or_text(text), context.tool_call_id if is_own_context else None)


def validate(invoker: Any, context: Any, text: str) -> None:
    """Raises the SDK's error for arguments that the function refuses, so that no stub accepts them."""
    if getattr(context, "_function_tool_arguments", None) is not None:
        return
    name = invoker._function_tool.name
    preparation = invoker.prepare_arguments(text, name)
    if preparation is not None:
        # The body takes them from here, so the team's validators run once.
        context._function_tool_arguments = preparation.owner(text, name)


def waits_for_review(context: Any) -> bool:
    """Whether the agent that this call ran has stopped for an approval."""
    tool_call = getattr(context, "tool_call", None)
    if tool_call is None:
        return False
    nested = peek_agent_tool_run_result(tool_call, scope_id=get_agent_tool_state_scope(context))
    return bool(_questions_to_offer(nested))


def as_returned_by(tool: Any, result: Any) -> Any:
    """A stub's result as the model or dataclass that the function returns, if it fits one."""
    try:
        kind = typing.get_type_hints(tool.__wrapped__).get("return")
    except (AttributeError, NameError, TypeError):
        return result
    if not inspect.isclass(kind):
        return result
    try:
        if dataclasses.is_dataclass(kind) or issubclass(kind, pydantic.BaseModel):
            return pydantic.TypeAdapter(kind).validate_python(result)
    except (TypeError, pydantic.ValidationError, pydantic.PydanticUserError):
        pass
    return result
