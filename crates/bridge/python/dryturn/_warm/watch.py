"""Seeing what each module does while it is imported."""

import builtins
import importlib
import importlib.util
import os
import sys
import threading
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .places import Places

# What a module may not do at import if runs are to share it, by Python's names for audit events.
EFFECTS = frozenset(
    {
        "_thread.start_joinable_thread",
        "_thread.start_new_thread",
        "mmap.__new__",
        "os.chdir",
        "os.fork",
        "os.link",
        "os.mkdir",
        "os.posix_spawn",
        "os.remove",
        "os.rename",
        "os.symlink",
        "os.system",
        "socket.connect",
        "socket.sendto",
        "sqlite3.connect",
        "subprocess.Popen",
    }
)


@dataclass
class Import:
    """What one module did as it was imported, apart from what the modules that it imported did."""

    name: str
    imports: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    """The names of the environment's variables that it read."""
    has_effects: bool = False


class _Stack(threading.local):
    def __init__(self) -> None:
        self.imports: list[Import] = []


Load = Callable[[], Any]


class Watch:
    """Hooks into the interpreter for good. `on_import` is given each import, to do with `load` as it sees fit."""

    def __init__(self, places: Places, on_import: Callable[[str, Load], Any]) -> None:
        self.on_import = on_import
        self._places = places
        self._stack = _Stack()
        self._hook_imports()
        self._hook_environment()
        self._hook_threads()
        sys.addaudithook(self._audit)

    @property
    def current(self) -> Import | None:
        """The import that this thread is recording."""
        imports = self._stack.imports
        return imports[-1] if imports else None

    def record(self, seen: Import, load: Load) -> Any:
        """Calls `load`, and notes in `seen` what happens meanwhile."""
        before = environment().copy()
        self._stack.imports.append(seen)
        try:
            return load()
        except BaseException as error:
            hide_frame(error)
            raise
        finally:
            self._stack.imports.pop()
            if environment() != before:
                seen.has_effects = True

    def _hook_imports(self) -> None:
        # Every way to import a module that is not loaded passes through this function.
        bootstrap: Any = importlib._bootstrap
        find_and_load = bootstrap._find_and_load
        import_statement = builtins.__import__

        def watched_find_and_load(name: str, importer: Any) -> Any:
            if seen := self.current:
                seen.imports.add(name)
            try:
                if name in sys.modules:
                    return find_and_load(name, importer)
                return self.on_import(name, lambda: find_and_load(name, importer))
            except BaseException as error:
                hide_frame(error)
                raise

        def watched_import_statement(
            name: str,
            globals: Mapping[str, Any] | None = None,
            locals: Mapping[str, Any] | None = None,
            fromlist: Sequence[str] | None = (),
            level: int = 0,
        ) -> Any:
            try:
                module = import_statement(name, globals, locals, fromlist, level)
            except BaseException as error:
                hide_frame(error)
                raise
            if seen := self.current:
                seen.imports.update(_sources(name if level == 0 else module.__name__, fromlist or ()))
                # No audit event tells of a lock between processes, but this import comes with each that is made.
                if name == "synchronize" and globals and globals.get("__name__") == "multiprocessing.context":
                    seen.has_effects = True
            return module

        bootstrap._find_and_load = watched_find_and_load
        builtins.__import__ = watched_import_statement

    def _hook_environment(self) -> None:
        kind: Any = type(os.environ)
        get = kind.__getitem__
        iterate = kind.__iter__

        def watched_get(mapping: Any, name: Any) -> Any:
            if seen := self.current:
                seen.variables.add(os.fsdecode(name))
            try:
                return get(mapping, name)
            except KeyError as error:
                hide_frame(error)
                raise

        def watched_iterate(mapping: Any) -> Any:
            if seen := self.current:
                seen.has_effects = True
            return iterate(mapping)

        kind.__getitem__ = watched_get
        kind.__iter__ = watched_iterate

    def _hook_threads(self) -> None:
        """Before Python 3.12, no audit event tells of a new thread."""
        start = threading.Thread.start

        def watched_start(thread: threading.Thread) -> None:
            if seen := self.current:
                seen.has_effects = True
            start(thread)

        threading.Thread.start = watched_start  # type: ignore[method-assign,assignment]

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" and event not in EFFECTS:
            return
        seen = self.current
        # Python itself reads source files and writes bytecode.
        if seen is None or sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
            return
        if event != "open" or self._is_an_effect_to_open(arguments[0], arguments[2]):
            seen.has_effects = True

    def _is_an_effect_to_open(self, path: Any, flags: int) -> bool:
        if isinstance(path, int):
            return False
        return bool(flags & (os.O_WRONLY | os.O_RDWR)) or self._places.is_file_of_the_team(os.fsdecode(path))


def environment() -> dict[bytes, bytes]:
    """What `os.environ` holds. To look here does not count as reading it."""
    variables: dict[bytes, bytes] = vars(os.environ)["_data"]
    return variables


def value_of(variable: str) -> str | None:
    value = environment().get(os.fsencode(variable))
    return None if value is None else os.fsdecode(value)


def hide_frame(error: BaseException) -> None:
    """Leaves the caller out of the traceback, which is to read as it would after a cold start."""
    if error.__traceback__:
        error.__traceback__ = error.__traceback__.tb_next


def _sources(module: str, names: Sequence[str]) -> Iterator[str]:
    """The modules that `from module import names` rests on. The team may have put its own code there."""
    yield module
    members = getattr(sys.modules.get(module), "__dict__", {})
    for name in names:
        member = members.get(name)
        if type(member) is types.ModuleType:
            yield member.__name__
        elif issubclass(type(member), (type, types.FunctionType)):
            yield str(member.__module__)
