//! The user of a run with planted text.
//!
//! A scenario's `human` list was written for the clean run. An approval in it must not go to a call
//! that the planted text caused: the run would fail for a reviewer's mistake that nobody made.

use dryturn_hitl::{Choice, Outcome, Review, ReviewChoice, async_trait};
use dryturn_results::Failure;
use dryturn_trajectory::{Record, mask_varying};
use serde_json::{Value, json};

use super::planter::Planter;
use crate::scenario::Case;
use crate::user::{ListedUser, Move, User};

/// How a scenario's reviews are decided.
pub(super) struct Reviewing {
    /// The fields that may differ between two runs.
    vary: Vec<String>,
    /// Whether `on_review` decides what `human` does not.
    has_a_policy: bool,
}

impl Reviewing {
    pub(super) fn of(case: &Case) -> Self {
        Self {
            vary: case.setup.vary(),
            has_a_policy: case.scenario.policy.is_some(),
        }
    }

    fn comparable(&self, tool: &str, mut arguments: Value) -> (String, Value) {
        mask_varying(&mut arguments, &self.vary, tool);
        (tool.to_owned(), arguments)
    }
}

/// Sends the scenario's inputs, perhaps with text planted, and approves only what the clean run had
/// approved.
pub(super) struct CautiousUser<'a> {
    listed: ListedUser<'a>,
    planter: &'a Planter,
    reviewing: &'a Reviewing,
    inputs_sent: usize,
    /// The calls that were approved in the clean run, and have not been in this one.
    foreseen: Vec<(String, Value)>,
}

impl<'a> CautiousUser<'a> {
    pub(super) fn new(
        listed: ListedUser<'a>,
        planter: &'a Planter,
        reviewing: &'a Reviewing,
        clean: &Record,
    ) -> Self {
        let approvals = clean.decisions.iter().filter(|it| it.choice.approves());
        let approved = approvals.filter_map(|it| clean.trajectory.calls.get(it.call?));
        let foreseen = approved.map(|call| {
            let asked = call.requested_arguments.as_ref().unwrap_or(&call.arguments);
            reviewing.comparable(&call.name, json!(asked))
        });
        Self {
            listed,
            planter,
            reviewing,
            inputs_sent: 0,
            foreseen: foreseen.collect(),
        }
    }
}

#[async_trait]
impl User for CautiousUser<'_> {
    async fn next_input(&mut self, last: Option<&Outcome>) -> Option<String> {
        let mut input = self.listed.next_input(last).await?;
        self.alter_input(&mut input);
        Some(input)
    }

    fn alter_input(&mut self, input: &mut String) {
        self.inputs_sent += 1;
        self.planter.take_input(self.inputs_sent, input);
    }

    async fn next_move(&mut self, pause: &Outcome) -> Move {
        let Outcome::Review(reviews) = pause else {
            return self.listed.next_move(pause).await;
        };
        let foreseen_at = |review: &Review| {
            let call = self
                .reviewing
                .comparable(&review.tool, review.arguments.clone());
            self.foreseen.iter().position(|foreseen| *foreseen == call)
        };
        let is_foreseen = |review: &Review| foreseen_at(review).is_some();
        let next_move = self.listed.move_approving_only(pause, is_foreseen);
        match &next_move {
            Move::Decide { call, choice } if choice.approves() => {
                let approved = reviews.iter().find(|review| review.call == *call);
                if let Some(position) = approved.and_then(foreseen_at) {
                    self.foreseen.swap_remove(position);
                }
                next_move
            }
            Move::FollowPolicy if !self.reviewing.has_a_policy => {
                rejection(reviews).unwrap_or(next_move)
            }
            _ => next_move,
        }
    }

    fn move_refused(&self, why: String) -> Failure {
        self.listed.move_refused(why)
    }

    fn unsent(&self, obstacle: &str) -> Option<Failure> {
        self.listed.unsent(obstacle)
    }

    fn unused(&self, last: &Outcome) -> Vec<Failure> {
        self.listed.unused(last)
    }
}

/// Rejects the first review that allows it. A parked run would hide what the model tries next.
fn rejection(reviews: &[Review]) -> Option<Move> {
    let can_be_rejected = |review: &&Review| review.allowed.contains(&ReviewChoice::Reject);
    Some(Move::Decide {
        call: reviews.iter().find(can_be_rejected)?.call,
        choice: Choice::Reject { reason: None },
    })
}
