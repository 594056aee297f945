//! The points around one commit of the ledger, in the user's words.

use dryturn_ledger::{Change, Effect, Ending, Invocation, InvocationState};
use dryturn_messages::json_text;
use dryturn_text::listed;
use dryturn_trajectory::{Resolution, TurnState};

use super::point::{OpenCall, Point, Recovery, Truth};

/// The points before and after a commit and, for a transactional tool, the one inside it.
pub(super) struct CommitPoints {
    pub(super) before: Point,
    pub(super) inside: Option<Point>,
    pub(super) after: Point,
}

impl CommitPoints {
    /// The points of `change`, which follows one made by the worker `last_holder`. There are none
    /// for a renewal of the lease, since the number of those depends on the time that things take.
    pub(super) fn of(change: &Change, last_holder: Option<&str>) -> Option<Self> {
        let mut calls = change.invocations.iter();
        if let Some(call) = calls.find(|call| call.state == InvocationState::Started) {
            return Some(Self::of_start(change, call));
        }
        if let Some(call) = finished_call(change) {
            return Some(Self::of_result(call));
        }
        let event = event(change, last_holder)?;
        Some(Self {
            before: before(change, &event),
            inside: None,
            after: Point::between_calls(format!("after {event}")),
        })
    }

    fn of_start(change: &Change, call: &Invocation) -> Self {
        let tool = &call.call.name;
        let before = before(change, &format!("{tool} started"));
        if call.effect == Effect::Transactional {
            let words = format!("after {tool} acted, before its transaction committed");
            let inside = Some(during(call, words, true, None));
            let after = Point::between_calls(format!("after {tool} committed with its result"));
            return Self {
                before,
                inside,
                after,
            };
        }
        let words = format!("after {tool} was marked as started, before it acted");
        let after = during(call, words, false, Some(Resolution::NeverActed));
        Self {
            before,
            inside: None,
            after,
        }
    }

    fn of_result(call: &Invocation) -> Self {
        let tool = &call.call.name;
        let result = call.result.clone().unwrap_or_default();
        let resolution = match last_ending(call) {
            Some(Ending::Returned) => Some(Resolution::Ran { result }),
            Some(Ending::Failed) => Some(Resolution::Failed {
                error: json_text(&result).into_owned(),
            }),
            // Not even the tool knew.
            _ => None,
        };
        let words = format!("after {tool} acted, before its result was stored");
        Self {
            before: during(call, words, true, resolution),
            inside: None,
            after: Point::between_calls(format!("after the result of {tool} was stored")),
        }
    }
}

/// The point before `change`, which stores `event`. What is lost first there is a model's reply.
fn before(change: &Change, event: &str) -> Point {
    let Some(step) = change.steps.last() else {
        return Point::between_calls(format!("before {event}"));
    };
    let number = step.index + 1;
    let words = format!("after the model's reply {number}, before it was stored");
    Point {
        loses_a_reply: true,
        ..Point::between_calls(words)
    }
}

fn during(call: &Invocation, words: String, has_acted: bool, truth: Option<Resolution>) -> Point {
    let truth = truth.map(|resolution| Truth {
        call: call.index,
        resolution,
    });
    Point {
        words,
        open_call: Some(OpenCall {
            tool: call.call.name.clone(),
            has_acted,
            truth,
        }),
        loses_a_reply: false,
        recovery: Recovery::FromLedger(Some(call.effect)),
    }
}

fn last_ending(call: &Invocation) -> Option<Ending> {
    call.executions.last()?.ending
}

/// The call whose result is all that `change` stores.
fn finished_call(change: &Change) -> Option<&Invocation> {
    let [call] = &change.invocations[..] else {
        return None;
    };
    let stores_nothing_else = change.decisions.is_empty() && change.steps.is_empty();
    let has_ended = matches!(
        last_ending(call),
        Some(Ending::Returned | Ending::Failed | Ending::Interrupted)
    );
    (stores_nothing_else && has_ended).then_some(call)
}

/// What a change that neither starts nor ends a call does, as a clause.
fn event(change: &Change, last_holder: Option<&str>) -> Option<String> {
    let turn = &change.turn;
    if let Some((_, decision)) = change.decisions.first() {
        let call = change
            .invocations
            .iter()
            .find(|call| Some(call.index) == decision.call);
        let subject = call.map_or("the turn", |call| &call.call.name);
        Some(format!(
            "it was stored that {subject} was {}",
            decision.choice
        ))
    } else if turn.revision == 1 {
        Some(format!("input {} was stored", turn.index + 1))
    } else if turn.state == TurnState::Parked {
        Some(parking(change))
    } else if turn.state.is_final() {
        Some(format!("the end of turn {} was stored", turn.index + 1))
    } else if !change.steps.is_empty() {
        Some("the model's reply was stored".to_owned())
    } else if turn.holder.as_deref() != last_holder {
        Some("a worker took the turn".to_owned())
    } else {
        let mut calls = change.invocations.iter();
        let delegated = calls.find(|call| call.state == InvocationState::Delegated)?;
        Some(format!("{} was given its task", delegated.call.name))
    }
}

fn parking(change: &Change) -> String {
    let held = change
        .invocations
        .iter()
        .filter(|call| call.hold().is_some());
    let tools: Vec<_> = held.map(|call| &call.call.name).collect();
    if tools.is_empty() {
        "the turn parked".to_owned()
    } else {
        format!("the turn parked on {}", listed(tools))
    }
}
