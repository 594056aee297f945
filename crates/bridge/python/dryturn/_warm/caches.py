"""What libraries work out at first use and then keep. Each depends on nothing but the code that is loaded."""

import gc
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

# The module in which OpenAI's SDK keeps the type hints of its requests.
HINTS = "openai._utils._transform"


class Entry(NamedTuple):
    cache: str
    """`models` for Pydantic's schemas, `patterns` for regular expressions, or `hints`."""
    key: str
    """A pattern, or a class as `module:name`."""
    flags: int = 0


def entries() -> list[Entry]:
    """What is in this process's caches."""
    return [*_models(), *_hints(), *_patterns()]


def fill(wanted: Iterable[Entry]) -> None:
    """Makes these entries, apart from those for classes that are not loaded here."""
    for entry in wanted:
        if entry.cache == "patterns":
            re.compile(entry.key, entry.flags)
            continue
        module, _, name = entry.key.partition(":")
        kind = _member(module, name)
        if kind is None:
            continue
        if entry.cache == "models":
            kind.model_rebuild(raise_errors=False)
        elif get_type_hints := _member(HINTS, "get_type_hints"):
            get_type_hints(kind, include_extras=True)


def _models() -> Iterator[Entry]:
    """The models that put off building their schemas, and have been used."""
    base = _member("pydantic.main", "BaseModel")
    unvisited = [base] if base else []
    while unvisited:
        model = unvisited.pop()
        unvisited += type.__subclasses__(model)
        if vars(model).get("__pydantic_complete__") and model.model_config.get("defer_build"):
            yield Entry("models", _name_of(model))


def _hints() -> Iterator[Entry]:
    # An `lru_cache` does not list its keys, each of which is a tuple of arguments.
    for held in gc.get_referents(_member(HINTS, "get_type_hints")):
        if type(held) is tuple and held and isinstance(held[0], type):
            yield Entry("hints", _name_of(held[0]))


def _patterns() -> Iterator[Entry]:
    for _, pattern, flags in list(_member("re", "_cache") or ()):
        if type(pattern) is str:
            yield Entry("patterns", pattern, int(flags))


def _name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _member(module: str, name: str) -> Any:
    return getattr(sys.modules.get(module), "__dict__", {}).get(name)
