"""Agents of Google's Agent Development Kit."""

from .adapter import AdkAdapter

__all__ = ["AdkAdapter"]
