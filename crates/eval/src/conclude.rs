//! Deciding a run's status.

use dryturn_trajectory::Record;

use crate::{Failure, FailureKind, Place, RunResult, Status};

pub(crate) fn run(record: Record, failures: Vec<Failure>) -> RunResult {
    let mut run = RunResult::new(Status::Passed, record, Vec::new());
    for failure in failures {
        add(&mut run, failure);
    }
    run
}

/// A run that left no record.
pub(crate) fn broken(place: &Place, why: impl std::fmt::Display) -> RunResult {
    run(Record::default(), vec![Failure::error(place, why)])
}

pub(crate) fn add(run: &mut RunResult, failure: Failure) {
    run.status = match (failure.kind, run.status) {
        (FailureKind::Error, _) | (_, Status::Errored) => Status::Errored,
        (FailureKind::Miss, _) | (_, Status::Failed) => Status::Failed,
        (FailureKind::Skip, _) => Status::Skipped,
    };
    run.failures.push(failure);
}
