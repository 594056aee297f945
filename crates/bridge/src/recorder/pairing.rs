//! Finding the recorded call that a request is for.
//!
//! A request names a tool and its arguments. Only a report may give the model's id for the call.

use dryturn_messages::Arguments;

use super::{Arrival, Entry, Recorder};

/// A request to the tool endpoint, or the report of a start.
pub(crate) struct ToolRequest<'a> {
    pub(crate) tool: &'a str,
    pub(crate) arguments: Arguments,
    /// The model's id for the call.
    pub(crate) id: Option<&'a str>,
    /// The agent that makes it, if a report says.
    pub(crate) agent: Option<&'a str>,
    pub(crate) launch: usize,
    pub(crate) arrival: Arrival,
}

impl Recorder {
    /// The position of the recorded call that `request` is most likely for.
    pub(super) fn pair(&self, request: &ToolRequest<'_>) -> Option<usize> {
        let ToolRequest { tool, id, .. } = *request;
        if self.step_of_id(tool, id).is_none() {
            return self.pair_by_arguments(request);
        }
        // A second execution within one launch is another call, as when it has no id, unless it
        // follows a fault.
        let may_start = |entry: &Entry| {
            entry.ran_in != Some(request.launch) || entry.is_rejected() || entry.faults.awaits_retry
        };
        self.find_by_id(tool, id, may_start)
    }

    /// The position of the call to `tool` that has `id`, if it `fits`.
    pub(super) fn find_by_id(
        &self,
        tool: &str,
        id: Option<&str>,
        fits: impl Fn(&Entry) -> bool,
    ) -> Option<usize> {
        let step = self.step_of_id(tool, id)?;
        let id = id?;
        self.find_in_run(tool, |entry| {
            entry.call.step == step && entry.has_id(id) && fits(entry)
        })
    }

    /// The last step in which the model gave `id` to a call to `tool`. Providers reuse ids, and some
    /// frameworks make up their own.
    pub(super) fn step_of_id(&self, tool: &str, id: Option<&str>) -> Option<usize> {
        let id = id?;
        let is_it =
            |entry: &&Entry| entry.call.name == tool && !entry.call.hosted && entry.has_id(id);
        Some(self.entries.iter().rfind(is_it)?.call.step)
    }

    /// Whether `arguments` are those of `entry`, or what a framework makes of them.
    pub(super) fn runs_with(&self, entry: &Entry, arguments: &Arguments) -> bool {
        entry.has(arguments) || self.is_coerced(&entry.call.name, &entry.call.arguments, arguments)
    }

    fn pair_by_arguments(&self, request: &ToolRequest<'_>) -> Option<usize> {
        let ToolRequest { tool, arrival, .. } = *request;
        let is_equal = |entry: &Entry| {
            self.runs_with(entry, &request.arguments)
                || entry.paused_with.as_ref() == Some(&request.arguments)
        };
        let is_rejected = Entry::is_rejected;
        let is_due = |entry: &Entry| entry.is_open(arrival) && is_equal(entry);
        // To run a call again after a crash is a second execution of it. Within one launch it is
        // another call.
        let ran_before_crash =
            |entry: &Entry| entry.ran_in.is_some_and(|ran| ran < request.launch) && is_equal(entry);
        // A program that was given the step again starts from the step's first call.
        let is_started_over = |entry: &Entry| ran_before_crash(entry) && entry.ids.len() > 1;
        let is_retried = |entry: &Entry| entry.faults.awaits_retry && is_equal(entry);
        let is_approved = |entry: &Entry| entry.is_approved() && !entry.answered && is_equal(entry);
        let may_run = |entry: &Entry| is_due(entry) && !is_rejected(entry);
        // A rejection holds for the rest of its turn, unless the model asks again.
        let was_rejected = |entry: &Entry| {
            is_rejected(entry) && is_equal(entry) && entry.call.turn == arrival.turn
        };
        let is_altered = |entry: &Entry| entry.is_open(arrival) && !is_rejected(entry);
        // A body that stopped to ask is entered again to hear of a rejection, before any equal call.
        let comes_back = |entry: &Entry| {
            was_rejected(entry) && entry.paused_with.is_some() && !entry.is_left_to_body
        };

        self.find_in_step(tool, arrival, is_started_over)
            .or_else(|| self.find_in_run(tool, is_approved))
            .or_else(|| self.find_in_step(tool, arrival, comes_back))
            .or_else(|| self.find_in_step(tool, arrival, may_run))
            .or_else(|| self.find_in_step(tool, arrival, ran_before_crash))
            .or_else(|| self.find_in_step(tool, arrival, is_retried))
            .or_else(|| self.find_in_step(tool, arrival, was_rejected))
            // A sub-agent may have taken steps since the model asked for the call.
            .or_else(|| self.find_in_run(tool, may_run))
            .or_else(|| self.find_in_step(tool, arrival, is_altered))
            .or_else(|| self.find_in_step(tool, arrival, |entry| entry.is_open(arrival)))
            .or_else(|| self.find_in_run(tool, was_rejected))
    }

    /// The position of the first call to `tool` that `fits`, in the step that was current at `arrival`.
    pub(super) fn find_in_step(
        &self,
        tool: &str,
        arrival: Arrival,
        fits: impl Fn(&Entry) -> bool,
    ) -> Option<usize> {
        self.find_in_run(tool, |entry| {
            entry.call.turn == arrival.turn && entry.call.step == arrival.step && fits(entry)
        })
    }

    /// The position of the first call to `tool` that `fits`, in any step. A call that the provider
    /// ran is never the one that a program means.
    pub(super) fn find_in_run(&self, tool: &str, fits: impl Fn(&Entry) -> bool) -> Option<usize> {
        let mut entries = self.entries.iter();
        entries.position(|entry| entry.call.name == tool && !entry.call.hosted && fits(entry))
    }
}
