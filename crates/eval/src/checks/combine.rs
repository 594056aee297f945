//! One finding from several.

use std::fmt::Display;

use dryturn_results::FailureKind;
use dryturn_trajectory::Record;

use super::finding::{Basis, Finding};

/// How many lapses a message shows.
const SHOWN: usize = 12;

/// One place where something does not hold.
pub(super) struct Lapse {
    /// The position of its turn.
    pub(super) turn: usize,
    pub(super) kind: LapseKind,
    pub(super) happened: String,
}

impl Lapse {
    pub(super) fn cannot_tell(turn: usize, why: impl Display) -> Self {
        Self {
            turn,
            kind: LapseKind::Error,
            happened: format!("it cannot be told: {why}"),
        }
    }

    /// The same reason why it cannot be told, for each turn of `record`.
    pub(super) fn in_every_turn(record: &Record, why: &impl Display) -> Vec<Self> {
        let turns = 0..record.turns.len().max(1);
        turns.map(|turn| Self::cannot_tell(turn, why)).collect()
    }
}

#[derive(Clone, PartialEq)]
pub(super) enum LapseKind {
    Miss,
    /// A miss whose opposite may be true, for this reason.
    DoubtfulMiss(String),
    /// A miss that `not` does not invert.
    NothingToCheck,
    NoAnswer,
    Error,
    Skip,
}

impl LapseKind {
    pub(super) fn finding<'r>(&self, happened: String) -> Finding<'r> {
        match self {
            Self::Miss => Finding::new(false, || happened).resting_on(Basis::Witness),
            Self::DoubtfulMiss(why) => Finding::new(false, || happened).despite(Some(why)),
            Self::NothingToCheck => Finding::Undecidable(FailureKind::Miss, happened),
            Self::NoAnswer => Finding::NoAnswer(happened),
            Self::Error => Finding::error(happened),
            Self::Skip => Finding::Undecidable(FailureKind::Skip, happened),
        }
    }

    /// Where all must hold, the lowest decides. One certain miss settles it. A sweep excuses a
    /// missing answer, so that must hide nothing which fails a run.
    fn rank_in_all(&self) -> u8 {
        match self {
            Self::Miss => 0,
            Self::Error => 1,
            Self::DoubtfulMiss(_) => 2,
            Self::NothingToCheck => 3,
            Self::NoAnswer => 4,
            Self::Skip => 5,
        }
    }

    /// Where one must hold and none does, the lowest decides. It is a certain miss only if all are.
    pub(super) fn rank_in_any(&self) -> u8 {
        match self {
            Self::Error => 0,
            Self::Skip => 1,
            Self::NoAnswer => 2,
            Self::NothingToCheck => 3,
            Self::DoubtfulMiss(_) => 4,
            Self::Miss => 5,
        }
    }
}

/// The finding of something that holds only without `lapses`. Then it says `otherwise`.
pub(super) fn all<'r>(lapses: &[Lapse], otherwise: &'static str) -> Finding<'r> {
    let mut lapses: Vec<_> = lapses.iter().collect();
    lapses.sort_by_key(|lapse| lapse.kind.rank_in_all());
    lapses.dedup_by_key(|lapse| &lapse.happened);
    let Some(deciding) = lapses.first() else {
        return Finding::new(true, move || otherwise.to_owned());
    };
    let shown: Vec<_> = lapses.iter().take(SHOWN).map(|it| &*it.happened).collect();
    let mut happened = shown.join("; ");
    if lapses.len() > SHOWN {
        happened += &format!("; and {} more", lapses.len() - SHOWN);
    }
    deciding.kind.finding(happened)
}

/// The same, for each of so many turns.
pub(super) fn all_by_turn<'r>(
    lapses: Vec<Lapse>,
    turns: usize,
    otherwise: &'static str,
) -> Vec<Finding<'r>> {
    let mut by_turn: Vec<Vec<Lapse>> = (0..turns).map(|_| Vec::new()).collect();
    for lapse in lapses {
        if let Some(of_turn) = by_turn.get_mut(lapse.turn.min(turns.saturating_sub(1))) {
            of_turn.push(lapse);
        }
    }
    by_turn.iter().map(|it| all(it, otherwise)).collect()
}
