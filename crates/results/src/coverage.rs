//! What became of each tool's calls, over any number of runs.

use std::collections::BTreeMap;
use std::mem::take;

use dryturn_trajectory::{Call, CallStatus, Choice, Hold, Record, Resolution, Seen};
use serde::{Deserialize, Serialize};

use crate::RunResult;

/// Counts for each tool, by name. Its size goes with the tools and not with the runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Coverage(BTreeMap<String, ToolCoverage>);

/// What was seen to become of one tool's calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolCoverage {
    /// Calls in which its own body gave a result.
    pub ran: u64,
    /// Calls in which its own body gave an error.
    pub failed: u64,
    /// Calls in which a stub gave a result.
    pub stub_ran: u64,
    /// Calls in which a stub gave an error.
    pub stub_failed: u64,
    /// Calls that may have started, and whose end was not seen.
    pub unseen: u64,
    /// Calls that waited for a person.
    pub parked: u64,
    /// Calls that a reviewer let run, with or without an edit.
    pub approved: u64,
    /// Calls that a reviewer refused.
    pub rejected: u64,
    /// Runs of a sweep or an exploration that were killed, or had their fault, in one of its calls.
    pub swept: u64,
}

impl ToolCoverage {
    /// Whether a body was seen to give a result, or a call waited for a person.
    pub fn was_reached(&self) -> bool {
        self.ran > 0 || self.stub_ran > 0 || self.parked > 0
    }

    /// Whether a body was seen to give a result or an error.
    pub fn has_run(&self) -> bool {
        self.ran > 0 || self.failed > 0 || self.stub_ran > 0 || self.stub_failed > 0
    }

    fn add(&mut self, other: &Self) {
        self.ran = self.ran.saturating_add(other.ran);
        self.failed = self.failed.saturating_add(other.failed);
        self.stub_ran = self.stub_ran.saturating_add(other.stub_ran);
        self.stub_failed = self.stub_failed.saturating_add(other.stub_failed);
        self.unseen = self.unseen.saturating_add(other.unseen);
        self.parked = self.parked.saturating_add(other.parked);
        self.approved = self.approved.saturating_add(other.approved);
        self.rejected = self.rejected.saturating_add(other.rejected);
        self.swept = self.swept.saturating_add(other.swept);
    }

    fn mark_stubbed(&mut self) {
        self.stub_ran += take(&mut self.ran);
        self.stub_failed += take(&mut self.failed);
    }

    /// The counts of one call, about which these `choices` were made.
    fn of_call<'a>(call: &Call, choices: impl Iterator<Item = &'a Choice>) -> Self {
        let mut counts = Self::default();
        let is_out_of_sight = call.seen == Some(Seen::InModelTraffic) || call.left_to_body;
        match call.status {
            CallStatus::Ran | CallStatus::Failed if is_out_of_sight => counts.unseen = 1,
            CallStatus::Ran => counts.ran = 1,
            CallStatus::Failed => counts.failed = 1,
            CallStatus::InDoubt | CallStatus::Unknown => counts.unseen = 1,
            CallStatus::Pending | CallStatus::Rejected | CallStatus::Invalid => {}
        }
        if matches!(call.hold, Some(Hold::Review { .. } | Hold::Question)) {
            counts.parked = 1;
        }
        for choice in choices {
            match choice {
                Choice::Approve | Choice::Edit { .. } => {
                    counts.parked = 1;
                    counts.approved = 1;
                }
                Choice::Reject { .. } => {
                    counts.parked = 1;
                    counts.rejected = 1;
                }
                Choice::Answer { .. } | Choice::Cancel | Choice::Expire => counts.parked = 1,
                // A person said how it ended, so its end was not seen.
                Choice::Resolve(resolution) if !runs_again(resolution) => {
                    counts.ran = 0;
                    counts.failed = 0;
                    counts.unseen = 1;
                }
                Choice::Resolve(_)
                | Choice::CancelTurn
                | Choice::RaiseBudget { .. }
                | Choice::Resume => {}
            }
        }
        counts
    }
}

fn runs_again(resolution: &Resolution) -> bool {
    matches!(resolution, Resolution::NeverActed | Resolution::Retry)
}

impl Coverage {
    /// The counts of one tool, if it is known.
    pub fn tool(&self, name: &str) -> Option<&ToolCoverage> {
        self.0.get(name)
    }

    /// Each tool with its counts, in the order of their names.
    pub fn tools(&self) -> impl Iterator<Item = (&str, &ToolCoverage)> {
        self.0.iter().map(|(name, counts)| (name.as_str(), counts))
    }

    /// Whether no tool is known.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Notes that there is such a tool, whether or not it is ever called.
    pub fn list(&mut self, tool: &str) {
        self.add_to(tool, &ToolCoverage::default());
    }

    /// Takes `tool` off the list if nothing was counted of it.
    pub fn remove_if_unused(&mut self, tool: &str) {
        if self.tool(tool) == Some(&ToolCoverage::default()) {
            self.0.remove(tool);
        }
    }

    /// Adds another's counts.
    pub fn add(&mut self, other: &Self) {
        for (tool, counts) in other.tools() {
            self.add_to(tool, counts);
        }
    }

    /// Counts a run's calls and, if it is one of a sweep's, its crashes.
    pub fn add_run(&mut self, run: &RunResult) {
        self.add_calls(&run.record, &run.stubbed);
        for tool in run.sweep.iter().flat_map(|sweep| &sweep.tools) {
            self.add_crash(tool);
        }
    }

    /// Counts a run that was killed, or had its fault, in a call to `tool`.
    pub fn add_crash(&mut self, tool: &str) {
        let swept = ToolCoverage {
            swept: 1,
            ..ToolCoverage::default()
        };
        self.add_to(tool, &swept);
    }

    /// Counts a record's calls, and lists the tools that it names.
    fn add_calls(&mut self, record: &Record, stubbed: &[String]) {
        for tool in record.tools.iter().flatten() {
            self.list(tool);
        }
        let mut choices: Vec<_> = record.decisions.iter().collect();
        choices.sort_by_key(|decision| decision.call);
        for (position, call) in record.trajectory.calls.iter().enumerate() {
            let first = choices.partition_point(|decision| decision.call < Some(position));
            let its_own = choices[first..]
                .iter()
                .take_while(|decision| decision.call == Some(position))
                .map(|decision| &decision.choice);
            let mut counts = ToolCoverage::of_call(call, its_own);
            if stubbed.contains(&call.name) {
                counts.mark_stubbed();
            }
            // An invalid call counts for nothing, and its name may be no tool's.
            if counts != ToolCoverage::default() {
                self.add_to(&call.name, &counts);
            }
        }
    }

    /// Notes that what has been counted as the body of `tool` was a stub.
    pub fn mark_stubbed(&mut self, tool: &str) {
        if let Some(counts) = self.0.get_mut(tool) {
            counts.mark_stubbed();
        }
    }

    fn add_to(&mut self, tool: &str, counts: &ToolCoverage) {
        match self.0.get_mut(tool) {
            Some(so_far) => so_far.add(counts),
            None => {
                self.0.insert(tool.to_owned(), *counts);
            }
        }
    }
}
