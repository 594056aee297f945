"""Settling the calls on which a run has stopped."""

from typing import Any

from pydantic_ai import DeferredToolRequests, DeferredToolResults, ToolApproved, ToolCallPart, ToolDenied, ToolFailed

from ... import _reporting
from ..._agents import acting_as
from ..._channel import Decision, Review, review_all
from ..._reporting import Stubbed, Tool, ToolError
from ..base import Unsupported


def settle(requests: DeferredToolRequests, agent: str | None) -> DeferredToolResults:
    with acting_as(agent):
        results = {call.tool_call_id: result_from_outside(call) for call in requests.calls}
    reviews = [Review(it.tool_name, it.args_as_dict(), it.tool_call_id, agent=agent) for it in requests.approvals]
    decisions = review_all(reviews) if reviews else []
    approvals = {call.tool_call_id: as_approval(decision) for call, decision in zip(requests.approvals, decisions)}
    return requests.build_results(approvals=approvals, calls=results)


def as_approval(decision: Decision) -> ToolApproved | ToolDenied:
    if decision.kind == "approve":
        return ToolApproved()
    if decision.kind == "edit":
        return ToolApproved(override_args=decision.arguments)
    return ToolDenied(decision.reason) if decision.reason else ToolDenied()


def result_from_outside(call: ToolCallPart) -> Any:
    """The result of a call that the agent leaves to its application. Only a stub can give one."""
    _reporting.name_tools([Tool(call.tool_name)])
    try:
        started = _reporting.start(call.tool_name, call.args_as_dict(), call_id=call.tool_call_id)
    except ToolError as error:
        return ToolFailed(str(error))
    if isinstance(started, Stubbed):
        return started.result
    raise Unsupported(
        f"the agent defers `{call.tool_name}` to its application, so nothing here can give its result. "
        "Give the tool a body under `tools`, such as `returns`."
    )
