"""A refund desk behind FastAPI, which keeps each conversation in a file."""

import json
import os
import time
from pathlib import Path

import httpx
from fastapi import BackgroundTasks, FastAPI
from pydantic import BaseModel

import dryturn

TOOLS = [{"type": "function", "function": {"name": name}} for name in ("look_up_order", "issue_refund")]

app = FastAPI()


class Chat(BaseModel):
    message: str
    session: str


@dryturn.tool
def look_up_order(order: str) -> dict[str, int]:
    return {"total_pence": {"B-2": 900}[order]}


def issue_refund(session: str, order: str, pence: int) -> object:
    headers = {} if "NO_KEYS" in os.environ else {"Idempotency-Key": f"{session}/{order}"}
    url = f"{os.environ['DRYTURN_TOOLS_URL']}/issue_refund"
    return httpx.post(url, json={"order": order, "pence": pence}, headers=headers).json()


def ask_model(messages: list[object]) -> dict:
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    request = {"model": "gpt-5.2", "messages": messages, "tools": TOOLS}
    return httpx.post(url, json=request).json()["choices"][0]["message"]


@app.post("/chat")
def chat(asked: Chat) -> dict[str, str]:
    saved = Path(os.environ["DRYTURN_RUN_DIR"], f"{asked.session}.json")
    messages = json.loads(saved.read_text()) if saved.exists() else []
    messages.append({"role": "user", "content": asked.message})
    while True:
        reply = ask_model(messages)
        messages.append(reply)
        if not reply.get("tool_calls"):
            saved.write_text(json.dumps(messages))
            return {"reply": reply["content"]}
        for call in reply["tool_calls"]:
            arguments = json.loads(call["function"]["arguments"])
            if call["function"]["name"] == "issue_refund":
                result = issue_refund(asked.session, **arguments)
            else:
                result = look_up_order(**arguments)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})


@app.post("/later")
def later(asked: Chat, tasks: BackgroundTasks) -> dict[str, str]:
    tasks.add_task(time.sleep, 2)
    tasks.add_task(issue_refund, asked.session, "B-2", 900)
    return {"reply": "Nothing was refunded."}
