//! From the spans of model calls and tool calls to a run record.

use std::collections::HashMap;
use std::mem;

use dryturn_messages::{Message, Reply, ToolCall, ToolResult, Usage};

use super::ending::{self, Ending};
use super::known_calls::KnownCalls;
use super::layers::{Node, Role, Tree};
use super::messages::{self, Output};
use super::span::Span;
use super::tool::Execution;
use super::{prompt, unread};
use crate::import::builder::{Builder, Outcome};
use crate::import::sent;
use crate::{ModelInput, Record, TurnFailure};

/// The one run that `spans` describe.
pub(super) fn read(spans: &[Span], with_model_input: bool) -> Result<Record, String> {
    let tree = Tree::new(spans)?;
    let mut run = Run {
        has_tool_spans: tree.has_tool_spans(),
        endings: ending::of_traces(&tree),
        model_input: with_model_input.then(Box::default),
        ..Run::default()
    };
    for node in &tree.nodes {
        let added = match node.role {
            Role::Tool(name) => run.add_tool_call(&tree, node, name),
            Role::Model => run.add_model_call(&tree, node),
            Role::Wrapper | Role::Other => continue,
        };
        added.map_err(|why| format!("the span `{}`: {why}", node.span.name))?;
        run.last_trace_id = &node.span.trace_id;
    }
    unread::check_spans(&tree, &run.known_calls)?;
    run.finish()
}

#[derive(Default)]
struct Run<'a> {
    builder: Builder,
    known_calls: KnownCalls,
    model_input: Option<Box<ModelInput>>,
    /// If not, tools' results are taken from what the model is shown next.
    has_tool_spans: bool,
    /// Results from prompts, by id. They wait, since clocks differ and the tool's span may come later.
    shown_results: HashMap<String, ToolResult>,
    endings: HashMap<&'a str, Ending<'a>>,
    /// The trace of the last call that was added.
    last_trace_id: &'a str,
    open_turn: Option<OpenTurn<'a>>,
    /// Whether a model call has been added.
    has_replied: bool,
    /// Whether the last model call left the turn failed.
    has_failed: bool,
    /// When the tools of the last step ended.
    tools_end: u64,
    /// Whether the last reply asked for tools, so that the next belongs to the same turn.
    awaits_results: bool,
    /// How many more calls the last reply asked for than there have been tool spans since.
    calls_without_span: usize,
    /// Whether the agent's own last reply shows no call, as when replies were not captured.
    shows_no_call: bool,
    /// The step of the agent's own tool spans since that reply.
    step_of_tools: Option<usize>,
    /// A model call of which only a text was kept.
    text_only: Option<&'a Span>,
    /// A model call that ended in order to call a tool, where no call has been seen since.
    lacks_call: Option<&'a Span>,
}

struct OpenTurn<'a> {
    trace_id: &'a str,
    /// The user's message.
    input: String,
}

impl<'a> Run<'a> {
    fn add_model_call(&mut self, tree: &Tree<'a>, node: &Node<'a>) -> Result<(), String> {
        // A call that only its prompt shows may be any agent's.
        self.builder.agent(None);
        let continues_turn = self.awaits_results && self.open_turn_of(node.span).is_some();
        // In the middle of a turn the prompt adds only results, which tool spans show better.
        if !(continues_turn && self.calls_without_span == 0) {
            let prompt = tree.find(node, messages::input).unwrap_or_default();
            self.add_prompt(node, prompt)?;
        }
        self.builder.agent(node.agents.own.as_deref());
        self.builder
            .system_prompt(tree.find(node, prompt::instructions).as_deref());
        self.builder
            .offer(tree.find(node, prompt::tools).as_deref());
        if let Some(input) = &mut self.model_input {
            let (turn, _) = self.builder.next_request();
            prompt::add_messages(tree, node, turn, input);
        }
        self.add_reply(tree, node)
    }

    /// The open turn, if it began in the trace of `span`.
    fn open_turn_of(&self, span: &Span) -> Option<&OpenTurn<'a>> {
        let turn = self.open_turn.as_ref()?;
        (turn.trace_id == span.trace_id).then_some(turn)
    }

    /// Adds what the model was shown since its last reply: results, or a user's new message.
    fn add_prompt(&mut self, node: &Node<'a>, prompt: Vec<Message>) -> Result<(), String> {
        let mut calls = HashMap::new();
        let mut results = Vec::new();
        let mut input = None;
        for message in prompt {
            match message {
                Message::Assistant(reply) => {
                    calls.extend(reply.calls.into_iter().map(|call| (call.id.clone(), call)));
                    results.clear();
                    input = None;
                }
                Message::Tool(result) => results.push(result),
                Message::User(text) => input = Some(text),
            }
        }
        for result in results {
            let call = calls.remove(&result.call_id);
            self.add_shown_result(result, call)?;
        }
        // What a sub-agent is told is no message of the user.
        if !node.is_in_tool && self.begins_turn(node.span, input.as_deref()) {
            let input = input.unwrap_or_default();
            if node.span.trace_id != self.last_trace_id {
                self.end_trace();
            }
            self.builder.user(input.clone());
            self.open_turn = Some(OpenTurn {
                trace_id: &node.span.trace_id,
                input,
            });
        }
        Ok(())
    }

    /// Adds a result from a prompt. `call` is the call that the same prompt has for it.
    fn add_shown_result(
        &mut self,
        result: ToolResult,
        call: Option<ToolCall>,
    ) -> Result<(), String> {
        let id = &result.call_id;
        let name = match &call {
            Some(call) if result.name.is_empty() => &call.name,
            _ => &result.name,
        };
        if !self.known_calls.has_call_of(id, name) {
            let Some(call) = call else {
                return Err(format!(
                    "its prompt has a result, `{id}`, that pairs with no call"
                ));
            };
            let mut reply = Reply::default();
            reply.calls.push(call);
            self.add_step(reply);
        } else if id.is_empty() && (self.has_tool_spans || !self.awaits_results) {
            // Without an id, it cannot be told from a result that was added before.
            return Ok(());
        }
        if self.has_tool_spans && !id.is_empty() {
            self.shown_results.insert(id.clone(), result);
        } else {
            self.give_result(result);
        }
        Ok(())
    }

    fn give_result(&mut self, result: ToolResult) {
        let outcome = Outcome::failed_if(result.is_error);
        self.builder
            .undated_result(&result.call_id, &result.name, outcome, result.content);
    }

    /// Whether a model call, whose prompt ends in this message of the user, begins a turn.
    fn begins_turn(&self, span: &Span, input: Option<&str>) -> bool {
        match self.open_turn_of(span) {
            Some(turn) => input.is_some_and(|input| input != turn.input),
            None => input.is_some() || !self.awaits_results,
        }
    }

    fn add_reply(&mut self, tree: &Tree<'a>, node: &Node<'a>) -> Result<(), String> {
        let span = node.span;
        let reason = tree.find(node, messages::finish_reason).unwrap_or_default();
        let failure = model_failure(span);
        let output = match tree.find(node, messages::output).transpose()? {
            Some(output) => {
                if matches!(output, Output::Text(_)) && failure.is_none() {
                    self.text_only = Some(span);
                }
                output.into_messages()
            }
            None if failure.is_some() || self.has_tool_spans => Vec::new(),
            None => return Err(NOT_CAPTURED.to_owned()),
        };
        let (mut reply, results) = messages::as_one_reply(output);
        reply.usage = tree.find(node, Span::usage).or(reply.usage);
        if failure.is_some() {
            reply.usage = reply.usage.or(Some(Usage::NONE));
        }
        if reply.calls.is_empty() && is_reason_to_call(&reason) {
            self.lacks_call = Some(span);
        }
        // A sub-agent's answer is its tool's result, and no answer to the user.
        if node.is_in_tool {
            reply.text.clear();
        } else {
            self.shows_no_call = reply.calls.is_empty();
            self.step_of_tools = None;
        }
        self.has_replied = true;
        self.add_step(reply);
        self.builder.stop(&reason);
        self.has_failed = failure.is_some();
        if let Some(failure) = failure {
            self.builder.fail_turn(failure);
        }
        for result in results {
            self.add_shown_result(result, None)?;
        }
        Ok(())
    }

    fn add_step(&mut self, reply: Reply) {
        for call in &reply.calls {
            // Some providers use an id again.
            if let Some(earlier) = self.shown_results.remove(&call.id) {
                self.give_result(earlier);
            }
            self.known_calls.add(&call.id, &call.name);
            self.lacks_call = None;
        }
        self.awaits_results = !reply.calls.is_empty();
        self.calls_without_span = reply.calls.len();
        self.builder.reply(reply);
    }

    /// Ends the last turn as the agent's own span did, which fails when a run breaks off.
    fn end_trace(&mut self) {
        if let Some(ending) = self.endings.remove(self.last_trace_id)
            && !self.has_failed
            && !self.builder.is_empty()
        {
            match ending {
                Ending::Failed(why) => self.builder.fail_turn(TurnFailure::new("error", why)),
                Ending::Interrupted => self.builder.park_turn(),
            }
        }
    }

    fn add_tool_call(
        &mut self,
        tree: &Tree<'a>,
        node: &Node<'a>,
        name: &str,
    ) -> Result<(), String> {
        // Without model spans, tools that overlap in time are taken to be one step.
        if !self.has_replied && node.span.start >= self.tools_end {
            self.add_step(Reply::default());
        }
        self.tools_end = self.tools_end.max(node.span.end);
        self.awaits_results = true;
        self.calls_without_span = self.calls_without_span.saturating_sub(1);
        self.lacks_call = None;

        let execution = Execution::read(tree, node);
        self.known_calls.add(&execution.id, name);
        self.builder.agent(node.agents.own.as_deref());
        let call = self.builder.call_for_result(&execution.id, name);
        let call = call.ok_or("it is a tool call with no name")?;
        if node.agents.own.is_some() {
            call.agent.clone_from(&node.agents.own);
        }
        // A model call inside one tool does not put the next tool in a later step.
        if self.shows_no_call && !node.is_in_tool {
            call.step = *self.step_of_tools.get_or_insert(call.step);
        }
        execution.complete(call);
        Ok(())
    }

    fn finish(mut self) -> Result<Record, String> {
        if !self.has_replied && !self.has_tool_spans {
            return Err(
                "the trace has no span of a model or a tool under a known convention".to_owned(),
            );
        }
        if let Some(span) = self.lacks_call {
            return Err(format!(
                "the span `{}`: the model stopped to call a tool, and the trace does not show the call",
                span.name
            ));
        }
        if let Some(span) = self.text_only
            && self.known_calls.is_empty()
        {
            return Err(format!("the span `{}`: {NOT_CAPTURED}", span.name));
        }
        for result in mem::take(&mut self.shown_results).into_values() {
            self.give_result(result);
        }
        self.end_trace();
        let mut record = self.builder.finish();
        if let Some(input) = &mut self.model_input {
            sent::add_prompts(&record, input);
            sent::note_unseen_prompts(&record, input);
        }
        record.model_input = self.model_input;
        Ok(record)
    }
}

const NOT_CAPTURED: &str = "the model's reply was not captured as a message and there are no tool spans, \
                            so the trace cannot show which tools were called; trace with content capture on";

/// Why the turn failed, if this model call is its last and gave no whole reply.
fn model_failure(span: &Span) -> Option<TurnFailure> {
    let detail = if let Some(why) = span.failure() {
        why
    } else if span.is_unfinished {
        "the model call did not end"
    } else {
        return None;
    };
    Some(TurnFailure::new(TurnFailure::MODEL_ERROR, detail))
}

fn is_reason_to_call(finish_reason: &str) -> bool {
    matches!(
        finish_reason,
        "tool_calls" | "tool_call" | "tool-calls" | "tool_use" | "function_call"
    )
}
