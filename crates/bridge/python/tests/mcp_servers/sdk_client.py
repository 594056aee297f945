"""Reads a file with the official client, which holds each result to its tool's output schema."""

import asyncio
import os
import sys

from mcp import Client


async def main() -> None:
    async with Client(os.environ["DRYTURN_MCP_URL"]) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["read_text_file"].output_schema and tools["read_text_file"].annotations.read_only_hint
        result = await client.call_tool("read_text_file", {"path": sys.stdin.read().strip()})
        assert result.content[0].text == "hello\n"
        print(result.content[0].text)


asyncio.run(main())
