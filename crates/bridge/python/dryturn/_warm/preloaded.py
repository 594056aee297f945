"""The libraries that the server has loaded.

They are kept out of `sys.modules` until a run imports them. So a run does not see a library that only
another run uses, and each is checked against the run's environment and path at the moment of import.
"""

import importlib
import os
import random
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from . import caches
from .places import Places, find, top_of
from .watch import Import, Load, Watch, value_of

# Variables that a module only copies to an attribute at import. Each run copies its own value there.
COPIED = {"openai": {"AZURE_OPENAI_ENDPOINT": "azure_endpoint", "OPENAI_API_VERSION": "api_version"}}


class NotShareable(BaseException):
    """The server is no longer fit to fork. It is no `Exception`, so that a library does not catch it."""


def package_of(module: str) -> str:
    """Its top-level module. An adapter is a package apart, since it is bound to its framework's modules."""
    if module.startswith("dryturn._adapters."):
        return ".".join(module.split(".")[:3])
    return top_of(module)


def variables_that_matter(seen: Import) -> set[str]:
    return seen.variables - COPIED.get(seen.name, {}).keys()


@dataclass
class Package:
    """A top-level module, with all that is loaded under it."""

    modules: dict[str, ModuleType] = field(default_factory=dict)
    needs: set[str] = field(default_factory=set)
    """The other packages that it imported."""
    variables: dict[str, str | None] = field(default_factory=dict)
    """The environment's variables that it read, as they were."""


@dataclass
class Offers:
    """What runs have done that the server can do for later ones."""

    modules: dict[str, Mapping[str, str]] = field(default_factory=dict)
    """Each with the variables that the team had set by then, which code in C may look for."""
    entries: set[caches.Entry] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.modules or self.entries)


class Preloaded:
    def __init__(self, places: Places, per_run: Iterable[str]) -> None:
        self._places = places
        self._per_run = set(per_run)
        self._path = list(sys.path)
        self._always_loaded = {package_of(name) for name in sys.modules}
        self._packages: defaultdict[str, Package] = defaultdict(Package)
        self._revealed: set[str] = set()
        self._outdated: set[str] = set()
        self._revealing = threading.RLock()
        self._generators: set[random.Random] = set()
        self.refused: set[str] = set()
        """The modules that some run has found unfit to share."""
        self.watch = Watch(places, self._load_in_the_server)

    def load(self, offers: Offers) -> None:
        for package in self._packages.values():
            sys.modules.update(package.modules)
        seed = random.Random.seed

        def noting_seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            if a is None:
                self._generators.add(generator)
            else:
                self._generators.discard(generator)
            seed(generator, a, version)

        random.Random.seed = noting_seed  # type: ignore[method-assign,assignment]
        for name, variables in offers.modules.items():
            spec = find(top_of(name))
            # The run may have found it on a path of its own.
            if spec and self._places.is_library(spec) and name not in self.refused:
                _import_with(name, variables)
        caches.fill(offers.entries)
        random.Random.seed = seed  # type: ignore[method-assign]
        for name in list(sys.modules):
            if package_of(name) not in self._always_loaded:
                self._packages[package_of(name)].modules[name] = sys.modules.pop(name)

    def _load_in_the_server(self, name: str, load: Load) -> Any:
        spec = find(name) if "." not in name else None
        if name in self.refused or (spec and not self._places.is_library(spec)):
            raise NotShareable(name)
        seen = Import(name)
        try:
            return self.watch.record(seen, load)
        finally:
            variables = variables_that_matter(seen)
            if seen.has_effects or variables & self._per_run:
                raise NotShareable(name)
            package = self._packages[package_of(name)]
            package.needs.update(map(package_of, seen.imports))
            package.variables.update({variable: value_of(variable) for variable in variables})

    def reseed(self) -> None:
        """Gives a run random numbers of its own. The `random` module sees to its own generator."""
        for generator in self._generators:
            generator.seed()
        numpy = self._packages.get("numpy")
        if numpy and "numpy.random" in numpy.modules:
            numpy.modules["numpy.random"].seed()

    def holds(self, top: str) -> bool:
        """Whether this run has the package from the server."""
        return top in self._always_loaded or top in self._revealed

    def reveal(self, top: str) -> None:
        """Puts a package into `sys.modules`, with those that it needs, if an import now would give the same."""
        with self._revealing:
            if not self._is_hidden(top):
                return
            needed = self._hidden_needs(top)
            if not all(map(self._is_current, needed)):
                self._outdated.add(top)
                return
            for name in needed:
                sys.modules.update(self._packages[name].modules)
                for variable, attribute in COPIED.get(name, {}).items():
                    setattr(sys.modules[name], attribute, value_of(variable))
            self._revealed |= needed

    def _is_hidden(self, top: str) -> bool:
        return top in self._packages and bool(self._packages[top].modules) and top not in self._revealed

    def _hidden_needs(self, top: str) -> set[str]:
        needed = {top}
        unvisited = [top]
        while unvisited:
            for name in self._packages[unvisited.pop()].needs - needed:
                if self._is_hidden(name):
                    needed.add(name)
                    unvisited.append(name)
        return needed

    def _is_current(self, top: str) -> bool:
        package = self._packages[top]
        if top in self._outdated or top in sys.modules:
            return False
        if any(value_of(name) != value for name, value in package.variables.items()):
            return False
        if sys.path == self._path:
            return True
        loaded = getattr(package.modules.get(top), "__spec__", None)
        found = find(top)
        return loaded is None or found is None or found.origin == loaded.origin


def _import_with(name: str, variables: Mapping[str, str]) -> None:
    for variable, value in variables.items():
        os.putenv(variable, value)
    importlib.import_module(name)
    for variable in variables:
        if variable in os.environ:
            os.putenv(variable, os.environ[variable])
        else:
            os.unsetenv(variable)
