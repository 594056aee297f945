//! A span, and what its attributes say under the conventions that are in use.

use dryturn_messages::{Usage, json_text};
use serde_json::{Map, Value};

use super::payload::parsed;

#[derive(Default)]
pub(super) struct Span {
    pub(super) trace_id: String,
    pub(super) id: String,
    pub(super) parent_id: String,
    /// The position of its parent among the spans.
    pub(super) parent: Option<usize>,
    pub(super) name: String,
    /// In the unit of its source, as is `end`.
    pub(super) start: u64,
    pub(super) end: u64,
    /// Whether it was exported before it ended.
    pub(super) is_unfinished: bool,
    /// The message of its status, which may be empty, if that status is an error.
    pub(super) error: Option<String>,
    pub(super) attributes: Map<String, Value>,
}

impl Span {
    /// OpenInference's attribute for the kind of work.
    pub(super) const KIND: &str = "openinference.span.kind";
    /// OpenInference's attribute for what the traced function took.
    pub(super) const INPUT: &str = "input.value";
    /// OpenInference's attribute for what the traced function returned.
    pub(super) const OUTPUT: &str = "output.value";
    /// What OpenInference writes in place of a value that it was told to hide.
    pub(super) const REDACTED: &str = "__REDACTED__";
    /// The event that carries a model's reply, and the attribute that lists those events.
    pub(super) const CHOICE_EVENT: &str = "gen_ai.choice";

    /// Whether it may be `other`, sent again. A span can change until it has ended.
    pub(super) fn may_be_a_copy_of(&self, other: &Self) -> bool {
        let is_the_same = self.name == other.name && self.attributes == other.attributes;
        is_the_same || self.is_unfinished || other.is_unfinished
    }

    /// The first of these attributes that it has.
    pub(super) fn attribute(&self, keys: &[&str]) -> Option<&Value> {
        keys.iter()
            .filter_map(|key| self.attributes.get(*key))
            .find(|value| !value.is_null() && **value != Self::REDACTED)
    }

    /// An attribute, parsed if it is the text of a list or an object.
    pub(super) fn json_attribute(&self, key: &str) -> Option<Value> {
        self.attribute(&[key]).cloned().map(parsed)
    }

    /// Sets an attribute, unless `value` is null.
    pub(super) fn set(&mut self, key: &str, value: Value) {
        if !value.is_null() {
            self.attributes.insert(key.to_owned(), value);
        }
    }

    /// Adds those attributes of an event that it does not have yet.
    pub(super) fn add_event(&mut self, name: &str, attributes: Map<String, Value>) {
        if name != Self::CHOICE_EVENT {
            for (key, value) in attributes {
                self.attributes.entry(key).or_insert(value);
            }
            return;
        }
        let choice = Value::Object(attributes);
        let choices = self
            .attributes
            .entry(name)
            .or_insert(Value::Array(Vec::new()));
        // An exporter that retries sends an event twice.
        if let Value::Array(choices) = choices
            && choices.last() != Some(&choice)
        {
            choices.push(choice);
        }
    }

    pub(super) fn is_reply_event(name: &str, attributes: &Map<String, Value>) -> bool {
        name == Self::CHOICE_EVENT || attributes.contains_key("gen_ai.output.messages")
    }

    /// What went wrong, if it failed.
    pub(super) fn failure(&self) -> Option<&str> {
        if self.error.is_none() && self.attribute(&["error.type"]).is_none() {
            return None;
        }
        let message = self.error.as_deref().filter(|message| !message.is_empty());
        let described = self.attribute(&["exception.message", "error.type"]);
        Some(
            message
                .or(described.and_then(Value::as_str))
                .unwrap_or("the span has an error status"),
        )
    }

    /// The kind of work that it stands for, or an empty text.
    pub(super) fn operation(&self) -> &str {
        self.attribute(&[
            "gen_ai.operation.name",
            "traceloop.span.kind",
            Self::KIND,
            "llm.request.type",
            "ai.operationId",
        ])
        .and_then(Value::as_str)
        .unwrap_or_default()
    }

    /// The tool's name, if it is the span of a tool call.
    pub(super) fn tool_name(&self) -> Option<&str> {
        let operation = self.operation();
        let from_span_name = self.name.strip_prefix("execute_tool ");
        let is_tool = matches!(operation, "execute_tool" | "tool" | "TOOL")
            || from_span_name.is_some()
            || self.attribute(&["ai.toolCall.name"]).is_some()
            || self.has_kind("TOOL")
            || (operation.is_empty() && self.attribute(&["gen_ai.tool.name"]).is_some());
        // ADK adds one span for all the parallel calls of a step.
        if !is_tool || self.is_merged_calls() {
            return None;
        }
        let keys = [
            "gen_ai.tool.name",
            "tool.name",
            "ai.toolCall.name",
            "traceloop.entity.name",
        ];
        let name = self.attribute(&keys).and_then(Value::as_str);
        Some(name.or(from_span_name).unwrap_or(&self.name))
    }

    pub(super) fn is_merged_calls(&self) -> bool {
        let name = self
            .attribute(&["gen_ai.tool.name"])
            .and_then(Value::as_str);
        self.name.starts_with("execute_tool (merged")
            || name.is_some_and(|name| name.starts_with("(merged"))
    }

    fn has_kind(&self, kind: &str) -> bool {
        self.attribute(&[Self::KIND]).is_some_and(|own| own == kind)
    }

    pub(super) fn tool_call_id(&self) -> Option<&Value> {
        self.attribute(&[
            "gen_ai.tool.call.id",
            "tool.id",
            "tool_call.id",
            "ai.toolCall.id",
        ])
    }

    pub(super) fn is_model_call(&self) -> bool {
        match self.operation() {
            "chat" | "generate_content" | "text_completion" | "completion" | "call_llm" => true,
            "embeddings" | "embedding" | "EMBEDDING" | "CHAIN" | "AGENT" => false,
            "" if self.has_reply() => true,
            operation => {
                self.has_kind("LLM")
                    || operation.ends_with(".doGenerate")
                    || operation.ends_with(".doStream")
                    || self.usage().is_some()
            }
        }
    }

    fn has_reply(&self) -> bool {
        let keys = [
            "gen_ai.output.messages",
            "gen_ai.completion.0.role",
            "llm.output_messages.0.message.role",
            "ai.response.finishReason",
        ];
        self.attribute(&keys).is_some()
    }

    pub(super) fn usage(&self) -> Option<Usage> {
        let count = |keys: &[&str]| {
            let count = self.attribute(keys)?;
            // A data frame has whole numbers with a fraction.
            json_text(count).trim_end_matches(".0").parse().ok()
        };
        let input_tokens = count(&[
            "gen_ai.usage.input_tokens",
            "gen_ai.usage.prompt_tokens",
            "llm.token_count.prompt",
        ])?;
        let output_tokens = count(&[
            "gen_ai.usage.output_tokens",
            "gen_ai.usage.completion_tokens",
            "llm.token_count.completion",
        ])?;
        let cache_read = count(&[
            "gen_ai.usage.cache_read.input_tokens",
            "gen_ai.usage.cache_read_input_tokens",
            "llm.token_count.prompt_details.cache_read",
        ]);
        let cache_write = count(&[
            "gen_ai.usage.cache_creation.input_tokens",
            "gen_ai.usage.cache_creation_input_tokens",
            "llm.token_count.prompt_details.cache_write",
        ]);
        let reasoning = count(&[
            "gen_ai.usage.reasoning.output_tokens",
            "llm.token_count.completion_details.reasoning",
        ]);
        let mut usage = Usage::new(input_tokens, output_tokens);
        usage.cache_read_tokens = cache_read.unwrap_or(0);
        usage.cache_write_tokens = cache_write.unwrap_or(0);
        usage.reasoning_tokens = reasoning.unwrap_or(0);
        Some(usage)
    }
}
