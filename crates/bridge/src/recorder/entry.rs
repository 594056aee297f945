//! What the recorder keeps about one call.

use dryturn_ledger::ReviewState;
use dryturn_messages::Arguments;
use dryturn_trajectory::{Call, CallStatus, Choice, Seen, Span, same_value};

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
    /// Whether the program was still waiting when it was given the tool's result.
    pub(super) delivered: bool,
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
            delivered: false,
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
