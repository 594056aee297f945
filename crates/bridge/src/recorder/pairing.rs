//! Finding the recorded call that a request is for.
//!
//! A request names a tool and its arguments, but not the model's id for the call.

use dryturn_messages::Arguments;
use dryturn_trajectory::CallStatus;

use super::{Arrival, Entry, Recorder};

/// A request to the tool endpoint.
pub(crate) struct ToolRequest<'a> {
    pub(crate) tool: &'a str,
    pub(crate) arguments: Arguments,
    pub(crate) launch: usize,
    pub(crate) arrival: Arrival,
}

impl Recorder {
    /// The position of the recorded call that `request` is most likely for.
    pub(super) fn pair(&self, request: &ToolRequest<'_>) -> Option<usize> {
        let ToolRequest { tool, arrival, .. } = *request;
        let is_equal = |entry: &Entry| entry.has(&request.arguments);
        let is_rejected = |entry: &Entry| entry.call.status == CallStatus::Rejected;
        let is_due = |entry: &Entry| entry.is_open(arrival) && is_equal(entry);
        // To run a call again after a crash is a second execution of it. Within one launch it is
        // another call.
        let ran_before_crash =
            |entry: &Entry| entry.ran_in.is_some_and(|ran| ran < request.launch) && is_equal(entry);
        // A program that was given the step again starts from the step's first call.
        let is_started_over = |entry: &Entry| ran_before_crash(entry) && entry.ids.len() > 1;
        let is_approved = |entry: &Entry| entry.is_approved() && !entry.answered && is_equal(entry);
        let may_run = |entry: &Entry| is_due(entry) && !is_rejected(entry);
        // A rejection holds for the rest of its turn, unless the model asks again.
        let was_rejected = |entry: &Entry| {
            is_rejected(entry) && is_equal(entry) && entry.call.turn == arrival.turn
        };
        let is_altered = |entry: &Entry| entry.is_open(arrival) && !is_rejected(entry);

        self.find_in_step(tool, arrival, is_started_over)
            .or_else(|| self.find_in_run(tool, is_approved))
            .or_else(|| self.find_in_step(tool, arrival, may_run))
            .or_else(|| self.find_in_step(tool, arrival, ran_before_crash))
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
