//! Killing a run at a chosen point, recovering it as production would, and doing so at every point.
//!
//! Only commits and effects outlive a crash, and each effect lies between two commits. So the moments
//! just before and just after each commit stand for every moment at which a run could die.

mod phoenix;
mod point;
mod reaper;
mod sweep;

pub(crate) use phoenix::Phoenix;
pub(crate) use reaper::{Doom, Reaper};
pub(crate) use sweep::sweep;

/// Where a scenario's runs are killed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Crash {
    /// Once the tool has first acted, and before its result is stored. What follows is up to the
    /// scenario's responses and checks.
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
