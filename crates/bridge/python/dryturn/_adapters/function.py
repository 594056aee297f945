"""A function from the input's text to the answer."""

import inspect
from typing import Any

from .._loop import wait_for
from .base import Adapter, Answer


class FunctionAdapter(Adapter):
    def __init__(self, agent: Any) -> None:
        self._function = agent

    @staticmethod
    def drives(agent: object) -> bool:
        return inspect.isroutine(agent) and takes(agent, "text")

    def turn(self, text: str) -> Answer:
        answer = call(self._function, text)
        if isinstance(answer, str):
            return Answer(text=answer)
        return Answer(data=answer)


def takes(function: Any, *arguments: object) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    return True


def call(function: Any, *arguments: object) -> Any:
    """Calls a function that may be async."""
    result = function(*arguments)
    return wait_for(result) if inspect.isawaitable(result) else result
