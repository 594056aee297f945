//! Langfuse's observations, as its API and its export of a trace give them. Each becomes a span
//! with OpenInference's attributes.

use dryturn_messages::wire::skip_value_except;
use serde_json::Value;

use super::agents::LANGCHAIN_NAME;
use super::fields::{field, take, text, time};
use super::misplaced::refuse_span_in;
use super::payload::parsed;
use super::prompt;
use super::span::Span;

const TYPES: [&str; 10] = [
    "SPAN",
    "GENERATION",
    "EVENT",
    "AGENT",
    "TOOL",
    "CHAIN",
    "RETRIEVER",
    "EVALUATOR",
    "EMBEDDING",
    "GUARDRAIL",
];

pub(super) fn is_type(name: &str) -> bool {
    TYPES.contains(&name)
}

/// Adds an observation, and those that it has as `children`.
pub(super) fn add_observation(mut json: Value, spans: &mut Vec<Span>) -> Result<(), String> {
    let children = take(&mut json, "children");
    spans.push(read_observation(json)?);
    if let Value::Array(children) = children {
        for child in children {
            add_observation(child, spans)?;
        }
    }
    Ok(())
}

fn read_observation(mut json: Value) -> Result<Span, String> {
    let mut span = Span {
        trace_id: text(&json, &["traceId", "trace_id"]),
        id: text(&json, &["id"]),
        parent_id: text(&json, &["parentObservationId", "parent_observation_id"]),
        name: text(&json, &["name"]),
        start: time(&json, &["startTime", "start_time"])?,
        end: time(&json, &["endTime", "end_time"])?,
        ..Span::default()
    };
    if json["level"] == "ERROR" {
        span.error = Some(text(&json, &["statusMessage", "status_message"]));
    }
    // An observation that came as an OpenTelemetry span keeps that span's attributes.
    let mut metadata = parsed(take(&mut json, "metadata"));
    refuse_span_in("metadata", &metadata)?;
    if let Value::Object(attributes) = parsed(take(&mut metadata, "attributes")) {
        span.attributes = attributes;
    }
    span.set(LANGCHAIN_NAME, take(&mut metadata, LANGCHAIN_NAME));
    let mut input = take(&mut json, "input");
    let output = take(&mut json, "output");
    span.is_unfinished = span.end == 0 && output.is_null();
    let kind = match json["type"].as_str().unwrap_or_default() {
        "GENERATION" => {
            input = parsed(input);
            let tools = take_tool_definitions(&mut input);
            if !tools.is_empty() {
                span.set(prompt::TOOLS, tools.into());
            }
            add_usage(&mut span, &json);
            let reason = field(&metadata, &["finish_reason", "incomplete_details/reason"]);
            span.set("llm.finish_reason", reason.clone());
            // Langfuse's own list of the calls that it found in the output.
            span.set("langfuse.tool_call_names", take(&mut json, "toolCallNames"));
            "LLM"
        }
        // Before there was a type for tools, LangChain's were plain spans.
        "SPAN" if is_tool_message(&output, &span.name) => "TOOL",
        "SPAN" | "EVENT" if !span.attributes.is_empty() => "",
        "SPAN" | "EVENT" => "CHAIN",
        kind if is_type(kind) => kind,
        kind => return Err(format!("`{kind}` is not a known type of observation")),
    };
    if !kind.is_empty() {
        span.set(Span::KIND, kind.into());
    }
    span.set(Span::INPUT, input);
    span.set(Span::OUTPUT, output);
    // `toolCalls` repeats those in the output.
    skip_value_except(&json, &["toolCalls", "tool_calls"])?;
    Ok(span)
}

fn is_tool_message(output: &Value, tool: &str) -> bool {
    let message = parsed(output.clone());
    message["tool_call_id"].is_string() && message["name"] == tool
}

/// The handler for LangChain lists the tools on offer as messages at the end of the prompt.
fn take_tool_definitions(prompt: &mut Value) -> Vec<Value> {
    let Value::Array(messages) = prompt else {
        return Vec::new();
    };
    let definitions = messages.extract_if(.., |message| {
        message["role"] == "tool"
            && message["content"].is_object()
            && !message["tool_call_id"].is_string()
    });
    definitions
        .map(|mut message| take(&mut message, "content"))
        .collect()
}

/// Langfuse counts each token under one key, so `input` lacks those under `input_cache_read`.
fn add_usage(span: &mut Span, json: &Value) {
    let Value::Object(counts) = field(json, &["usageDetails", "usage_details", "usage"]) else {
        return;
    };
    let sum = |word: &str| {
        let named = counts.iter().filter(|(key, _)| key.contains(word));
        let numbers = named.filter_map(|(_, count)| count.as_u64());
        Value::from(numbers.reduce(u64::saturating_add))
    };
    span.set("llm.token_count.prompt", sum("input"));
    span.set("llm.token_count.completion", sum("output"));
    span.set(
        "llm.token_count.prompt_details.cache_read",
        sum("cache_read"),
    );
    span.set(
        "llm.token_count.completion_details.reasoning",
        sum("reasoning"),
    );
}
