"""The one event loop of a run, so that what an agent opens in one turn still works in the next."""

import asyncio
import functools
from collections.abc import Awaitable
from typing import TypeVar

Result = TypeVar("Result")


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


def wait_for(work: Awaitable[Result]) -> Result:
    return _loop().run_until_complete(work)
