//! Calls at a route. They mostly come from inside the call that a model asked for and a person saw.

use dryturn_trajectory::{Call, CallStatus, Record};

use super::{Entry, Recorder, ToolRequest};

/// A call of our own loop, whose record is not the recorder's.
#[derive(Clone, Copy)]
pub(crate) struct LoopCall {
    /// Its position in the ledger.
    pub(crate) position: usize,
    pub(crate) is_approved: bool,
}

/// What a failure adds when a gated route is called without an approval.
pub(super) const NEEDS_AN_APPROVED_CALL: &str = "; a gated route may be called once from inside \
                                                 an approved call, while no other call is under way";

impl Recorder {
    /// Whether a model has asked for a call to `tool`.
    pub(crate) fn was_asked_for(&self, tool: &str) -> bool {
        self.find_in_run(tool, |entry| !entry.ids.is_empty())
            .is_some()
    }

    /// Our own loop is about to run `call`. Says whether it has done so before, as after a crash.
    pub(crate) fn note_loop_call(&mut self, call: LoopCall) -> bool {
        // Each is a step here, so that requests from inside two of them are never paired.
        self.step = call.position;
        let last = self.loop_call.replace(call);
        last.is_some_and(|last| last.position == call.position)
    }

    /// Gives the routed call at `position` the approval of the call that it comes from, if that has
    /// one which no other call to this route has used.
    pub(super) fn take_outer_approval(
        &mut self,
        position: usize,
        request: &ToolRequest<'_>,
    ) -> bool {
        if !self.routes.has(request.tool) || self.entries[position].call.hold.is_some() {
            return false;
        }
        let own = self.entries[position].approved_within;
        let is_used = |outer: usize| {
            let user = self.find_in_run(request.tool, |it| it.approved_within == Some(outer));
            user.is_some_and(|user| user != position)
        };
        let approved = self.approved_outer_calls(request);
        let held = approved.iter().find(|outer| own == Some(**outer));
        let Some(&outer) = held.or_else(|| approved.iter().find(|outer| !is_used(**outer))) else {
            return false;
        };
        self.entries[position].approved_within = Some(outer);
        true
    }

    /// The calls that `request` may come from, if all are approved. It does not say which is its own.
    fn approved_outer_calls(&self, request: &ToolRequest<'_>) -> Vec<usize> {
        if let Some(call) = self.loop_call {
            return if call.is_approved {
                vec![call.position]
            } else {
                Vec::new()
            };
        }
        let mut under_way: Vec<usize> = (0..self.entries.len())
            .filter(|&position| self.is_under_way(&self.entries[position], request))
            .collect();
        // A call of an earlier step only waits for the sub-agent that took the later one.
        let step = |position: &usize| self.entries[*position].call.step;
        let last_step = under_way.iter().map(step).max();
        under_way.retain(|position| Some(step(position)) == last_step);
        if !under_way.iter().all(|&it| self.entries[it].is_approved()) {
            under_way.clear();
        }
        under_way
    }

    fn is_under_way(&self, entry: &Entry, request: &ToolRequest<'_>) -> bool {
        let call = &entry.call;
        if call.hosted || call.turn != request.arrival.turn || self.routes.has(&call.name) {
            return false;
        }
        if self.sees_executions_of(&call.name) {
            return entry.is_running && entry.ran_in == Some(request.launch);
        }
        // One that runs out of sight may be doing so until its model is shown the result.
        call.status != CallStatus::Invalid && entry.is_open(request.arrival)
    }

    /// Puts each routed call into the `record` of our own loop, after the call that was running.
    pub(crate) fn add_routed_calls(&self, record: &mut Record) {
        let mut routed = self.entries.iter().peekable();
        let mut calls: Vec<Call> = Vec::new();
        let mut new_positions = Vec::new();
        let mut rows = 0;
        for call in std::mem::take(&mut record.trajectory.calls) {
            // The ledger has no rows for the calls that a provider ran.
            rows += usize::from(!call.hosted);
            new_positions.push(calls.len());
            calls.push(call);
            while let Some(entry) = routed.next_if(|entry| entry.call.step < rows) {
                calls.push(self.routed_call(entry, calls.last()));
            }
        }
        for entry in routed {
            calls.push(self.routed_call(entry, calls.last()));
        }
        record.trajectory.calls = calls;
        for decision in &mut record.decisions {
            decision.call = decision.call.and_then(|it| new_positions.get(it).copied());
        }
    }

    fn routed_call(&self, entry: &Entry, previous: Option<&Call>) -> Call {
        let mut call = self.known_of(entry);
        call.turn = previous.map_or(0, |previous| previous.turn);
        call.step = previous.map_or(0, |previous| previous.step);
        // The loop's calls have no times that these could be held against.
        call.span = None;
        call
    }
}
