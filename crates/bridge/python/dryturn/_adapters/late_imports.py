"""Hearing of the imports that an agent does after it is loaded."""

import importlib
import threading
from collections.abc import Callable
from typing import Any

from .._warm.watch import hide_frame


class _Thread(threading.local):
    is_importing = False


def after_each_import(callback: Callable[[], None]) -> None:
    """Calls `callback` whenever an import has ended, along with all those that it led to."""
    # A finder in `sys.meta_path` would not hear of a library that a warm run finds loaded.
    bootstrap: Any = importlib._bootstrap
    find_and_load = bootstrap._find_and_load
    thread = _Thread()

    def find_load_and_tell(name: str, importer: Any) -> Any:
        is_outermost = not thread.is_importing
        thread.is_importing = True
        try:
            module = find_and_load(name, importer)
            if is_outermost:
                callback()
            return module
        except BaseException as error:
            hide_frame(error)
            raise
        finally:
            thread.is_importing = not is_outermost

    bootstrap._find_and_load = find_load_and_tell
