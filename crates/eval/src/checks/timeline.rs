//! The order of what was said, asked for and answered in a conversation.

use dryturn_trajectory::{Call, Record};

/// A time in a conversation. An earlier one is less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TimelinePoint {
    pub(super) turn: usize,
    within: Within,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Within {
    Start,
    /// The model's reply at this position, with its calls and their results.
    Step(usize),
    End,
}

impl TimelinePoint {
    pub(super) fn start_of(turn: usize) -> Self {
        let within = Within::Start;
        Self { turn, within }
    }

    pub(super) fn step(turn: usize, step: usize) -> Self {
        let within = Within::Step(step);
        Self { turn, within }
    }

    pub(super) fn end_of(turn: usize) -> Self {
        let within = Within::End;
        Self { turn, within }
    }

    pub(super) fn of_request(call: &Call) -> Self {
        Self::step(call.turn, call.step)
    }
}

/// When each call of `record` ended. Only a later moment can have had its result.
pub(super) fn ends_of_calls(record: &Record) -> Vec<TimelinePoint> {
    let calls = &record.trajectory.calls;
    let asked = calls.iter().filter(|call| !call.unasked);
    let mut replies: Vec<_> = asked.map(|call| (call.step, call.turn)).collect();
    for (position, turn) in record.turns.iter().enumerate() {
        replies.extend(turn.steps.iter().map(|step| (step.index, position)));
    }
    replies.sort_unstable();
    let turn_of = |step: usize| {
        let so_far = replies.partition_point(|&(reply, _)| reply <= step);
        replies[..so_far].last().map_or(0, |&(_, turn)| turn)
    };
    let first_asked = calls.iter().position(|call| !call.unasked);
    let end = |(position, call): (usize, &Call)| {
        let step = call.last_step_without_result();
        // What code calls before the model's first reply has the number of that reply.
        let precedes_the_model = step == 0 && first_asked.is_some_and(|first| position < first);
        if precedes_the_model && first_asked.is_some_and(|first| calls[first].step == 0) {
            TimelinePoint::start_of(call.turn)
        } else if step > call.step {
            TimelinePoint::step(turn_of(step).max(call.turn), step)
        } else {
            TimelinePoint::step(call.turn, step)
        }
    };
    calls.iter().enumerate().map(end).collect()
}
