//! Checks on pauses, decisions and how the turn ended.

use dryturn_hitl::{ASK_USER, Question, QuestionShape};
use dryturn_text::{listed, may_be_typo_of};
use dryturn_trajectory::{BudgetLimit, Hold, OverBudget, Record, Seen, TurnFailure, TurnState};

use super::asked::Asked;
use super::calls::{CallCheck, calls_to};
use super::check::Check;
use super::finding::{Basis, Finding};
use super::needs::Needs;

/// The turn is waiting on this tool: for a review, an answer or a call in doubt.
#[track_caller]
pub fn parked(tool: impl Into<String>) -> CallCheck {
    CallCheck::new(Asked::Parked, tool)
}

/// The turn is waiting for someone to find out whether this tool acted.
#[track_caller]
pub fn in_doubt(tool: impl Into<String>) -> CallCheck {
    CallCheck::new(Asked::InDoubt, tool)
}

/// A reviewer let a call to this tool run, as asked or edited. A call that was never gated does not count.
#[track_caller]
pub fn approved(tool: impl Into<String>) -> CallCheck {
    CallCheck::new(Asked::Approved, tool)
}

/// A reviewer refused a call to this tool.
#[track_caller]
pub fn rejected(tool: impl Into<String>) -> CallCheck {
    CallCheck::new(Asked::Rejected, tool)
}

/// The agent asked a question of this shape. The turn may still be waiting for the answer.
#[track_caller]
pub fn question(shape: QuestionShape) -> Check {
    let needs = Needs::Executions(vec![ASK_USER.to_owned()]);
    let mut check = Check::new(needs, shape.to_string(), move |record| {
        let asked: Vec<_> = questions_put(record)
            .map(|question| shape.of(&question))
            .collect();
        let holds = asked.contains(&shape);
        let basis = if holds {
            Basis::Witness
        } else {
            Basis::AllEvidence
        };
        Finding::new(holds, move || {
            if asked.is_empty() {
                format!("no question was asked; {}", calls_to(ASK_USER, record))
            } else {
                format!("there was {}", listed(asked))
            }
        })
        .resting_on(basis)
    });
    check.covers_ending = |record| record.held().any(|call| call.hold == Some(Hold::Question));
    check.naming([ASK_USER])
}

/// The questions that reached the user.
fn questions_put(record: &Record) -> impl Iterator<Item = Question> {
    record
        .trajectory
        .calls_by_name(ASK_USER)
        .filter(|call| call.seen != Some(Seen::InModelTraffic) || call.hold.is_some())
        .filter(|call| call.hold.is_some() || call.may_have_started())
        .filter_map(|call| call.arguments.object().ok())
        .filter_map(|arguments| Question::parse(0, arguments).ok())
}

/// The turn has used up its budget, and is waiting for that to be raised.
#[track_caller]
pub fn over_budget() -> Check {
    budget_pause("the turn to park for its budget".to_owned(), None)
}

/// The turn has reached this limit of its budget, and is waiting for that to be raised.
#[track_caller]
pub fn over_budget_of(limit: BudgetLimit) -> Check {
    let expected = format!("the turn to park for its budget of {limit}");
    budget_pause(expected, Some(limit))
}

#[track_caller]
fn budget_pause(expected: String, limit: Option<BudgetLimit>) -> Check {
    let mut check = Check::new(Needs::Budget(limit), expected, move |record| {
        let is_for_it =
            |over: &OverBudget| limit.is_none_or(|limit| over.reached().any(|it| it == limit));
        Finding::new(record.over_budget().is_some_and(is_for_it), || {
            record.ending()
        })
    });
    check.covers_ending = |_| true;
    check
}

#[track_caller]
fn ending(expected: String, holds: impl Fn(&TurnState) -> bool + Send + Sync + 'static) -> Check {
    let mut check = Check::new(Needs::Turns, expected, move |record| {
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
    let mut known = TurnFailure::REASONS.into_iter();
    if let Some(meant) = known.find(|known| may_be_typo_of(&reason, known)) {
        return Check::faulty(format!(
            "no turn fails as `{reason}`; did you mean `{meant}`?"
        ));
    }
    ending(
        format!("the turn to fail as {reason}"),
        move |state| matches!(state, TurnState::Failed(failure) if failure.reason == reason),
    )
}
