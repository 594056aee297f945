//! Codex's own account of a call: a command, a patch, a search or a call to an MCP tool.

use dryturn_messages::wire::{Object, Raw};
use dryturn_messages::{Arguments, ToolCall};
use serde_json::{Map, Value};

use crate::CallStatus;
use crate::import::frameworks::fields::{arguments, result_status, value};

/// Where an action may have its result, in order of preference.
const RESULT_KEYS: [&str; 6] = [
    "error",
    "result",
    "aggregated_output",
    "content_items",
    "stdout",
    "agents_states",
];

pub(super) struct Action {
    pub(super) call: ToolCall,
    /// `None` while it is under way.
    pub(super) status: Option<CallStatus>,
    pub(super) result: Value,
}

impl Action {
    /// Reads an item or an event, unless it is about no call.
    pub(super) fn read(item: &Object<'_>) -> Result<Option<Self>, String> {
        let text = |key| item.text(key).unwrap_or_default();
        let (name, given) = match &*text("type") {
            "command_execution" | "CommandExecution" | "exec_command_end" => {
                ("shell".to_owned(), fields(item, &["command"]))
            }
            "file_change" | "FileChange" | "patch_apply_end" => {
                ("apply_patch".to_owned(), fields(item, &["changes"]))
            }
            "web_search" => ("web_search".to_owned(), fields(item, &["query"])),
            "todo_list" => ("update_plan".to_owned(), fields(item, &["items"])),
            "collab_tool_call" | "CollabAgentToolCall" => (
                text("tool").into_owned(),
                fields(item, &["prompt", "receiver_thread_ids"]),
            ),
            "DynamicToolCall" => (text("tool").into_owned(), arguments(item.get("arguments"))),
            "mcp_tool_call" | "McpToolCall" => mcp_call(item),
            "mcp_tool_call_end" => {
                let invocation = item.get("invocation").ok_or("it has no `invocation`")?;
                mcp_call(&Object::read(invocation)?)
            }
            _ => return Ok(None),
        };
        let read = [
            "type",
            "command",
            "parsed_cmd",
            "changes",
            "query",
            "items",
            "prompt",
            "arguments",
            "invocation",
            "formatted_output",
            "stderr",
        ];
        item.skip_except(&[&read[..], &RESULT_KEYS].concat())?;

        let result = value(RESULT_KEYS.iter().find_map(|key| item.get(key)));
        let id = item.text("call_id").unwrap_or(text("id"));
        Ok(Some(Self {
            call: ToolCall::new(id, name, given),
            status: status(item, &result),
            result,
        }))
    }
}

fn status(item: &Object<'_>, result: &Value) -> Option<CallStatus> {
    match &*item.text("status").unwrap_or_default() {
        "in_progress" | "inProgress" => None,
        "declined" => Some(CallStatus::Rejected),
        "" | "completed" => Some(result_status(
            item.has("error")
                || item.get("success").map(Raw::json) == Some("false")
                || item.get("exit_code").is_some_and(|code| code.json() != "0")
                || result.get("Err").is_some()
                || result.get("Ok").unwrap_or(result)["isError"] == true,
        )),
        _ => Some(CallStatus::Failed),
    }
}

/// An MCP tool's own name, without its server's, and the call's arguments.
fn mcp_call(item: &Object<'_>) -> (String, Arguments) {
    let tool = item.text("tool").unwrap_or_default();
    (tool.into_owned(), arguments(item.get("arguments")))
}

/// Arguments made of some of an item's fields.
pub(super) fn fields(item: &Object<'_>, keys: &[&str]) -> Arguments {
    let mut arguments = Map::new();
    for &key in keys {
        if let Some(field) = item.get(key) {
            arguments.insert(key.to_owned(), field.value());
        }
    }
    Value::Object(arguments).into()
}
