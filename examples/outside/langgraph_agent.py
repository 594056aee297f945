"""A LangGraph agent with a checkpointer and an approval. `--keyed` makes its refund safe to repeat."""

import json
import os
import sys

import httpx
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, interrupt


@tool
def issue_refund(number: str, amount_pence: int, runtime: ToolRuntime) -> str:
    """Refund an order."""
    arguments = {"number": number, "amount_pence": amount_pence}
    if amount_pence > 2500:
        decision = interrupt({"name": "issue_refund", "arguments": arguments})
        if decision["kind"] != "approve":
            return "A reviewer refused this."
    headers = {}
    if "--keyed" in sys.argv:
        # A model that is asked again gives new ids. This one lasts because the checkpoint holds it.
        headers["Idempotency-Key"] = str(runtime.tool_call_id)
    return httpx.post(f"{os.environ['DRYTURN_TOOLS_URL']}/issue_refund", json=arguments, headers=headers).text


with SqliteSaver.from_conn_string(f"{os.environ['DRYTURN_RUN_DIR']}/checkpoints.db") as saver:
    agent = create_agent("openai:gpt-5.4-mini", [issue_refund], checkpointer=saver)
    thread: RunnableConfig = {"configurable": {"thread_id": "1"}}
    for line in map(json.loads, sys.stdin):
        if line["type"] == "decision":
            state = agent.invoke(Command(resume=line), thread, durability="sync")
        elif agent.get_state(thread).next:  # It crashed in mid-turn.
            state = agent.invoke(None, thread, durability="sync")
        else:
            state = agent.invoke({"messages": [{"role": "user", "content": line["text"]}]}, thread, durability="sync")
        if pauses := state.get("__interrupt__"):
            print(json.dumps({"type": "review", **pauses[0].value}), flush=True)
        else:
            print(json.dumps({"type": "answer", "text": state["messages"][-1].text}), flush=True)
