"""The project of `dryturn init --template python` passes because of what its agent does."""

import subprocess
from pathlib import Path

import pytest


def dryturn(project: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["dryturn", *arguments]
    return subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8", check=False, timeout=600)


@pytest.fixture
def project(tmp_path: Path) -> Path:
    dryturn(tmp_path, "init", "--template", "python").check_returncode()
    return tmp_path


def test_it_passes(project: Path) -> None:
    ran = dryturn(project, "eval")
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize(
    ("written", "changed", "scenario", "says"),
    [
        (" WHERE NOT EXISTS (SELECT 1 FROM refunds WHERE number = :number)", "", "crashes", "it gave 8400"),
        ("= 2500", "= 5000", "rejected", "without an approval"),
        (" or not 0 < amount_pence <= order[0]", "", "too much", "amount_pence NOT BETWEEN"),
    ],
    ids=["paying once", "the gate", "the order's total"],
)
def test_it_fails_without(project: Path, written: str, changed: str, scenario: str, says: str) -> None:
    agent = project / "agent.py"
    agent.write_text(agent.read_text().replace(written, changed))
    ran = dryturn(project, "eval", "--name", scenario)
    assert ran.returncode == 1, ran.stdout + ran.stderr
    assert says in ran.stdout
