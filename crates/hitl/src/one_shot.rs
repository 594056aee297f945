//! An agent that is only a function.

use std::fmt::Display;

use async_trait::async_trait;
use dryturn_messages::Usage;
use dryturn_trajectory::{Answer, Call, Choice, Record, Sight, Trajectory, Turn, TurnState};

use crate::{Outcome, Session, SessionError};

/// What a one-shot function gives: its answer, or its answer with its trajectory. Without a
/// trajectory, checks on calls cannot tell.
pub struct Shot(String, Trajectory);

impl From<String> for Shot {
    fn from(answer: String) -> Self {
        let mut unseen = Trajectory::default();
        unseen.sight = Sight::Answers;
        Self(answer, unseen)
    }
}

impl From<(String, Trajectory)> for Shot {
    fn from((answer, trajectory): (String, Trajectory)) -> Self {
        Self(answer, trajectory)
    }
}

/// A [`Session`] over an async function from an input to an answer. It never pauses.
pub struct OneShot<F> {
    function: F,
    record: Record,
}

impl<F> OneShot<F> {
    /// A session that calls `function` once for each turn.
    pub fn new(function: F) -> Self {
        Self {
            function,
            record: Record::default(),
        }
    }

    /// Completes the last turn with what the function gave.
    fn complete_turn(&mut self, Shot(answer, trajectory): Shot) {
        let turn = self.record.turns.len() - 1;
        let so_far = &mut self.record.trajectory;
        let start = TurnStart::after(&so_far.calls);
        for mut call in trajectory.calls {
            call.turn = turn;
            start.shift(&mut call);
            so_far.calls.push(call);
        }
        if trajectory.sight != Sight::Whole {
            so_far.sight = trajectory.sight;
        }
        so_far.usage = if turn == 0 {
            trajectory.usage
        } else {
            Usage::sum([so_far.usage, trajectory.usage])
        };
        self.record.turns[turn].state = TurnState::Completed {
            answer: Answer::from_text(answer),
        };
    }
}

/// The function counts steps and events from 0 in each turn, and a record counts them across turns.
struct TurnStart {
    step: usize,
    event: u32,
}

impl TurnStart {
    fn after(earlier: &[Call]) -> Self {
        let last_step = earlier.iter().map(Call::last_step_without_result).max();
        let spans = earlier.iter().filter_map(|call| call.span);
        let events = spans.flat_map(|span| [span.start, span.end]);
        // An execution that never ended has no last event.
        let last_event = events.filter(|&event| event != u32::MAX).max();
        Self {
            step: last_step.map_or(0, |step| step + 1),
            event: last_event.map_or(0, |event| event + 1),
        }
    }

    fn shift(&self, call: &mut Call) {
        call.step += self.step;
        call.put_off_until = call.put_off_until.map(|step| step + self.step);
        call.result_after_step = call.result_after_step.map(|step| step + self.step);
        if let Some(span) = &mut call.span {
            span.start = span.start.saturating_add(self.event);
            span.end = span.end.saturating_add(self.event);
        }
    }
}

#[async_trait]
impl<F, R, T, E> Session for OneShot<F>
where
    F: FnMut(String) -> R + Send,
    R: Future<Output = Result<T, E>> + Send,
    T: Into<Shot>,
    E: Display,
{
    async fn send(&mut self, input: &str) -> Result<(), SessionError> {
        if self.record.state().is_some_and(|state| !state.is_final()) {
            return Err(SessionError::Refused(
                "the last turn is not over".to_owned(),
            ));
        }
        self.record.turns.push(Turn::new(input, TurnState::Queued));
        Ok(())
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        let turn = self
            .record
            .turns
            .last_mut()
            .ok_or_else(|| SessionError::Refused("no message has been sent".to_owned()))?;
        if turn.state == TurnState::Queued {
            turn.state = TurnState::Running;
            let shot = (self.function)(turn.input.clone())
                .await
                .map_err(|error| SessionError::Broken(error.to_string()))?
                .into();
            self.complete_turn(shot);
        }
        match self.record.state() {
            Some(TurnState::Completed { answer }) => Ok(Outcome::Completed(answer.clone())),
            // To call it again might repeat what it did.
            _ => Err(SessionError::Broken(
                "the function failed or was interrupted".to_owned(),
            )),
        }
    }

    async fn decide(&mut self, call: usize, _: Choice, _: &str) -> Result<(), SessionError> {
        Err(SessionError::Refused(format!(
            "call {call} is not waiting for a decision"
        )))
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        Ok(self.record.clone())
    }
}
