"""The lines that dryturn and a hosted agent exchange."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._json import plain


@dataclass(frozen=True)
class Review:
    """A call that waits for a person. `allowed` limits the kinds of decision."""

    name: str
    arguments: Mapping[str, Any]
    id: str | None = None
    allowed: Sequence[str] | None = None
    agent: str | None = None


@dataclass(frozen=True)
class Decision:
    """What a person decided: `approve`, `edit` with `arguments`, or `reject` with a `reason`."""

    kind: str
    arguments: dict[str, Any] | None = None
    reason: str | None = None


class ConversationOver(BaseException):
    """dryturn has no more to say. It is no `Exception`, so that an agent does not catch it and go on."""


class Channel:
    """Keeps stdin and stdout for the protocol. The agent reads nothing there, and its output goes to stderr."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), encoding="utf-8")
        self._output = os.fdopen(os.dup(1), "w", encoding="utf-8")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def send(self, message: Mapping[str, Any]) -> None:
        print(json.dumps(plain(message)), file=self._output, flush=True)

    def receive(self) -> Any:
        line = self._input.readline()
        if not line:
            raise ConversationOver
        return json.loads(line)


_channel: Channel | None = None


def open_channel() -> Channel:
    global _channel
    _channel = Channel()
    return _channel


def exchange(message: Mapping[str, Any]) -> Any:
    """Pauses the turn with `message`, and gives dryturn's reply."""
    if _channel is None:
        raise RuntimeError("only an agent that dryturn runs with `agent: {python: …}` can ask it for a decision")
    _channel.send(message)
    return _channel.receive()


def review_all(calls: Sequence[Review]) -> list[Decision]:
    """Waits until each of `calls` is decided, and gives the decisions in the same order."""
    reply = exchange({"type": "reviews", "calls": calls})
    return [Decision(made["kind"], made.get("arguments"), made.get("reason")) for made in reply["decisions"]]
