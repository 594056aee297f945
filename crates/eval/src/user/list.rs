//! A user whose inputs and decisions are written out.

use std::time::Duration;

use dryturn_hitl::{Choice, Outcome, Response, Review, TurnBudget, async_trait};
use dryturn_results::{Failure, Place};
use dryturn_text::counted;

use super::{Move, User};

/// One entry of a scenario's `human` list.
#[derive(Clone, Debug)]
pub(crate) enum Human {
    Respond(Response),
    Wait(Duration),
    RaiseBudget(TurnBudget),
    Resume,
}

impl Human {
    /// The move that it makes at `pause`, if it is meant for that pause.
    fn move_at(&self, pause: &Outcome) -> Option<Move> {
        match self {
            Self::Wait(duration) => pause.is_pause().then_some(Move::Wait(*duration)),
            Self::RaiseBudget(budget) => {
                let raise = Move::DecideTurn(Choice::RaiseBudget { budget: *budget });
                matches!(pause, Outcome::OverBudget(_)).then_some(raise)
            }
            Self::Resume => {
                matches!(pause, Outcome::Error(_)).then_some(Move::DecideTurn(Choice::Resume))
            }
            Self::Respond(response) => {
                let (call, choice) = response.address(pause)?;
                Some(Move::Decide { call, choice })
            }
        }
    }

    /// Completes the sentence "expected …".
    fn expectation(&self) -> String {
        match self {
            Self::Respond(response) => format!("{response} to be used"),
            Self::RaiseBudget(budget) => format!("`raise_budget` to {budget} to be used"),
            Self::Resume => "`resume` to be used".to_owned(),
            Self::Wait(duration) => {
                format!(
                    "a pause in which to wait {}",
                    humantime::format_duration(*duration)
                )
            }
        }
    }
}

/// Sends each input and uses each `human` entry once, in order.
pub(crate) struct ListedUser<'a> {
    /// Where the scenario was written.
    place: &'a Place,
    inputs: &'a [String],
    inputs_sent: usize,
    entries: &'a [(Place, Human)],
    entries_used: usize,
}

impl<'a> ListedUser<'a> {
    pub(crate) fn new(
        place: &'a Place,
        inputs: &'a [String],
        entries: &'a [(Place, Human)],
    ) -> Self {
        Self {
            place,
            inputs,
            inputs_sent: 0,
            entries,
            entries_used: 0,
        }
    }

    /// Its next move, with its approvals only for the reviews that it `may_approve`.
    pub(crate) fn move_approving_only(
        &mut self,
        pause: &Outcome,
        may_approve: impl Fn(&Review) -> bool,
    ) -> Move {
        let Some((_, entry)) = self.entries.get(self.entries_used) else {
            return Move::FollowPolicy;
        };
        let mut next_move = entry.move_at(pause);
        if let Some(Move::Decide { choice, .. }) = &next_move
            && choice.approves()
            && let Outcome::Review(reviews) = pause
        {
            let approvable = reviews.iter().filter(|review| may_approve(review));
            next_move = entry.move_at(&Outcome::Review(approvable.cloned().collect()));
        }
        let Some(next_move) = next_move else {
            return Move::FollowPolicy;
        };
        self.entries_used += 1;
        next_move
    }
}

#[async_trait]
impl User for ListedUser<'_> {
    async fn next_input(&mut self, _: Option<&Outcome>) -> Option<String> {
        let input = self.inputs.get(self.inputs_sent)?;
        self.inputs_sent += 1;
        Some(input.clone())
    }

    async fn next_move(&mut self, pause: &Outcome) -> Move {
        self.move_approving_only(pause, |_| true)
    }

    fn move_refused(&self, why: String) -> Failure {
        match self.entries[..self.entries_used].last() {
            Some((place, entry)) => Failure::miss(place, entry.expectation(), why),
            None => Failure::error(self.place, why),
        }
    }

    fn unsent(&self, obstacle: &str) -> Option<Failure> {
        let left = self.inputs.len() - self.inputs_sent;
        if left == 0 {
            return None;
        }
        let happened = format!("{obstacle} with {} left", counted(left, "input"));
        Some(Failure::miss(
            self.place,
            "every input to be sent",
            happened,
        ))
    }

    fn unused(&self, last: &Outcome) -> Vec<Failure> {
        let miss = |(place, entry): &(Place, Human)| {
            let happened = format!("it went unused: the run ended at {last}");
            Failure::miss(place, entry.expectation(), happened)
        };
        self.entries[self.entries_used..].iter().map(miss).collect()
    }
}
