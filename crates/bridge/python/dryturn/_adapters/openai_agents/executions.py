"""Reporting one execution of a tool's body."""

import asyncio
import inspect
import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from ... import _reporting
from ..._executions import Body, running_as
from ..._reporting import Running, Stubbed


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Any
    id: str | None = None


@dataclass
class Execution:
    call: Call
    running: Running
    taken_over: bool = False
    """Whether a hook further in has taken on reporting its end."""
    ended: bool = False


_enclosing: ContextVar[Execution | None] = ContextVar("dryturn_execution", default=None)


def unchanged(result: Any) -> Any:
    return result


async def execute(
    call: Call,
    body: Callable[[], Any],
    *,
    from_stub: Callable[[Any], Any] = unchanged,
    end: Callable[[Running, Any], None] = Running.returned,
) -> Any:
    """Runs `body`, which may be async, unless dryturn has a stub for it.

    `from_stub` gives a stub's result the form of the body's own. `end` reports what the body returned.
    """
    started = take_over(call) or _reporting.start(call.name, call.arguments, call_id=call.id)
    if isinstance(started, Stubbed):
        return from_stub(started.result)
    execution = Execution(call, started)
    token = _enclosing.set(execution)
    try:
        with running_as(Body(call.name)):
            result = body()
            if inspect.isawaitable(result):
                result = await result
    except (Exception, asyncio.CancelledError) as error:
        if not execution.taken_over:
            started.failed(error)
        raise
    finally:
        execution.ended = True
        _enclosing.reset(token)
    if not execution.taken_over:
        end(started, result)
    return result


def take_over(call: Call) -> Running | None:
    """The execution that a hook further out has started for the same call, if this is its first attempt.

    So a wrapper and what it wraps count once, and each retry between them counts again.
    """
    outer = _enclosing.get()
    if outer is None or outer.taken_over or outer.ended or outer.call != call:
        return None
    outer.taken_over = True
    return outer.running


def json_or_text(text: str | None) -> Any:
    """`text` parsed, or as it is if it is not JSON. No text at all is a call without arguments."""
    try:
        return json.loads(text or "{}")
    except ValueError:
        return text
