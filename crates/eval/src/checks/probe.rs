//! What a check asks to be observed. That goes into the record before the check reads it.

use dryturn_judge::{Case, Criterion, Grade};
use dryturn_trajectory::{Probed, Record};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::golden_file::GoldenFile;
use super::observer::Observer;
use crate::command::Command;

/// A way to look at the world. Each says what type its observation has.
#[derive(Clone)]
pub(crate) enum Probe {
    /// It sees a [`Table`](dryturn_ledger::Table).
    Sql(String),
    /// It sees a [`CommandEnding`].
    Command(Command),
    /// It sees any value.
    Function(Observer),
    /// It sees a [`Golden`](dryturn_trajectory::Golden), or `None` if there is no such file.
    Golden(GoldenFile),
    /// It sees a [`Grading`].
    Judge(Criterion),
    /// It sees a [`Grading`], at this threshold.
    Similar(f64),
    /// It sees a number of milliseconds.
    Latency,
}

/// How a check's program ended.
#[derive(Serialize, Deserialize)]
pub(crate) struct CommandEnding {
    /// Whether it exited with 0.
    pub(crate) holds: bool,
    /// Whether it exited with more than 1, as a program does that could not do its work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) may_be_broken: bool,
    /// How it ended, with the last that it wrote.
    pub(crate) said: String,
}

/// What came of asking a judge.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Grading {
    /// There is no judge here, for this reason.
    Skipped {
        skipped: String,
    },
    Graded(Grade),
    /// The run has no answer to grade.
    NoAnswer,
}

impl Probe {
    /// What tells its observation from every other.
    pub(crate) fn key(&self) -> Probed {
        match self {
            Self::Sql(query) => Probed::Sql(query.clone()),
            Self::Command(command) => Probed::Command(format!("{:?}", command.argv())),
            Self::Function(observer) => Probed::Function(observer.name.clone()),
            Self::Golden(golden) => Probed::Golden(golden.path.display().to_string()),
            Self::Judge(Criterion {
                question,
                polarity,
                threshold,
                ..
            }) => Probed::Judge(format!(
                "{question} ({polarity:?}, threshold {threshold:?})"
            )),
            Self::Similar(threshold) => Probed::Judge(format!("similar (threshold {threshold})")),
            Self::Latency => Probed::Latency,
        }
    }

    /// The same for its observation of the turn at `position` alone. Only a judge's differs by turn.
    pub(crate) fn key_in_turn(&self, position: usize) -> Probed {
        match self.key() {
            Probed::Judge(asked) => Probed::Judge(format!("{asked} in turn {}", position + 1)),
            key => key,
        }
    }

    /// Whether it looks at what the tools did, and not only at the record.
    pub(crate) fn looks_at_effects(&self) -> bool {
        matches!(self, Self::Sql(_) | Self::Command(_) | Self::Function(_))
    }

    pub(crate) fn asks_a_judge(&self) -> bool {
        matches!(self, Self::Judge(_) | Self::Similar(_))
    }

    /// Checks that a judge would have all that it needs in `reference`.
    pub(super) fn verify(&self, reference: &Case) -> Result<(), String> {
        match self {
            Self::Judge(criterion) => criterion.verify(reference),
            Self::Similar(threshold) if !(0.0..=1.0).contains(threshold) => {
                Err("a threshold is from 0 to 1".to_owned())
            }
            Self::Similar(_) if reference.expected_output.is_none() => {
                Err("`similar` needs `expected_output`".to_owned())
            }
            _ => Ok(()),
        }
    }
}

/// What was seen under `key`, or why nothing was.
pub(crate) fn observed<T: DeserializeOwned>(record: &Record, key: &Probed) -> Result<T, String> {
    let observation = record.observations.iter().find(|made| made.probe == *key);
    let observation = observation.ok_or("the world was not observed")?;
    let seen = observation.seen.as_ref()?;
    T::deserialize(seen).map_err(|cause| format!("the observation cannot be read: {cause}"))
}
