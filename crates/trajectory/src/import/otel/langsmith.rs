//! LangSmith's runs: a tree, a flat list, or the posts and patches that its SDK sends. Each becomes
//! a span with OpenInference's attributes.

use std::collections::HashMap;

use dryturn_messages::wire::skip_value_except;
use serde_json::{Map, Value};

use super::agents::LANGCHAIN_NAME;
use super::fields::{list, take, text, time};
use super::misplaced::refuse_span_in;
use super::prompt;
use super::span::Span;

/// The fields that may repeat calls from a run's inputs or outputs.
const COPIES: &[&str] = &[
    "events",
    "extra",
    "serialized",
    "error",
    "inputs_preview",
    "outputs_preview",
];

/// The runs so far. A later part of a run, such as its end, is merged into the earlier.
#[derive(Default)]
pub(super) struct Runs {
    runs: Vec<Map<String, Value>>,
    positions: HashMap<String, usize>,
}

impl Runs {
    /// Adds a run or a part of one, and its `child_runs`.
    pub(super) fn add(&mut self, mut json: Value) -> Result<(), String> {
        let id = text(&json, &["id", "run_id"]);
        let children = take(&mut json, "child_runs");
        let Value::Object(mut fields) = json else {
            return Err("a run is not an object".to_owned());
        };
        fields.retain(|_, value| !is_blank(value));
        match self.positions.get(&id) {
            Some(&position) if !id.is_empty() => self.runs[position].extend(fields),
            _ => {
                self.positions.insert(id.clone(), self.runs.len());
                self.runs.push(fields);
            }
        }
        match children {
            Value::Null => {}
            Value::Array(children) => {
                for mut child in children {
                    if child.is_object() {
                        child["parent_run_id"] = id.as_str().into();
                    }
                    self.add(child)?;
                }
            }
            _ => return Err(format!("the `child_runs` of `{id}` are not a list")),
        }
        Ok(())
    }

    pub(super) fn into_spans(self) -> Result<Vec<Span>, String> {
        let mut spans = Vec::with_capacity(self.runs.len());
        for run in self.runs {
            let run = Value::Object(run);
            let name = text(&run, &["name", "id"]);
            spans.push(
                read_run(run, &self.positions).map_err(|why| format!("the run `{name}`: {why}"))?,
            );
        }
        Ok(spans)
    }
}

/// Inputs and outputs are `{}` until they are known, and if they are hidden.
fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(Map::is_empty)
}

fn read_run(mut json: Value, known_runs: &HashMap<String, usize>) -> Result<Span, String> {
    let kind = match json["run_type"].as_str().unwrap_or_default() {
        "llm" => "LLM",
        "tool" => "TOOL",
        "chain" | "retriever" | "embedding" | "prompt" | "parser" => "CHAIN",
        "" => return Err("it has no `run_type`".to_owned()),
        other => return Err(format!("`{other}` is not a known type of run")),
    };
    let mut children = list(&json, "child_run_ids")
        .iter()
        .filter_map(Value::as_str);
    if let Some(missing) = children.find(|child| !known_runs.contains_key(*child)) {
        return Err(format!("its child run `{missing}` is not in the file"));
    }
    let mut span = Span {
        trace_id: text(&json, &["trace_id"]),
        id: text(&json, &["id", "run_id"]),
        parent_id: text(&json, &["parent_run_id"]),
        name: text(&json, &["name"]),
        start: time(&json, &["start_time"])?,
        end: time(&json, &["end_time"])?,
        ..Span::default()
    };
    let error = text(&json, &["error"]);
    if !error.is_empty() || json["status"] == "error" {
        span.error = Some(error);
    }
    let mut outputs = take(&mut json, "outputs");
    span.is_unfinished = span.end == 0 && outputs.is_null();
    span.set(Span::KIND, kind.into());
    if kind == "LLM" {
        span.set("llm.token_count.prompt", take(&mut json, "prompt_tokens"));
        span.set(
            "llm.token_count.completion",
            take(&mut json, "completion_tokens"),
        );
    }
    // The SDK puts a value that is not an object under `output`.
    if outputs.as_object().is_some_and(|fields| fields.len() == 1)
        && outputs.get("output").is_some()
    {
        outputs = take(&mut outputs, "output");
    }
    let extra = &json["extra"];
    span.set(LANGCHAIN_NAME, extra["metadata"][LANGCHAIN_NAME].clone());
    span.set(prompt::TOOLS, extra["invocation_params"]["tools"].clone());
    span.set(Span::INPUT, take(&mut json, "inputs"));
    span.set(Span::OUTPUT, outputs);
    refuse_span_in("metadata", &json["extra"])?;
    skip_value_except(&json, COPIES)?;
    Ok(span)
}
