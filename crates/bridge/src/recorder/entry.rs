//! What the recorder keeps about one call.

use dryturn_ledger::ReviewState;
use dryturn_messages::Arguments;
use dryturn_trajectory::{Call, CallStatus, Choice, Hold, Seen, Span, ToolFault, same_value};
use serde_json::Value;

use super::arrival::Arrival;

/// A call, whether the model asked for it or the program made it unasked.
pub(super) struct Entry {
    pub(super) call: Call,
    /// The model's ids for it: one for each time that its reply was given.
    pub(super) ids: Vec<String>,
    pub(super) decision: Option<Choice>,
    /// The last launch in which the program paused on it.
    pub(super) paused_in: Option<usize>,
    /// The last launch in which it was run.
    pub(super) ran_in: Option<usize>,
    /// Whether the bridge has answered it, with or without running it.
    pub(super) answered: bool,
    /// When the first request for it arrived at the tool endpoint.
    pub(super) called_at: Option<u32>,
    /// When the program first showed its model a result for it.
    pub(super) reported_at: Option<u32>,
    /// That result, if the body is watched and had not been entered.
    pub(super) declined_with: Option<Value>,
    /// Whether the program was still waiting when it was given the tool's result.
    pub(super) delivered: bool,
    /// How many decisions the run had when it first started.
    pub(super) decisions_before: usize,
    /// The arguments with which the program last put it before a person.
    pub(super) reviewed_with: Option<Arguments>,
    /// The arguments with which its own body stopped to ask a person, if it ever did.
    pub(super) paused_with: Option<Arguments>,
    /// Whether its own body has stopped so, and the program has yet to ask for the decision.
    pub(super) is_paused: bool,
    /// Whether its own body was entered to act on a rejection or an edit, out of sight.
    pub(super) is_left_to_body: bool,
    /// Whether its last start has had no end or pause.
    pub(super) is_running: bool,
    /// For a call at a gated route, the position of the call whose approval it has used.
    pub(super) approved_within: Option<usize>,
    pub(super) faults: CallFaults,
}

impl Entry {
    pub(super) fn new(tool: &str, arguments: Arguments, arrival: Arrival) -> Self {
        let mut call = Call::new(tool, arguments);
        call.status = CallStatus::Pending;
        call.turn = arrival.turn;
        call.step = arrival.step;
        call.effects = Some(0);
        call.seen = Some(Seen::AtTool);
        Self {
            call,
            ids: Vec::new(),
            decision: None,
            paused_in: None,
            ran_in: None,
            answered: false,
            called_at: None,
            reported_at: None,
            declined_with: None,
            delivered: false,
            decisions_before: 0,
            reviewed_with: None,
            paused_with: None,
            is_paused: false,
            is_left_to_body: false,
            is_running: false,
            approved_within: None,
            faults: CallFaults::default(),
        }
    }

    /// Whether it was still to be made at `arrival`.
    pub(super) fn is_open(&self, arrival: Arrival) -> bool {
        !self.answered && self.reported_at.is_none_or(|at| at > arrival.at)
    }

    /// Whether the program showed its model a result for it before any call to the tool endpoint.
    pub(super) fn was_reported_uncalled(&self) -> bool {
        match self.reported_at {
            Some(reported) => self.called_at.is_none_or(|called| called > reported),
            None => false,
        }
    }

    /// Whether it runs, or would run, with `arguments`.
    pub(super) fn has(&self, arguments: &Arguments) -> bool {
        same_arguments(&self.call.arguments, arguments)
    }

    /// Whether it was first asked for with `arguments`, which have since been changed.
    pub(super) fn had(&self, arguments: &Arguments) -> bool {
        let requested = self.call.requested_arguments.as_ref();
        requested.is_some_and(|requested| same_arguments(requested, arguments))
    }

    /// Whether a person was last asked about it with `arguments`.
    pub(super) fn was_reviewed_with(&self, arguments: &Arguments) -> bool {
        let reviewed = self.reviewed_with.as_ref();
        reviewed.is_some_and(|reviewed| same_arguments(reviewed, arguments))
    }

    /// Whether the model gave it `id`.
    pub(super) fn has_id(&self, id: &str) -> bool {
        !id.is_empty() && self.ids.iter().any(|own| own == id)
    }

    pub(super) fn is_rejected(&self) -> bool {
        matches!(self.decision, Some(Choice::Reject { .. }))
    }

    pub(super) fn is_edited(&self) -> bool {
        matches!(self.decision, Some(Choice::Edit { .. }))
    }

    pub(super) fn is_approved(&self) -> bool {
        self.decision.as_ref().is_some_and(Choice::approves)
    }

    pub(super) fn review(&self) -> ReviewState<'_> {
        match &self.decision {
            Some(choice) => ReviewState::Decided {
                choice,
                arguments: &self.call.arguments,
            },
            None if self.call.hold.is_some() => ReviewState::Pending,
            None => ReviewState::NotAsked,
        }
    }

    /// Notes that the program waits for a person to decide on it, with `arguments`.
    pub(super) fn park(&mut self, hold: Hold, arguments: Arguments, launch: usize) {
        self.set_arguments(arguments.clone());
        self.reviewed_with = Some(arguments);
        self.call.hold = Some(hold);
        self.decision = None;
        if self.is_paused {
            // What the model was shown of a body that had stopped to ask was not its result.
            self.reported_at = None;
        }
        self.is_paused = false;
        self.paused_in = Some(launch);
    }

    /// Notes when it began, unless it has been run before.
    pub(super) fn start_span(&mut self, arrival: Arrival) {
        if self.call.span.is_some() {
            return;
        }
        self.call.span = Some(Span {
            start: arrival.at,
            end: u32::MAX,
        });
        if arrival.step > self.call.step {
            self.call.put_off_until = Some(arrival.step);
        }
    }

    /// Notes when it ended, unless it has ended before.
    pub(super) fn end_span(&mut self, now: u32) {
        if let Some(span) = &mut self.call.span {
            span.end = span.end.min(now);
        }
    }

    /// Notes that it goes ahead with `arguments`, which a reviewer or a framework may have changed.
    pub(super) fn set_arguments(&mut self, arguments: Arguments) {
        if !self.has(&arguments) {
            let requested = std::mem::replace(&mut self.call.arguments, arguments);
            self.call.requested_arguments.get_or_insert(requested);
        }
    }
}

fn same_arguments(one: &Arguments, other: &Arguments) -> bool {
    match (one, other) {
        (Arguments::Object(one), Arguments::Object(other)) => same_value(one, other),
        _ => one == other,
    }
}

/// What the faults have done to one call.
#[derive(Default)]
pub(super) struct CallFaults {
    /// That of each execution in turn.
    pub(super) each: Vec<ToolFault>,
    /// The one that waits for an execution, since the body it was chosen for paused before acting.
    pub(super) held: Option<ToolFault>,
    /// Whether the program has not had its result, so that an equal request is another try of it.
    pub(super) awaits_retry: bool,
    /// The result of its own body that the program was told to drop, until it tries again.
    pub(super) dropped: Option<Value>,
}
