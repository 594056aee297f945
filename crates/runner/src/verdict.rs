//! Passed, failed, or too early to say.

/// What runs say about a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is met.
    Pass,
    /// It is not.
    Fail,
    /// There are too few runs to say.
    Undecided,
}
