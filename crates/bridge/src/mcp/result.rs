//! From a server's result to the one value that the ledger keeps and checks read.

use dryturn_agent::ToolError;
use dryturn_messages::{Schema, json_text};
use dryturn_model::redact;
use dryturn_text::brief;
use rmcp::model::CallToolResult;
use serde_json::Value;

use crate::addition::json_within;
use crate::original_result;

/// Holds a success to the `outputSchema` that its tool declares, as MCP requires.
pub(super) fn check(result: &CallToolResult, output_schema: Option<&Schema>) -> Result<(), String> {
    let Some(schema) = output_schema else {
        return Ok(());
    };
    if result.is_error == Some(true) {
        return Ok(());
    }
    let Some(structured) = &result.structured_content else {
        return Err("its answer lacks the `structuredContent` of its `outputSchema`".to_owned());
    };
    schema.check(structured).map_err(|why| {
        let why = brief(redact(why));
        format!("its `structuredContent` does not fit its `outputSchema`: {why}")
    })
}

/// The structured content if there is any, and else the text. `isError` makes it a failure.
pub(super) fn outcome(mut result: CallToolResult) -> Result<Value, ToolError> {
    // It belongs to a revision, and the MCP endpoint's client may speak another.
    result.result_type = None;
    let original = serde_json::to_value(&result).map_err(ToolError::in_doubt)?;
    let text = text_of(&original["content"]);
    original_result::offer(original);

    let structured = result.structured_content.filter(|it| !it.is_null());
    if result.is_error == Some(true) {
        return Err(match structured {
            _ if !text.is_empty() => ToolError::new(text),
            Some(structured) => ToolError::new(json_text(&structured)),
            None => ToolError::new("the tool failed, and did not say why"),
        });
    }
    Ok(structured.unwrap_or_else(|| json_or_text(text)))
}

/// Each block on a line of its own.
fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten();
    blocks.map(block_text).collect::<Vec<_>>().join("\n")
}

/// A block's text, or a note of what it holds, as in `[image image/png]`.
fn block_text(block: &Value) -> String {
    let content = block.get("resource").unwrap_or(block);
    if let Some(text) = content["text"].as_str() {
        return text.to_owned();
    }
    let about = [&block["type"], &content["uri"], &content["mimeType"]];
    let about: Vec<&str> = about.into_iter().filter_map(Value::as_str).collect();
    format!("[{}]", about.join(" "))
}

/// Servers without structured results write objects and lists as text. `1.50` stays as it is written.
fn json_or_text(text: String) -> Value {
    json_within(&text).unwrap_or_else(|| text.into())
}
