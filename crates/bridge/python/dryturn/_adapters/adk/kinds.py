"""The kinds of tool that ADK has, and the form of their results."""

import json
from typing import Any

from google.adk.agents.llm.task._finish_task_tool import FinishTaskTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.set_model_response_tool import SetModelResponseTool

from ..._reporting import Tool


def is_output_tool(tool: BaseTool) -> bool:
    return isinstance(tool, (SetModelResponseTool, FinishTaskTool))


def has_body(tool: BaseTool) -> bool:
    """False of a tool that the model's provider runs, and of a `task` sub-agent, which ADK starts by itself."""
    return type(tool).run_async is not BaseTool.run_async and not tool._defers_response


def describe(tool: BaseTool) -> Tool:
    declaration = tool._get_declaration()
    parameters = declaration.parameters_json_schema if declaration else None
    if declaration and declaration.parameters:
        parameters = declaration.parameters.json_schema.model_dump(mode="json", by_alias=True, exclude_none=True)
    return Tool(tool.name, tool.description, parameters)


def is_run_by_adk(tool: BaseTool) -> bool:
    return "run_async" not in vars(tool) and type(tool).run_async.__module__.startswith("google.adk.")


def is_mcp(tool: BaseTool) -> bool:
    # Importing the class would need the `mcp` package, which is optional.
    return hasattr(type(tool), "raw_mcp_tool")


def mcp_result(value: Any, *, is_error: bool) -> dict[str, Any]:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def error_in(tool: BaseTool, result: Any) -> str | None:
    """ADK's own kinds of tool, such as those for MCP and OpenAPI, return their errors and do not raise them."""
    if not isinstance(result, dict):
        return None
    if is_mcp(tool) and result.get("isError"):
        return "\n".join(part.get("text", "") for part in result.get("content", []))
    if (is_mcp(tool) or is_run_by_adk(tool)) and result.get("error"):
        return str(result["error"])
    return None
