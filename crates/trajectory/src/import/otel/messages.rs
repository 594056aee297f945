//! The messages in a model call's span. Each convention keeps them in other attributes, and each
//! function here gives them as the JSON text of one list.

use dryturn_messages::json_text;
use serde_json::{Map, Value};

use super::span::Span;

/// What the model was shown.
pub(super) fn input(span: &Span) -> Option<String> {
    whole_list(span, "gen_ai.input.messages")
        .or_else(|| numbered_list(span, "gen_ai.prompt"))
        .or_else(|| adk_request(span))
}

/// The model's reply.
pub(super) fn output(span: &Span) -> Option<String> {
    whole_list(span, "gen_ai.output.messages")
        .or_else(|| numbered_list(span, "gen_ai.completion"))
        .or_else(|| adk_response(span))
        .or_else(|| choice_event(span))
}

fn whole_list(span: &Span, key: &str) -> Option<String> {
    Some(json_text(span.attribute(&[key])?).into_owned())
}

fn adk_request(span: &Span) -> Option<String> {
    let request = span.json_attribute("gcp.vertex.agent.llm_request")?;
    Some(request.get("contents")?.to_string())
}

fn adk_response(span: &Span) -> Option<String> {
    let response = span.json_attribute("gcp.vertex.agent.llm_response")?;
    list_of_one(response.get("content")?)
}

fn choice_event(span: &Span) -> Option<String> {
    let choice = span.json_attribute("gen_ai.choice")?;
    list_of_one(choice.get("message").or(choice.get("content"))?)
}

fn list_of_one(reply: &Value) -> Option<String> {
    let reply = with_role(reply.as_object()?.clone());
    Some(Value::Array(vec![reply]).to_string())
}

/// A message that names no role is the model's.
fn with_role(mut message: Map<String, Value>) -> Value {
    message.entry("role").or_insert("assistant".into());
    Value::Object(message)
}

/// Messages that are spread over attributes such as `gen_ai.prompt.2.tool_calls.0.name`.
fn numbered_list(span: &Span, prefix: &str) -> Option<String> {
    let messages: Vec<Value> = (0..)
        .map_while(|number| numbered_message(span, &format!("{prefix}.{number}")))
        .collect();
    if messages.is_empty() {
        return None;
    }
    Some(Value::Array(messages).to_string())
}

fn numbered_message(span: &Span, prefix: &str) -> Option<Value> {
    const MESSAGE_FIELDS: &[&str] = &["role", "content", "tool_call_id", "finish_reason"];
    const CALL_FIELDS: &[&str] = &["id", "name", "arguments"];
    let mut message = object_under(span, prefix, MESSAGE_FIELDS)?;
    let calls = (0..).map_while(|number| {
        object_under(span, &format!("{prefix}.tool_calls.{number}"), CALL_FIELDS)
    });
    message.insert("tool_calls".to_owned(), calls.collect());
    Some(with_role(message))
}

/// An object of the attributes `PREFIX.FIELD`, if the span has any of them.
fn object_under(span: &Span, prefix: &str, fields: &[&str]) -> Option<Map<String, Value>> {
    let mut object = Map::new();
    for &field in fields {
        if let Some(value) = span.attribute(&[&format!("{prefix}.{field}")]) {
            object.insert(field.to_owned(), value.clone());
        }
    }
    (!object.is_empty()).then_some(object)
}
