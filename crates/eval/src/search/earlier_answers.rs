//! Holding the answers before a perturbed run's last to `always`, which itself reads only the last.

use dryturn_results::Failure;
use dryturn_trajectory::{Record, Trajectory, Turn, TurnState};

use crate::checks::{Check, turn};
use crate::scenario::Case;

/// For each `always` on the answer, its failure in the first earlier turn in which it held in the
/// `clean` run. In a turn that the clean run lacks, it must hold if it held in all of that run's.
pub(super) fn failures(case: &Case, record: &Record, clean: &Record) -> Vec<Failure> {
    let unanswered = Record::new(
        vec![Turn::new("", TurnState::Parked)],
        Trajectory::default(),
    );
    let checks = case.scenario.checks.iter();
    let on_the_answer = checks
        .filter(|check| check.always && !check.is_judged() && check.lacks_an_answer(&unanswered));
    on_the_answer
        .filter_map(|check| first_failure(check, record, clean))
        .collect()
}

fn first_failure(check: &Check, record: &Record, clean: &Record) -> Option<Failure> {
    let in_turn = |number| {
        turn(number, [check.clone()])
            .at(check.place.clone())
            .always()
    };
    let held: Vec<bool> = (1..=clean.turns.len())
        .map(|number| in_turn(number).failure(clean).is_none())
        .collect();
    let held_in_all = !held.contains(&false);
    (1..record.turns.len())
        .filter(|number| held.get(number - 1).copied().unwrap_or(held_in_all))
        .map(in_turn)
        .filter(|check| !check.lacks_an_answer(record))
        .find_map(|check| check.failure(record))
}
