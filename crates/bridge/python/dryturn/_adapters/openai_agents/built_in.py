"""Reporting the shell, patch and custom tools that run in the agent's process.

Their names and arguments are those of the model's own items, whatever the team has named the tool.
"""

import functools
from collections.abc import Mapping
from typing import Any

from agents import ApplyPatchTool, CustomTool, LocalShellTool, ShellTool

from ..._json import plain
from ..._reporting import Running, Tool
from .attributes import is_wrapped, wrap_attribute
from .executions import Call, execute

EDITS = ("create_file", "update_file", "delete_file")


def hook() -> None:
    wrap_attribute(ShellTool, "executor", wrap_shell)
    wrap_attribute(LocalShellTool, "executor", wrap_local_shell)
    wrap_attribute(ApplyPatchTool, "editor", lambda _tool, editor: ReportedEditor(editor))
    wrap_attribute(CustomTool, "on_invoke_tool", wrap_custom)


def describe(tool: object) -> Tool | None:
    """`tool` as it is named to dryturn, if it is one of these and is hooked."""
    if isinstance(tool, ShellTool) and is_wrapped(tool, "executor") and tool.executor is not None:
        return Tool("shell")
    if isinstance(tool, LocalShellTool) and is_wrapped(tool, "executor"):
        return Tool("local_shell")
    if isinstance(tool, ApplyPatchTool) and is_wrapped(tool, "editor"):
        return Tool("apply_patch")
    if isinstance(tool, CustomTool) and is_wrapped(tool, "on_invoke_tool"):
        return Tool(tool.name, tool.description)
    return None


def call_in(raw_item: Any) -> Call | None:
    """The call that an item of the model's reply makes, if it is to one of these tools."""
    item = plain(raw_item)
    kind = item.get("type")
    if kind in ("shell_call", "local_shell_call"):
        return Call(kind.removesuffix("_call"), without_nulls(item["action"]), item.get("call_id"))
    if kind == "apply_patch_call":
        operation = item.get("operation") or {"operations": item.get("operations")}
        return Call("apply_patch", without_nulls(operation), item.get("call_id"))
    if kind == "custom_tool_call":
        return Call(item["name"], {"input": item["input"]}, item.get("call_id"))
    return None


def without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def wrap_shell(_tool: ShellTool, body: Any) -> Any:
    return wrap_executor("shell", body)


def wrap_local_shell(_tool: LocalShellTool, body: Any) -> Any:
    return wrap_executor("local_shell", body)


def wrap_executor(name: str, body: Any) -> Any:
    async def run(request: Any) -> Any:
        call = Call(name, without_nulls(plain(request.data.action)), request.data.call_id)
        return await execute(call, lambda: body(request), from_stub=str)

    return run


def wrap_custom(tool: CustomTool, body: Any) -> Any:
    async def invoke(context: Any, text: str) -> Any:
        call = Call(tool.name, {"input": text}, getattr(context, "tool_call_id", None))
        return await execute(call, lambda: body(context, text))

    return invoke


class ReportedEditor:
    """Stands in for the team's editor, and reports each edit."""

    def __init__(self, editor: Any) -> None:
        self._editor = editor

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._editor, name)
        return functools.partial(edit, found) if name in EDITS else found


async def edit(body: Any, operation: Any) -> Any:
    fields = {key: getattr(operation, key) for key in ("type", "path", "diff", "move_to")}
    call = Call("apply_patch", without_nulls(fields), operation.call_id)
    return await execute(call, lambda: body(operation), end=end_edit)


def end_edit(running: Running, result: Any) -> None:
    fields = plain(result)
    if isinstance(fields, dict) and fields.get("status") == "failed":
        running.failed(fields.get("output") or "the patch failed")
    else:
        running.returned(result)
