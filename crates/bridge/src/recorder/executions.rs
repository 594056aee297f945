//! Pairing each request to the tool endpoint with a recorded call, and noting what came of it.

use dryturn_agent::{Cleared, Effect, Refusal};
use dryturn_ledger::Objection;
use dryturn_messages::Arguments;
use dryturn_text::brief;
use dryturn_trajectory::CallStatus;
use serde_json::Value;

use super::{Entry, Recorder};
use crate::findings::Breach;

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

impl Recorder {
    /// Takes a request to the gate. If it may run, this gives the position of its call as well.
    pub(crate) fn admit(
        &mut self,
        tool: &str,
        arguments: Arguments,
        launch: usize,
    ) -> Result<(usize, Cleared), Refused> {
        let position = match self.pair(tool, &arguments, launch) {
            Some(position) => position,
            None => self.add(tool, arguments.clone()),
        };
        let review = self.entries[position].review();
        let approved = self
            .entries
            .iter()
            .filter(|entry| entry.call.name == tool && entry.is_approved())
            .filter_map(|entry| entry.call.arguments.object().ok());
        match self.agent.gate().clear(tool, &arguments, review, approved) {
            Ok(cleared) => {
                self.entries[position].set_arguments(arguments);
                Ok((position, cleared))
            }
            Err(cause) => {
                let message = match &cause {
                    Refusal::NoSuchTool(why) | Refusal::InvalidArguments(why) => {
                        self.note_invalid(position, arguments, why);
                        why.clone()
                    }
                    Refusal::Forbidden(objection) => {
                        self.note_forbidden(position, &arguments, *objection)
                    }
                };
                Err(Refused { cause, message })
            }
        }
    }

    /// The position of the recorded call that a request is most likely for.
    fn pair(&self, tool: &str, arguments: &Arguments, launch: usize) -> Option<usize> {
        let unanswered = |entry: &Entry| !entry.answered;
        let equal = |entry: &Entry| unanswered(entry) && entry.has(arguments);
        // An approved call may be run in a later step than the one that asked for it.
        let approved =
            |entry: &Entry| entry.call.name == tool && entry.is_approved() && equal(entry);
        let not_rejected =
            |entry: &Entry| entry.call.status != CallStatus::Rejected && equal(entry);
        // To run a call again after a crash is a second execution of it. Within one launch it is
        // another call.
        let ran_before_crash =
            |entry: &Entry| entry.ran_in.is_some_and(|ran| ran < launch) && entry.has(arguments);
        self.entries
            .iter()
            .position(approved)
            .or_else(|| self.find(tool, not_rejected))
            .or_else(|| self.find(tool, ran_before_crash))
            .or_else(|| self.find(tool, equal))
            .or_else(|| self.find(tool, unanswered))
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
        arguments: &Arguments,
        objection: Objection,
    ) -> String {
        let entry = &mut self.entries[position];
        entry.answered = true;
        let call = &entry.call;
        let how = match objection {
            Objection::NotApproved => "without an approval",
            Objection::ApprovalUsed => "again, on an approval that it had used",
            Objection::Rejected => "after it was rejected",
            Objection::OtherArguments => {
                &format!("though the approval was for {}", brief(&call.arguments))
            }
        };
        let happened = format!(
            "the agent called {} {} {how}, and was refused",
            call.name,
            brief(arguments)
        );
        self.note_breach(Breach {
            expected: "a gated call to run only as it was approved",
            happened: happened.clone(),
        });
        happened
    }

    /// The tool is about to run. Until it ends, it is in doubt and counts as having acted.
    pub(crate) fn note_start(&mut self, position: usize, launch: usize) {
        let entry = &mut self.entries[position];
        entry.answered = true;
        entry.ran_in = Some(launch);
        entry.call.status = CallStatus::InDoubt;
        if let Some(effects) = &mut entry.call.effects {
            *effects += 1;
        }
    }

    pub(crate) fn note_end(&mut self, position: usize, execution: Execution) {
        let call = &mut self.entries[position].call;
        call.status = execution.status;
        call.result = Some(execution.result);
        if let Some(effects) = &mut call.effects {
            // The ledger's count takes the place of the one that `note_start` assumed.
            *effects = *effects - 1 + execution.effects;
            let tool = self.agent.gate().tool(&call.name);
            if tool.is_some_and(|tool| tool.policy().effect == Effect::Idempotent) {
                *effects = (*effects).min(1);
            }
        }
    }

    /// A request had an idempotency key that was used before. If it is for a call of its own, that
    /// call never ran.
    pub(crate) fn note_repeated_key(&mut self, tool: &str, arguments: &Arguments) {
        let retried = self.find(tool, |entry| entry.answered && entry.has(arguments));
        if retried.is_none()
            && let Some(position) = self.find(tool, |entry| !entry.answered && entry.has(arguments))
        {
            self.entries[position].answered = true;
        }
    }
}
