"""Putting ADK's requests for confirmation before the scenario's reviewer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from google.adk.events import Event
from google.genai import types

from ..._channel import Review, review_all
from ..base import Unsupported

# ADK runs a confirmed call only with the arguments that the model gave, so there is no edit.
ALLOWED = ["approve", "reject"]


@dataclass(frozen=True)
class Request:
    """A call for whose response the agent `author` has stopped."""

    call: types.FunctionCall
    author: str


def open_requests(events: Sequence[Event]) -> list[Request]:
    waiting: dict[str | None, Request] = {}
    for event in events:
        for call in event.get_function_calls():
            if call.id in (event.long_running_tool_ids or ()):
                waiting[call.id] = Request(call, event.author)
        for response in event.get_function_responses():
            waiting.pop(response.id, None)
    return list(waiting.values())


def decide(requests: Sequence[Request]) -> types.Content:
    """The message that answers all of `requests`."""
    asked = [read(request.call, request.author) for request in requests]
    decisions = review_all([review for review, _ in asked])
    parts = []
    for request, (_, payload), decision in zip(requests, asked, decisions, strict=True):
        confirmation = {"confirmed": decision.kind == "approve", "payload": payload}
        response = types.FunctionResponse(id=request.call.id, name=request.call.name, response=confirmation)
        parts.append(types.Part(function_response=response))
    return types.Content(role="user", parts=parts)


def read(request: types.FunctionCall, author: str) -> tuple[Review, Any]:
    """The call to review, and the payload that the tool offers, which goes back to it unchanged."""
    given = request.args or {}
    if request.name == "adk_request_confirmation":
        call = given["originalFunctionCall"]
        review = Review(call["name"], call.get("args", {}), call.get("id"), ALLOWED, author)
        return review, given["toolConfirmation"].get("payload")
    if (request.id or "").startswith("wf_tool_confirmation:"):
        # The tool is a node of a workflow.
        call = given["payload"]
        return Review(call["tool_name"], call["args"], None, ALLOWED), call.get("confirmation_payload")
    raise Unsupported(
        f"the agent waits for a response to `{request.name}`, and dryturn answers only ADK's tool confirmations. "
        "If that is a long-running tool, give it a stub that returns a result."
    )
