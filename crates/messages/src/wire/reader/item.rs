//! The items of the Responses API other than messages, and calls to functions and custom tools.

use serde_json::{Map, Value, json};

use super::block::{Part, result_content};
use crate::wire::Object;
use crate::wire::guard::Unread;
use crate::wire::raw::{Raw, text};
use crate::{Arguments, Message, ToolCall, ToolResult};

/// Items that are neither a call nor a result. The calls that a `program` makes are items too.
const BOOKKEEPING: [&str; 12] = [
    "additional_tools",
    "agent_message",
    "compaction",
    "compaction_trigger",
    "configuration_update",
    "current_time_reminder",
    "item_reference",
    "mcp_list_tools",
    "program",
    "program_output",
    "reasoning",
    "reasoning_deadline",
];

/// The fields of a call that are not among its arguments.
const NOT_ARGUMENTS: [&str; 13] = [
    "type",
    "id",
    "call_id",
    "status",
    "execution",
    "agent",
    "caller",
    "created_by",
    "pending_safety_checks",
    "result",
    "results",
    "outputs",
    "error",
];

/// The fields with a tool's arguments, result or definition, in which no call is looked for.
const DATA: [&str; 10] = [
    "action",
    "actions",
    "arguments",
    "code",
    "operation",
    "output",
    "outputs",
    "result",
    "results",
    "tools",
];

/// What an item is, by its `type`.
#[derive(Clone, Copy)]
pub(in crate::wire) enum ItemKind {
    Bookkeeping,
    /// A call that the agent runs, unless the item says that the provider did.
    Call,
    /// A call that the provider runs. Its result is a later item.
    HostedCall,
    /// A call that the provider runs, with its result in the same item.
    HostedCallWithResult,
    /// The agent's answer to an `mcp_approval_request`.
    Approval,
    Output,
}

impl ItemKind {
    pub(in crate::wire) fn of(kind: &str) -> Option<Self> {
        match kind {
            "shell_call"
            | "local_shell_call"
            | "apply_patch_call"
            | "computer_call"
            | "tool_search_call"
            | "video_metadata_call"
            | "video_read_call" => Some(Self::Call),
            "clock_call" | "multi_agent_call" | "mcp_approval_request" => Some(Self::HostedCall),
            "web_search_call"
            | "file_search_call"
            | "code_interpreter_call"
            | "image_generation_call"
            | "mcp_call" => Some(Self::HostedCallWithResult),
            "mcp_approval_response" => Some(Self::Approval),
            "shell_call_output"
            | "local_shell_call_output"
            | "apply_patch_call_output"
            | "computer_call_output"
            | "tool_search_output"
            | "video_metadata_call_output"
            | "video_read_call_output"
            | "clock_call_output"
            | "multi_agent_call_output" => Some(Self::Output),
            _ if BOOKKEEPING.contains(&kind) => Some(Self::Bookkeeping),
            _ => None,
        }
    }

    /// What the item `raw` holds. `earlier` is the conversation before it.
    pub(super) fn read(
        self,
        raw: Raw<'_>,
        earlier: &[Message],
        unread: &mut Unread,
    ) -> Result<Part, String> {
        let item = Item(Object::read(raw)?);
        for (key, value) in item.0.fields() {
            if !DATA.contains(&key) {
                unread.search(key, value);
            }
        }
        match self {
            Self::Bookkeeping => Ok(Part::Other),
            Self::Call => item.call_of_whoever_runs_it(),
            Self::HostedCall => Ok(Part::Hosted(item.call()?, None)),
            Self::HostedCallWithResult => item.call_with_result(earlier),
            Self::Approval => Ok(item.approval()),
            Self::Output => Ok(Part::Result(item.result())),
        }
    }
}

/// The fields of one item.
struct Item<'a>(Object<'a>);

impl<'a> Item<'a> {
    fn get(&self, key: &str) -> Option<Raw<'a>> {
        self.0.get(key)
    }

    fn first_of(&self, keys: &[&str]) -> Option<Raw<'a>> {
        keys.iter().find_map(|key| self.get(key))
    }

    fn text(&self, key: &str) -> String {
        text(self.get(key)).into_owned()
    }

    fn value(&self, key: &str) -> Value {
        self.get(key).map(Raw::value).unwrap_or_default()
    }

    /// The id that a call and its result share. A search that the provider ran may have none.
    fn call_id(&self) -> String {
        if self.text("type").starts_with("tool_search") {
            return self.text("call_id");
        }
        text(self.first_of(&["call_id", "id"])).into_owned()
    }

    fn call_of_whoever_runs_it(&self) -> Result<Part, String> {
        let call = self.call()?;
        let in_container = self.value("environment")["type"] == "container_reference";
        if in_container || self.text("execution") == "server" {
            Ok(Part::Hosted(call, None))
        } else {
            Ok(Part::Call(call))
        }
    }

    fn call(&self) -> Result<ToolCall, String> {
        let kind = self.text("type");
        let name = match kind.as_str() {
            "mcp_call" | "mcp_approval_request" => self.text("name"),
            "multi_agent_call" => self.text("action"),
            _ => kind.trim_end_matches("_call").to_owned(),
        };
        if name.is_empty() {
            return Err("a tool call has no name".to_owned());
        }
        Ok(ToolCall::new(self.call_id(), name, self.arguments()))
    }

    fn arguments(&self) -> Arguments {
        if let Some(arguments) = self.get("arguments") {
            return arguments.arguments();
        }
        if let Some(action) = self.first_of(&["action", "operation"])
            && action.is_object()
            && self.get("actions").is_none()
        {
            return action.arguments();
        }
        let mut arguments = Map::new();
        for (key, field) in self.0.fields() {
            if field.json() != "null" && !NOT_ARGUMENTS.contains(&key) {
                arguments.insert(key.to_owned(), field.value());
            }
        }
        if arguments.is_empty() {
            return Arguments::NotCaptured;
        }
        Value::Object(arguments).into()
    }

    fn call_with_result(&self, earlier: &[Message]) -> Result<Part, String> {
        // An MCP call that needed approval was first seen in the request for that approval.
        let request_id = self.text("approval_request_id");
        if !request_id.is_empty() && has_call(earlier, &request_id) {
            if !self.has_ended() {
                return Ok(Part::Other);
            }
            let mut result = self.result();
            result.call_id = request_id;
            return Ok(Part::Result(result));
        }
        let result = self.has_ended().then(|| self.result());
        Ok(Part::Hosted(self.call()?, result))
    }

    fn has_ended(&self) -> bool {
        self.first_of(&["output", "result", "error"]).is_some()
            || matches!(self.text("status").as_str(), "completed" | "failed")
    }

    /// A refusal is all the result that its call will have.
    fn approval(&self) -> Part {
        if self.value("approve") == true {
            return Part::Other;
        }
        Part::Result(ToolResult {
            call_id: self.text("approval_request_id"),
            content: self.value("reason"),
            is_error: true,
            ..ToolResult::default()
        })
    }

    fn result(&self) -> ToolResult {
        let content = result_content(
            self.first_of(&["output", "outputs", "result", "results", "tools", "error"]),
        );
        let is_error = self.get("error").is_some()
            || matches!(self.text("status").as_str(), "failed" | "incomplete")
            || has_failed_command(&content);
        ToolResult {
            call_id: self.call_id(),
            name: self.text("name"),
            content,
            is_error,
        }
    }
}

/// Whether any command in a shell's output timed out or exited with an error.
fn has_failed_command(output: &Value) -> bool {
    let success = json!({"type": "exit", "exit_code": 0});
    let commands = output.as_array().into_iter().flatten();
    commands
        .filter_map(|command| command.get("outcome"))
        .any(|outcome| *outcome != success)
}

fn has_call(messages: &[Message], id: &str) -> bool {
    messages.iter().rev().any(|message| match message {
        Message::Assistant(reply) => reply.calls.iter().any(|call| call.id == id),
        _ => false,
    })
}
