"""Reporting one execution of a body, in Pydantic AI's terms."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from pydantic_ai import ApprovalRequired, CallDeferred, ModelRetry, ToolReturn
from pydantic_core import to_jsonable_python

from ..._executions import Execution
from ..._reporting import Running


def as_json(value: Any) -> Any:
    """`value` as Pydantic AI writes it for a model."""
    try:
        return to_jsonable_python(value, serialize_unknown=True, bytes_mode="base64")
    except ValueError:
        return str(value)


class ToolExecution(Execution):
    def returned(self, running: Running, result: Any) -> None:
        running.returned(as_json(result.return_value if isinstance(result, ToolReturn) else result))

    def raised(self, running: Running, error: BaseException) -> None:
        if isinstance(error, ApprovalRequired):
            running.paused()
        elif isinstance(error, CallDeferred):
            # The body has done its part, such as starting a job whose result comes later.
            running.returned(None)
        elif isinstance(error, Exception):
            # One that is cancelled stays in doubt, since its thread may go on.
            running.failed(error)


async def execute(
    name: str,
    arguments: Mapping[str, Any],
    call_id: str | None,
    body: Callable[[], Awaitable[Any]],
    timeout: float | None = None,
) -> Any:
    """Runs `body` unless the scenario stubs it, and reports how it ended.

    Pydantic AI applies a tool's `timeout` inside `body`, where it cannot see a fault, so that is done here for it.
    """
    try:
        return await ToolExecution(name, arguments, call_id).run_async(body, timeout)
    except TimeoutError:
        if timeout is None:
            raise
        raise ModelRetry(f"Timed out after {timeout} seconds.") from None
