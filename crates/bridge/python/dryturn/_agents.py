"""Which of several agents is acting. A wrong name could pass a check, so what is not known is `None`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_agent: ContextVar[str | None] = ContextVar("dryturn_agent", default=None)


def current_agent() -> str | None:
    return _agent.get()


@contextmanager
def acting_as(agent: str | None) -> Iterator[None]:
    """Says that `agent` makes the calls that start in the block."""
    token = _agent.set(agent)
    try:
        yield
    finally:
        _agent.reset(token)


def forget_agent() -> None:
    """Another agent is starting inside a tool, so what runs from here on may be the work of either."""
    _agent.set(None)
