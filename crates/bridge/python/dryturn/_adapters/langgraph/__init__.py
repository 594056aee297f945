"""LangChain's agents and LangGraph's graphs."""

from .adapter import LangGraphAdapter

__all__ = ["LangGraphAdapter"]
