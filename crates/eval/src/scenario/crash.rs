//! Where a scenario asks to be killed.

/// Where a scenario's runs are killed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Crash {
    /// Once the tool has first acted, and before its result is stored. It must not act again
    /// unasked, and the rest is up to the scenario's responses and checks.
    AfterEffect(String),
    /// Once the tool's first start is stored, and before it has acted.
    BeforeEffect(String),
    /// At every point of a clean run, each in a fresh world.
    Sweep,
    /// Like `Sweep`, and then again at each of the first points of every recovery.
    SweepTwice,
    /// At these points of a sweep only, numbered from 1.
    Points(Vec<usize>),
}

impl Crash {
    /// The tool that it names.
    pub(crate) fn tool(&self) -> Option<&str> {
        match self {
            Self::AfterEffect(tool) | Self::BeforeEffect(tool) => Some(tool),
            _ => None,
        }
    }
}
