"""Finding the adapter for an agent."""

import contextlib
import functools
import importlib
import importlib.metadata
import inspect
import re
import sys
import threading
from dataclasses import dataclass

from .base import Adapter, Unsupported
from .function import FunctionAdapter, call, takes
from .late_imports import after_each_import


@dataclass(frozen=True)
class Framework:
    name: str
    package: str
    """What an agent of this framework has imported."""
    distribution: str
    oldest: tuple[int, ...]
    """The first version that the adapter knows."""
    too_new: tuple[int, ...]
    adapter: str
    """The module in this folder, and the class."""
    built_on: str | None = None
    """Another package whose classes may wrap an agent."""


FRAMEWORKS = [
    Framework(
        "LangGraph", "langgraph.pregel", "langgraph", (1, 1), (2, 0), "langgraph:LangGraphAdapter", "langchain_core"
    ),
    Framework("Pydantic AI", "pydantic_ai", "pydantic-ai-slim", (2, 85), (3, 0), "pydantic_ai:PydanticAiAdapter"),
    Framework("the OpenAI Agents SDK", "agents.run", "openai-agents", (0, 30), (0, 31), "openai_agents:OpenAiAdapter"),
    Framework("Google ADK", "google.adk", "google-adk", (2, 17), (3, 0), "adk:AdkAdapter"),
]


def adapter_for(target: str, found: object) -> Adapter:
    """The adapter for what `target` names: an agent, a function that makes one, or one that answers."""
    agent = found
    if inspect.isroutine(found) and takes(found):
        agent = call(found)
    imported = imported_frameworks()
    for framework in imported:
        if not is_from(agent, framework):
            continue
        require_known_version(framework)
        adapter = adapter_of(framework)
        if adapter.drives(agent):
            return adapter(agent)
    if FunctionAdapter.drives(agent):
        watch(imported)
        after_each_import(watch_loaded)
        return FunctionAdapter(agent)
    known = ", ".join(framework.name for framework in FRAMEWORKS)
    raise Unsupported(
        f"{target} gives a {type(agent).__module__}.{type(agent).__qualname__}, which dryturn cannot drive. "
        f"Name an agent of {known}; a function without arguments that returns one; "
        "or a function from the input's text to the answer."
    )


def imported_frameworks() -> list[Framework]:
    return [framework for framework in FRAMEWORKS if framework.package in sys.modules]


_watched: set[Framework] = set()


def watch(frameworks: list[Framework]) -> None:
    """Reports the tools of any agent of these frameworks that the team's own code runs."""
    for framework in frameworks:
        if framework in _watched:
            continue
        _watched.add(framework)
        # The tools of a version that is not known go unnamed, so that checks on them cannot tell.
        with contextlib.suppress(Unsupported):
            require_known_version(framework)
            adapter_of(framework).watch()


_hooking = threading.RLock()


def watch_loaded() -> None:
    # A thread must not go on to use a framework that another is still hooking.
    with _hooking:
        watch([framework for framework in FRAMEWORKS if is_loaded(framework)])


def is_loaded(framework: Framework) -> bool:
    """Whether it is loaded whole. Another thread may be half way through it."""
    module = sys.modules.get(framework.package)
    return module is not None and not getattr(module.__spec__, "_initializing", False)


def adapter_of(framework: Framework) -> type[Adapter]:
    module, name = framework.adapter.split(":")
    adapter: type[Adapter] = getattr(importlib.import_module(f".{module}", __name__), name)
    return adapter


def is_from(agent: object, framework: Framework) -> bool:
    """Whether the agent's class, or one that it extends, is the framework's. A partial method counts as its object."""
    if isinstance(agent, functools.partial):
        agent = getattr(agent.func, "__self__", None)
    top = framework.package.split(".")[0]
    return any(kind.__module__.split(".")[0] in (top, framework.built_on) for kind in type(agent).__mro__)


def require_known_version(framework: Framework) -> None:
    installed = importlib.metadata.version(framework.distribution)
    version = tuple(int(part) for part in re.findall(r"\d+", installed)[:3])
    if not framework.oldest <= version < framework.too_new:
        oldest = ".".join(map(str, framework.oldest))
        too_new = ".".join(map(str, framework.too_new))
        raise Unsupported(f"dryturn knows {framework.distribution}>={oldest},<{too_new}, and {installed} is installed")
