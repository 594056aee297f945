//! The conversation in a request, written and read.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::GeminiReader;
use super::fields::Fields;
use crate::wire::Api;
use crate::wire::format::RequestOptions;
use crate::wire::request::{arguments_object, native, system_prompt};
use crate::wire::values::{items, without_nulls};
use crate::{Message, Reply, Request, ToolResult, ToolSpec};

/// What stands for a blank message, which the API refuses.
const BLANK: &str = "(empty)";
/// What Google takes in place of a signature, on a call that another model or a script made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub(super) fn write(request: Request<'_>, options: RequestOptions<'_>) -> Value {
    let config = without_nulls(json!({
        "maxOutputTokens": options.max_tokens,
        "responseMimeType": request.answer_schema.map(|_| "application/json"),
        "responseJsonSchema": request.answer_schema,
    }));
    let mut body = json!({
        "contents": contents(request.history.messages()),
        "generationConfig": config,
    });
    if let Some(prompt) = system_prompt(request) {
        body["systemInstruction"] = json!({"parts": [{"text": prompt}]});
    }
    if !request.tools.is_empty() {
        let declarations: Vec<_> = request.tools.iter().copied().map(declaration).collect();
        body["tools"] = json!([{"functionDeclarations": declarations}]);
    }
    body
}

fn declaration(tool: &ToolSpec) -> Value {
    json!({
        "name": tool.name,
        "description": tool.description,
        "parametersJsonSchema": tool.object_schema(),
    })
}

fn contents(history: &[Message]) -> Vec<Value> {
    let mut contents = Vec::new();
    for (position, message) in history.iter().enumerate() {
        match message {
            Message::User(text) => {
                contents.push(json!({"role": "user", "parts": [text_part(text)]}));
            }
            Message::Assistant(reply) => {
                let content = model_content(reply);
                let responses = responses(reply, &content, &history[position + 1..]);
                contents.push(content);
                if !responses.is_empty() {
                    contents.push(json!({"role": "user", "parts": responses}));
                }
            }
            // It was written after its call.
            Message::Tool(_) => {}
        }
    }
    contents
}

fn text_part(text: &str) -> Value {
    json!({"text": if text.trim().is_empty() { BLANK } else { text }})
}

fn model_content(reply: &Reply) -> Value {
    if let Some(content) = native_content(reply) {
        return content;
    }
    let mut parts = reply_parts(reply);
    if parts.is_empty() {
        parts.push(text_part(""));
    }
    let is_call = |part: &&mut Value| part.get("functionCall").is_some();
    if let Some(first_call) = parts.iter_mut().find(is_call) {
        first_call["thoughtSignature"] = NO_SIGNATURE.into();
    }
    json!({"role": "model", "parts": parts})
}

/// The content as Gemini sent it, with its signatures, if that is where the reply came from.
pub(super) fn native_content(reply: &Reply) -> Option<Value> {
    native(reply, Api::Gemini)?.pop()
}

/// The parts of a reply that did not come from Gemini.
pub(super) fn reply_parts(reply: &Reply) -> Vec<Value> {
    let mut parts = Vec::new();
    let text = reply.whole_text();
    if !text.is_empty() {
        parts.push(json!({"text": text}));
    }
    for call in &reply.calls {
        let call = json!({"id": call.id, "name": call.name, "args": arguments_object(call)});
        parts.push(json!({"functionCall": call}));
    }
    parts
}

/// The results of `reply`, which was written as `content`, from the messages after it. They are in
/// the order of the calls, since nothing else pairs them with calls that have no id.
fn responses(reply: &Reply, content: &Value, later: &[Message]) -> Vec<Value> {
    if reply.calls.is_empty() {
        return Vec::new();
    }
    let mut results: Vec<&ToolResult> = Vec::new();
    for message in later {
        match message {
            Message::Tool(result) => results.push(result),
            // Responses may put one reply's text and calls in several messages.
            Message::Assistant(_) if results.is_empty() => {}
            _ => break,
        }
    }
    let parts = items(&content["parts"]).iter();
    let sent_calls = parts.filter_map(|part| part.get("functionCall"));
    let mut responses = Vec::new();
    for (call, sent) in reply.calls.iter().zip(sent_calls) {
        let Some(position) = results.iter().position(|result| result.call_id == call.id) else {
            continue;
        };
        let result = results.remove(position);
        let key = if result.is_error { "error" } else { "output" };
        let response = json!({
            "id": sent["id"],
            "name": call.name,
            "response": {key: result.content},
        });
        responses.push(json!({"functionResponse": without_nulls(response)}));
    }
    responses
}

pub(super) fn read_conversation(json: &str) -> Result<Vec<Message>, String> {
    let raw = serde_json::from_str(json).map_err(|cause| cause.to_string())?;
    let mut body = Fields::read(raw)?;
    let mut reader = GeminiReader::without_hosted_calls();
    reader.contents(body.take("contents").ok_or("it has no `contents`")?)?;
    pair_by_name(&mut reader.messages);
    Ok(reader.messages)
}

/// Gives an id to each call without one. A result whose id is no call's gets that of the first
/// unanswered call with its name, which is how Gemini pairs them.
fn pair_by_name(messages: &mut [Message]) {
    let mut unanswered: VecDeque<(String, String)> = VecDeque::new();
    for (index, message) in messages.iter_mut().enumerate() {
        match message {
            Message::Assistant(reply) => {
                for (position, call) in reply.calls.iter_mut().enumerate() {
                    if call.id.is_empty() {
                        call.id = format!("content_{index}_{position}");
                    }
                    unanswered.push_back((call.id.clone(), call.name.clone()));
                }
            }
            Message::Tool(result) => {
                let by_id = unanswered.iter().position(|(id, _)| *id == result.call_id);
                let by_name = || unanswered.iter().position(|(_, name)| *name == result.name);
                match by_id.or_else(by_name).and_then(|at| unanswered.remove(at)) {
                    Some((id, _)) => result.call_id = id,
                    // The refusal of the request names the result by this.
                    None if result.call_id.is_empty() => result.call_id = result.name.clone(),
                    None => {}
                }
            }
            Message::User(_) => {}
        }
    }
}
