//! From the spans of model calls and tool calls to a run record.

use dryturn_messages::wire::{Raw, Reader};
use dryturn_messages::{Arguments, Message, Reply, Usage, json_text};
use serde_json::Value;

use super::layers::{find_in_layers, find_wrappers};
use super::messages;
use super::otlp::Exports;
use super::span::Span;
use crate::import::builder::{Builder, Outcome, set_result};
use crate::{CallStatus, Record};

const ARGUMENT_KEYS: &[&str] = &[
    "gen_ai.tool.call.arguments",
    "tool_arguments",
    "input.value",
];
const RESULT_KEYS: &[&str] = &[
    "gen_ai.tool.call.result",
    "gcp.vertex.agent.tool_response",
    "tool_response",
    "traceloop.entity.output",
    "output.value",
];

/// The one run that all of `exports` describe.
pub(in crate::import) fn read(exports: Exports) -> Result<Record, String> {
    let spans = exports.into_spans();
    let mut run = Run {
        builder: Builder::default(),
        spans: &spans,
        has_tool_spans: spans.iter().any(|span| span.tool_name().is_some()),
        open_turn: None,
        has_replied: false,
        tools_end: 0,
        awaits_results: false,
    };
    let mut found_a_call = false;
    for (span, is_wrapper) in spans.iter().zip(find_wrappers(&spans)) {
        if is_wrapper {
            continue;
        }
        if let Some(name) = span.tool_name() {
            run.add_tool_call(span, name);
            found_a_call = true;
        } else if span.is_model_call() {
            run.add_model_call(span)
                .map_err(|why| format!("the span `{}`: {why}", span.name))?;
            found_a_call = true;
        }
    }
    if !found_a_call {
        return Err(
            "the trace has no span of a model or a tool under OpenTelemetry's GenAI conventions"
                .to_owned(),
        );
    }
    Ok(run.builder.finish())
}

struct Run<'a> {
    builder: Builder,
    spans: &'a [Span],
    /// If not, tools' results are taken from what the model is shown next.
    has_tool_spans: bool,
    open_turn: Option<OpenTurn<'a>>,
    /// Whether a model call has been added.
    has_replied: bool,
    /// When the tools of the last step ended.
    tools_end: u64,
    /// Whether the last reply asked for tools, so that the next belongs to the same turn.
    awaits_results: bool,
}

struct OpenTurn<'a> {
    trace_id: &'a str,
    /// The user's message.
    input: String,
}

impl<'a> Run<'a> {
    fn add_model_call(&mut self, span: &'a Span) -> Result<(), String> {
        let continues_turn = self.awaits_results && self.open_turn_of(span).is_some();
        // In the middle of a turn the prompt adds only results, which tool spans show better.
        if !(continues_turn && self.has_tool_spans) {
            self.add_prompt(span);
        }
        self.add_reply(span)
    }

    /// The open turn, if it began in the trace of `span`.
    fn open_turn_of(&self, span: &Span) -> Option<&OpenTurn<'a>> {
        let turn = self.open_turn.as_ref()?;
        (turn.trace_id == span.trace_id).then_some(turn)
    }

    /// Adds what the model was shown since its last reply: results, or a user's new message.
    fn add_prompt(&mut self, span: &'a Span) {
        // Exporters cut long prompts short, and the calls do not depend on them.
        let mut prompt = self.messages(span, messages::input).unwrap_or_default();
        let last_reply = prompt
            .iter()
            .rposition(|message| matches!(message, Message::Assistant(_)));
        let first_new = last_reply.map_or(0, |position| position + 1);
        let mut input = None;
        for message in prompt.drain(first_new..) {
            if let Message::User(text) = message {
                input = Some(text);
            } else if let Message::Tool(result) = message
                && self.awaits_results
                && !self.has_tool_spans
                && let Some(call) = self.builder.call_for_result(&result.call_id, &result.name)
            {
                set_result(
                    call,
                    Some(result.content),
                    Outcome::failed_if(result.is_error),
                );
            }
        }
        if self.begins_turn(span, input.as_deref()) {
            let input = input.unwrap_or_default();
            self.builder.user(input.clone());
            self.open_turn = Some(OpenTurn {
                trace_id: &span.trace_id,
                input,
            });
        }
    }

    /// Whether a model call, whose prompt ends in this message of the user, begins a turn.
    fn begins_turn(&self, span: &Span, input: Option<&str>) -> bool {
        match self.open_turn_of(span) {
            Some(turn) => input.is_some_and(|input| input != turn.input),
            None => input.is_some() || !self.awaits_results,
        }
    }

    fn add_reply(&mut self, span: &'a Span) -> Result<(), String> {
        let mut output = self.messages(span, messages::output)?;
        if !matches!(output.first(), Some(Message::Assistant(_))) {
            output.insert(0, Message::Assistant(Reply::default()));
        }
        let mut usage = find_in_layers(self.spans, span, Span::usage);
        if usage.is_none() && span.failed {
            usage = Some(Usage::NONE);
        }
        self.awaits_results = false;
        for mut message in output {
            if let Message::Assistant(reply) = &mut message {
                // The span's usage is counted once, however many messages it has.
                reply.usage = usage;
                usage = Some(Usage::NONE);
                self.awaits_results |= !reply.calls.is_empty();
            }
            self.builder.push(message)?;
        }
        self.has_replied = true;
        Ok(())
    }

    fn add_tool_call(&mut self, span: &'a Span, name: &str) {
        // Without model spans, tools that overlap in time are taken to be one step.
        if !self.has_replied && span.start >= self.tools_end {
            self.builder.begin_step();
        }
        self.tools_end = self.tools_end.max(span.end);
        self.awaits_results = true;

        let id = find_in_layers(self.spans, span, Span::tool_call_id);
        let id = id.map(json_text).unwrap_or_default();
        let result = self.attribute(span, RESULT_KEYS);
        let arguments = self.arguments(span, result);
        let Some(call) = self.builder.call_for_result(&id, name) else {
            return;
        };
        // The span shows that the tool ran, whatever its arguments look like.
        call.status = CallStatus::Unknown;
        if let Some(arguments) = arguments {
            call.arguments = Arguments::from(arguments.clone());
        }
        set_result(call, result.cloned(), Outcome::failed_if(span.failed));
    }

    fn arguments(&self, span: &'a Span, result: Option<&Value>) -> Option<&'a Value> {
        if let Some(arguments) = self.attribute(span, ARGUMENT_KEYS) {
            return Some(arguments);
        }
        let arguments = self.attribute(span, &["gcp.vertex.agent.tool_call_args"])?;
        // With capture off, ADK writes `{}` for both the arguments and the result.
        let was_captured = arguments != "{}" || result.is_some_and(|result| result != "{}");
        was_captured.then_some(arguments)
    }

    fn attribute(&self, span: &'a Span, keys: &[&str]) -> Option<&'a Value> {
        find_in_layers(self.spans, span, |layer| layer.attribute(keys))
    }

    /// The messages that `find_list` finds for a model call. There may be none.
    fn messages(
        &self,
        span: &'a Span,
        find_list: fn(&Span) -> Option<String>,
    ) -> Result<Vec<Message>, String> {
        let mut reader = Reader::default();
        if let Some(text) = find_in_layers(self.spans, span, find_list) {
            let list: Raw<'_> = serde_json::from_str(&text)
                .map_err(|cause| format!("its messages are not valid JSON: {cause}"))?;
            reader.list(list)?;
        }
        Ok(reader.messages)
    }
}
