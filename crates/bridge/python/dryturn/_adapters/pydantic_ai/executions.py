"""Reporting one execution of a body, in Pydantic AI's terms."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from pydantic_ai import ApprovalRequired, CallDeferred, ToolReturn
from pydantic_core import to_jsonable_python

from ... import _reporting
from ..._reporting import Stubbed


def as_json(value: Any) -> Any:
    """`value` as Pydantic AI writes it for a model."""
    try:
        return to_jsonable_python(value, serialize_unknown=True, bytes_mode="base64")
    except ValueError:
        return str(value)


async def execute(
    name: str, arguments: Mapping[str, Any], call_id: str | None, body: Callable[[], Awaitable[Any]]
) -> Any:
    """Runs `body` unless the scenario stubs it, and reports how it ended."""
    started = _reporting.start(name, arguments, call_id=call_id)
    if isinstance(started, Stubbed):
        return started.result
    try:
        result = await body()
    except ApprovalRequired:
        started.paused()
        raise
    except CallDeferred:
        # The body has done its part, such as starting a job whose result comes later.
        started.returned(None)
        raise
    except Exception as error:
        started.failed(error)
        raise
    started.returned(as_json(result.return_value if isinstance(result, ToolReturn) else result))
    return result
