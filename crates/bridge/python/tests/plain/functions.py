"""Agents that ask no model, and things that are no agent."""

import importlib.metadata
import os
import sys
import types
from collections.abc import Iterator
from unittest import mock

import dryturn


def shout(text: str) -> str:
    print("on stdout")
    os.write(1, b"on the descriptor itself\n")
    return text.upper()


def count_words(text: str) -> dict[str, int]:
    return {"words": len(text.split())}


def divide(text: str) -> float:
    return len(text) / 0


def stream(text: str) -> str:
    @dryturn.tool
    def words() -> Iterator[str]:
        yield from text.split()

    return " ".join(words())


not_an_agent = {"model": "gpt-5.4-mini"}


def from_the_future() -> object:
    """Looks like an agent of a version of Pydantic AI that has not been written yet."""
    sys.modules["pydantic_ai"] = types.ModuleType("pydantic_ai")
    mock.patch.object(importlib.metadata, "version", return_value="99.0.0").start()
    return type("Agent", (), {"__module__": "pydantic_ai.agent"})()
