//! Giving a script's structured answer to an agent that takes its answers through a tool.

use dryturn_messages::{Reply, Stop, ToolCall, ToolSpec};
use serde_json::{Value, json};

use crate::addition::json_within;

/// `reply` as a call to `tool`, if it is a script's structured answer.
pub(super) fn as_call(reply: &Reply, tool: &ToolSpec) -> Option<Reply> {
    let step = reply.script_step?;
    if reply.stop != Stop::Finished || !reply.calls.is_empty() {
        return None;
    }
    let mut call = reply.clone();
    let data = match call.data.take() {
        Some(data) => data,
        None => json_within(&std::mem::take(&mut call.text))?,
    };
    let id = format!("answer_{step}");
    call.calls = vec![ToolCall::new(id, &tool.name, arguments(data, tool)?)];
    Some(call)
}

/// Arguments are an object, so frameworks ask for any other answer as its only property.
fn arguments(data: Value, tool: &ToolSpec) -> Option<Value> {
    if data.is_object() {
        return Some(data);
    }
    let properties = tool.parameters["properties"].as_object()?;
    let mut names = properties.keys();
    let name = names.next()?;
    names.next().is_none().then(|| json!({name: data}))
}
