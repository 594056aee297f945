//! The system prompt, the tools and all else that a model call's span shows that the model was sent.

use dryturn_messages::ToolSpec;
use dryturn_messages::wire::prompt_text;
use serde_json::Value;

use super::fields::field;
use super::layers::{Node, Tree};
use super::payload::parsed;
use super::span::Span;
use super::{messages, openinference};
use crate::ModelInput;
use crate::import::prompts::{SYSTEM_KEYS, definitions};

/// The conventions' attribute for the definitions of the tools on offer.
pub(super) const TOOLS: &str = "gen_ai.tool.definitions";
const ADK_REQUEST: &str = "gcp.vertex.agent.llm_request";

/// The system prompt, if the span has it. A tracer may leave it out, so no span shows that there is none.
pub(super) fn instructions(span: &Span) -> Option<String> {
    let apart = span.json_attribute("gen_ai.system_instructions");
    let apart = apart.as_ref().and_then(prompt_text);
    let listed = messages::input_list(span).and_then(|list| messages::read_all(&list).ok());
    let listed = listed.into_iter().flat_map(|reader| reader.system_messages);
    let mut texts: Vec<_> = apart
        .into_iter()
        .chain(listed.map(|(_, text)| text))
        .collect();
    texts.dedup();
    if !texts.is_empty() {
        return Some(texts.join("\n\n"));
    }
    let request = request(span)?;
    let settings = [&request, &request["config"]];
    let mut prompts = settings.iter().map(|it| field(it, &SYSTEM_KEYS));
    prompts.find_map(prompt_text)
}

/// The tools on offer, if the span describes them.
pub(super) fn tools(span: &Span) -> Option<Vec<ToolSpec>> {
    if let Some(listed) = span.attribute(&[TOOLS, "ai.prompt.tools"]) {
        return definitions(listed);
    }
    let numbered = openinference::items(span, "llm.request.functions.");
    if let Some(numbered) = numbered.or_else(|| openinference::items(span, "llm.tools.")) {
        let tools = numbered
            .iter()
            .map(|it| it.get("tool").unwrap_or(it).clone());
        return definitions(&tools.collect());
    }
    if let Some(parameters) = span.json_attribute("model_request_parameters") {
        return definitions(&parameters["function_tools"]);
    }
    definitions(field(&request(span)?, &["tools", "config/tools"]))
}

/// The request as the traced function took it.
fn request(span: &Span) -> Option<Value> {
    span.json_attribute(ADK_REQUEST)
        .or_else(|| span.json_attribute(Span::INPUT))
}

/// Adds the messages that the model call `node` was sent in `turn`.
pub(super) fn add_messages<'a>(
    tree: &Tree<'a>,
    node: &Node<'a>,
    turn: usize,
    input: &mut ModelInput,
) {
    let name = &node.span.name;
    let list = tree.find(node, |span| {
        let list = messages::input_list(span)?;
        let read = messages::read_all(&list).ok()?;
        (!read.messages.is_empty()).then_some(list)
    });
    match list {
        Some(list) => input.add_piece(turn, &parsed(list)),
        None => input.note_gap(format!(
            "the span `{name}` does not have its whole prompt; trace with content capture on"
        )),
    }
    if node
        .span
        .attributes
        .values()
        .any(|value| value == Span::REDACTED)
    {
        input.note_gap(format!("the tracer hid a part of the span `{name}`"));
    }
}
