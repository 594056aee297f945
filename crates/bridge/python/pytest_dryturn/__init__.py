"""Makes each scenario of a `*.eval.yaml` file a pytest test. The `dryturn` command loads, runs and judges it."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from ._command import CommandError, Dryturn, Listed
from ._schedule import Schedule

DRYTURN = pytest.StashKey[Dryturn]()
SCHEDULE = pytest.StashKey[Schedule]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("dryturn").addoption(
        "--dryturn",
        action="append",
        default=[],
        type=shlex.split,
        metavar="FLAGS",
        help="flags for `dryturn eval`, as in --dryturn='--offline --crash-sweep'",
    )


def pytest_configure(config: pytest.Config) -> None:
    flags = [flag for given in config.getoption("dryturn") for flag in given]
    config.stash[DRYTURN] = Dryturn(config.invocation_params.dir, flags)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name.lower().endswith((".eval.yaml", ".eval.yml")):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def pytest_sessionfinish(session: pytest.Session) -> None:
    if SCHEDULE in session.stash:
        session.stash[SCHEDULE].stop()


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            scenarios = self.config.stash[DRYTURN].scenarios_in(self.path)
        except CommandError as error:
            raise self.CollectError(str(error)) from None
        for scenario in scenarios:
            yield ScenarioTest.from_parent(self, name=name_of_test(scenario.name), scenario=scenario)


class ScenarioTest(pytest.Item):
    def __init__(self, *, scenario: Listed, **node: Any) -> None:
        super().__init__(**node)
        self.scenario = scenario
        self.extra_keyword_matches.update(scenario.tags)

    def runtest(self) -> None:
        try:
            result = schedule_of(self.session).result(self.scenario)
        except CommandError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if result.status == "skipped":
            raise pytest.skip.Exception(result.text, _use_item_location=True)
        if result.status != "passed":
            pytest.fail(result.text, pytrace=False)
        self.add_report_section("call", "dryturn", result.text)

    def reportinfo(self) -> tuple[Path, int, str]:
        # pytest counts lines from 0.
        return self.path, max(self.scenario.line - 1, 0), f"scenario: {self.name}"


def schedule_of(session: pytest.Session) -> Schedule:
    if SCHEDULE not in session.stash:
        selected = [item.scenario for item in session.items if isinstance(item, ScenarioTest)]
        # A worker of pytest-xdist collects every test, and learns only one by one which are its own.
        if hasattr(session.config, "workerinput"):
            selected = []
        session.stash[SCHEDULE] = Schedule(session.config.stash[DRYTURN], selected)
    return session.stash[SCHEDULE]


def name_of_test(scenario: str) -> str:
    """A name that can be printed on one line, and typed as a part of a test's id."""
    printable = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in scenario)
    return printable.replace("::", r":\:")
