"""Running the selected scenarios in as few commands as can be, so that they share a warm start."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ._command import Dryturn, Evaluation, Listed, Result


@dataclass
class Batch:
    """The scenarios of one command. It starts when the first of them is asked for."""

    scenarios: list[Listed] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    """All that are in its files, selected or not."""
    evaluation: Evaluation | None = None


class Schedule:
    def __init__(self, dryturn: Dryturn, selected: Sequence[Listed]) -> None:
        self._dryturn = dryturn
        self._started: list[Evaluation] = []
        self._batch_of = {scenario: batch for batch in batches(dryturn, selected) for scenario in batch.scenarios}

    def result(self, scenario: Listed) -> Result:
        """Each result is given once. A scenario that is asked for again runs again, alone."""
        batch = self._batch_of.pop(scenario, None) or Batch([scenario])
        if batch.evaluation is None:
            batch.evaluation = self._dryturn.evaluate(batch.scenarios)
            self._started.append(batch.evaluation)
        return batch.evaluation.take(scenario.name)

    def stop(self) -> None:
        for evaluation in self._started:
            evaluation.stop()


def batches(dryturn: Dryturn, selected: Sequence[Listed]) -> list[Batch]:
    """Results are told apart by name, so files that share one, as two projects may, go to different commands."""
    by_file: dict[Path, list[Listed]] = {}
    for scenario in selected:
        by_file.setdefault(scenario.file, []).append(scenario)
    found: list[Batch] = []
    for file, scenarios in by_file.items():
        names = dryturn.names_in[file]
        batch = next((batch for batch in found if batch.names.isdisjoint(names)), None)
        if batch is None:
            batch = Batch()
            found.append(batch)
        batch.scenarios += scenarios
        batch.names |= names
    return found
