"""The adapter for the OpenAI Agents SDK."""

from .conversation import OpenAiAdapter

__all__ = ["OpenAiAdapter"]
