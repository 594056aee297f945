"""Pydantic AI."""

from .conversation import PydanticAiAdapter

__all__ = ["PydanticAiAdapter"]
