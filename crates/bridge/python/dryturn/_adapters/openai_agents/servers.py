"""Connecting an agent's MCP servers, and reporting the calls to them."""

import asyncio
import functools
import json
import os
from collections.abc import Sequence
from contextlib import AsyncExitStack
from contextvars import ContextVar
from typing import Any

from agents.mcp import MCPUtil

from ..._reporting import Running, ToolError
from .callers import as_agent_of
from .executions import Call, execute, json_or_text

# While the SDK invokes a tool: its server, its name there, and the name and id that the model used.
_invoked: ContextVar[tuple[Any, str, str, str | None] | None] = ContextVar("dryturn_mcp_tool", default=None)
_sent: ContextVar[Call | None] = ContextVar("dryturn_mcp_call", default=None)


def hook() -> None:
    invoke_mcp_tool = MCPUtil.invoke_mcp_tool

    async def invoke(server: Any, tool: Any, context: Any, input_json: str, **options: Any) -> Any:
        hook_server(server)
        name = options.get("tool_display_name") or tool.name
        is_own_context = getattr(context, "tool_name", None) == name
        token = _invoked.set((server, tool.name, name, context.tool_call_id if is_own_context else None))
        try:
            with as_agent_of(context):
                return await invoke_mcp_tool(server, tool, context, input_json, **options)
        finally:
            _invoked.reset(token)

    MCPUtil.invoke_mcp_tool = staticmethod(invoke)  # type: ignore[method-assign]


def hook_server(server: Any) -> None:
    """Reports each call to `server`, be it the model's or one that the team's code makes."""
    call_tool = server.call_tool
    if getattr(call_tool, "reports_to_dryturn", False):
        return
    hook_retries()

    async def reported(tool_name: str, arguments: dict[str, Any] | None, *args: Any, **kwargs: Any) -> Any:
        call = call_to(server, tool_name, arguments or {})
        token = _sent.set(call)
        try:
            return await send(call, lambda: call_tool(tool_name, arguments, *args, **kwargs))
        finally:
            _sent.reset(token)

    if not is_dryturns_own(server):
        reported.reports_to_dryturn = True  # type: ignore[attr-defined]
        server.call_tool = reported


@functools.cache
def hook_retries() -> None:
    """The SDK's servers retry inside `call_tool`, and each attempt may act."""
    # Only an agent with a server pays for this import.
    from mcp import ClientSession

    call_tool = ClientSession.call_tool

    async def attempt(*args: Any, **kwargs: Any) -> Any:
        call = _sent.get()
        if call is None:
            return await call_tool(*args, **kwargs)
        return await send(call, lambda: call_tool(*args, **kwargs))

    ClientSession.call_tool = attempt  # type: ignore[method-assign]


def is_dryturns_own(server: Any) -> bool:
    """Whether it serves the scenario's tools, whose calls dryturn sees for itself."""
    own_url = os.environ.get("DRYTURN_MCP_URL")
    params = getattr(server, "params", None)
    return own_url is not None and isinstance(params, dict) and params.get("url") == own_url


def call_to(server: Any, tool_name: str, arguments: dict[str, Any]) -> Call:
    invoked = _invoked.get()
    if invoked is not None:
        invoked_server, name_at_server, name, call_id = invoked
        if invoked_server is server and name_at_server == tool_name:
            return Call(name, arguments, call_id)
    return Call(tool_name, arguments)


async def send(call: Call, body: Any) -> Any:
    try:
        return await execute(call, body, from_stub=result_of_stub, end=end)
    except ToolError as error:
        # A server answers in this way when its tool raises.
        return result_with(str(error), isError=True)


def result_of_stub(value: Any) -> Any:
    if isinstance(value, str):
        return result_with(value)
    return result_with(json.dumps(value), structuredContent=value if isinstance(value, dict) else None)


def result_with(text: str, **fields: Any) -> Any:
    from mcp.types import CallToolResult

    return CallToolResult.model_validate({"content": [{"type": "text", "text": text}], **fields})


def end(running: Running, result: Any) -> None:
    fields = result.model_dump(mode="json", by_alias=True, exclude_none=True)
    blocks = fields.get("content", [])
    text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
    if fields.get("isError"):
        running.failed(text or "the server reported an error")
    elif any(block["type"] != "text" for block in blocks):
        running.returned(blocks)
    elif text:
        running.returned(json_or_text(text))
    else:
        running.returned(fields.get("structuredContent"))


class Connections:
    """Keeps servers connected. One task does so, since a server must be cleaned up by the task that connected it."""

    async def open(self, servers: Sequence[Any]) -> None:
        connected = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._hold(servers, connected))
        await asyncio.wait([connected, self._task], return_when=asyncio.FIRST_COMPLETED)
        if self._task.done():
            self._task.result()

    async def close(self) -> None:
        self._closing.set()
        await self._task

    async def _hold(self, servers: Sequence[Any], connected: "asyncio.Future[None]") -> None:
        async with AsyncExitStack() as cleanups:
            for server in servers:
                # The team's own factory may have connected it.
                if getattr(server, "session", None) is None:
                    await server.connect()
                    cleanups.push_async_callback(server.cleanup)
            connected.set_result(None)
            await self._closing.wait()
