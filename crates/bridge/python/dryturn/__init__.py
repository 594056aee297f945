"""Lets dryturn see the tools and the reviews of a hand-written agent loop.

An agent that is built on a framework which dryturn knows needs none of this, unless it is in a
service, which calls `report_tools`.
"""

import sys

if sys.version_info < (3, 10):  # noqa: UP036 - An older Python would fail further on, and not say why.
    raise ImportError("dryturn needs Python 3.10 or later, and " + sys.executable + " is " + sys.version.split()[0])

from ._channel import Decision
from ._decorator import tool
from ._executions import review
from ._reporting import ToolError
from ._watching import report_tools

__all__ = ["Decision", "ToolError", "report_tools", "review", "tool"]
