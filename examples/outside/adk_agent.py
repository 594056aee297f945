"""An agent of Google's Agent Development Kit, whose tool calls the tool endpoint."""

import asyncio
import os
import sys
from typing import Any

import httpx
from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner


def issue_refund(number: str, amount_pence: int) -> Any:
    """Refund an order."""
    url = f"{os.environ['DRYTURN_TOOLS_URL']}/issue_refund"
    return httpx.post(url, json={"number": number, "amount_pence": amount_pence}).json()


async def main() -> None:
    desk = Agent(name="refund_desk", model="gemini-3.8-flash", instruction="Help with refunds.", tools=[issue_refund])
    events = await InMemoryRunner(desk).run_debug(sys.stdin.read(), quiet=True)
    answer = events[-1].content
    if answer and answer.parts:
        print("".join(part.text or "" for part in answer.parts if not part.thought))


asyncio.run(main())
