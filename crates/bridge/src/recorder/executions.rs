//! What came of each request to the tool endpoint.

use dryturn_agent::{Cleared, Effect, Refusal};
use dryturn_ledger::{Objection, ReviewState};
use dryturn_messages::Arguments;
use dryturn_text::brief;
use dryturn_trajectory::{Call, CallStatus, Choice};
use serde_json::Value;

use super::{Arrival, Entry, Recorder, ToolRequest};
use crate::findings::{Breach, STUB_REMOVES_GATE};
use crate::kill_point::Occasion;

/// What the ledger holds of one execution.
pub(crate) struct Execution {
    pub(crate) status: CallStatus,
    pub(crate) result: Value,
    pub(crate) effects: usize,
}

/// A request that the gate refused.
pub(crate) struct Refused {
    pub(crate) cause: Refusal,
    /// What the program is told.
    pub(crate) message: String,
}

/// What the rule of approval asks for.
pub(super) const GATE_RULE: &str = "a gated call to run only as it was approved";

impl Recorder {
    /// Completes the sentence "the agent called the tool with `arguments` …".
    pub(super) fn how_forbidden(
        &self,
        objection: Objection,
        call: &Call,
        arguments: &Arguments,
    ) -> String {
        match objection {
            Objection::NotApproved => match self.missing_gated_field(&call.name, arguments) {
                Some(field) => {
                    format!("without an approval (the rule gates any call that lacks `{field}`)")
                }
                None => "without an approval".to_owned(),
            },
            Objection::ApprovalUsed => "again, on an approval that it had used".to_owned(),
            Objection::Rejected => "after it was rejected".to_owned(),
            Objection::OtherArguments => {
                format!("though the approval was for {}", brief(&call.arguments))
            }
        }
    }

    /// Takes a request to the gate. If it may run, this gives the position of its call as well.
    pub(crate) fn admit(&mut self, request: &ToolRequest<'_>) -> Result<(usize, Cleared), Refused> {
        let position = self.place(request);
        let mut verdict = self.clear(request, self.review_for(position, request));
        if matches!(verdict, Err(Refusal::Forbidden(Objection::NotApproved)))
            && self.take_outer_approval(position, request)
        {
            let approved = ReviewState::Decided {
                choice: &Choice::Approve,
                arguments: &request.arguments,
            };
            verdict = self.clear(request, approved);
        }
        let mut cleared = match verdict {
            Ok(cleared) => cleared.numbered(position),
            Err(cause) => return Err(self.refuse(position, request, cause)),
        };
        if let Some(earlier) = self.earlier_parallel_calls(position) {
            cleared = cleared.after_calls(earlier);
        }
        self.entries[position].set_arguments(request.arguments.clone());
        Ok((position, cleared))
    }

    fn clear(
        &self,
        request: &ToolRequest<'_>,
        review: ReviewState<'_>,
    ) -> Result<Cleared, Refusal> {
        let ToolRequest { tool, .. } = *request;
        let gate = self.agent.gate();
        let arguments = self.as_gated(request, review);
        gate.clear(tool, &arguments, review, self.approved(tool))
    }

    /// The position of the call that `request` is for, which is added if it is not on record.
    pub(super) fn place(&mut self, request: &ToolRequest<'_>) -> usize {
        let ToolRequest { tool, arrival, .. } = *request;
        let position = match self.pair(request) {
            Some(position) => position,
            None => self.add(tool, request.arguments.clone(), arrival),
        };
        self.entries[position].called_at.get_or_insert(arrival.at);
        self.note_agent(position, request.agent);
        position
    }

    /// The review of the call at `position`. A decision also covers what a framework makes of the
    /// arguments that were decided on.
    pub(super) fn review_for<'a>(
        &'a self,
        position: usize,
        request: &'a ToolRequest<'_>,
    ) -> ReviewState<'a> {
        let entry = &self.entries[position];
        match entry.review() {
            ReviewState::Decided { choice, .. } if self.runs_with(entry, &request.arguments) => {
                let arguments = &request.arguments;
                ReviewState::Decided { choice, arguments }
            }
            review => review,
        }
    }

    /// The arguments of each call to `tool` that has been approved.
    pub(super) fn approved(&self, tool: &str) -> impl Iterator<Item = &Value> + Clone {
        self.entries
            .iter()
            .filter(move |entry| entry.call.name == tool && entry.is_approved())
            .filter_map(|entry| entry.call.arguments.object().ok())
    }

    /// Puts it on record that the gate refused `request`.
    pub(super) fn refuse(
        &mut self,
        position: usize,
        request: &ToolRequest<'_>,
        cause: Refusal,
    ) -> Refused {
        let message = match &cause {
            Refusal::NoSuchTool(why) | Refusal::InvalidArguments(why) => {
                self.note_invalid(position, request.arguments.clone(), why);
                why.clone()
            }
            Refusal::Forbidden(objection) => self.note_forbidden(position, request, *objection),
        };
        Refused { cause, message }
    }

    /// What tells the call at `position` from the others, in any run of the same script.
    pub(crate) fn occasion(&self, position: usize) -> Occasion {
        let entry = &self.entries[position];
        match entry.ids.first() {
            Some(id) => Occasion::Asked(id.clone()),
            None => Occasion::Unasked(entry.call.arguments.to_string()),
        }
    }

    /// A call that has been decided keeps the arguments and the status that the decision gave it.
    fn note_invalid(&mut self, position: usize, arguments: Arguments, why: &str) {
        let entry = &mut self.entries[position];
        if entry.decision.is_none() {
            entry.set_arguments(arguments);
            entry.answered = true;
            entry.call.status = CallStatus::Invalid;
            entry.call.result = Some(why.into());
        }
    }

    /// Notes that the program broke a rule of approval, and says how.
    fn note_forbidden(
        &mut self,
        position: usize,
        request: &ToolRequest<'_>,
        objection: Objection,
    ) -> String {
        let arguments = &request.arguments;
        self.entries[position].answered = true;
        let call = &self.entries[position].call;
        let mut happened = format!(
            "the agent called {} {} {}, and was refused",
            call.name,
            brief(arguments),
            self.how_forbidden(objection, call, arguments)
        );
        if objection == Objection::NotApproved && self.is_named(&call.name) {
            happened += STUB_REMOVES_GATE;
        } else if objection == Objection::NotApproved && self.routes.has(&call.name) {
            happened += &self.why_no_outer_approval(request);
        }
        self.note_breach(Breach {
            expected: GATE_RULE,
            happened: happened.clone(),
        });
        happened
    }

    /// The tool is about to run. Until it ends, it is in doubt and counts as having acted.
    pub(crate) fn note_start(&mut self, position: usize, request: &ToolRequest<'_>) {
        let entry = &mut self.entries[position];
        entry.answered = true;
        entry.ran_in = Some(request.launch);
        entry.is_running = true;
        entry.faults.awaits_retry = false;
        entry.is_paused = false;
        if entry.call.span.is_none() {
            entry.decisions_before = self.record.decisions.len();
        }
        entry.start_span(request.arrival);
        entry.call.status = CallStatus::InDoubt;
        if let Some(effects) = &mut entry.call.effects {
            *effects += 1;
        }
    }

    pub(crate) fn note_end(&mut self, position: usize, execution: Execution) {
        let now = self.tick();
        let entry = &mut self.entries[position];
        entry.end_span(now);
        entry.is_running = false;
        let call = &mut entry.call;
        call.status = execution.status;
        call.result = Some(execution.result);
        if let Some(effects) = &mut call.effects {
            // The ledger's count takes the place of the one that `note_start` assumed.
            *effects = *effects - 1 + execution.effects;
            let tool = self.agent.gate().described(&call.name);
            if tool.is_some_and(|tool| tool.policy().effect == Effect::Idempotent) {
                *effects = (*effects).min(1);
            }
        }
    }

    /// The call's result is being sent to a caller that has not hung up. It comes too late if the
    /// program has answered, or has told its model of some other result since `arrival`.
    pub(crate) fn note_delivery(&mut self, position: usize, arrival: Arrival) {
        let entry = &mut self.entries[position];
        let gave_up = entry.reported_at.is_some_and(|at| at > arrival.at);
        if !gave_up && !self.has_answered {
            entry.delivered = true;
        }
    }

    /// `request` has the idempotency key of the call at `first`, and so runs nothing. If it is for a
    /// call of its own, that call never ran.
    pub(crate) fn note_repeated_key(&mut self, first: usize, request: &ToolRequest<'_>) {
        let ToolRequest { tool, arrival, .. } = *request;
        let first = &self.entries[first];
        let may_be_a_retry = first.call.turn == arrival.turn && first.call.step == arrival.step;
        let is_uncalled = |entry: &Entry| entry.is_open(arrival) && entry.called_at.is_none();
        let is_equal = |entry: &Entry| is_uncalled(entry) && entry.has(&request.arguments);
        let mut own = self.find_in_step(tool, arrival, is_equal);
        if own.is_none() && !may_be_a_retry {
            own = self.find_in_step(tool, arrival, is_uncalled);
        }
        if let Some(position) = own {
            self.entries[position].called_at = Some(arrival.at);
        }
    }

    /// `request` has the idempotency key of the call at `first`, but other arguments. Says so.
    pub(crate) fn note_misused_key(&mut self, first: usize, request: &ToolRequest<'_>) -> String {
        self.note_repeated_key(first, request);
        let happened = format!(
            "the agent called {} {} with the key that it had used for {}, and was refused",
            request.tool,
            brief(&request.arguments),
            brief(&self.entries[first].call.arguments)
        );
        self.note_breach(Breach {
            expected: "each idempotency key to stand for one call",
            happened: happened.clone(),
        });
        happened
    }

    /// Whether the call at `position` ran with `arguments`.
    pub(crate) fn ran_with(&self, position: usize, arguments: &Arguments) -> bool {
        self.entries[position].has(arguments)
    }
}
