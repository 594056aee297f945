"""The three requests by which a program names its own tools and reports each call.

dryturn decides what becomes of a call. This module only asks, and does as it is told.
"""

import http.client
import json
import os
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ._additions import Addition
from ._agents import current_agent
from ._json import plain

URL_VARIABLE = "DRYTURN_REPORT_URL"


class ToolError(Exception):
    """The scenario makes this call fail."""


@dataclass(frozen=True)
class Tool:
    """A tool whose calls will be reported. `parameters` is a JSON Schema."""

    name: str
    description: str | None = None
    parameters: Mapping[str, Any] | None = None
    watched: bool | None = None
    """Whether its body cannot be entered unreported, so that a call with no start was declined."""


@dataclass(frozen=True)
class Stubbed:
    """The body must not run. `result` takes the place of its own."""

    result: Any


@dataclass
class Running:
    """The body is to run. One of these methods then says how it ended, and raises if its result is to be lost."""

    call: int
    request: Mapping[str, Any]
    """What was sent to start it."""
    loses_result: bool = False
    has_lost_result: bool = False
    """Whether it has ended so. Nothing more is reported of it, unless it is started again."""
    addition: Addition | None = None
    """What dryturn has planted in the result."""

    def start_again(self) -> None:
        """A decorator in the body tries again after the lost result."""
        self._go_on_as(_start(self.request))

    async def start_again_async(self) -> None:
        self._go_on_as(await _start_async(self.request))

    def _go_on_as(self, started: "Running | Stubbed") -> None:
        # A tool whose body has run has no stub.
        if isinstance(started, Running):
            self.call = started.call
            self.loses_result = started.loses_result
            self.has_lost_result = False

    def returned(self, result: Any) -> None:
        answer = self._end({"result": result})
        if "add" in answer:
            self.addition = Addition(**answer["add"])

    def handed_on(self, result: Any) -> Any:
        """What the caller gets in place of the body's `result`, once the end has been reported."""
        return result if self.addition is None else self.addition.apply(result)

    def failed(self, error: BaseException | str) -> None:
        text = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
        self._end({"error": text})

    def paused(self) -> None:
        """The body has stopped to wait for a person, and will be started again."""
        self._end({"paused": True})

    def _end(self, how: Mapping[str, Any]) -> Any:
        if self.has_lost_result:
            return {}
        if self.loses_result and "paused" not in how:
            self.has_lost_result = True
            how = {**how, "dropped": True}
        return _request("end", {"call": self.call, **how})


def is_in_a_run() -> bool:
    return URL_VARIABLE in os.environ


def name_tools(tools: Iterable[Tool], *, output_tools: Iterable[str] = (), parallel: bool = True) -> None:
    """Promises to report every call to `tools`. A call to one of `output_tools` is an answer.

    If `parallel`, the calls of one reply may run at the same time, so their order shows nothing.
    """
    naming = {"tools": list(tools), "output_tools": list(output_tools), "parallel": parallel, "agents": list(_agents)}
    _request("tools", naming)
    _has_named_tools.set()


_agents: set[str] = set()
_has_named_tools = threading.Event()


def name_agents(names: Iterable[str | None]) -> None:
    """Says that there are agents of these names. That waits for the first tools, since it promises nothing."""
    new = {name for name in names if name} - _agents
    _agents.update(new)
    if new and _has_named_tools.is_set():
        name_tools([])


_named: set[tuple[str, bool | None]] = set()
_named_as_output: set[str] = set()
_naming = threading.Lock()


def name_new(tools: Iterable[Tool], *, output_tools: Iterable[str] = ()) -> None:
    """Names those that dryturn has not heard of."""
    with _naming:
        new = [tool for tool in tools if (tool.name, tool.watched) not in _named]
        new_output = [name for name in output_tools if name not in _named_as_output]
        if new or new_output:
            name_tools(new, output_tools=new_output)
        _named.update((tool.name, tool.watched) for tool in new)
        _named_as_output.update(new_output)


def start(name: str, arguments: Mapping[str, Any], *, call_id: str | None = None) -> Running | Stubbed:
    """Asks what to do with a call whose body is about to run. Raises `ToolError` if it is to fail."""
    return _start(_start_request(name, arguments, call_id))


async def start_async(
    name: str, arguments: Mapping[str, Any], *, call_id: str | None = None, timeout: float | None = None
) -> Running | Stubbed:
    """Like `start`, but a call that is to hang leaves the event loop free to cancel it.

    It raises `TimeoutError` after `timeout`, which is for a framework that times only the body.
    """
    return await _start_async(_start_request(name, arguments, call_id), timeout)


def _start_request(name: str, arguments: Mapping[str, Any], call_id: str | None) -> Mapping[str, Any]:
    return {"name": name, "arguments": plain(arguments), "id": call_id, "agent": current_agent()}


def _start(request: Mapping[str, Any]) -> Running | Stubbed:
    answer = _request("start", request)
    if answer["action"] == "hang":
        threading.Event().wait()
    return _started(request, answer)


async def _start_async(request: Mapping[str, Any], timeout: float | None = None) -> Running | Stubbed:
    answer = _request("start", request)
    if answer["action"] == "hang":
        import asyncio  # It is slow to import, and a program that awaits has it already.

        await (asyncio.Event().wait() if timeout is None else asyncio.sleep(timeout))
        raise TimeoutError("the request timed out")
    return _started(request, answer)


def _started(request: Mapping[str, Any], answer: Mapping[str, Any]) -> Running | Stubbed:
    if answer["action"] == "return":
        return Stubbed(answer["result"])
    return Running(answer["call"], request, answer.get("lose_result", False))


def _request(path: str, body: Mapping[str, Any]) -> Any:
    url = urlsplit(os.environ[URL_VARIABLE])
    with closing(http.client.HTTPConnection(url.netloc)) as connection:
        connection.request("POST", f"{url.path}/{path}", json.dumps(plain(body)).encode())
        response = connection.getresponse()
        text = response.read().decode()
    if response.status != http.HTTPStatus.OK:
        raise RuntimeError(f"dryturn refused the report to /{path}: {text}")
    answer = json.loads(text)
    if answer.get("action") == "fail":
        raise (TimeoutError if answer.get("timeout") else ToolError)(answer["error"])
    return answer
