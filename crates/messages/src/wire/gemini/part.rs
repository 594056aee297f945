//! The parts of a content: text, calls and results.

use serde_json::{Value, json};

use super::fields::Fields;
use crate::wire::Raw;
use crate::{Arguments, ToolCall, ToolResult};

/// The name under which Gemini's own code runner is recorded, which is that of its tool.
const CODE_EXECUTION: &str = "code_execution";

/// Fields of a part that hold media, or notes about it.
const MEDIA: [&str; 12] = [
    "inlineData",
    "fileData",
    "mediaResolution",
    "mediaProcessing",
    "audioTranscription",
    "partMetadata",
    "audioMetadata",
    "documentMetadata",
    "imageMetadata",
    "speechMetadata",
    "spreadsheetMetadata",
    "videoMetadata",
];

/// What a part holds.
pub(super) enum Part {
    Text(String),
    Call(ToolCall),
    Result(ToolResult),
    /// A call that Google ran itself.
    HostedCall(ToolCall),
    HostedResult(ToolResult),
}

/// Adds what the part `raw` holds to `parts`. Thoughts and media add nothing.
pub(super) fn read(raw: Raw<'_>, parts: &mut Vec<Part>) -> Result<(), String> {
    if let Some(text) = raw.text() {
        parts.push(Part::Text(text.into_owned()));
        return Ok(());
    }
    let mut fields = Fields::read(raw)?;
    let is_thought = fields.take_flag("thought");
    let text = fields.take_text("text");
    if !is_thought && !text.is_empty() {
        parts.push(Part::Text(text));
    }
    if let Some(call) = fields.take("functionCall") {
        parts.push(Part::Call(function_call(call)?));
    }
    if let Some(response) = fields.take("functionResponse") {
        parts.push(Part::Result(function_response(response)?));
    }
    if let Some(code) = fields.take("executableCode") {
        parts.push(Part::HostedCall(code_call(code)?));
    }
    if let Some(result) = fields.take("codeExecutionResult") {
        parts.push(Part::HostedResult(code_result(result)?));
    }
    if let Some(call) = fields.take("toolCall") {
        parts.push(Part::HostedCall(hosted_call(call)?));
    }
    if let Some(response) = fields.take("toolResponse") {
        parts.push(Part::HostedResult(hosted_result(response)?));
    }
    fields.finish(&MEDIA)
}

/// A call without `args` has none, since Google leaves empty fields out.
fn arguments(fields: &mut Fields<'_>) -> Arguments {
    match fields.take("args") {
        Some(args) => args.arguments(),
        None => json!({}).into(),
    }
}

/// The call to `name`, with the id and the arguments that are left in `fields`.
fn call_named(name: String, mut fields: Fields<'_>) -> Result<ToolCall, String> {
    if name.is_empty() {
        return Err("a tool call has no name".to_owned());
    }
    let call = ToolCall::new(fields.take_text("id"), name, arguments(&mut fields));
    fields.finish(&[])?;
    Ok(call)
}

pub(super) fn function_call(raw: Raw<'_>) -> Result<ToolCall, String> {
    let mut fields = Fields::read(raw)?;
    if fields.take_flag("willContinue") || !fields.take_list("partialArgs")?.is_empty() {
        return Err("a call whose arguments are streamed in pieces cannot be read".to_owned());
    }
    let name = fields.take_text("name");
    call_named(name, fields)
}

pub(super) fn function_response(raw: Raw<'_>) -> Result<ToolResult, String> {
    let mut fields = Fields::read(raw)?;
    let response = fields.take("response").map(Raw::value).unwrap_or_default();
    let result = ToolResult {
        call_id: fields.take_text("id"),
        name: fields.take_text("name"),
        is_error: reports_an_error(&response),
        content: unwrapped(response),
    };
    // A response's own `parts` are media.
    fields.finish(&["parts"])?;
    Ok(result)
}

/// Google sets `error` aside for a failure. An MCP tool's result has `isError`.
fn reports_an_error(response: &Value) -> bool {
    let error = &response["error"];
    let has_error = !(error.is_null() || error == false || error == "");
    has_error || response["isError"] == true
}

/// A response must be an object, so clients put any other result under one of these keys.
fn unwrapped(mut response: Value) -> Value {
    if let Value::Object(fields) = &mut response
        && fields.len() == 1
    {
        for key in ["output", "result", "error"] {
            if let Some(inner) = fields.remove(key) {
                return inner;
            }
        }
    }
    response
}

fn code_call(raw: Raw<'_>) -> Result<ToolCall, String> {
    let mut fields = Fields::read(raw)?;
    let id = fields.take_text("id");
    let arguments = json!({
        "language": fields.take_text("language"),
        "code": fields.take_text("code"),
    });
    fields.finish(&[])?;
    Ok(ToolCall::new(id, CODE_EXECUTION, arguments))
}

fn code_result(raw: Raw<'_>) -> Result<ToolResult, String> {
    let mut fields = Fields::read(raw)?;
    let result = ToolResult {
        call_id: fields.take_text("id"),
        name: CODE_EXECUTION.to_owned(),
        content: fields.take_text("output").into(),
        is_error: fields.take_text("outcome") != "OUTCOME_OK",
    };
    fields.finish(&[])?;
    Ok(result)
}

fn hosted_call(raw: Raw<'_>) -> Result<ToolCall, String> {
    let mut fields = Fields::read(raw)?;
    let mut name = fields.take_text("toolName");
    if name.is_empty() {
        name = fields.take_text("toolType").to_ascii_lowercase();
    }
    call_named(name, fields)
}

fn hosted_result(raw: Raw<'_>) -> Result<ToolResult, String> {
    let mut fields = Fields::read(raw)?;
    let result = ToolResult {
        call_id: fields.take_text("id"),
        name: fields.take_text("toolType").to_ascii_lowercase(),
        content: fields.take("response").map(Raw::value).unwrap_or_default(),
        is_error: false,
    };
    fields.finish(&[])?;
    Ok(result)
}
