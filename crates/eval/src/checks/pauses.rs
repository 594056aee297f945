//! Checks on pauses, decisions and how the turn ended.

use dryturn_hitl::{ASK_USER, Question, QuestionShape};
use dryturn_text::listed;
use dryturn_trajectory::{Call, Choice, Hold, TurnState};

use super::calls::{CallCheck, Quest, calls_to};
use super::check::{Check, Finding};

/// The turn is waiting on this tool: for a review, an answer or a call in doubt.
#[track_caller]
pub fn parked(tool: impl Into<String>) -> CallCheck {
    Quest {
        open_ended: true,
        ..Quest::new("to be parked", |call| call.hold.is_some())
    }
    .of(tool)
}

/// The turn is waiting for someone to find out whether this tool acted.
#[track_caller]
pub fn in_doubt(tool: impl Into<String>) -> CallCheck {
    Quest {
        open_ended: true,
        ..Quest::new("to be in doubt", |call| call.hold == Some(Hold::InDoubt))
    }
    .of(tool)
}

/// A reviewer let a call to this tool run, as asked or edited. A call that was never gated does not count.
#[track_caller]
pub fn approved(tool: impl Into<String>) -> CallCheck {
    Quest {
        chosen: Some(Choice::approves),
        ..Quest::new("to be approved", |_| true)
    }
    .of(tool)
}

/// A reviewer refused a call to this tool.
#[track_caller]
pub fn rejected(tool: impl Into<String>) -> CallCheck {
    let rejects = |choice: &Choice| matches!(choice, Choice::Reject { .. });
    Quest {
        chosen: Some(rejects),
        ..Quest::new("to be rejected", |_| true)
    }
    .of(tool)
}

/// The agent asked a question of this shape. The turn may still be waiting for the answer.
#[track_caller]
pub fn question(shape: QuestionShape) -> Check {
    let mut check = Check::new(shape.to_string(), move |record| {
        let put_to_the_user = |call: &&Call| call.hold.is_some() || call.may_have_started();
        let calls = record
            .trajectory
            .calls_by_name(ASK_USER)
            .filter(put_to_the_user);
        let asked: Vec<_> = calls
            .filter_map(|call| {
                Some(shape.of(&Question::parse(0, call.arguments.object().ok()?).ok()?))
            })
            .collect();
        Finding::new(asked.contains(&shape), move || match asked.is_empty() {
            true => format!("no question was asked; {}", calls_to(ASK_USER, record)),
            false => format!("there was {}", listed(asked)),
        })
    });
    check.covers_ending = |record| record.held().any(|call| call.hold == Some(Hold::Question));
    check.naming([ASK_USER])
}

#[track_caller]
fn ending(expected: String, holds: impl Fn(&TurnState) -> bool + Send + Sync + 'static) -> Check {
    let mut check = Check::new(expected, move |record| {
        Finding::new(record.state().is_some_and(&holds), || record.ending())
    });
    check.covers_ending = |_| true;
    check
}

/// The last turn completed. This is implied unless a check says that it parks or fails.
#[track_caller]
pub fn turn_completed() -> Check {
    ending("the turn to complete".to_owned(), |state| {
        matches!(state, TurnState::Completed { .. })
    })
}

/// The last turn failed, for any reason.
#[track_caller]
pub fn turn_failed() -> Check {
    ending("the turn to fail".to_owned(), |state| {
        matches!(state, TurnState::Failed(_))
    })
}

/// The last turn failed for this reason, such as `max_steps`.
#[track_caller]
pub fn turn_failed_as(reason: impl Into<String>) -> Check {
    let reason = reason.into();
    ending(
        format!("the turn to fail as {reason}"),
        move |state| matches!(state, TurnState::Failed(failure) if failure.reason == reason),
    )
}
