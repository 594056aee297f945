"""An agent of the OpenAI Agents SDK, which gets its tools over MCP."""

import asyncio
import os
import sys

from agents import Agent, Runner
from agents.mcp import MCPServerStreamableHttp


async def main() -> None:
    async with MCPServerStreamableHttp({"url": os.environ["DRYTURN_MCP_URL"]}) as shop:
        desk = Agent(name="Refund desk", instructions="Help with refunds.", mcp_servers=[shop])
        print((await Runner.run(desk, sys.stdin.read())).final_output)


asyncio.run(main())
