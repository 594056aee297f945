"""Wrapping the attribute that holds a tool's body, for every instance of a class.

The SDK copies tools, makes them during a run and restores them from a saved state. Hooking the
class reaches all of these, and those that the team's modules made before the hook.
"""

import inspect
from collections.abc import Callable
from typing import Any


class Wrapped:
    """An attribute that reads as `wrap(instance, value)`, while the instance keeps the plain value."""

    def __init__(self, name: str, wrap: Callable[[Any, Any], Any]) -> None:
        self._name = name
        self._wrap = wrap
        # The SDK compares bodies by identity, so each is wrapped once. An entry holds the objects
        # whose ids are its key, so that those ids are not used again.
        self._wrappers: dict[tuple[int, int], tuple[Any, Any]] = {}
        self._values: dict[int, Any] = {}

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        value = vars(instance).get(self._name)
        if value is None:
            return None
        key = (id(instance), id(value))
        if key not in self._wrappers:
            wrapper = self._wrap(instance, value)
            self._wrappers[key] = (instance, wrapper)
            self._values[id(wrapper)] = value
        return self._wrappers[key][1]

    def __set__(self, instance: Any, value: Any) -> None:
        # A copy is given the original's wrapper, which would report under the original's name.
        vars(instance)[self._name] = self._values.get(id(value), value)


def wrap_attribute(owner: type, name: str, wrap: Callable[[Any, Any], Any]) -> None:
    setattr(owner, name, Wrapped(name, wrap))


def is_wrapped(instance: object, name: str) -> bool:
    """Whether the hook applies. It does not if a subclass has its own attribute of that name."""
    return isinstance(inspect.getattr_static(type(instance), name, None), Wrapped)
