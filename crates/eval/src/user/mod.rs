//! Who talks to the agent and decides its pauses. Each kind is one file that implements [`User`].

mod list;

use std::time::Duration;

use dryturn_hitl::{Choice, Outcome, async_trait};
use dryturn_results::Failure;

pub(crate) use list::{Human, ListedUser};

/// The people on the other side of one run's conversation.
#[async_trait]
pub(crate) trait User: Send {
    /// The message that begins the next turn, or `None` to end the conversation. `last` is how the
    /// turn before it ended.
    async fn next_input(&mut self, last: Option<&Outcome>) -> Option<String>;

    /// What to do at a pause.
    async fn next_move(&mut self, pause: &Outcome) -> Move;

    /// The miss to report when the agent has refused the last move.
    fn move_refused(&self, why: String) -> Failure;

    /// The miss to report if there was more to say when `obstacle` ended the conversation.
    fn unsent(&self, obstacle: &str) -> Option<Failure>;

    /// A miss for each decision that was meant to be made before the run ended at `last`.
    fn unused(&self, last: &Outcome) -> Vec<Failure>;
}

/// What a user does at a pause.
pub(crate) enum Move {
    /// Decides the call at this position.
    Decide { call: usize, choice: Choice },
    /// Lets this much time pass on the run's clock.
    Wait(Duration),
    /// Leaves the pause to the scenario's policy, which may leave it open.
    FollowPolicy,
}
