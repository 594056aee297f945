"""Faults in an agent's own tools reach what each framework and each decorator does about them."""

import json
import subprocess
from pathlib import Path
from typing import Any

import pytest

TOOL = """
import tenacity

@tenacity.retry(stop=tenacity.stop_after_attempt(2))
{kind} refund() -> str:
    "Pays."
    return "paid"
"""
AGENTS = {
    "langchain": "from langchain.agents import create_agent\nagent = create_agent('openai:m', [refund])",
    "pydantic_ai": "from pydantic_ai import Agent\nagent = Agent('openai:m', tools=[refund], tool_timeout=1)",
    "openai_agents": "from agents import Agent, function_tool\nagent = Agent('a', tools=[function_tool(refund)])",
    "adk": "from google.adk import Agent\nagent = Agent(name='a', model='gemini-2.5-flash', tools=[refund])",
}


def evaluate(folder: Path, code: str, fault: str, calls: int) -> Any:
    (folder / "desk.py").write_text(code)
    scenario = {
        "name": "refund",
        "agent": {"python": "desk:agent"},
        "input": "Refund me.",
        "tools": {"refund": {"faults": [fault]}},
        "script": [*[{"call": "refund"}] * calls, {"text": "Done."}],
        "expect": [{"contains": "Done"}],
    }
    (folder / "a.yaml").write_text(json.dumps({"scenarios": [scenario]}))
    command = ["dryturn", "eval", "a.yaml", "--report", "json=-"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False, timeout=300)
    return json.loads(ran.stdout)["scenarios"][0]["runs"][0]


@pytest.mark.parametrize(
    ("framework", "kind"),
    [("langchain", "def"), ("pydantic_ai", "async def"), ("openai_agents", "def"), ("adk", "async def")],
)
def test_a_retrier_under_the_tool_sees_a_lost_result(framework: str, kind: str, tmp_path: Path) -> None:
    run = evaluate(tmp_path, TOOL.format(kind=kind) + AGENTS[framework], "lose_result", calls=1)
    assert run["status"] == "failed", run["failures"]
    assert "it acted twice" in json.dumps(run["failures"])


def test_pydantic_ais_timeout_ends_a_hang(tmp_path: Path) -> None:
    run = evaluate(tmp_path, TOOL.format(kind="async def") + AGENTS["pydantic_ai"], "hang", calls=2)
    assert run["status"] == "passed", run["failures"]
