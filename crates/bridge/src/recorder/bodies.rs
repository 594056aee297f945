//! The executions of the program's own tools, from the report of each start to that of its end.

use dryturn_agent::Refusal;
use dryturn_ledger::{Objection, ReviewState};
use dryturn_text::brief;
use dryturn_trajectory::{Call, CallStatus, ToolFault};
use serde_json::Value;

use super::executions::GATE_RULE;
use super::side_effects::SideEffects;
use super::{Arrival, Execution, Recorder, Refused, ToolRequest};
use crate::findings::Breach;

/// A call whose own body may be entered.
pub(crate) struct Admitted {
    pub(crate) position: usize,
    /// Why it must pause before it acts, if it must.
    objection: Option<Objection>,
}

impl Admitted {
    /// Whether it has every approval that it needs.
    pub(crate) fn is_free_to_act(&self) -> bool {
        self.objection.is_none()
    }
}

/// A body that has been let run, and has not been heard of since.
pub(crate) struct OpenBody {
    pub(crate) tool: String,
    pub(crate) arguments: Value,
    pub(crate) position: usize,
    pub(crate) arrival: Arrival,
    pub(crate) side_effects: SideEffects,
    pub(crate) fault: ToolFault,
    pub(super) launch: usize,
    /// Completes the sentence "the agent ran it …", if it is not free to act.
    how_forbidden: Option<String>,
    /// The call as it was, to which a pause takes it back.
    before: Before,
}

struct Before {
    call: Call,
    ran_in: Option<usize>,
    is_left_to_body: bool,
}

impl OpenBody {
    /// The rule that it breaks by not pausing, if it was not free to act.
    fn breach(&self) -> Option<Breach> {
        let how = self.how_forbidden.as_ref()?;
        let arguments = brief(&self.arguments);
        Some(Breach {
            expected: GATE_RULE,
            happened: format!("the agent ran {} {arguments} {how}", self.tool),
        })
    }
}

impl Recorder {
    /// Takes the start of an own body to the gate. A body may hold its own gate, so one that lacks
    /// an approval is let in, and so is one that has paused and comes back for the decision.
    pub(crate) fn admit_own(&mut self, request: &ToolRequest<'_>) -> Result<Admitted, Refused> {
        let position = self.place(request);
        let admitted = |objection| Admitted {
            position,
            objection,
        };
        if self.comes_back_for_decision(position, request) {
            return Ok(admitted(None));
        }
        let ToolRequest { tool, .. } = *request;
        let review = self.review_for(position, request);
        let is_decided = matches!(review, ReviewState::Decided { .. });
        let gate = self.agent.gate();
        let arguments = self.as_gated(request, review);
        let objection = match gate.clear_own(tool, &arguments, review, self.approved(tool)) {
            Ok(()) => None,
            Err(Refusal::Forbidden(objection)) if !is_decided => Some(objection),
            Err(cause) => return Err(self.refuse(position, request, cause)),
        };
        self.entries[position].set_arguments(request.arguments.clone());
        Ok(admitted(objection))
    }

    /// Whether `request` enters a body as before its pause, to be told of a rejection or an edit.
    /// What the body then does cannot be seen.
    fn comes_back_for_decision(&self, position: usize, request: &ToolRequest<'_>) -> bool {
        let entry = &self.entries[position];
        let is_as_before = entry.paused_with.as_ref() == Some(&request.arguments);
        let is_as_approved = entry.is_approved() && self.runs_with(entry, &request.arguments);
        let is_edited = entry.is_edited() && !is_as_approved;
        is_as_before && (entry.is_rejected() || is_edited)
    }

    /// The body is about to run. Gives the number under which its end is to be reported.
    pub(crate) fn start_body(
        &mut self,
        admitted: Admitted,
        request: &ToolRequest<'_>,
        arguments: Value,
        tables: Option<u64>,
        fault: ToolFault,
    ) -> usize {
        let position = admitted.position;
        let is_left_to_body = self.comes_back_for_decision(position, request);
        let entry = &mut self.entries[position];
        let before = Before {
            call: entry.call.clone(),
            ran_in: entry.ran_in,
            is_left_to_body: entry.is_left_to_body,
        };
        entry.is_left_to_body |= is_left_to_body;
        let ran_before_crash = before.call.status == CallStatus::Ran
            && before.ran_in.is_some_and(|launch| launch < request.launch);
        let is_repeat = ran_before_crash || entry.faults.each.contains(&ToolFault::LoseResult);
        let side_effects = self.watch_side_effects(request.launch, is_repeat, tables);
        let how_forbidden = admitted
            .objection
            .map(|objection| self.how_forbidden(objection, &before.call, &request.arguments));
        self.note_start(position, request);
        self.bodies.push(Some(OpenBody {
            tool: request.tool.to_owned(),
            arguments,
            position,
            arrival: request.arrival,
            launch: request.launch,
            side_effects,
            fault,
            how_forbidden,
            before,
        }));
        self.bodies.len() - 1
    }

    /// The body whose start was given `number`, which has now stopped.
    pub(crate) fn take_body(&mut self, number: usize, launch: usize) -> Result<OpenBody, String> {
        let Some(slot) = self.bodies.get_mut(number) else {
            return Err(format!("no /start was given the number {number}"));
        };
        slot.take_if(|body| body.launch == launch)
            .ok_or_else(|| format!("call {number} has ended already"))
    }

    pub(crate) fn end_body(&mut self, body: &OpenBody, outcome: Result<Value, String>) {
        if let Some(breach) = body.breach() {
            self.note_breach(breach);
        }
        let (status, result) = match outcome {
            Ok(result) => (CallStatus::Ran, result),
            Err(error) => (CallStatus::Failed, error.into()),
        };
        let execution = Execution {
            status,
            result,
            effects: 1,
        };
        let call = &mut self.entries[body.position].call;
        if body.before.call.result.is_none() && self.step > body.arrival.step {
            // The steps that a sub-agent took inside it did not have its result.
            call.result_after_step = Some(self.step);
        }
        self.note_end(body.position, execution);
        // One that was let in only to pause has acted, whatever was meant for it.
        let fault = if body.fault.lets_it_act() {
            body.fault
        } else {
            ToolFault::Ok
        };
        self.note_execution_fault(body.position, fault);
    }

    /// The body has stopped at a gate of its own, so this was no execution, unless it is seen to have
    /// acted. `tables` gives a digest of the team's tables.
    pub(crate) fn pause_body(&mut self, body: OpenBody, tables: impl FnOnce() -> Option<u64>) {
        if let Some(mut breach) = body.breach()
            && let Some(action) = body.side_effects.action(tables)
        {
            breach.happened += &format!(": it {action} before it paused to ask");
            self.note_breach(breach);
        }
        self.hold_fault(body.position, body.fault);
        let Before {
            call,
            ran_in,
            is_left_to_body,
        } = body.before;
        let entry = &mut self.entries[body.position];
        if entry.call.status == CallStatus::InDoubt {
            entry.call.status = call.status;
        }
        entry.call.effects = call.effects;
        entry.call.span = call.span;
        entry.call.put_off_until = call.put_off_until;
        entry.ran_in = ran_in;
        entry.answered = ran_in.is_some();
        entry.is_left_to_body = is_left_to_body;
        entry.is_running = false;
        entry.is_paused = true;
        entry.paused_with = Some(body.arguments.into());
    }

    /// Whether `launch` has started a body that has not stopped.
    pub(crate) fn has_open_body(&self, launch: usize) -> bool {
        self.bodies
            .iter()
            .flatten()
            .any(|body| body.launch == launch)
    }

    /// A breach for each body that started unapproved and has neither ended nor paused. One that a
    /// crash cut short may have been about to pause.
    pub(super) fn breaches_of_open_bodies(&self) -> impl Iterator<Item = Breach> {
        let open = self.bodies.iter().flatten();
        open.filter(|body| Some(body.launch) >= self.named.launch)
            .filter_map(OpenBody::breach)
    }
}
