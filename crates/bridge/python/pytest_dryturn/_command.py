"""Running `dryturn eval --json-lines`."""

import json
import os
import queue
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO


class CommandError(Exception):
    """The command gave no verdict. The message is all that the user is shown."""


@dataclass(frozen=True)
class Listed:
    """A scenario that has not run."""

    file: Path
    name: str
    line: int
    tags: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    status: str
    text: str
    """What the command would have printed for the scenario."""


class Dryturn:
    """The command, as it is run in `folder`."""

    def __init__(self, folder: Path, flags: Sequence[str]) -> None:
        self._folder = folder
        self._flags = flags
        self.names_in: dict[Path, set[str]] = {}
        """The names of all the scenarios in each file that has been listed."""

    def scenarios_in(self, file: Path) -> list[Listed]:
        with self.start(["--list"], [file], stderr=subprocess.PIPE) as process:
            lines, errors = process.communicate()
        if process.returncode != 0:
            raise CommandError(ending(process.returncode, errors))
        listed = [json.loads(line) for line in lines.splitlines()]
        self.names_in[file] = {one["name"] for one in listed}
        return [Listed(file, one["name"], one["line"], tuple(one["tags"])) for one in listed]

    def evaluate(self, scenarios: Sequence[Listed]) -> "Evaluation":
        return Evaluation(self, self._flags, scenarios)

    def start(self, flags: Sequence[str], files: Sequence[Path], *, stderr: int | IO[bytes]) -> subprocess.Popen[bytes]:
        scripts = sysconfig.get_path("scripts")
        program = shutil.which("dryturn", path=scripts) or shutil.which("dryturn")
        if program is None:
            raise CommandError(f"the `dryturn` command is neither in {scripts} nor on PATH")
        environment = dict(os.environ)
        # An agent's `python3` is that of pytest's virtual environment, even if nobody has activated it.
        if sys.prefix != sys.base_prefix:
            environment["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
        paths = [file.relative_to(self._folder) if file.is_relative_to(self._folder) else file for file in files]
        return subprocess.Popen(
            [program, "eval", "--json-lines", *flags, "--", *paths],
            cwd=self._folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )


class Evaluation:
    """One command that runs some scenarios, while their tests take the results."""

    def __init__(self, dryturn: Dryturn, flags: Sequence[str], scenarios: Sequence[Listed]) -> None:
        self._untaken = {scenario.name for scenario in scenarios}
        self._results: dict[str, Result] = {}
        self._scratch = tempfile.TemporaryDirectory(prefix="pytest-dryturn-")
        self._errors = Path(self._scratch.name, "stderr")
        names = Path(self._scratch.name, "names.json")
        names.write_text(json.dumps(sorted(self._untaken)))
        files = list(dict.fromkeys(scenario.file for scenario in scenarios))
        with self._errors.open("wb") as errors:
            self._process = dryturn.start([*flags, "--names-from", str(names)], files, stderr=errors)
        # A full pipe would hold the runs up while pytest is busy with other tests.
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._has_ended = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def take(self, name: str) -> Result:
        """Waits for a result. The last waits for the command too, which may yet fail to write a report."""
        self._untaken.remove(name)
        while name not in self._results and not self._has_ended:
            self._receive()
        if name not in self._results:
            raise CommandError(f"this scenario has no result: {self._ending()}")
        if not self._untaken and self._process.wait() not in (0, 1):
            raise CommandError(f"{self._results[name].text}\n{self._ending()}")
        return self._results.pop(name)

    def stop(self) -> None:
        """Ends the command, which first ends all that it has started."""
        self._process.terminate()
        self._process.wait()
        self._reader.join()
        self._scratch.cleanup()

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(None)

    def _receive(self) -> None:
        line = self._lines.get()
        if line is None:
            self._has_ended = True
            return
        try:
            result = json.loads(line)
            self._results[result["name"]] = Result(result["status"], result["text"].rstrip())
        except (ValueError, KeyError, TypeError):
            raise CommandError(f"dryturn printed a line that is no result: {line[:200]!r}") from None

    def _ending(self) -> str:
        return ending(self._process.wait(), self._errors.read_bytes())


def ending(exit_code: int, errors: bytes) -> str:
    return f"dryturn ended with exit code {exit_code}\n{errors.decode(errors='replace')}".rstrip()
