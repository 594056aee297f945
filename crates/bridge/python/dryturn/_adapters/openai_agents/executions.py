"""Reporting one execution of a tool's body."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..._executions import Execution, current_body
from ..._reporting import Running


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Any
    id: str | None = None


class SdkExecution(Execution):
    def __init__(self, call: Call, from_stub: Callable[[Any], Any], end: Callable[[Running, Any], None]) -> None:
        super().__init__(call.name, call.arguments, call.id)
        self._from_stub = from_stub
        self._report_end = end

    def stubbed(self, result: Any) -> Any:
        return self._from_stub(result)

    def returned(self, running: Running, result: Any) -> None:
        self._report_end(running, result)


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
    execution = SdkExecution(call, from_stub, end)
    outer = current_body()
    if outer is not None and outer.execution is not None and outer.execution.call == execution.call:
        # A hook further out has started this call. Each retry between the two counts again.
        execution.take_over(outer.execution)
    return await execution.run_async(body)


def json_or_text(text: str | None) -> Any:
    """`text` parsed, or as it is if it is not JSON. No text at all is a call without arguments."""
    try:
        return json.loads(text or "{}")
    except ValueError:
        return text
