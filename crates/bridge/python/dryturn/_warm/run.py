"""The beginning and the end of a forked run."""

import atexit
import contextlib
import gc
import io
import json
import os
import socket
import sys
import threading
import weakref
from types import ModuleType
from typing import Any, NoReturn

from .places import top_of
from .preloaded import Preloaded


def begin(connection: socket.socket, stdio: list[int]) -> None:
    """Takes on the run's streams and variables. dryturn sends those once it is able to kill the run."""
    for number, descriptor in enumerate(stdio):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with connection, connection.makefile("rb") as lines:
        variables = lines.readline()
    if not variables.endswith(b"\n"):
        os._exit(1)
    for name, value in json.loads(variables).items():
        if value is None:
            del os.environ[name]
        else:
            os.environ[name] = value


def end(preloaded: Preloaded) -> NoReturn:
    """Exits by the steps that Python would take, but for freeing the libraries, which is slow."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    _flush_files()
    own = [name for name in list(sys.modules) if not preloaded.holds(top_of(name))]
    survivors = weakref.WeakSet[ModuleType]()
    for name in own:
        if type(sys.modules[name]) is ModuleType:
            survivors.add(sys.modules.pop(name))
    gc.collect()
    for module in list(survivors):
        vars(module).clear()
    gc.collect()
    _flush_files()
    os._exit(0)


def _flush_files() -> None:
    """A file that only a library holds is never closed."""
    # This lists only the objects that the run has made.
    objects: list[Any] = [sys.__stdout__, sys.__stderr__, *gc.get_objects()]
    for made in objects:
        if issubclass(type(made), (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
            with contextlib.suppress(OSError, ValueError):
                made.flush()
