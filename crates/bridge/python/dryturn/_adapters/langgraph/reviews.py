"""Putting a graph's pauses before the reviewer, and writing the decisions as the graph reads them."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage, convert_to_messages
from langgraph.types import Interrupt, StateSnapshot

from ..._channel import Decision, Review, review_all
from ..._json import plain
from ..base import Unsupported
from . import origins
from .origins import Node, Origin
from .yes_or_no import YesOrNo, yes_or_no

KINDS = ("approve", "edit", "reject")


@dataclass(frozen=True)
class Pause:
    calls: list[Review]
    resume_value: Callable[[list[Decision]], Any]


def resume_values(interrupts: list[Interrupt]) -> dict[str, Any]:
    """Has all the calls that wait decided at once, and gives the value with which to resume each interrupt."""
    found = {origin.interrupt.id: origin for origin in origins.take(interrupts)}
    pauses = {key: pause_at(origin) for key, origin in found.items()}
    calls = [dataclasses.replace(call, agent=found[key].agent) for key, pause in pauses.items() for call in pause.calls]
    decisions = iter(review_all(calls))
    return {key: pause.resume_value([next(decisions) for _ in pause.calls]) for key, pause in pauses.items()}


def waits_at_breakpoint(graph: Any, values: Any) -> bool:
    has_breakpoint = graph.interrupt_before_nodes or graph.interrupt_after_nodes
    return bool(has_breakpoint and waiting_calls(values))


def pass_breakpoint(graph: Any, state: StateSnapshot) -> None:
    """Has the calls that wait at `interrupt_before` approved. LangGraph has no one way to refuse them."""
    if not waits_at_breakpoint(graph, state.values):
        raise Unsupported(f"the graph stopped before `{state.next[0]}`, where dryturn sees no call to review")
    review_all([dataclasses.replace(call, allowed=["approve"]) for call in waiting_calls(state.values)])


def pause_at(origin: Origin) -> Pause:
    value = origin.interrupt.value
    if isinstance(value, Mapping) and "action_requests" in value and "review_configs" in value:
        return batched_pause(value)
    schema = getattr(origin.interrupt, "response_schema", None)
    if isinstance(value, Mapping) and value.get("type") == "tool_approval" and schema is not None:
        return per_call_pause(value, schema)
    # An edit is not offered: whether the graph's own code heeds it cannot be seen.
    calls = [dataclasses.replace(call, allowed=["approve", "reject"]) for call in calls_asked_about(origin)]
    return Pause(calls, functools.partial(one_answer, yes_or_no(origin)))


def batched_pause(request: Mapping[str, Any]) -> Pause:
    """`HumanInTheLoopMiddleware` asks about all the gated calls of a reply at once."""
    calls = []
    for action, config in zip(request["action_requests"], request["review_configs"], strict=True):
        allowed = [kind for kind in KINDS if kind in config["allowed_decisions"]]
        calls.append(Review(action["name"], action["args"], allowed=allowed))
    return Pause(calls, lambda decisions: {"decisions": list(map(for_middleware, calls, decisions))})


def per_call_pause(request: Mapping[str, Any], schema: Mapping[str, Any]) -> Pause:
    """With `interrupt_mode="per_call"` it asks about each, and its schema has one form for each decision."""
    types = [part["properties"].get("type") for part in within(schema) if has_properties(part)]
    offered = [kind.get("const") for kind in types if isinstance(kind, Mapping)]
    allowed = [kind for kind in KINDS if kind in offered]
    call = Review(request["name"], request["args"], request["tool_call_id"], allowed)
    return Pause([call], lambda decisions: for_middleware(call, decisions[0]))


def has_properties(schema: object) -> bool:
    return isinstance(schema, Mapping) and isinstance(schema.get("properties"), Mapping)


def for_middleware(call: Review, decision: Decision) -> dict[str, Any]:
    if decision.kind == "edit":
        return {"type": "edit", "edited_action": {"name": call.name, "args": decision.arguments}}
    if decision.kind == "reject" and decision.reason:
        return {"type": "reject", "message": decision.reason}
    return {"type": decision.kind}


def one_answer(values: YesOrNo, decisions: list[Decision]) -> Any:
    kinds = {decision.kind for decision in decisions}
    if len(kinds) > 1:
        raise Unsupported("one `interrupt()` asks about several calls, so they must all be approved or all rejected")
    return values.yes if kinds == {"approve"} else values.no


def calls_asked_about(origin: Origin) -> list[Review]:
    if origin.tool_call is not None:
        return [origin.tool_call]
    if origin.node is None:
        raise Unsupported(f"dryturn cannot tell which tool or node paused with {origin.interrupt.value!r}")
    return calls_shown_by(origin.node, plain(origin.interrupt.value))


def calls_shown_by(node: Node, value: Any) -> list[Review]:
    """Only a call that the person is shown counts as reviewed. With no call waiting, the node itself is."""
    waiting = waiting_calls(node.state)
    if not waiting:
        return [Review(node.name, value if isinstance(value, dict) else {"value": value})]
    if len(waiting) == 1:
        return waiting
    shown = list(within(value))
    by_id = [call for call in waiting if call.id is not None and call.id in shown]
    if by_id:
        return by_id
    by_content = [call for call in waiting if call.name in shown and call.arguments in shown]
    # Of two calls that are alike, a value that names one tool once shows only one.
    names = [call.name for call in by_content]
    if by_content and all(names.count(name) <= shown.count(name) for name in names):
        return by_content
    raise Unsupported(
        f"the node `{node.name}` paused while several calls wait, and dryturn cannot tell which it asks about. "
        "Put the call, or its id, in the value that is given to `interrupt()`."
    )


def waiting_calls(state: Any) -> list[Review]:
    """The calls of the model's last reply that have no result."""
    messages = state.get("messages", []) if isinstance(state, Mapping) else getattr(state, "messages", [])
    answered = set()
    for message in reversed(convert_to_messages(messages)):
        if isinstance(message, AIMessage):
            calls = [call for call in message.tool_calls if call["id"] not in answered]
            return [Review(call["name"], call["args"], call["id"]) for call in calls]
        if not isinstance(message, ToolMessage):
            break
        answered.add(message.tool_call_id)
    return []


def within(value: Any) -> Iterator[Any]:
    """A JSON value, and every value inside it."""
    yield value
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from within(item)
