//! The faults that are injected in executions, and the retries that follow them.

use dryturn_agent::{Starting, UNAVAILABLE};
use dryturn_messages::{ToolResult, json_text, parse_json};
use dryturn_trajectory::{CallStatus, ToolFault};
use serde_json::Value;

use super::{Execution, Recorder, ToolRequest};
use crate::findings::Fault;

impl Recorder {
    /// The fault for the next execution of the call at `position`.
    pub(crate) fn next_fault(&mut self, position: usize) -> ToolFault {
        let entry = &mut self.entries[position];
        let call = &entry.call;
        let arguments = call.arguments.object().unwrap_or(&Value::Null);
        let starting = Starting::new(&call.name, arguments, entry.ids.first().map(String::as_str));
        let choose = || self.agent.gate().fault_for(starting);
        entry.faults.held.take().unwrap_or_else(choose)
    }

    /// Keeps `fault` for the next execution of the call at `position`.
    pub(super) fn hold_fault(&mut self, position: usize, fault: ToolFault) {
        self.entries[position].faults.held = Some(fault);
    }

    /// An execution with `fault` has ended.
    pub(crate) fn note_execution_fault(&mut self, position: usize, fault: ToolFault) {
        let entry = &mut self.entries[position];
        entry.faults.each.push(fault);
        entry.faults.awaits_retry = fault != ToolFault::Ok;
        entry.faults.dropped = None;
        let began = entry.called_at;
        if fault != ToolFault::LoseResult || self.routes.has(&entry.call.name) {
            return;
        }
        // Another try of it repeats the requests that it made at routes.
        for inner in &mut self.entries[position..] {
            if self.routes.has(&inner.call.name) && inner.called_at > began {
                inner.faults.awaits_retry = true;
            }
        }
    }

    /// Puts an execution on record that `fault` keeps from acting.
    pub(crate) fn note_kept_from_acting(
        &mut self,
        position: usize,
        request: &ToolRequest<'_>,
        fault: ToolFault,
    ) {
        let (status, result) = match fault {
            ToolFault::Hang => (CallStatus::InDoubt, Value::Null),
            _ => (CallStatus::Failed, UNAVAILABLE.into()),
        };
        let execution = Execution {
            status,
            result,
            effects: 0,
        };
        self.note_start(position, request);
        self.note_end(position, execution);
        self.note_execution_fault(position, fault);
        if fault == ToolFault::Fail {
            self.note_delivery(position, request.arrival);
        }
    }

    /// The program has been told to drop the result of its own body.
    pub(crate) fn note_dropped_result(&mut self, position: usize) {
        let entry = &mut self.entries[position];
        if entry.call.status == CallStatus::Ran {
            entry.faults.dropped.clone_from(&entry.call.result);
        }
    }

    /// A program that shows its model a result which it was told to drop has not had the fault.
    pub(super) fn require_dropped(&mut self, position: usize, shown: &ToolResult) {
        let entry = &mut self.entries[position];
        let Some(dropped) = entry.faults.dropped.take() else {
            return;
        };
        let text = json_text(&shown.content);
        if text == json_text(&dropped) || parse_json(&text).is_ok_and(|read| read == dropped) {
            let tool = entry.call.name.clone();
            self.note_fault(Fault::ResultNotLost { tool });
        }
    }

    /// Whether any execution has had a fault.
    pub(crate) fn has_injected_a_tool_fault(&self) -> bool {
        let mut faults = self.entries.iter().flat_map(|entry| &entry.faults.each);
        faults.any(|fault| *fault != ToolFault::Ok)
    }

    /// Whether an execution of `tool` has lost its result, so that the next may be a repeat.
    pub(super) fn has_lost_a_result(&self, tool: &str) -> bool {
        let lost = self.find_in_run(tool, |it| it.faults.each.contains(&ToolFault::LoseResult));
        lost.is_some()
    }
}
