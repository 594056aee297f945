"""Putting ADK's requests for confirmation before the scenario's reviewer."""

from collections.abc import Sequence
from typing import Any

from google.adk.events import Event
from google.genai import types

from ..._channel import Review, review_all
from ..base import Unsupported

# ADK runs a confirmed call only with the arguments that the model gave, so there is no edit.
ALLOWED = ["approve", "reject"]


def open_requests(events: Sequence[Event]) -> list[types.FunctionCall]:
    """The calls for whose responses the agent has stopped."""
    waiting: dict[str | None, types.FunctionCall] = {}
    for event in events:
        for call in event.get_function_calls():
            if call.id in (event.long_running_tool_ids or ()):
                waiting[call.id] = call
        for response in event.get_function_responses():
            waiting.pop(response.id, None)
    return list(waiting.values())


def decide(requests: Sequence[types.FunctionCall]) -> types.Content:
    """The message that answers all of `requests`."""
    asked = [read(request) for request in requests]
    decisions = review_all([review for review, _ in asked])
    parts = []
    for request, (_, payload), decision in zip(requests, asked, decisions, strict=True):
        confirmation = {"confirmed": decision.kind == "approve", "payload": payload}
        response = types.FunctionResponse(id=request.id, name=request.name, response=confirmation)
        parts.append(types.Part(function_response=response))
    return types.Content(role="user", parts=parts)


def read(request: types.FunctionCall) -> tuple[Review, Any]:
    """The call to review, and the payload that the tool offers, which goes back to it unchanged."""
    given = request.args or {}
    if request.name == "adk_request_confirmation":
        call = given["originalFunctionCall"]
        review = Review(call["name"], call.get("args", {}), call.get("id"), ALLOWED)
        return review, given["toolConfirmation"].get("payload")
    if (request.id or "").startswith("wf_tool_confirmation:"):
        # The tool is a node of a workflow.
        call = given["payload"]
        return Review(call["tool_name"], call["args"], None, ALLOWED), call.get("confirmation_payload")
    raise Unsupported(
        f"the agent waits for a response to `{request.name}`, and dryturn answers only ADK's tool confirmations. "
        "If that is a long-running tool, give it a stub that returns a result."
    )
