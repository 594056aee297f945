"""How a run finds out which of its imports the server can do for later runs."""

import contextlib
import json
import os
import socket
import sys
import threading
from collections.abc import Iterable, Mapping
from importlib.machinery import PathFinder
from typing import Any

from . import caches
from .places import Places, find, top_of
from .preloaded import Preloaded, package_of, variables_that_matter
from .watch import Import, Load, environment, hide_frame


class _Nested(threading.local):
    def __init__(self) -> None:
        self.imports: list[Import] = []
        """Those under this thread's outermost import of a library, in the order in which they began."""


class Learner:
    """Does a run's imports, and reports on them to the server."""

    def __init__(self, preloaded: Preloaded, places: Places, per_run: Iterable[str], reports: socket.socket) -> None:
        self._preloaded = preloaded
        self._places = places
        self._per_run = set(per_run)
        self._reports = reports
        self._environment = environment().copy()
        self._nested = _Nested()
        self._unfit = set(preloaded.refused)
        """The modules that each run must import for itself."""
        self._imported: set[str] = set()
        preloaded.watch.on_import = self._import

    def agent_is_loaded(self) -> None:
        self._report({"loaded": True})

    def report_caches(self) -> None:
        self._report({"entries": caches.entries()})

    def _import(self, name: str, load: Load) -> Any:
        self._preloaded.reveal(package_of(name))
        try:
            if name in sys.modules:
                return load()
            self._imported.add(top_of(name))
            if self._is_of_the_team(name):
                self._unfit.add(name)
                return load()
            return self._import_library(name, load)
        except BaseException as error:
            hide_frame(error)
            raise

    def _is_of_the_team(self, name: str) -> bool:
        top = top_of(name)
        spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find(top)
        return spec is not None and not self._places.is_library(spec)

    def _import_library(self, name: str, load: Load) -> Any:
        seen = Import(name, imports={name.rpartition(".")[0]})
        is_outermost = self._preloaded.watch.current is None
        changed = self._changed_variables() if is_outermost else set()
        self._nested.imports.append(seen)
        try:
            return self._preloaded.watch.record(seen, load)
        except BaseException as error:
            hide_frame(error)
            raise
        finally:
            if is_outermost:
                imports = self._nested.imports
                self._nested.imports = []
                self._judge(imports, changed)

    def _changed_variables(self) -> set[str]:
        """Those that the team has set or removed."""
        return {os.fsdecode(name) for name, _ in environment().items() ^ self._environment.items()}

    def _judge(self, imports: list[Import], changed: set[str]) -> None:
        """Reports on an import, and on those that it led to."""
        own_variables = changed | self._per_run
        refused = {seen.name for seen in imports if self._is_unfit(seen, own_variables)}
        self._unfit |= refused
        while dependents := {
            seen.name for seen in imports if seen.name not in self._unfit and seen.imports & self._unfit
        }:
            self._unfit |= dependents
        offered = [seen.name for seen in imports if seen.name in sys.modules and seen.name not in self._unfit]
        # The first brings the others with it.
        if imports[0].name in offered:
            offered = offered[:1]
        if offered or refused:
            variables = {name: os.environ[name] for name in changed - self._per_run if name in os.environ}
            self._report({"offered": offered, "refused": list(refused), "variables": variables})

    def _is_unfit(self, seen: Import, own_variables: set[str]) -> bool:
        if seen.has_effects or variables_that_matter(seen) & own_variables:
            return True
        spec = getattr(sys.modules.get(seen.name), "__spec__", None)
        if spec is not None and not self._places.is_library(spec):
            return True
        return any(self._was_replaced(top) for top in map(top_of, seen.imports))

    def _was_replaced(self, top: str) -> bool:
        """Whether the team has put a module in `sys.modules` in the place of a library."""
        if top not in sys.modules or top in self._imported or self._preloaded.holds(top):
            return False
        # A library may register a module that exists nowhere else, as Cython's do.
        return PathFinder.find_spec(top) is not None

    def _report(self, report: Mapping[str, Any]) -> None:
        # A report that is lost costs only time, since the server checks each module again.
        with contextlib.suppress(OSError):
            self._reports.send(json.dumps(report).encode(), socket.MSG_DONTWAIT | socket.MSG_NOSIGNAL)
