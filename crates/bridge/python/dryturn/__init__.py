"""Lets dryturn see the tools and the reviews of a hand-written agent loop.

An agent that is built on a framework which dryturn knows needs none of this.
"""

from ._channel import Decision, review
from ._decorator import tool
from ._reporting import ToolError

__all__ = ["Decision", "ToolError", "review", "tool"]
