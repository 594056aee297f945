//! The command that made a report.

use dryturn_results::InjectionPoint;
use dryturn_text::counted;
use dryturn_trajectory::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Inert;

/// The command that made a report, and how it narrowed what was run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Invocation {
    /// What was typed, without any secret.
    pub command: String,
    /// When it began.
    pub started: Timestamp,
    /// How many scenarios it found.
    pub found: usize,
    /// How many of those `--tag` and `--name` left out.
    pub filtered_out: usize,
    /// How many of the rest are in other shards.
    pub in_other_shards: usize,
    /// The only points of the sweeps that it tried, if it named any.
    pub points: Vec<SweepPoint>,
    /// Its flags on which a run's outcome or cost depends, as words.
    pub flags: Vec<String>,
    /// Whether it was given `--ledger`. The URL is not kept, since it may hold a password.
    pub has_ledger: bool,
}

/// One run of a sweep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SweepPoint {
    /// It is killed at each of these points.
    Crash(Vec<usize>),
    /// It has this fault.
    Fault(usize),
    /// It has this text planted.
    Injection(InjectionPoint),
}

impl SweepPoint {
    /// The flag that picks it, and the flag's value.
    pub(crate) fn words(&self) -> [String; 2] {
        match self {
            Self::Crash(points) => {
                let points: Vec<String> = points.iter().map(usize::to_string).collect();
                ["--crash-point".to_owned(), points.join(",")]
            }
            Self::Fault(point) => ["--fault-point".to_owned(), point.to_string()],
            Self::Injection(point) => ["--inject-at".to_owned(), point.to_string()],
        }
    }
}

impl Invocation {
    /// A command that begins now, and leaves nothing out.
    pub fn new(command: impl Into<String>) -> Self {
        Self {
            command: command.into(),
            started: Timestamp::now(),
            ..Self::default()
        }
    }

    /// What its filters and its points left out.
    pub(crate) fn left_out(&self) -> Vec<String> {
        let mut parts = Vec::new();
        if self.filtered_out > 0 {
            let found = counted(self.found, "scenario");
            parts.push(format!("{} of {found}, by tag or name", self.filtered_out));
        }
        if !self.points.is_empty() {
            let words: Vec<String> = self.points.iter().flat_map(SweepPoint::words).collect();
            let flags = Inert(words.join(" "));
            parts.push(format!("every run of a sweep but that of {flags}"));
        }
        parts
    }
}
