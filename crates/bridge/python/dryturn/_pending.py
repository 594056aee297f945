"""Work that the team's code starts in a turn, and that is still going after the last answer."""

import asyncio
import concurrent.futures
import functools
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

from ._warm.places import Places

SECONDS_BETWEEN_LOOKS = 0.005
# The modules through which a call such as `asyncio.create_task` or `executor.submit` passes.
SCHEDULERS = frozenset(
    {
        "asyncio.base_events",
        "asyncio.taskgroups",
        "asyncio.tasks",
        "asyncio.threads",
        "concurrent.futures._base",
        "concurrent.futures.process",
        "concurrent.futures.thread",
    }
)


@dataclass(frozen=True, eq=False)
class Work:
    name: str
    is_over: Callable[[], bool]
    loop: asyncio.AbstractEventLoop | None = None
    """The loop that must run for it to go on."""

    def is_going(self) -> bool:
        return not self.is_over() and not (self.loop and self.loop.is_closed())


class Pending:
    """Notes each thread, task, timer and executor's job that the team's code starts from now on."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._work: list[Work] = []
        self._of_finished_turns = 0
        self._hook_threads()
        self._hook_tasks()
        self._hook_timers()
        self._hook_jobs()

    def turn_ended(self) -> None:
        self._of_finished_turns = len(self._work)

    def forget_the_open_turn(self) -> None:
        """A turn that is left waiting for a person is not meant to end."""
        del self._work[self._of_finished_turns :]

    def finish(self, tell: Callable[[list[str]], None]) -> None:
        """Lets all of it run to its end. `tell` is given the names of what is left, whenever they change."""
        told: list[str] = []
        while True:
            count = len(self._work)
            going = [work for work in self._work[:count] if work.is_going()]
            if not going and len(self._work) > count:
                # The last of it started more as it ended.
                continue
            names = sorted({work.name for work in going})
            if names != told:
                tell(names)
                told = names
            if not going:
                return
            for loop in {work.loop for work in going}:
                if loop and not loop.is_running() and not loop.is_closed():
                    loop.run_until_complete(asyncio.sleep(SECONDS_BETWEEN_LOOKS))
                else:
                    time.sleep(SECONDS_BETWEEN_LOOKS)

    def _note(
        self,
        kind: str,
        is_over: Callable[[], bool],
        loop: asyncio.AbstractEventLoop | None = None,
        through: frozenset[str] = frozenset(),
    ) -> None:
        """Notes the work if the hook was called by the team's code, perhaps `through` these modules."""
        frame = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__name__") in through:
            frame = frame.f_back
        if self._is_of_the_team(frame.f_globals.get("__spec__")) and not _is_importing(frame):
            place = f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"
            self._work.append(Work(f"the {kind} that {place} started", is_over, loop))

    def _is_of_the_team(self, spec: Any) -> bool:
        return spec is None or not self._places.is_library(spec)

    def _hook_threads(self) -> None:
        start = threading.Thread.start

        @functools.wraps(start)
        def noting_start(thread: threading.Thread) -> None:
            start(thread)
            # A thread of a library's own class is that library's worker, whoever starts it.
            module = sys.modules.get(type(thread).__module__)
            if module is threading or self._is_of_the_team(getattr(module, "__spec__", None)):
                self._note("thread", lambda: not thread.is_alive())

        threading.Thread.start = noting_start  # type: ignore[method-assign,assignment]

    def _hook_tasks(self) -> None:
        create_task = asyncio.BaseEventLoop.create_task

        @functools.wraps(create_task)
        def noting_create_task(loop: asyncio.BaseEventLoop, *args: Any, **kwargs: Any) -> Any:
            task = create_task(loop, *args, **kwargs)
            self._note("task", task.done, loop, through=SCHEDULERS)
            return task

        asyncio.BaseEventLoop.create_task = noting_create_task  # type: ignore[method-assign,assignment]

    def _hook_timers(self) -> None:
        call_at = asyncio.BaseEventLoop.call_at

        @functools.wraps(call_at)
        def noting_call_at(loop: asyncio.BaseEventLoop, *args: Any, **kwargs: Any) -> Any:
            timer: Any = call_at(loop, *args, **kwargs)
            through = frozenset({"asyncio.base_events"})
            self._note("timer", lambda: timer.cancelled() or not timer._scheduled, loop, through)
            return timer

        asyncio.BaseEventLoop.call_at = noting_call_at  # type: ignore[method-assign,assignment]

    def _hook_jobs(self) -> None:
        initialise = concurrent.futures.Future.__init__

        @functools.wraps(initialise)
        def noting_init(job: concurrent.futures.Future[Any]) -> None:
            initialise(job)
            self._note("job", job.done, through=SCHEDULERS)

        concurrent.futures.Future.__init__ = noting_init  # type: ignore[method-assign,assignment]


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
