"""The plugin, in a pytest of its own, with the real command."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import pytest

PLUGIN = ["-p", "no:dryturn", "-p", "pytest_dryturn"]
"""This tree's plugin, and not that of an installed wheel."""


@pytest.fixture(autouse=True)
def environment(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))
    monkeypatch.delenv("DRYTURN_STRICT", raising=False)


def scenario(name: str, **changes: Any) -> Any:
    return {"name": name, "input": "Hi.", "script": [{"text": "Hello."}], "expect": [{"contains": "Hello"}], **changes}


def failing(name: str) -> Any:
    return scenario(name, expect=[{"contains": "Goodbye"}])


def in_shell(name: str, commands: str) -> Any:
    """A scenario whose agent is a shell script."""
    agent = {"run": ["sh", "-c", f"{commands}; echo Hello"]}
    return {"name": name, "agent": agent, "input": "Hi.", "expect": [{"contains": "Hello"}]}


def write(pytester: pytest.Pytester, stem: str, *scenarios: Any) -> None:
    file = pytester.path / f"{stem}.eval.yaml"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"scenarios": scenarios}))


def run(pytester: pytest.Pytester, *arguments: str) -> pytest.RunResult:
    return pytester.runpytest_subprocess(*PLUGIN, *arguments, timeout=120)


def test_only_a_pass_passes_and_the_text_is_dryturns(pytester: pytest.Pytester) -> None:
    live = {"name": "live", "mode": "real", "model": {"provider": "openai", "name": "a"}, "input": "Hi."}
    live["expect"] = ["turn_completed"]
    broken = {**in_shell("broken", ""), "agent": {"run": ["./no-such-program"]}}
    write(pytester, "a", scenario("good"), failing("bad"), broken, live)
    ran = run(pytester, "--dryturn=--offline", "-rs")
    ran.assert_outcomes(passed=1, failed=2, skipped=1)
    ran.stdout.fnmatch_lines(
        ["FAIL  bad", "*Goodbye*", "*dryturn eval a.eval.yaml --name bad --offline", "ERROR broken"]
    )
    run(pytester, "--dryturn=--offline --strict", "-k", "live").assert_outcomes(failed=1, deselected=3)


def test_only_what_is_picked_runs(pytester: pytest.Pytester) -> None:
    write(pytester, "a", scenario("paid", tags=["money"]), in_shell("paid twice", "touch ran"))
    run(pytester, "-k", "money").assert_outcomes(passed=1, deselected=1)
    run(pytester, "a.eval.yaml::paid").assert_outcomes(passed=1)
    run(pytester, "--collect-only", "-q").stdout.fnmatch_lines(["a.eval.yaml::paid", "a.eval.yaml::paid twice"])
    assert not (pytester.path / "ran").exists()
    run(pytester, "-k", "twice").assert_outcomes(passed=1, deselected=1)
    assert (pytester.path / "ran").exists()


def test_one_command_runs_all_the_files(pytester: pytest.Pytester) -> None:
    write(pytester, "a", scenario("first"))
    write(pytester, "b", scenario("second"))
    run(pytester, "--dryturn=--report json=report.json").assert_outcomes(passed=2)
    assert json.loads((pytester.path / "report.json").read_text())["summary"]["passed"] == 2


def test_two_projects_may_share_a_name(pytester: pytest.Pytester) -> None:
    write(pytester, "one/a", scenario("paid"))
    write(pytester, "two/a", failing("paid"))
    run(pytester, "-v").stdout.fnmatch_lines(["one/a.eval.yaml::paid PASSED*", "two/a.eval.yaml::paid FAILED*"])


def test_odd_names_keep_their_own_results(pytester: pytest.Pytester) -> None:
    names = ["--list", "a::b", "c[1]", "two\nlines", "£ é \u2028", "\x1b[31mred\x7f", 'a "quote"']
    write(pytester, "-a", *map(scenario, names), failing("a"))
    run(pytester).assert_outcomes(passed=len(names), failed=1)
    run(pytester, r"./-a.eval.yaml::a:\:b", "./-a.eval.yaml::c[1]").assert_outcomes(passed=2)


def test_a_file_that_cannot_load_is_a_collection_error(pytester: pytest.Pytester) -> None:
    write(pytester, "a", scenario("typo", inptu="Hi."))
    ran = run(pytester)
    ran.assert_outcomes(errors=1)
    ran.stdout.fnmatch_lines(["*a.eval.yaml:1:*inptu*"])


@pytest.mark.parametrize("flags", ["--no-such-flag", "--list", "--report json=-", "--shard 2/2"])
def test_a_scenario_without_a_result_fails(pytester: pytest.Pytester, flags: str) -> None:
    write(pytester, "a", scenario("good"))
    run(pytester, f"--dryturn={flags}").assert_outcomes(failed=1)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no device that is always full")
def test_a_report_that_cannot_be_written_fails(pytester: pytest.Pytester) -> None:
    write(pytester, "a", scenario("good"))
    ran = run(pytester, "--dryturn=--report json=/dev/full")
    ran.assert_outcomes(failed=1)
    ran.stdout.fnmatch_lines(["*could not be written*"])


def test_workers_run_each_scenario_once(pytester: pytest.Pytester) -> None:
    write(pytester, "a", *(in_shell(name, f"echo {name} >> ran") for name in "abc"), failing("d"))
    run(pytester, "-n", "2").assert_outcomes(passed=3, failed=1)
    assert sorted((pytester.path / "ran").read_text().split()) == ["a", "b", "c"]


SLEEPER = in_shell("sleeper", "echo $$ > draft; mv draft pid; exec sleep 600")
AFTER_SLEEPER = "until [ -e pid ]; do sleep 0.1; done"


def assert_sleeper_is_gone(pytester: pytest.Pytester) -> None:
    pid = (pytester.path / "pid").read_text().strip()
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, check=False)
    assert state.stdout.strip()[:1] in ("", "Z")


def test_stopping_at_the_first_failure_stops_the_other_runs(pytester: pytest.Pytester) -> None:
    write(pytester, "a", in_shell("bad", f"{AFTER_SLEEPER}; exit 1"), SLEEPER)
    run(pytester, "-x").assert_outcomes(failed=1)
    assert_sleeper_is_gone(pytester)


def start_and_wait_for_sleeper(pytester: pytest.Pytester) -> "subprocess.Popen[bytes]":
    process = subprocess.Popen([sys.executable, "-m", "pytest", *PLUGIN], stdout=subprocess.DEVNULL)
    while not (pytester.path / "pid").exists():
        assert process.poll() is None
        time.sleep(0.1)
    return process


def test_an_interrupt_stops_the_runs(pytester: pytest.Pytester) -> None:
    write(pytester, "a", SLEEPER)
    process = start_and_wait_for_sleeper(pytester)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == pytest.ExitCode.INTERRUPTED
    assert_sleeper_is_gone(pytester)


def test_an_undecided_scenario_fails(pytester: pytest.Pytester) -> None:
    write(pytester, "a", in_shell("cut short", "kill -TERM $PPID; exec sleep 600"))
    ran = run(pytester)
    ran.assert_outcomes(failed=1)
    ran.stdout.fnmatch_lines(["OPEN  cut short"])
