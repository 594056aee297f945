//! Verdicts, and their counts.

use std::fmt;

use dryturn_runner::Rate;
use serde::{Deserialize, Serialize};

/// The verdict on a run or a scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Every check held.
    Passed,
    /// A check missed.
    Failed,
    /// Something broke, so there is no verdict on the agent.
    Errored,
    /// The runs were too few to say.
    Undecided,
    /// Something could not be checked here, and nothing missed.
    Skipped,
}

impl Status {
    /// What a run of this status adds to a rate.
    pub fn rate(self) -> Rate {
        Rate {
            passed: (self == Self::Passed).into(),
            failed: (self == Self::Failed).into(),
            errored: (self == Self::Errored).into(),
        }
    }

    /// Whether this must stop a deploy.
    pub fn blocks(self) -> bool {
        !matches!(self, Self::Passed | Self::Skipped)
    }
}

/// The same word as in JSON.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How many scenarios ended in each way.
///
/// ```
/// use dryturn_results::{Status, Summary};
///
/// let mut summary = Summary::default();
/// summary.add(Status::Passed);
/// assert!(!summary.blocks());
/// summary.add(Status::Undecided);
/// assert!(summary.blocks());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each field counts the status of its name")]
pub struct Summary {
    pub passed: usize,
    pub failed: usize,
    pub errored: usize,
    pub undecided: usize,
    pub skipped: usize,
}

impl Summary {
    /// Counts one more scenario.
    pub fn add(&mut self, status: Status) {
        match status {
            Status::Passed => self.passed += 1,
            Status::Failed => self.failed += 1,
            Status::Errored => self.errored += 1,
            Status::Undecided => self.undecided += 1,
            Status::Skipped => self.skipped += 1,
        }
    }

    /// Whether anything must stop a deploy.
    pub fn blocks(&self) -> bool {
        self.failed + self.errored + self.undecided > 0
    }
}
