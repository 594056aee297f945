"""The scenarios that start the Python SDK's server hold as well when it is reached over HTTP."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
import test_frameworks

FOLDER = Path(__file__).parent / "mcp_servers"
OVER_STDIO = "{run: [python3, shop_server.py]}"


@pytest.fixture(scope="module")
def url() -> Iterator[str]:
    command = [sys.executable, str(FOLDER / "shop_server.py"), "--http"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def over_http(name: str, url: str, folder: Path) -> Path:
    """A copy of a scenario file, whose header lets the one server keep the runs apart."""
    text = (FOLDER / name).read_text(encoding="utf-8")
    assert OVER_STDIO in text
    server = f'{{url: "{url}", headers: {{X-Folder: "${{DRYTURN_RUN_DIR}}"}}}}'
    (folder / name).write_text(text.replace(OVER_STDIO, server), encoding="utf-8")
    shutil.copy(FOLDER / "agent.py", folder)
    return folder / name


def test_green_scenarios_pass(url: str, tmp_path: Path) -> None:
    test_frameworks.test_green_scenarios_pass(over_http("green-shop.yaml", url, tmp_path))


def test_red_scenarios_say_why(url: str, tmp_path: Path) -> None:
    test_frameworks.test_red_scenarios_say_why(over_http("red-shop.yaml", url, tmp_path))
