"""One execution of a tool's body: asking whether it may run, running it, and reporting how it ended."""

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from . import _reporting
from ._agents import current_agent
from ._channel import ConversationOver, Decision, Review, review_all
from ._reporting import Running, Stubbed


@dataclass
class Body:
    """A body that is running, and whose start has been reported."""

    name: str
    execution: "Execution | None" = None
    running: Running | None = None
    entered: set[object] = field(default_factory=set)
    """The watched functions that it has called."""
    has_ended: bool = False


_body: ContextVar[Body | None] = ContextVar("dryturn_body", default=None)


def current_body() -> Body | None:
    """The innermost one. A task that outlives the body which made it is no part of that body."""
    body = _body.get()
    return None if body is None or body.has_ended else body


@contextmanager
def running_as(body: Body) -> Iterator[None]:
    """Says that what runs in the block is `body`. One that is awaited is entered again for that."""
    body.has_ended = False
    token = _body.set(body)
    try:
        yield
    finally:
        body.has_ended = True
        _body.reset(token)


class Execution:
    """An adapter overrides `returned` and `raised` to say what its framework's results and exceptions mean."""

    def __init__(self, name: str, arguments: Mapping[str, Any], call_id: str | None = None) -> None:
        self.call = Review(name, arguments, call_id)
        self._running: Running | None = None
        self._body = Body(name, self)

    def returned(self, running: Running, result: Any) -> None:
        running.returned(result)

    def raised(self, running: Running, error: BaseException) -> None:
        """A body that is cancelled has failed, like one that raises."""
        running.failed(error)

    def stubbed(self, result: Any) -> Any:
        """A stub's result, in the form of the body's own."""
        return result

    def take_over(self, outer: "Execution") -> None:
        """Carries on what `outer` has started, unless another has, so that a wrapper and what it wraps count once."""
        self._running = outer._running
        outer._running = None

    def run(self, body: Callable[[], Any]) -> Any:
        """Runs `body` unless it is stubbed. If it gives an awaitable, the execution lasts until that is done."""
        stubbed = self._start() if self._running is None else None
        if stubbed is not None:
            return self.stubbed(stubbed.result)
        with self._inside():
            result = body()
        if inspect.isawaitable(result):
            return self._finish(result)
        return self._end(result)

    async def run_async(self, body: Callable[[], Any], timeout: float | None = None) -> Any:
        """A call that is to hang does so until `timeout`."""
        if self._running is None:
            call = self.call
            started = await _reporting.start_async(call.name, call.arguments, call_id=call.id, timeout=timeout)
            if isinstance(started, Stubbed):
                return self.stubbed(started.result)
            self._running = started
        result = self.run(body)
        return await result if inspect.isawaitable(result) else result

    def review(self, arguments: Mapping[str, Any]) -> Decision:
        """A gate in the body. To dryturn the body pauses, and starts again once the call is decided."""
        if self._running is not None:
            self._running.paused()
            self._running = None
        decision = review_all([Review(self.call.name, arguments, self.call.id, agent=current_agent())])[0]
        self._start()
        return decision

    def _start(self) -> Stubbed | None:
        started = _reporting.start(self.call.name, self.call.arguments, call_id=self.call.id)
        if isinstance(started, Stubbed):
            return started
        self._running = started
        self._body.running = started
        return None

    async def _finish(self, rest: Awaitable[Any]) -> Any:
        with self._inside():
            result = await rest
        return self._end(result)

    def _end(self, result: Any) -> Any:
        if self._running is None:
            return result
        self.returned(self._running, result)
        return self._running.handed_on(result)

    @contextmanager
    def _inside(self) -> Iterator[None]:
        self._body.running = self._running
        try:
            with running_as(self._body):
                yield
        except ConversationOver:
            raise
        except BaseException as error:
            if self._running is not None:
                self.raised(self._running, error)
            raise


def review(name: str, arguments: Mapping[str, Any]) -> Decision:
    """Puts a call before the scenario's reviewer. Use it in place of the function that asks a person."""
    body = current_body()
    if body is not None and body.name == name and body.execution is not None:
        return body.execution.review(arguments)
    return review_all([Review(name, arguments, agent=current_agent())])[0]
