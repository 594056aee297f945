//! A scenario's `user`.

use dryturn_results::{LoadError, Place};

use super::rules::UserRules;
use super::simulated::SimulatedUser;

/// Who goes on with a conversation once a scenario's inputs have been sent.
#[derive(Clone)]
#[non_exhaustive]
pub enum UserKind {
    /// One who replies by rules.
    Rules(UserRules),
    /// One who is played by a model.
    Simulated(SimulatedUser),
}

impl From<UserRules> for UserKind {
    fn from(rules: UserRules) -> Self {
        Self::Rules(rules)
    }
}

impl From<SimulatedUser> for UserKind {
    fn from(user: SimulatedUser) -> Self {
        Self::Simulated(user)
    }
}

impl UserKind {
    /// All that is wrong with it, in a scenario at `scenario` with this many `inputs` written out.
    pub(crate) fn errors(&self, scenario: &Place, inputs: usize) -> Vec<LoadError> {
        match self {
            Self::Rules(rules) => rules.errors(scenario),
            Self::Simulated(user) => match user.verify(inputs) {
                Ok(()) => Vec::new(),
                Err(why) => vec![scenario.error(why)],
            },
        }
    }

    /// All about it that bears on a result, as text to be hashed.
    pub(crate) fn description(&self) -> String {
        match self {
            Self::Rules(rules) => rules.description(),
            Self::Simulated(user) => user.description(),
        }
    }
}
