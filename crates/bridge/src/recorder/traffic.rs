//! The program's requests to its model, and the replies.

use dryturn_messages::wire::{Api, Incoming};
use dryturn_messages::{Message, Reply, ToolResult, Usage};
use dryturn_text::no_such;
use dryturn_trajectory::{CallStatus, Step};

use super::Recorder;
use crate::findings::Fault;

impl Recorder {
    /// Takes the tools that the program offers, and the results that it shows its model.
    pub(crate) fn note_request(&mut self, asked: &Incoming) {
        if !self.has_model_traffic {
            // It may never get a reply.
            self.note_prompt(asked, 0);
        }
        self.has_model_traffic = true;
        for tool in &asked.tools {
            if !self.offered.contains_key(&tool.name) {
                self.offered
                    .insert(tool.name.clone(), tool.parameters.clone());
            }
        }
        let now = self.tick();
        for position in 0..self.entries.len() {
            let entry = &self.entries[position];
            // What a parked program says once its input is closed is no result.
            if entry.reported_at.is_none()
                && entry.call.hold.is_none()
                && let Some(result) = last_result(asked, &entry.ids)
                    .or_else(|| self.result_by_arguments(asked, position))
            {
                self.require_dropped(position, result);
                self.note_reported_result(position, result, now);
            }
        }
    }

    /// The result in `asked` for the call at `position`, found by its name and arguments. Gemini
    /// needs no ids, so its clients drop them or make up their own.
    fn result_by_arguments<'a>(
        &self,
        asked: &'a Incoming,
        position: usize,
    ) -> Option<&'a ToolResult> {
        let entry = &self.entries[position];
        if asked.api != Api::Gemini || entry.ids.is_empty() {
            return None;
        }
        let is_equal = |name: &str, arguments| name == entry.call.name && entry.has(arguments);
        let earlier_equal_calls = self.entries[..position]
            .iter()
            .filter(|other| other.call.step == entry.call.step)
            .filter(|other| is_equal(&other.call.name, &other.call.arguments))
            .count();
        let mut messages = asked.history.messages().iter().rev();
        let last_calls = messages.find_map(|message| match message {
            Message::Assistant(reply) if !reply.calls.is_empty() => Some(&reply.calls),
            _ => None,
        })?;
        let call = last_calls
            .iter()
            .filter(|call| is_equal(&call.name, &call.arguments))
            .nth(earlier_equal_calls)?;
        last_result(asked, std::slice::from_ref(&call.id))
    }

    /// Whether the result that `asked` ends with, if it ends with one, is of a call in the record.
    pub(crate) fn awaits_last_result(&self, asked: &Incoming) -> bool {
        let Some(Message::Tool(result)) = asked.history.messages().last() else {
            return true;
        };
        let mut awaited = self.entries.iter().filter(|it| it.reported_at.is_none());
        awaited.any(|entry| entry.ids.contains(&result.call_id))
    }

    /// A provider's error response is a fault, unless the program tries again and succeeds.
    pub(crate) fn note_refused(&mut self, request: &str, fault: Fault) {
        self.refused.retain(|(refused, _)| refused != request);
        self.refused.push((request.to_owned(), fault));
    }

    /// Forgets any earlier refusal of `request`.
    pub(crate) fn note_accepted(&mut self, request: &str) {
        self.refused.retain(|(refused, _)| refused != request);
    }

    pub(crate) fn note_embeddings(&mut self, usage: Option<Usage>) {
        self.embeddings.push(usage);
    }

    /// Takes the program's word for the result of a call, if it runs that tool out of sight.
    fn note_reported_result(&mut self, position: usize, result: &ToolResult, now: u32) {
        let call = &self.entries[position].call;
        let is_seen = !call.hosted && self.sees_executions_of(&call.name);
        let is_watched = is_seen && self.is_watched(&call.name);
        let entry = &mut self.entries[position];
        entry.reported_at = Some(now);
        if is_watched && entry.called_at.is_none() && entry.paused_with.is_none() {
            entry.declined_with = Some(result.content.clone());
        }
        if !is_seen && entry.call.status == CallStatus::Invalid && !result.is_error {
            // The program may have a tool that it did not list, or may have said in words that it has none.
            entry.call.status = CallStatus::InDoubt;
            entry.call.result = Some(result.content.clone());
        } else if !is_seen && entry.call.status == CallStatus::Pending {
            entry.call.status = if result.is_error {
                CallStatus::Failed
            } else {
                CallStatus::Ran
            };
            entry.call.result = Some(result.content.clone());
        }
    }

    /// A script's reply that was given before, to a retry or an earlier launch, adds no calls. A real
    /// model's is always new, since it was paid for.
    pub(crate) fn note_reply(&mut self, asked: &Incoming, reply: &Reply) {
        self.injected.note_recovery();
        let is_same = |given: &Reply| given.script_step == reply.script_step;
        if reply.script_step.is_some()
            && let Some(step) = self.replies.iter().position(is_same)
        {
            self.step = step;
            self.note_new_ids(reply);
            return;
        }
        self.step = self.replies.len();
        self.replies.push(reply.clone());
        self.note_prompt(asked, self.step);
        let text = reply.said();
        if !text.is_empty()
            && let Some(turn) = self.record.turns.last_mut()
        {
            turn.steps.push(Step {
                index: self.step,
                text,
            });
        }
        let arrival = self.arrival();
        for call in &reply.hosted_calls {
            let position = self.add(&call.name, call.arguments.clone(), arrival);
            // An empty id would match any result that has none.
            let id = match call.id.as_str() {
                "" => format!("hosted_{position}"),
                id => id.to_owned(),
            };
            let entry = &mut self.entries[position];
            entry.ids.push(id);
            entry.call.hosted = true;
        }
        for call in &reply.calls {
            if self.named.output_tools.contains(&call.name) {
                continue;
            }
            let unknown = self.why_unknown(&call.name, asked);
            let position = self.add(&call.name, call.arguments.clone(), arrival);
            let entry = &mut self.entries[position];
            entry.ids.push(call.id.clone());
            if let Some(why) = unknown {
                entry.call.status = CallStatus::Invalid;
                entry.call.result = Some(why.into());
            }
        }
    }

    /// The current step was given again as `reply`, which has the same calls under other ids.
    fn note_new_ids(&mut self, reply: &Reply) {
        let entries = self.entries.iter_mut();
        let asked = entries.filter(|entry| entry.call.step == self.step && !entry.ids.is_empty());
        let calls = reply.calls.iter();
        let calls = calls.filter(|call| !self.named.output_tools.contains(&call.name));
        for (entry, call) in asked.zip(calls) {
            entry.ids.push(call.id.clone());
        }
    }

    /// What there is instead of `tool`, if it is not served and `asked` lists tools without it.
    fn why_unknown(&self, tool: &str, asked: &Incoming) -> Option<String> {
        let listed = asked.tools.iter().map(|spec| spec.name.as_str());
        let is_served = self.serves(tool) && !self.must_be_listed(tool);
        if asked.tools.is_empty() || is_served || listed.clone().any(|name| name == tool) {
            return None;
        }
        let served = self.agent.gate().tools();
        let mut known: Vec<_> = served.map(|tool| tool.spec().name.as_str()).collect();
        known.retain(|name| !self.must_be_listed(name));
        known.extend(listed);
        known.sort_unstable();
        known.dedup();
        Some(no_such("tool", tool, known.into_iter()))
    }
}

/// The last result in `asked` for a call that has one of `ids`.
fn last_result<'a>(asked: &'a Incoming, ids: &[String]) -> Option<&'a ToolResult> {
    let mut messages = asked.history.messages().iter().rev();
    messages.find_map(|message| match message {
        Message::Tool(result) if ids.contains(&result.call_id) => Some(result),
        _ => None,
    })
}
