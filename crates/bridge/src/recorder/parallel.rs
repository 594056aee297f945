//! Recording calls that run at the same time, so that thread scheduling does not change the record.

use std::collections::HashMap;

use dryturn_trajectory::{Call, Span};

use super::{Entry, Recorder};

/// The step that asked for some calls, and how many decisions had been made when they started.
type Batch = (usize, usize);

impl Recorder {
    /// The calls with which `entry` ran at the same time, if the program said that it might.
    fn batch_of(&self, entry: &Entry) -> Option<Batch> {
        let is_parallel = self.named.parallel.contains(&entry.call.name) && !entry.ids.is_empty();
        (is_parallel && entry.call.span.is_some())
            .then_some((entry.call.step, entry.decisions_before))
    }

    /// Gives the calls of each batch one span, from the first start to the last end. Which of them
    /// came first in this run says nothing about the next.
    pub(super) fn join_parallel_spans(&self, calls: &mut [Call]) {
        let mut batches: HashMap<Batch, Vec<&mut Call>> = HashMap::new();
        for (entry, call) in self.entries.iter().zip(calls) {
            if let Some(batch) = self.batch_of(entry) {
                batches.entry(batch).or_default().push(call);
            }
        }
        for calls in batches.into_values() {
            let spans = calls.iter().filter_map(|call| call.span);
            let span = spans.reduce(|one, other| Span {
                start: one.start.min(other.start),
                end: one.end.max(other.end),
            });
            let result_after_step = calls.iter().filter_map(|call| call.result_after_step).max();
            for call in calls {
                call.span = span;
                call.result_after_step = result_after_step;
            }
        }
    }

    /// How many calls to its tool come before the one at `position`, if it is one of a batch. There
    /// the model's order counts, and not that of arrival.
    pub(super) fn earlier_parallel_calls(&self, position: usize) -> Option<usize> {
        let own = &self.entries[position];
        let tool = &own.call.name;
        if !self.named.parallel.contains(tool) || own.ids.is_empty() {
            return None;
        }
        let is_due = |entry: &Entry| {
            let arguments = &entry.call.arguments;
            let gate = self.agent.gate();
            let cleared = gate.clear(tool, arguments, entry.review(), self.approved(tool));
            entry.reported_at.is_none() && cleared.is_ok()
        };
        let mut earlier = 0;
        for (other, entry) in self.entries.iter().enumerate() {
            if entry.call.name != *tool {
                continue;
            }
            let is_of_step = entry.call.step == own.call.step && !entry.ids.is_empty();
            let comes_before = if entry.ran_in.is_some() {
                let is_of_batch =
                    is_of_step && entry.decisions_before == self.record.decisions.len();
                !is_of_batch || other < position
            } else {
                is_of_step && other < position && is_due(entry)
            };
            earlier += usize::from(comes_before);
        }
        Some(earlier)
    }
}
