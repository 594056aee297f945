//! What the checks inside a group found.

use dryturn_results::FailureKind;

use super::Check;
use crate::checks::combine::{Lapse, LapseKind};
use crate::checks::finding::{Basis, Finding};

/// What a check inside a group found.
pub(super) struct MemberFinding<'a> {
    check: &'a Check,
    finding: Finding<'a>,
}

impl<'a> MemberFinding<'a> {
    pub(super) fn new(check: &'a Check, finding: Finding<'a>) -> Self {
        Self { check, finding }
    }

    fn holds(&self) -> bool {
        self.finding.passes(self.check.negated)
    }

    /// How it fails to hold, and that in words.
    fn shortfall(self) -> (LapseKind, String) {
        let (kind, happened) = match self.finding {
            Finding::Decided {
                basis: Basis::Doubtful(why),
                happened,
                ..
            } => (LapseKind::DoubtfulMiss(why), happened()),
            Finding::Decided { happened, .. } => (LapseKind::Miss, happened()),
            Finding::NoAnswer(why) => (LapseKind::NoAnswer, why),
            Finding::Undecidable(FailureKind::Miss, why) => (LapseKind::NothingToCheck, why),
            Finding::Undecidable(FailureKind::Skip, why) => (LapseKind::Skip, why),
            Finding::Undecidable(_, why) => (LapseKind::Error, why),
        };
        (kind, format!("({}): {happened}", self.check))
    }

    /// Its lapse in the turn at this position, unless it holds.
    pub(super) fn lapse_in(self, turn: usize) -> Option<Lapse> {
        if self.holds() {
            return None;
        }
        let (kind, happened) = self.shortfall();
        Some(Lapse {
            turn,
            kind,
            happened: format!("in turn {} {happened}", turn + 1),
        })
    }
}

/// The finding of something that holds if one of `alternatives` does.
pub(super) fn any<'r>(alternatives: Vec<MemberFinding<'_>>) -> Finding<'r> {
    if let Some(position) = alternatives.iter().position(MemberFinding::holds) {
        return Finding::new(true, move || format!("number {} holds", position + 1));
    }
    let shortfalls = alternatives.into_iter().map(MemberFinding::shortfall);
    let (kinds, each): (Vec<_>, Vec<_>) = shortfalls.unzip();
    let deciding = kinds.iter().min_by_key(|kind| kind.rank_in_any());
    let happened = format!("none holds: {}", each.join("; "));
    deciding.unwrap_or(&LapseKind::Error).finding(happened)
}
