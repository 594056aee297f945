//! What a check makes of a record: it holds, it misses, or it cannot tell.

use dryturn_results::FailureKind;
use dryturn_trajectory::Record;

pub(super) enum Finding<'r> {
    /// It holds or it misses. Only this is inverted by `not`.
    Decided {
        holds: bool,
        basis: Basis,
        happened: Box<dyn FnOnce() -> String + 'r>,
    },
    /// There was nothing to check.
    Undecidable(FailureKind, String),
    /// It is about the answer, and there is none. That is a miss, which `not` does not invert.
    NoAnswer(String),
}

/// How firm a finding is.
pub(super) enum Basis {
    /// It rests on all the evidence that the check needs.
    AllEvidence,
    /// Something that was seen settles it, whatever else was out of sight.
    Witness,
    /// The truth may be the opposite, for this reason. That is enough to fail a run, and never to pass one.
    Doubtful(String),
}

impl<'r> Finding<'r> {
    pub(super) fn new(holds: bool, happened: impl FnOnce() -> String + 'r) -> Self {
        Self::Decided {
            holds,
            basis: Basis::AllEvidence,
            happened: Box::new(happened),
        }
    }

    pub(super) fn error(why: impl Into<String>) -> Self {
        Self::Undecidable(FailureKind::Error, why.into())
    }

    /// The evidence for either answer is lacking.
    pub(super) fn cannot_tell(why: impl std::fmt::Display) -> Self {
        Self::error(format!("it cannot be told: {why}"))
    }

    pub(super) fn no_answer(record: &Record) -> Self {
        Self::NoAnswer(format!("there is no answer: {}", record.ending()))
    }

    /// Whether a check with this finding passes, given whether it is `negated`.
    pub(super) fn passes(&self, negated: bool) -> bool {
        matches!(self, Self::Decided { holds, .. } if *holds != negated)
    }

    pub(super) fn resting_on(mut self, new_basis: Basis) -> Self {
        if let Self::Decided { basis, .. } = &mut self {
            *basis = new_basis;
        }
        self
    }

    /// The same finding, as a doubtful one if there is a `doubt`.
    pub(super) fn despite(self, doubt: Option<impl ToString>) -> Self {
        match doubt {
            Some(doubt) => self.resting_on(Basis::Doubtful(doubt.to_string())),
            None => self,
        }
    }
}
