//! From messages, or from their pieces, to a run record.

use std::collections::BTreeSet;

use dryturn_messages::wire::{Reader, stop_in_log, stop_named};
use dryturn_messages::{Arguments, Message, Reply, Stop, ToolCall, ToolSpec, Usage};
use dryturn_text::brief;
use serde_json::Value;

use super::open_calls::OpenCalls;
pub(super) use super::outcome::{Outcome, set_result};
use crate::{Answer, Call, Record, Step, Turn, TurnFailure, TurnState};

/// A record that grows as a log is read.
#[derive(Default)]
pub(super) struct Builder {
    record: Record,
    /// What each model reply spent. There is one entry for each step.
    usages: Vec<Option<Usage>>,
    open_calls: OpenCalls,
    /// The last step of the last turn, which decides how that turn ends.
    last_step: Option<LastStep>,
    /// The agent that makes the calls which are added now, if the log names it.
    agent: Option<String>,
    agents: BTreeSet<String>,
}

#[derive(Default)]
struct LastStep {
    index: usize,
    is_parked: bool,
    has_calls: bool,
    /// Whether its text only tells of work in progress, and so is no answer.
    is_commentary: bool,
    stop: Stop,
    failure: Option<TurnFailure>,
}

impl Builder {
    /// The record of a whole conversation.
    pub(super) fn record_of(reader: Reader) -> Result<Record, String> {
        let mut builder = Self::default();
        builder.push_read(reader)?;
        Ok(builder.finish())
    }

    /// Adds all that `reader` has read.
    pub(super) fn push_read(&mut self, reader: Reader) -> Result<(), String> {
        self.push_among(reader.messages, reader.system_messages)
    }

    pub(super) fn push_all(&mut self, messages: Vec<Message>) -> Result<(), String> {
        self.push_among(messages, Vec::new())
    }

    /// Adds `messages`, and each system message before the one at its position.
    fn push_among(
        &mut self,
        messages: Vec<Message>,
        system_messages: Vec<(usize, String)>,
    ) -> Result<(), String> {
        let mut call_count = 0;
        for message in &messages {
            if let Message::Assistant(reply) = message {
                call_count += reply.calls.len();
            }
        }
        self.open_calls.reserve(call_count);
        self.record.trajectory.calls.reserve(call_count);
        self.usages.reserve(messages.len());
        let mut system_messages = system_messages.into_iter().peekable();
        for (position, message) in messages.into_iter().enumerate() {
            while let Some((_, text)) = system_messages.next_if(|(at, _)| *at <= position) {
                self.system_message(&text);
            }
            self.push(message)?;
        }
        for (_, text) in system_messages {
            self.system_message(&text);
        }
        Ok(())
    }

    /// The positions of the turn and of the step that the next request is for.
    pub(super) fn next_request(&self) -> (usize, usize) {
        (self.record.turns.len().saturating_sub(1), self.usages.len())
    }

    /// Adds to the system prompt, from the next step on.
    pub(super) fn system_message(&mut self, text: &str) {
        let (turn, step) = self.next_request();
        self.record.instructions.add(turn, step, text);
    }

    /// Gives the whole system prompt of the next step, or says that the log does not show it.
    pub(super) fn system_prompt(&mut self, text: Option<&str>) {
        let (turn, step) = self.next_request();
        match text {
            Some(text) => self.record.instructions.note(turn, step, text),
            None => self.record.instructions.note_unseen(turn, step),
        }
    }

    /// Gives the tools of the next step, or says that the log does not show them.
    pub(super) fn offer(&mut self, tools: Option<&[ToolSpec]>) {
        let (turn, step) = self.next_request();
        match tools {
            Some(tools) => self.record.offered_tools.note(turn, step, tools),
            None => self.record.offered_tools.note_unseen(turn, step),
        }
    }

    /// Says that the log is a request as its provider got it. If that describes tools and has no
    /// system prompt, there was none. One without tools may be a mere list of messages.
    pub(super) fn take_as_whole_request(&mut self) {
        if self.record.instructions.is_empty() && !self.record.offered_tools.is_empty() {
            self.record.instructions.note(0, 0, "");
        }
    }

    /// Says that there are agents of these names.
    pub(super) fn name_agents(&mut self, names: impl IntoIterator<Item = String>) {
        self.agents
            .extend(names.into_iter().filter(|name| !name.is_empty()));
    }

    /// Says which agent makes the calls that are added from now on.
    pub(super) fn agent(&mut self, name: Option<&str>) {
        self.agent = name.filter(|name| !name.is_empty()).map(str::to_owned);
        self.agents.extend(self.agent.clone());
    }

    /// Adds a message. It fails for a result that pairs with no call.
    pub(super) fn push(&mut self, message: Message) -> Result<(), String> {
        match message {
            Message::User(input) => self.user(input),
            Message::Assistant(reply) => self.reply(reply),
            Message::Tool(result) => {
                let outcome = Outcome::failed_if(result.is_error);
                self.result(&result.call_id, &result.name, outcome, result.content)?;
            }
        }
        Ok(())
    }

    /// Begins a turn.
    pub(super) fn user(&mut self, input: impl Into<String>) {
        self.end_turn();
        let state = TurnState::Completed { answer: None };
        self.record.turns.push(Turn::new(input, state));
    }

    /// Adds a whole reply of the model, as a step.
    pub(super) fn reply(&mut self, reply: Reply) {
        self.begin_step();
        self.usage(reply.usage);
        self.step().stop = reply.stop;
        if reply.commentary.is_empty() {
            self.text(reply.text);
        } else {
            self.step().is_commentary = reply.text.is_empty();
            self.text(reply.said());
        }
        for call in reply.calls {
            self.call(call.id, call.name, call.arguments);
        }
    }

    /// Begins a reply of the model.
    pub(super) fn begin_step(&mut self) {
        self.ensure_turn();
        self.last_step = Some(LastStep {
            index: self.usages.len(),
            ..LastStep::default()
        });
        self.usages.push(None);
    }

    /// Adds a sub-agent's reply, which has no bearing on how the turn ends.
    pub(super) fn subagent_step(&mut self, calls: Vec<ToolCall>) {
        self.usages.push(None);
        for call in calls {
            self.add_call(call.id, Call::new(call.name, call.arguments));
        }
    }

    /// The calls so far, for a source that knows more of one than its result shows.
    pub(super) fn calls_mut(&mut self) -> &mut [Call] {
        &mut self.record.trajectory.calls
    }

    /// Says that the turn waits for a person, unless it failed or another step follows in it.
    pub(super) fn park_turn(&mut self) {
        self.step().is_parked = true;
    }

    /// Adds to the text of the step.
    pub(super) fn text(&mut self, text: impl AsRef<str> + Into<String>) {
        if text.as_ref().is_empty() {
            return;
        }
        self.step();
        let index = self.usages.len() - 1;
        let turn = self.ensure_turn();
        let steps = &mut self.record.turns[turn].steps;
        match steps.last_mut() {
            Some(step) if step.index == index => step.text += text.as_ref(),
            _ => steps.push(Step {
                index,
                text: text.into(),
            }),
        }
    }

    /// Adds a call to the step. Its id may be empty.
    pub(super) fn call(
        &mut self,
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<Arguments>,
    ) {
        self.step().has_calls = true;
        self.add_call(id.into(), Call::new(name, arguments));
    }

    /// Gives a result to its call. Either of `id` and `name` may be empty.
    pub(super) fn result(
        &mut self,
        id: &str,
        name: &str,
        outcome: Outcome,
        result: Value,
    ) -> Result<(), String> {
        let calls = &mut self.record.trajectory.calls;
        let Some(position) = self.open_calls.take(calls, id, name) else {
            return Err(unpaired(id, name, &result));
        };
        calls[position].note_unseen_in(self.usages.len().saturating_sub(1));
        set_result(&mut calls[position], Some(result), outcome);
        Ok(())
    }

    /// Gives its call, if that is still open, a result whose place in the log says nothing of
    /// when it came.
    pub(super) fn undated_result(&mut self, id: &str, name: &str, outcome: Outcome, result: Value) {
        let calls = &mut self.record.trajectory.calls;
        if let Some(position) = self.open_calls.take(calls, id, name) {
            set_result(&mut calls[position], Some(result), outcome);
        }
    }

    /// The call that a tool's span stands for. The span shows that the tool ran, so the call is
    /// added if no reply asked for it. A span may have another id than the model gave.
    pub(super) fn call_for_result(&mut self, id: &str, name: &str) -> Option<&mut Call> {
        let calls = &self.record.trajectory.calls;
        let open = self.open_calls.take(calls, id, name);
        let position = match open {
            Some(position) => position,
            None if name.is_empty() => return None,
            None => match self.open_calls.take(calls, "", name) {
                Some(position) => position,
                None => self.add_call(String::new(), Call::new(name, Arguments::NotCaptured)),
            },
        };
        Some(&mut self.record.trajectory.calls[position])
    }

    /// Says what the step spent, if that is known.
    pub(super) fn usage(&mut self, usage: impl Into<Option<Usage>>) {
        self.step();
        if let Some(last) = self.usages.last_mut() {
            *last = usage.into().or(*last);
        }
    }

    /// How many steps there are.
    pub(super) fn step_count(&self) -> usize {
        self.usages.len()
    }

    /// Says what the steps from position `first` on spent between them.
    pub(super) fn usage_since(&mut self, first: usize, usage: Usage) {
        if let [earlier @ .., last] = &mut self.usages[first..] {
            earlier.fill(Some(Usage::NONE));
            *last = Some(usage);
        }
    }

    /// Says what the whole run spent, for when some step does not say.
    pub(super) fn total_usage(&mut self, usage: impl Into<Option<Usage>>) {
        self.record.trajectory.usage = usage.into();
    }

    /// Says why the step ended, by any provider's name for it.
    pub(super) fn stop(&mut self, reason: &str) {
        let errors = [
            "error",
            "failed",
            "malformed_model_output",
            "malformed_tool_use",
        ];
        if errors
            .iter()
            .any(|error| reason.eq_ignore_ascii_case(error))
        {
            let detail = "the model's reply ended in an error";
            self.fail_turn(TurnFailure::new(TurnFailure::MODEL_ERROR, detail));
        } else if let Some(stop) = stop_named(reason) {
            self.step().stop = stop;
        } else if stop_in_log(reason).is_some() {
            let detail = format!(
                "`{}` is not known to mean that the reply is whole",
                brief(reason)
            );
            self.fail_turn(TurnFailure::new(TurnFailure::MODEL_ERROR, detail));
        }
    }

    /// Fails the turn, unless another step follows in it.
    pub(super) fn fail_turn(&mut self, failure: TurnFailure) {
        self.step().failure = Some(failure);
    }

    /// Names the tools that were on offer.
    pub(super) fn tools(&mut self, names: impl Into<Option<Vec<String>>>) {
        self.record.tools = names.into();
    }

    /// Whether nothing has been said or called.
    pub(super) fn is_empty(&self) -> bool {
        self.record.turns.is_empty()
    }

    pub(super) fn finish(mut self) -> Record {
        self.ensure_turn();
        self.end_turn();
        let trajectory = &mut self.record.trajectory;
        trajectory.usage = Usage::sum(self.usages).or(trajectory.usage);
        trajectory.agents = self.agents.into_iter().collect();
        self.record.shrink_to_fit();
        self.record
    }

    /// The position of the last turn. One is begun if the log starts after the user has spoken.
    fn ensure_turn(&mut self) -> usize {
        if self.record.turns.is_empty() {
            self.user(String::new());
        }
        self.record.turns.len() - 1
    }

    /// The last step. One is begun if the turn has none.
    fn step(&mut self) -> &mut LastStep {
        if self.last_step.is_none() {
            self.begin_step();
        }
        self.last_step.get_or_insert_default()
    }

    /// Adds a call to the last step, and gives its position.
    fn add_call(&mut self, id: String, mut call: Call) -> usize {
        call.turn = self.ensure_turn();
        call.step = self.usages.len().saturating_sub(1);
        call.agent.clone_from(&self.agent);
        self.open_calls.add(id);
        let calls = &mut self.record.trajectory.calls;
        calls.push(call);
        calls.len() - 1
    }

    fn end_turn(&mut self) {
        if let Some(last_step) = self.last_step.take()
            && let Some(turn) = self.record.turns.last_mut()
        {
            let text = match turn.steps.last() {
                Some(step) if step.index == last_step.index => &step.text,
                _ => "",
            };
            turn.state = last_step.state(text);
        }
    }
}

impl LastStep {
    /// Where its turn stands, given what it said.
    fn state(self, text: &str) -> TurnState {
        if let Some(failure) = self.failure {
            return TurnState::Failed(failure);
        }
        if let Some(failure) = TurnFailure::of_last_reply(self.stop, text) {
            TurnState::Failed(failure)
        } else if self.is_parked {
            TurnState::Parked
        } else if self.has_calls || self.is_commentary {
            TurnState::Completed { answer: None }
        } else {
            TurnState::Completed {
                answer: Answer::from_text(text).map(Answer::with_data_from_text),
            }
        }
    }
}

fn unpaired(id: &str, name: &str, result: &Value) -> String {
    let which = match [id, name].into_iter().find(|label| !label.is_empty()) {
        Some(label) => format!("for `{}`", brief(label)),
        None => brief(result),
    };
    format!("the result {which} pairs with no call, so a call is missing from the log")
}
