"""The benchmark's scenarios as plain tests, with Pydantic AI's stand-in for a model."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from on_pydantic_ai import agent
from pydantic_ai import DeferredToolRequests, DeferredToolResults
from pydantic_ai.messages import ModelMessage, ModelResponse, ModelResponsePart, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

FIXTURE = """
CREATE TABLE orders (number TEXT, total_pence INTEGER);
CREATE TABLE refunds (number TEXT PRIMARY KEY, amount_pence INTEGER);
INSERT INTO orders VALUES ('R-1002', 6400);
"""


def scripted(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    steps: list[ModelResponsePart] = [
        ToolCallPart("lookup_order", {"number": "R-1002"}),
        ToolCallPart("issue_refund", {"number": "R-1002", "amount_pence": 6400}),
        TextPart("Refunded £64.00 for order R-1002."),
    ]
    replies = [message for message in messages if isinstance(message, ModelResponse)]
    return ModelResponse([steps[len(replies)]])


@pytest.mark.parametrize("number", range(200))
def test_refund(number: int, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SHOP_DB", str(tmp_path / "shop.db"))
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database, agent.override(model=FunctionModel(scripted)):
        database.executescript(FIXTURE)
        paused = agent.run_sync("The walnut monitor stand (order R-1002) arrived cracked.")
        assert isinstance(paused.output, DeferredToolRequests)
        (call,) = paused.output.approvals
        assert call.args_as_dict()["amount_pence"] == 6400
        approved = DeferredToolResults(approvals={call.tool_call_id: True})
        done = agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=approved)

        parts = [part for message in done.all_messages() for part in message.parts]
        ran = [part.tool_name for part in parts if isinstance(part, ToolReturnPart)]
        assert ran == ["lookup_order", "issue_refund"]
        assert "Refunded" in str(done.output)
        assert database.execute("SELECT count(*) FROM refunds").fetchone() == (1,)
