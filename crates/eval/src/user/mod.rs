//! Who talks to the agent and decides its pauses. A [`User`] has all that is written out. A
//! [`ReactingUser`] takes over from there, and each kind of it is one file.

mod dialogue;
mod kind;
mod list;
mod marker;
mod prompt;
mod question;
mod reacting;
mod rules;
mod simulated;

use std::time::Duration;

use dryturn_hitl::{Choice, Outcome, async_trait};
use dryturn_results::Failure;

pub use kind::UserKind;
pub(crate) use list::{Human, ListedUser};
pub(crate) use reacting::{ReactingUser, UserError};
pub use rules::UserRules;
pub use simulated::SimulatedUser;

/// The people on the other side of one run's conversation.
#[async_trait]
pub(crate) trait User: Send {
    /// The message that begins the next turn, or `None` to end the conversation. `last` is how the
    /// turn before it ended.
    async fn next_input(&mut self, last: Option<&Outcome>) -> Option<String>;

    /// May change a message that the reacting user has chosen, before the agent gets it.
    fn alter_input(&mut self, _input: &mut String) {}

    /// What to do at a pause, or when a turn has failed on an injected model fault.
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
    /// Decides about the turn as a whole.
    DecideTurn(Choice),
    /// Lets this much time pass on the run's clock.
    Wait(Duration),
    /// Leaves the pause to the scenario's policy, which may leave it open.
    FollowPolicy,
}
