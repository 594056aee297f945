//! How a check that is made of others is decided.

use std::collections::HashMap;

use dryturn_results::FailureKind;
use dryturn_text::counted;
use dryturn_trajectory::{Observation, Record};

use super::Check;
use super::member::{self, MemberFinding};
use crate::checks::combine;
use crate::checks::finding::Finding;
use crate::checks::turns::{TurnAlone, Turns};

/// The checks inside another.
#[derive(Clone)]
pub(in crate::checks) struct Group {
    pub(in crate::checks) kind: Kind,
    pub(in crate::checks) members: Vec<Check>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::checks) enum Kind {
    /// All hold of each of these turns alone.
    In(Turns),
    AnyOf,
}

impl Group {
    pub(super) fn find<'r>(&self, record: &'r Record) -> Finding<'r> {
        let Kind::In(which) = self.kind else {
            let members = self.members.iter();
            return member::any(
                members
                    .map(|it| MemberFinding::new(it, it.find(record)))
                    .collect(),
            );
        };
        let turns = self.turns(which, record);
        if turns.is_empty() {
            return no_such_turn(record);
        }
        let mut lapses = Vec::new();
        for member in &self.members {
            for (turn, finding) in turns.iter().zip(member.find_in_each(record, &turns)) {
                lapses.extend(MemberFinding::new(member, finding).lapse_in(turn.position));
            }
        }
        lapses.sort_by_key(|lapse| lapse.turn);
        combine::all(&lapses, "each holds")
    }

    /// What `any_of` finds in each of `turns`. No other group can stand inside a turn.
    pub(super) fn find_in_each<'r>(
        &self,
        whole: &Record,
        turns: &'r [TurnAlone],
    ) -> Vec<Finding<'r>> {
        let mut by_turn: Vec<Vec<MemberFinding<'_>>> = turns.iter().map(|_| Vec::new()).collect();
        for member in &self.members {
            for (judged, finding) in by_turn.iter_mut().zip(member.find_in_each(whole, turns)) {
                judged.push(MemberFinding::new(member, finding));
            }
        }
        by_turn.into_iter().map(member::any).collect()
    }

    /// Whether a member speaks for how the last turn ended. An alternative does only if it holds.
    pub(super) fn covers_ending(&self, record: &Record) -> bool {
        let mut members = self.members.iter();
        let Kind::In(which) = self.kind else {
            return members.any(|it| it.covers_ending(record) && it.failure(record).is_none());
        };
        let last = record.turns.len().saturating_sub(1);
        let turns = self.turns(Turns::One(last), record);
        let turn = turns.first().filter(|_| which.include(last));
        turn.is_some_and(|turn| members.any(|it| it.covers_ending(&turn.record)))
    }

    /// Each turn alone, with what was observed of it for the members.
    pub(in crate::checks) fn turns(&self, which: Turns, record: &Record) -> Vec<TurnAlone> {
        let observations = record.observations.iter();
        let seen: HashMap<_, _> = observations.map(|it| (&it.probe, &it.seen)).collect();
        let mut turns = which.of(record);
        let parts = self.members.iter().flat_map(Check::parts);
        for probe in parts.filter_map(|part| part.probe()) {
            for turn in &mut turns {
                if let Some(&seen) = seen.get(&probe.key_in_turn(turn.position)) {
                    turn.record.observations.push(Observation {
                        probe: probe.key(),
                        seen: seen.clone(),
                    });
                }
            }
        }
        turns
    }
}

/// A miss that `not` does not invert.
fn no_such_turn<'r>(record: &Record) -> Finding<'r> {
    let why = format!(
        "there is no such turn: the run had {}",
        counted(record.turns.len(), "turn")
    );
    if record.turns.is_empty() || record.answer().is_some() {
        return Finding::Undecidable(FailureKind::Miss, why);
    }
    // A sweep lets a run stop short.
    Finding::NoAnswer(format!("{why}, and {}", record.ending()))
}
