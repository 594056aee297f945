//! The messages in a model call's span. Each convention keeps them in other attributes.

use dryturn_messages::wire::{Raw, Reader, read_usage, skip_value};
use dryturn_messages::{Message, Reply, Stop, ToolResult, json_text};
use serde_json::{Value, json};

use super::fields::{field, list, take};
use super::openinference;
use super::payload::{self, parsed, with_role};
use super::span::Span;

/// What the model was shown, if the span has that and it can be read. Exporters cut long prompts
/// short, and the calls are in the replies.
pub(super) fn input(span: &Span) -> Option<Vec<Message>> {
    read_list(&input_list(span)?).ok()
}

/// What the model was shown, as a list of messages or the text of one.
pub(super) fn input_list(span: &Span) -> Option<Value> {
    let list = span
        .attribute(&["gen_ai.input.messages", "ai.prompt.messages"])
        .cloned()
        .or_else(|| openinference::messages(span, "gen_ai.prompt."))
        .or_else(|| openinference::messages(span, "llm.input_messages."))
        .or_else(|| adk_part(span, "gcp.vertex.agent.llm_request", "contents"));
    list.or_else(|| Some(payload::take_messages(&mut span.json_attribute(Span::INPUT)?).into()))
}

/// What a span shows of a model's reply.
pub(super) enum Output {
    /// Whole messages, which have any calls that the model made.
    Messages(Vec<Message>),
    /// A text or other data, which may be all that a tracer kept, or a mask.
    Text(String),
}

impl Output {
    pub(super) fn into_messages(self) -> Vec<Message> {
        match self {
            Self::Messages(messages) => messages,
            Self::Text(text) => {
                let mut reply = Reply::default();
                reply.text = text;
                vec![Message::Assistant(reply)]
            }
        }
    }
}

/// The model's reply, if the span has it.
pub(super) fn output(span: &Span) -> Option<Result<Output, String>> {
    let Some(list) = listed_output(span) else {
        return returned(span);
    };
    let messages = match read_list(&list) {
        Ok(messages) => messages,
        Err(why) => return Some(Err(why)),
    };
    // The provider's own response may have calls that the convention has no place for.
    if let Some(Ok(Output::Messages(original))) = returned(span)
        && call_count(&original) > call_count(&messages)
    {
        return Some(Ok(Output::Messages(original)));
    }
    (!messages.is_empty()).then_some(Ok(Output::Messages(messages)))
}

/// The reply as a convention lists it.
fn listed_output(span: &Span) -> Option<Value> {
    span.attribute(&["gen_ai.output.messages"])
        .cloned()
        .or_else(|| openinference::messages(span, "gen_ai.completion."))
        .or_else(|| openinference::messages(span, "llm.output_messages."))
        .or_else(|| adk_response(span))
        .or_else(|| choice_events(span))
        .or_else(|| vercel_response(span))
        .or_else(|| any_agent_output(span))
}

/// The reply in what the traced function returned.
fn returned(span: &Span) -> Option<Result<Output, String>> {
    let mut result = span.json_attribute(Span::OUTPUT)?;
    let list = payload::take_messages(&mut result);
    if let Err(why) = skip_value(&result) {
        return Some(Err(format!("its output: {why}")));
    }
    if list.is_empty() {
        return Some(Ok(Output::Text(json_text(&result).into_owned())));
    }
    let mut messages = match read_list(&list.into()) {
        Ok(messages) => messages,
        Err(why) => return Some(Err(why)),
    };
    let usage = field(&result, &["usage_metadata", "usage", "usageMetadata"]);
    if let Some(Message::Assistant(reply)) = messages.first_mut() {
        reply.usage = read_usage(usage).or(reply.usage);
    }
    Some(Ok(Output::Messages(messages)))
}

/// Why the model stopped, where a span says so outside its messages.
pub(super) fn finish_reason(span: &Span) -> Option<String> {
    let keys = [
        "gen_ai.response.finish_reasons",
        "llm.finish_reason",
        "ai.response.finishReason",
    ];
    if let Some(reasons) = span.attribute(&keys) {
        let reasons = parsed(reasons.clone());
        return reasons
            .get(0)
            .unwrap_or(&reasons)
            .as_str()
            .map(str::to_owned);
    }
    if let Some(choices) = span.attribute(&[Span::CHOICE_EVENT]) {
        return payload::finish_reason(choices.as_array()?.last()?).map(str::to_owned);
    }
    let result = span.json_attribute(Span::OUTPUT);
    let result = result.or_else(|| span.json_attribute("gcp.vertex.agent.llm_response"))?;
    payload::finish_reason(&result).map(str::to_owned)
}

/// One reply with all that `messages` say, and the results of the calls that the provider ran.
/// Conventions split a reply into several messages, and its calls are still one step.
pub(super) fn as_one_reply(messages: Vec<Message>) -> (Reply, Vec<ToolResult>) {
    let mut whole = Reply::default();
    let mut results = Vec::new();
    for message in messages {
        match message {
            Message::Assistant(reply) => {
                whole.text += &reply.text;
                whole.calls.extend(reply.calls);
                whole.usage = whole.usage.or(reply.usage);
                if reply.stop != Stop::Finished {
                    whole.stop = reply.stop;
                }
            }
            Message::Tool(result) => results.push(result),
            Message::User(_) => {}
        }
    }
    (whole, results)
}

/// Reads a list of messages, or the text of one.
pub(super) fn read_list(list: &Value) -> Result<Vec<Message>, String> {
    Ok(read_all(list)?.messages)
}

/// Like [`read_list`], with the system messages too.
pub(super) fn read_all(list: &Value) -> Result<Reader, String> {
    let text = json_text(list);
    let list: Raw<'_> = serde_json::from_str(&text)
        .map_err(|cause| format!("its messages are not valid JSON: {cause}"))?;
    let mut reader = Reader::default();
    reader.list(list)?;
    Ok(reader)
}

fn call_count(messages: &[Message]) -> usize {
    let count = |message: &Message| match message {
        Message::Assistant(reply) => reply.calls.len(),
        _ => 0,
    };
    messages.iter().map(count).sum()
}

fn adk_part(span: &Span, key: &str, part: &str) -> Option<Value> {
    Some(span.json_attribute(key)?.get_mut(part)?.take())
}

fn adk_response(span: &Span) -> Option<Value> {
    let content = adk_part(span, "gcp.vertex.agent.llm_response", "content")?;
    content.is_object().then(|| json!([with_role(content)]))
}

fn choice_events(span: &Span) -> Option<Value> {
    let mut messages = Vec::new();
    for choice in span.attribute(&[Span::CHOICE_EVENT])?.as_array()? {
        match parsed(field(choice, &["message", "content"]).clone()) {
            Value::Null => {}
            // With capture off, a message is empty or has only its role.
            Value::Object(fields) if fields.keys().all(|key| key == "role") => {}
            message @ Value::Object(_) => messages.push(with_role(message)),
            content => messages.push(json!({"role": "assistant", "content": content})),
        }
        if !list(choice, "tool_calls").is_empty() {
            messages.push(json!({"role": "assistant", "tool_calls": choice["tool_calls"]}));
        }
    }
    (!messages.is_empty()).then(|| messages.into())
}

fn vercel_response(span: &Span) -> Option<Value> {
    let text = span.attribute(&["ai.response.text", "ai.response.object"]);
    let calls = span.json_attribute("ai.response.toolCalls");
    if text.is_none() && calls.is_none() {
        return None;
    }
    Some(json!([{"role": "assistant", "content": text.map(json_text), "tool_calls": calls}]))
}

/// any-agent writes either the answer or a list of calls.
fn any_agent_output(span: &Span) -> Option<Value> {
    let output = span.attribute(&["gen_ai.output"])?;
    let as_call = |mut call: Value| json!({"name": take(&mut call, "tool.name"), "arguments": take(&mut call, "tool.args")});
    let message = match parsed(output.clone()) {
        Value::Array(calls) if calls.iter().any(|call| call.get("tool.name").is_some()) => {
            json!({"tool_calls": calls.into_iter().map(as_call).collect::<Value>()})
        }
        _ => json!({"content": json_text(output)}),
    };
    Some(json!([with_role(message)]))
}
