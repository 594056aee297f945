//! Calls at a route. They mostly come from inside the call that a model asked for and a person saw.

use dryturn_text::brief;
use dryturn_trajectory::{Call, CallStatus, Record};
use serde_json::Value;

use super::same_effect::is_same_effect;
use super::{Entry, Recorder, ToolRequest};

/// A call of our own loop, whose record is not the recorder's.
pub(super) struct LoopCall {
    /// Its position in the ledger.
    position: usize,
    /// Its arguments, if it was approved and has not ended.
    approved: Option<Value>,
}

/// An approved call that is under way.
struct OuterCall<'a> {
    position: usize,
    arguments: &'a Value,
}

impl Recorder {
    /// Whether a model has asked for a call to `tool`.
    pub(crate) fn was_asked_for(&self, tool: &str) -> bool {
        self.find_in_run(tool, |entry| !entry.ids.is_empty())
            .is_some()
    }

    /// Our own loop is about to run a call. Says whether it has done so before, as after a crash.
    pub(crate) fn note_loop_call(&mut self, position: usize, approved: Option<&Value>) -> bool {
        // Each is a step here, so that requests from inside two of them are never paired.
        self.step = position;
        let approved = approved.cloned();
        let last = self.loop_call.replace(LoopCall { position, approved });
        last.is_some_and(|last| last.position == position)
    }

    /// An approval ends with its call.
    pub(crate) fn note_end_of_loop_call(&mut self) {
        if let Some(call) = &mut self.loop_call {
            call.approved = None;
        }
    }

    /// Gives the routed call at `position` the approval of the call that it comes from, if that has
    /// one which is for this effect, and which no other call to this route has used.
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
        let mut approved = self.approved_outer_calls(request);
        approved.retain(|outer| self.covers(outer, request));
        let held = approved.iter().find(|outer| own == Some(outer.position));
        let unused = || approved.iter().find(|outer| !is_used(outer.position));
        let Some(outer) = held.or_else(unused).map(|outer| outer.position) else {
            return false;
        };
        self.entries[position].approved_within = Some(outer);
        true
    }

    /// What a failure adds when `request`, at a gated route, could take no approval.
    pub(super) fn why_no_outer_approval(&self, request: &ToolRequest<'_>) -> String {
        let approved = self.approved_outer_calls(request);
        match approved.first() {
            Some(outer) if !approved.iter().any(|it| self.covers(it, request)) => format!(
                "; the call around it was approved with {}, which does not show this effect; if \
                 the code derives these values, gate only the outer tool, and check the route's \
                 arguments with `tool_called`",
                brief(outer.arguments)
            ),
            _ => "; a gated route may be called once from inside an approved call, while no other \
                  call is under way"
                .to_owned(),
        }
    }

    fn covers(&self, outer: &OuterCall<'_>, request: &ToolRequest<'_>) -> bool {
        let rule = self.gating_pattern(request.tool);
        let sent = request.arguments.object();
        sent.is_ok_and(|sent| is_same_effect(outer.arguments, sent, rule))
    }

    /// The calls that `request` may come from, if all are approved. It does not say which is its own.
    fn approved_outer_calls(&self, request: &ToolRequest<'_>) -> Vec<OuterCall<'_>> {
        if let Some(call) = &self.loop_call {
            return match &call.approved {
                Some(arguments) => vec![OuterCall {
                    position: call.position,
                    arguments,
                }],
                None => Vec::new(),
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
            return Vec::new();
        }
        let outer_call = |position: usize| {
            let arguments = self.entries[position].call.arguments.object().ok()?;
            Some(OuterCall {
                position,
                arguments,
            })
        };
        under_way.into_iter().filter_map(outer_call).collect()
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
