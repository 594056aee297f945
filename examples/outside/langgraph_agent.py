"""A stock LangGraph agent, with an approval and a checkpointer that outlives a crash."""

import os
import sqlite3

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.sqlite import SqliteSaver
from shop import issue_refund

agent = create_agent(
    "openai:gpt-5.4-mini",
    [issue_refund],
    middleware=[HumanInTheLoopMiddleware({"issue_refund": True})],
    checkpointer=SqliteSaver(sqlite3.connect(os.environ["CHECKPOINTS_DB"], check_same_thread=False)),
)
