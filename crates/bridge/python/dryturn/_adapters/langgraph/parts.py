"""Finding what a graph is made of: its nodes, tools, middleware and sub-agents.

A graph lists only its nodes. The rest is reached through the variables that their functions use.
"""

import functools
import inspect
import itertools
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable
from langgraph.pregel import Pregel

MOST_ITEMS = 1000
"""How far into a collection to look. A longer one holds data."""


def parts_of(*roots: object) -> list[Any]:
    found = {id(root): root for root in roots}
    waiting = list(roots)
    while waiting:
        for part in held_by(waiting.pop()):
            if id(part) not in found:
                found[id(part)] = part
                waiting.append(part)
    return list(found.values())


def teams_modules() -> list[ModuleType]:
    return [module for name, module in list(sys.modules.items()) if is_the_teams(name)]


def teams_variables() -> list[object]:
    return [value for module in teams_modules() for value in vars(module).values()]


def is_a(part: object, module: str, name: str) -> bool:
    """`isinstance`, for a class whose module need not be installed or imported."""
    return module in sys.modules and issubclass(type(part), getattr(sys.modules[module], name))


def is_middleware(part: object) -> bool:
    return is_a(part, "langchain.agents.middleware.types", "AgentMiddleware")


def held_by(part: Any) -> Iterable[object]:
    kind = type(part)
    if issubclass(kind, dict):
        return list(itertools.islice(dict.values(part), MOST_ITEMS))
    if kind in (list, tuple):
        return list(part[:MOST_ITEMS])
    if kind is FunctionType:
        return used_by(part)
    if kind is MethodType:
        return [part.__func__, part.__self__]
    if kind is functools.partial:
        return [part.func, part.args, part.keywords]
    if issubclass(kind, Pregel):
        return [node.bound for node in part.nodes.values()]
    if issubclass(kind, BaseLanguageModel):
        return []
    if is_the_teams(kind.__module__):
        return [getattr(part, "__dict__", None), *vars(kind).values()]
    if issubclass(kind, Runnable) or is_middleware(part):
        return [vars(part)]
    return []


def used_by(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:
            # The variable has no value yet.
            continue
    if not is_the_teams(function.__globals__.get("__name__", "")):
        return
    names = list(names_in(function.__code__))
    for name in names:
        value = function.__globals__.get(name)
        yield value
        if type(value) is ModuleType and is_the_teams(value.__name__):
            yield from map(vars(value).get, names)


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from names_in(constant)


@functools.cache
def is_the_teams(module: str) -> bool:
    """Whether a module is neither Python's own, nor dryturn's, nor an installed library."""
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names or package in ("dryturn", "__main__"):
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    return file is not None and "site-packages" not in file and "dist-packages" not in file
