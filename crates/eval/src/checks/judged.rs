//! Checks that a judge decides.

use dryturn_judge::{Case, Criterion, Grade};
use dryturn_text::brief;
use dryturn_trajectory::Record;
use serde::Deserialize;

use super::check::{Check, Finding, no_answer};
use super::probe::Probe;
use crate::{FailureKind, Scenario};

/// A judge finds that the answer meets `criteria`. It also sees the calls and their results.
#[track_caller]
pub fn rubric(criteria: impl AsRef<str>) -> Check {
    judged(Criterion::rubric(criteria))
}

/// A judge passes the answer on `criterion`, which may be built in or your own.
#[track_caller]
pub fn judged(criterion: Criterion) -> Check {
    let rubric = criterion
        .question
        .split_once('\n')
        .map_or(String::new(), |(_, criteria)| {
            format!(" {:?}", brief(criteria))
        });
    by(
        format!("the judge to pass `{}`{rubric}", criterion.name),
        Probe::Judge(criterion),
    )
}

/// The answer's embedding has at least this cosine with that of the `expected_output`.
#[track_caller]
pub fn similar(threshold: f64) -> Check {
    by(
        "the answer to be similar to the expected output".to_owned(),
        Probe::Similar(threshold),
    )
}

/// One of the ten built-in criteria.
#[track_caller]
pub fn judged_for(name: &str) -> Check {
    match Criterion::named(name) {
        Some(criterion) => judged(criterion),
        None => Check::faulty(dryturn_text::no_such(
            "criterion",
            name,
            dryturn_judge::BUILT_IN.into_iter(),
        )),
    }
}

#[track_caller]
fn by(expected: String, probe: Probe) -> Check {
    probe.check(expected, |seen, record| {
        match (seen["skipped"].as_str(), Grade::deserialize(seen)) {
            _ if record.answer().is_none() => no_answer(record),
            (Some(why), _) => Finding::Undecidable(FailureKind::Skip, why.to_owned()),
            (
                _,
                Ok(Grade {
                    passed: Some(passed),
                    reason,
                    ..
                }),
            ) => Finding::new(passed, move || format!("the judge says: {}", brief(reason))),
            (_, Ok(Grade { reason, .. })) => Finding::error(reason),
            (_, Err(cause)) => Finding::error(cause.to_string()),
        }
    })
}

/// Whether `scenario` has all that this probe's judge needs.
pub(super) fn verify(probe: &Probe, scenario: &Scenario) -> Result<(), String> {
    match probe {
        Probe::Judge(criterion) => criterion.verify(&scenario.reference),
        Probe::Similar(threshold) if !(0.0..=1.0).contains(threshold) => {
            Err("a threshold is from 0 to 1".to_owned())
        }
        Probe::Similar(_) if scenario.reference.expected_output.is_none() => {
            Err("`similar` needs `expected_output`".to_owned())
        }
        _ => Ok(()),
    }
}

/// What a judge is shown of a run.
pub(super) fn case_for(scenario: &Scenario, record: &Record, with_history: bool) -> Case {
    let (mut history, mut calls) = (Vec::new(), record.trajectory.calls.iter().peekable());
    for (number, turn) in record.turns.iter().enumerate().filter(|_| with_history) {
        let is_last = number + 1 == record.turns.len();
        history.extend((!is_last).then(|| format!("user: {}", turn.input)));
        while let Some(call) = calls.next_if(|call| call.turn == number) {
            history.push(format!(
                "call: {} {} ({}): {}",
                call.name,
                call.arguments,
                call.status,
                call.result.clone().unwrap_or_default()
            ));
        }
        history.extend(
            turn.steps
                .last()
                .filter(|_| !is_last)
                .map(|step| format!("assistant: {}", step.text)),
        );
    }
    let input = record
        .turns
        .last()
        .map(|turn| turn.input.clone())
        .unwrap_or_default();
    Case {
        input,
        output: record.text().to_owned(),
        history,
        ..scenario.reference.clone()
    }
}
