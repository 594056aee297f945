"""These tests run the `dryturn` that is on PATH, with the frameworks' real packages."""

from collections.abc import Mapping
from typing import Any

import pytest

from dryturn import _reporting
from dryturn._json import plain

pytest_plugins = ["pytester"]


@pytest.fixture
def sent(monkeypatch: pytest.MonkeyPatch) -> list[Any]:
    """The bodies of the requests, in a run that lets every call go ahead."""
    bodies = []

    def request(_path: str, body: Mapping[str, Any]) -> Any:
        bodies.append(plain(body))
        return {"action": "run", "call": 1}

    monkeypatch.setenv(_reporting.URL_VARIABLE, "unused")
    monkeypatch.setattr(_reporting, "_request", request)
    return bodies
