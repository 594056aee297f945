//! A run from OpenTelemetry's GenAI spans.
//!
//! Several layers of instrumentation may describe one model call or one tool call, each in its own
//! span. The innermost is the call, and the outer ones only lend it what it lacks.

use dryturn_messages::wire::{Raw, Reader};
use dryturn_messages::{Arguments, Message, Reply, Usage, json_text, parse_json};
use serde_json::{Map, Value, json};

use super::Builder;
use super::spans::{Span, Spans};
use crate::{CallStatus, Record};

/// How far up to look for a span that wraps the same call.
const WRAPPERS: usize = 4;

pub(super) fn record(spans: Spans) -> Result<Record, String> {
    let spans = spans.into_tree();
    let wrappers = wrappers(&spans);
    let has_tool_spans = spans.iter().any(|span| span.tool().is_some());
    let mut run = Run {
        builder: Builder::default(),
        spans: &spans,
        has_tool_spans,
        asked: None,
        replies: 0,
        busy_until: 0,
        awaits_results: false,
    };
    let mut calls = 0;
    for (span, _) in spans.iter().zip(wrappers).filter(|(_, wraps)| !wraps) {
        if let Some(tool) = span.tool() {
            run.tool(span, tool);
            calls += 1;
        } else if span.is_model_call() {
            run.model(span)
                .map_err(|why| format!("the span `{}`: {why}", span.name))?;
        }
    }
    if run.replies + calls == 0 {
        return Err(
            "the trace has no span of a model or a tool under OpenTelemetry's GenAI conventions"
                .to_owned(),
        );
    }
    Ok(run.builder.finish())
}

/// Which spans only wrap another that is the call itself.
fn wrappers(spans: &[Span]) -> Vec<bool> {
    let mut wraps = vec![false; spans.len()];
    let mut holds_a_model_call = wraps.clone();
    for span in spans {
        if let (Some(tool), Some(parent)) = (span.tool(), span.parent) {
            let (outer, id) = (&spans[parent], span.get(&["gen_ai.tool.call.id"]));
            wraps[parent] |= outer.tool() == Some(tool)
                && outer
                    .get(&["gen_ai.tool.call.id"])
                    .is_none_or(|outer| id.is_none_or(|id| id == outer));
        }
        // A model call inside a tool is a sub-agent's, and no part of the call that asked for the tool.
        let mut above = span
            .parent
            .filter(|_| span.tool().is_none() && span.is_model_call());
        while let Some(outer) =
            above.filter(|&outer| spans[outer].tool().is_none() && !holds_a_model_call[outer])
        {
            (holds_a_model_call[outer], wraps[outer], above) = (true, true, spans[outer].parent);
        }
    }
    wraps
}

impl Span {
    fn get(&self, keys: &[&str]) -> Option<&Value> {
        keys.iter()
            .find_map(|key| self.attributes.get(*key).filter(|value| !value.is_null()))
    }

    fn operation(&self) -> &str {
        self.get(&[
            "gen_ai.operation.name",
            "traceloop.span.kind",
            "openinference.span.kind",
        ])
        .and_then(Value::as_str)
        .unwrap_or_default()
    }

    fn tool(&self) -> Option<&str> {
        let by_name = self.name.strip_prefix("execute_tool ");
        let named = self
            .get(&["gen_ai.tool.name", "tool.name", "traceloop.entity.name"])
            .and_then(Value::as_str);
        let is_tool = matches!(self.operation(), "execute_tool" | "tool" | "TOOL")
            || by_name.is_some()
            || (self.operation().is_empty() && self.get(&["gen_ai.tool.name"]).is_some());
        // ADK adds one such span for all the parallel calls of a step.
        Some(named.or(by_name).unwrap_or(&self.name))
            .filter(|name| is_tool && !name.starts_with("(merged"))
    }

    fn is_model_call(&self) -> bool {
        let operation = self.operation();
        matches!(operation, "chat" | "generate_content" | "text_completion")
            || (self.usage().is_some() && operation != "embeddings")
    }

    fn usage(&self) -> Option<Usage> {
        let count = |keys: &[&str]| {
            self.get(keys)
                .and_then(|count| json_text(count).parse().ok())
        };
        Some(Usage {
            input_tokens: count(&["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"])?,
            output_tokens: count(&[
                "gen_ai.usage.output_tokens",
                "gen_ai.usage.completion_tokens",
            ])?,
            cache_read_tokens: count(&[
                "gen_ai.usage.cache_read.input_tokens",
                "gen_ai.usage.cache_read_input_tokens",
            ])
            .unwrap_or(0),
            cache_write_tokens: count(&[
                "gen_ai.usage.cache_creation.input_tokens",
                "gen_ai.usage.cache_creation_input_tokens",
            ])
            .unwrap_or(0),
            cost: None,
            reasoning_tokens: count(&["gen_ai.usage.reasoning.output_tokens"]).unwrap_or(0),
        })
    }

    /// An attribute that is JSON, or a string of it.
    fn json(&self, key: &str) -> Option<Value> {
        self.get(&[key]).and_then(|value| {
            value
                .as_str()
                .map_or(Some(value.clone()), |text| parse_json(text).ok())
        })
    }

    /// The model's reply, as the text of a list of messages.
    fn output(&self) -> Option<String> {
        let alone = |mut message: Value| {
            message
                .as_object_mut()?
                .entry("role")
                .or_insert("assistant".into());
            Some(json!([message]).to_string())
        };
        let choice = || {
            self.json("gen_ai.choice")
                .and_then(|choice| alone(choice.get("message").or(choice.get("content"))?.clone()))
        };
        let adk = || {
            alone(
                self.json("gcp.vertex.agent.llm_response")?
                    .get("content")?
                    .clone(),
            )
        };
        self.get(&["gen_ai.output.messages"])
            .map(|list| json_text(list).into_owned())
            .or_else(|| self.indexed("gen_ai.completion."))
            .or_else(adk)
            .or_else(choice)
    }

    /// What the model was shown, as the text of a list of messages.
    fn input(&self) -> Option<String> {
        let adk = || {
            Some(
                self.json("gcp.vertex.agent.llm_request")?
                    .get("contents")?
                    .to_string(),
            )
        };
        self.get(&["gen_ai.input.messages"])
            .map(|list| json_text(list).into_owned())
            .or_else(|| self.indexed("gen_ai.prompt."))
            .or_else(adk)
    }

    /// Messages that are spread over attributes such as `gen_ai.prompt.2.tool_calls.0.name`.
    fn indexed(&self, prefix: &str) -> Option<String> {
        let at = |path: String, keys: &[&str]| -> Option<Map<String, Value>> {
            let found: Map<_, _> = keys
                .iter()
                .filter_map(|key| {
                    Some((
                        (*key).to_owned(),
                        self.get(&[&format!("{path}.{key}")])?.clone(),
                    ))
                })
                .collect();
            (!found.is_empty()).then_some(found)
        };
        let message = |number| {
            let mut message = at(
                format!("{prefix}{number}"),
                &["role", "content", "tool_call_id", "finish_reason"],
            )?;
            let calls = (0..).map_while(|call| {
                at(
                    format!("{prefix}{number}.tool_calls.{call}"),
                    &["id", "name", "arguments"],
                )
            });
            message.insert("tool_calls".to_owned(), calls.collect());
            message.entry("role").or_insert("assistant".into());
            Some(message)
        };
        let messages: Vec<_> = (0..).map_while(message).collect();
        (!messages.is_empty()).then(|| json!(messages).to_string())
    }
}

struct Run<'a> {
    builder: Builder,
    spans: &'a [Span],
    has_tool_spans: bool,
    /// The trace and the user's message of the turn that is open.
    asked: Option<(&'a str, String)>,
    replies: usize,
    /// When the tools of the last step ended.
    busy_until: u64,
    /// Whether the last reply asked for tools, so that the next belongs to the same turn.
    awaits_results: bool,
}

impl<'a> Run<'a> {
    /// What `read` finds in `span` or in one that wraps it.
    fn inherited<T>(&self, span: &'a Span, read: impl Fn(&'a Span) -> Option<T>) -> Option<T> {
        let same_call = |outer: &&Span| {
            outer.tool() == span.tool() && !outer.operation().starts_with("invoke_")
        };
        std::iter::successors(Some(span), |inner| {
            Some(&self.spans[inner.parent?]).filter(same_call)
        })
        .take(WRAPPERS)
        .find_map(read)
    }

    fn messages(
        &self,
        span: &'a Span,
        read: fn(&Span) -> Option<String>,
    ) -> Result<Vec<Message>, String> {
        let mut reader = Reader::default();
        if let Some(list) = self.inherited(span, read) {
            reader.list(
                serde_json::from_str::<Raw<'_>>(&list)
                    .map_err(|cause| format!("its messages are not valid JSON: {cause}"))?,
            )?;
        }
        Ok(reader.messages)
    }

    fn model(&mut self, span: &'a Span) -> Result<(), String> {
        let same_trace = self
            .asked
            .as_ref()
            .is_some_and(|(trace, _)| *trace == span.trace);
        if !(same_trace && self.awaits_results && self.has_tool_spans) {
            // Exporters cut long prompts short, and the calls do not depend on them.
            let mut shown = self.messages(span, Span::input).unwrap_or_default();
            let fresh = shown.split_off(
                shown
                    .iter()
                    .rposition(|message| matches!(message, Message::Assistant(_)))
                    .map_or(0, |reply| reply + 1),
            );
            let mut input = None;
            for message in fresh {
                match message {
                    Message::User(text) => input = Some(text),
                    result if !self.has_tool_spans && self.awaits_results => {
                        self.builder.push(result)
                    }
                    _ => {}
                }
            }
            let is_new = |text: &String| self.asked.as_ref().is_none_or(|(_, open)| open != text);
            if input
                .as_ref()
                .map_or(!same_trace && !self.awaits_results, |text| {
                    is_new(text) || !same_trace
                })
            {
                self.asked = Some((&span.trace, input.clone().unwrap_or_default()));
                self.builder.push(Message::User(input.unwrap_or_default()));
            }
        }
        let mut said = self.messages(span, Span::output)?;
        if !matches!(said.first(), Some(Message::Assistant(_))) {
            said.insert(0, Message::Assistant(Reply::default()));
        }
        let mut usage = self
            .inherited(span, Span::usage)
            .or(span.failed.then_some(Usage::NONE));
        self.awaits_results = false;
        for mut message in said {
            if let Message::Assistant(reply) = &mut message {
                // The span's usage is counted once, however many messages it has.
                reply.usage = usage;
                usage = Some(Usage::NONE);
                self.awaits_results |= !reply.calls.is_empty();
            }
            self.builder.push(message);
        }
        self.replies += 1;
        Ok(())
    }

    fn tool(&mut self, span: &'a Span, name: &str) {
        let get = |keys: &[&str]| self.inherited(span, |span| span.get(keys));
        let id = get(&["gen_ai.tool.call.id"])
            .map(json_text)
            .unwrap_or_default();
        let result = get(&[
            "gen_ai.tool.call.result",
            "gcp.vertex.agent.tool_response",
            "tool_response",
            "traceloop.entity.output",
            "output.value",
        ]);
        // With capture off, ADK writes `{}` for both the arguments and the result.
        let adk = get(&["gcp.vertex.agent.tool_call_args"])
            .filter(|given| *given != "{}" || result.is_some_and(|result| result != "{}"));
        let arguments = get(&[
            "gen_ai.tool.call.arguments",
            "tool_arguments",
            "input.value",
        ])
        .or(adk)
        .cloned()
        .map(Arguments::from);

        // Without model spans, tools that overlap in time are taken to be one step.
        if self.replies == 0 && span.start >= self.busy_until {
            self.builder.push(Message::Assistant(Reply::default()));
        }
        self.busy_until = self.busy_until.max(span.end);
        self.awaits_results = true;
        let Some(position) = self.builder.open_call(&id, name) else {
            return;
        };
        let call = self.builder.call_mut(position);
        // The span shows that the tool ran, whatever its arguments look like.
        call.status = CallStatus::Unknown;
        arguments
            .into_iter()
            .for_each(|arguments| call.arguments = arguments);
        self.builder.settle(position, result.cloned(), span.failed);
    }
}
