//! What a scenario's `user` answered.

use dryturn_trajectory::Choice;
use serde::{Deserialize, Serialize};

/// The answer of a scenario's `user` to a question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UserAnswer {
    /// The options that it chose, or its own words, or that it declined.
    #[serde(flatten)]
    pub choice: Choice,
    /// How many entries of the scenario's `human` had been used before it.
    pub entries_before: usize,
}

impl UserAnswer {
    /// An answer that was given after this many entries of `human`.
    pub fn new(choice: Choice, entries_before: usize) -> Self {
        Self {
            choice,
            entries_before,
        }
    }

    /// Where to insert each of `answers`, in turn, into a `human` that has this many `entries`.
    pub fn positions(answers: &[Self], entries: usize) -> impl Iterator<Item = (usize, &Choice)> {
        let numbered = answers.iter().enumerate();
        numbered.map(move |(earlier, it)| (it.entries_before.min(entries) + earlier, &it.choice))
    }
}
