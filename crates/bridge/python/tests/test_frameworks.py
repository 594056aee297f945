"""Each folder here holds agents of one kind, and scenario files for them.

Every scenario of `green*.yaml` must pass. Every scenario of `red*.yaml` must fail or be an error,
with the words of its `metadata: {says: TEXT}` in a failure. The files of `examples/outside` are held to the same.
"""

import json
import subprocess
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[3] / "examples/outside"
FOLDERS = sorted(path for path in HERE.iterdir() if path.is_dir() and not path.name.startswith(("_", ".")))


def short_name(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"


def scenarios_of(file: Path) -> tuple[list[Any], str]:
    """Runs a file, and gives the scenarios of its report with what the command printed."""
    command = ["dryturn", "eval", file.name, "--report", "json=-"]
    ran = subprocess.run(command, cwd=file.parent, capture_output=True, encoding="utf-8", check=False, timeout=900)
    assert ran.returncode in (0, 1), ran.stderr
    scenarios = json.loads(ran.stdout)["scenarios"]
    assert scenarios, f"{file} has no scenario"
    return scenarios, ran.stderr


def failure_text(scenario: Any) -> str:
    failures = [failure for run in scenario["runs"] for failure in run["failures"]]
    return "\n".join(
        str(failure.get(part) or "") for failure in failures for part in ("message", "expected", "happened")
    )


@pytest.mark.parametrize("folder", FOLDERS, ids=short_name)
def test_a_folder_has_scenarios_of_both_kinds(folder: Path) -> None:
    assert list(folder.glob("green*.yaml"))
    assert list(folder.glob("red*.yaml"))


@pytest.mark.parametrize(
    "file", [*sorted(HERE.glob("*/green*.yaml")), *sorted(EXAMPLES.glob("*.eval.yaml"))], ids=short_name
)
def test_green_scenarios_pass(file: Path) -> None:
    scenarios, printed = scenarios_of(file)
    assert [scenario["name"] for scenario in scenarios if scenario["status"] != "passed"] == [], printed


@pytest.mark.parametrize("file", [*sorted(HERE.glob("*/red*.yaml")), EXAMPLES / "red.yaml"], ids=short_name)
def test_red_scenarios_say_why(file: Path) -> None:
    scenarios, printed = scenarios_of(file)
    wrong = []
    for scenario in scenarios:
        says = scenario["metadata"]["says"]
        if scenario["status"] not in ("failed", "errored"):
            wrong.append(f"{scenario['name']}: it is {scenario['status']}")
        elif not says or says not in failure_text(scenario):
            wrong.append(f"{scenario['name']}: no failure says {says!r}")
    assert not wrong, "\n".join([*wrong, printed])
