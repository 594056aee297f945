//! Refuses a trace in which something that was not read may be a call.

use dryturn_messages::wire::skip_value;
use dryturn_messages::{Message, json_text};
use serde_json::Value;

use super::known_calls::KnownCalls;
use super::layers::{Node, Role, Tree};
use super::misplaced::refuse_span_in;
use super::span::Span;
use super::{messages, payload};

/// What the key of a call has in it, once that is in lower case and without separators.
const CALL_WORDS: [&str; 8] = [
    "toolcall",
    "tooluse",
    "toolname",
    "toolarg",
    "toolinput",
    "toolinvocation",
    "functioncall",
    "functionname",
];
/// How the attributes begin that are read as messages, or that describe a request or source code.
const KNOWN_PREFIXES: &[&str] = &[
    "llm.input_messages.",
    "llm.output_messages.",
    "llm.tools.",
    "llm.request.",
    "gen_ai.prompt.",
    "gen_ai.completion.",
    "gen_ai.request.",
    "gen_ai.tool.definitions",
    "gen_ai.input.",
    "gen_ai.output",
    "gen_ai.choice",
    "gcp.vertex.agent.llm_",
    "ai.prompt",
    "input.value",
    "output.value",
    "llm.invocation_parameters",
    "code.",
    "faas.",
    "aws.",
];

/// Fails if a span that is no tool's shows a call of a tool that is not among `known_calls`.
pub(super) fn check_spans(tree: &Tree<'_>, known_calls: &KnownCalls) -> Result<(), String> {
    let mut has_tool_inside = vec![false; tree.nodes.len()];
    for node in &tree.nodes {
        if let (Role::Tool(_), Some(parent)) = (node.role, node.span.parent) {
            has_tool_inside[parent] = true;
        }
    }
    let has_tool_spans = tree.has_tool_spans();
    for (node, has_tool_inside) in tree.nodes.iter().zip(has_tool_inside) {
        let span = node.span;
        if matches!(node.role, Role::Tool(_))
            || span.tool_name().is_some()
            || span.is_merged_calls()
        {
            continue;
        }
        for key in [Span::INPUT, "gen_ai.input.messages", "ai.prompt.messages"] {
            if let Some(input) = span.attribute(&[key]) {
                refuse_span_in("input", input)
                    .map_err(|why| format!("the span `{}`: {why}", span.name))?;
            }
        }
        if !has_tool_inside && let Some(sign) = sign_of_unknown_call(node, known_calls) {
            return Err(format!(
                "the span `{}` may be a tool call, going by {sign}, and its convention is not known",
                span.name
            ));
        }
        if node.role == Role::Model
            && !has_tool_spans
            && !span.attributes.contains_key("ai.response.toolCalls")
        {
            check_other_attributes(span)?;
        }
        if node.role != Role::Model
            && let Some(tool) = missed_tool(span, known_calls)
        {
            return Err(format!(
                "the output of the span `{}` has a call to `{tool}`, and no span of a model or a tool has it",
                span.name
            ));
        }
    }
    Ok(())
}

/// What makes a span look like a tool call, unless it names a tool whose call was read elsewhere.
fn sign_of_unknown_call(node: &Node<'_>, known_calls: &KnownCalls) -> Option<String> {
    let span = node.span;
    let names_known_tool = |text: &str| {
        words(text).any(|word| known_calls.has_tool(word)) || known_calls.has_tool(text)
    };
    let mut sign = None;
    for (key, value) in &span.attributes {
        if !KNOWN_PREFIXES.iter().any(|known| key.starts_with(known)) && is_call_key(key, value) {
            if names_known_tool(&json_text(value)) {
                return None;
            }
            sign = Some(format!("its attribute `{key}`"));
        }
    }
    let label = match span.operation() {
        "" => &span.name,
        operation => operation,
    };
    let is_tool_word = |word: &str| matches!(&*word.to_ascii_lowercase(), "tool" | "toolcall");
    let mut label_words = label.split(|letter: char| !letter.is_alphanumeric());
    if !node.is_in_tool && (label_words.any(is_tool_word) || label.starts_with("tools/call")) {
        sign = sign.or(Some(format!("`{label}`")));
    }
    sign.filter(|_| !names_known_tool(&span.name))
}

/// A tool that the messages in a span's output call after the user last spoke, and no other span.
fn missed_tool(span: &Span, known_calls: &KnownCalls) -> Option<String> {
    let list = match span.attribute(&["gen_ai.output.messages"]) {
        Some(list) => list.clone(),
        None => payload::take_messages(&mut span.json_attribute(Span::OUTPUT)?).into(),
    };
    for message in messages::read_list(&list).ok()?.into_iter().rev() {
        match message {
            Message::User(_) => break,
            Message::Assistant(reply) => {
                let mut names = reply.calls.into_iter().map(|call| call.name);
                if let Some(name) = names.find(|name| !known_calls.has_tool(name)) {
                    return Some(name);
                }
            }
            Message::Tool(_) => {}
        }
    }
    None
}

/// Fails if a model's span has a call in an attribute that no convention reads.
fn check_other_attributes(span: &Span) -> Result<(), String> {
    for (key, value) in &span.attributes {
        if !KNOWN_PREFIXES.iter().any(|known| key.starts_with(known)) {
            skip_value(value).map_err(|why| format!("the span `{}`: `{key}`: {why}", span.name))?;
        }
    }
    Ok(())
}

fn is_call_key(key: &str, value: &Value) -> bool {
    let has_content = match value {
        Value::String(text) => !matches!(
            text.as_str(),
            "" | "[]" | "null" | "true" | "false" | "auto" | "none"
        ),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => false,
    };
    has_content && has_call_word(key)
}

fn has_call_word(text: &str) -> bool {
    let letters = text.replace(['.', '_', '-', ' '], "").to_ascii_lowercase();
    CALL_WORDS.iter().any(|word| letters.contains(word))
}

/// The parts of a text that could be a tool's name.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != '-')
}
