//! A span, and what its attributes say under the conventions that are in use.

use dryturn_messages::{Usage, json_text, parse_json};
use serde_json::{Map, Value};

pub(super) struct Span {
    pub(super) trace_id: String,
    pub(super) id: String,
    pub(super) parent_id: String,
    /// The position of its parent among the spans.
    pub(super) parent: Option<usize>,
    pub(super) name: String,
    /// In nanoseconds, as is `end`.
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) failed: bool,
    pub(super) attributes: Map<String, Value>,
}

impl Span {
    /// The first of these attributes that it has.
    pub(super) fn attribute(&self, keys: &[&str]) -> Option<&Value> {
        keys.iter()
            .filter_map(|key| self.attributes.get(*key))
            .find(|value| !value.is_null())
    }

    /// An attribute that is JSON, or a string of it.
    pub(super) fn json_attribute(&self, key: &str) -> Option<Value> {
        match self.attribute(&[key])? {
            Value::String(text) => parse_json(text).ok(),
            value => Some(value.clone()),
        }
    }

    /// Adds those of `attributes` that it does not have yet.
    pub(super) fn add_attributes(&mut self, attributes: Map<String, Value>) {
        for (key, value) in attributes {
            self.attributes.entry(key).or_insert(value);
        }
    }

    /// The kind of work that it stands for, or an empty text.
    pub(super) fn operation(&self) -> &str {
        self.attribute(&[
            "gen_ai.operation.name",
            "traceloop.span.kind",
            "openinference.span.kind",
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
            || (operation.is_empty() && self.attribute(&["gen_ai.tool.name"]).is_some());
        if !is_tool {
            return None;
        }
        let name = self
            .attribute(&["gen_ai.tool.name", "tool.name", "traceloop.entity.name"])
            .and_then(Value::as_str)
            .or(from_span_name)
            .unwrap_or(&self.name);
        // ADK adds one such span for all the parallel calls of a step.
        if name.starts_with("(merged") {
            return None;
        }
        Some(name)
    }

    pub(super) fn tool_call_id(&self) -> Option<&Value> {
        self.attribute(&["gen_ai.tool.call.id"])
    }

    pub(super) fn is_model_call(&self) -> bool {
        match self.operation() {
            "chat" | "generate_content" | "text_completion" => true,
            "embeddings" => false,
            _ => self.usage().is_some(),
        }
    }

    pub(super) fn usage(&self) -> Option<Usage> {
        let count = |keys: &[&str]| json_text(self.attribute(keys)?).parse().ok();
        let input_tokens = count(&["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"])?;
        let output_tokens = count(&[
            "gen_ai.usage.output_tokens",
            "gen_ai.usage.completion_tokens",
        ])?;
        let cache_read = count(&[
            "gen_ai.usage.cache_read.input_tokens",
            "gen_ai.usage.cache_read_input_tokens",
        ]);
        let cache_write = count(&[
            "gen_ai.usage.cache_creation.input_tokens",
            "gen_ai.usage.cache_creation_input_tokens",
        ]);
        let reasoning = count(&["gen_ai.usage.reasoning.output_tokens"]);
        let mut usage = Usage::new(input_tokens, output_tokens);
        usage.cache_read_tokens = cache_read.unwrap_or(0);
        usage.cache_write_tokens = cache_write.unwrap_or(0);
        usage.reasoning_tokens = reasoning.unwrap_or(0);
        Some(usage)
    }
}
