"""Telling which agent makes each call."""

import functools
from contextlib import AbstractContextManager
from typing import Any

from agents.run_internal import tool_actions, turn_resolution

from ..._agents import acting_as


def as_agent_of(context: Any) -> AbstractContextManager[None]:
    """For a call whose body is given a `ToolContext`."""
    return acting_as(getattr(getattr(context, "agent", None), "name", None))


def hook() -> None:
    """The bodies of handoffs and of built-in tools are not told their agent, but the SDK's steps around them are."""
    take_agent_from(turn_resolution, "execute_handoffs", "public_agent")
    for action in ("ShellAction", "LocalShellAction", "ApplyPatchAction", "CustomToolAction"):
        take_agent_from(getattr(tool_actions, action, None), "execute", "agent")


def take_agent_from(owner: Any, step: str, keyword: str) -> None:
    """In a version without that step, the agent of its calls is not known."""
    original = getattr(owner, step, None)
    if original is None:
        return

    @functools.wraps(original)
    async def run(*args: Any, **kwargs: Any) -> Any:
        with acting_as(getattr(kwargs.get(keyword), "name", None)):
            return await original(*args, **kwargs)

    setattr(owner, step, staticmethod(run) if isinstance(owner, type) else run)
