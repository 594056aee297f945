//! Checks on the path that the agent took.

use std::path::PathBuf;

use dryturn_trajectory::{Expected, Golden, Record, Rules, Trajectory};
use serde::Deserialize;

use super::check::{Check, Finding};
use super::probe::Probe;
use crate::{Failure, FailureKind, Scenario};

/// The calls match `expected`.
#[track_caller]
pub fn trajectory(expected: Expected) -> Check {
    let tools: Vec<String> = expected.tools().map(str::to_owned).collect();
    Check::new(format!("the path {expected}"), move |record| {
        compare(&expected, &record.trajectory)
    })
    .naming(tools.iter().map(String::as_str))
}

fn compare<'r>(expected: &Expected, actual: &'r Trajectory) -> Finding<'r> {
    match expected.compare(actual) {
        Err(undecidable) => Finding::error(undecidable.to_string()),
        Ok(mismatch) => Finding::new(mismatch.is_none(), || {
            mismatch.map_or_else(|| actual.path(), |mismatch| mismatch.to_string())
        }),
    }
}

#[track_caller]
fn order(
    expected: String,
    tools: [&str; 2],
    holds: fn(&Trajectory, &str, &str) -> Result<bool, String>,
) -> Check {
    let [first, then] = tools.map(str::to_owned);
    let check = Check::new(expected, move |record| {
        match holds(&record.trajectory, &first, &then) {
            Ok(holds) => Finding::new(holds, || record.trajectory.path()),
            Err(why) => Finding::error(why),
        }
    });
    check.naming(tools)
}

/// Some call to `first` came before some call to `then`.
#[track_caller]
pub fn called_before(first: &str, then: &str) -> Check {
    order(
        format!("some {first} before some {then}"),
        [first, then],
        |path, first, then| Ok(path.called_before(first, then)),
    )
}

/// Like [`called_before`], but a tool that was never called is an error, under `not` too.
#[track_caller]
pub fn called_before_requiring_both(first: &str, then: &str) -> Check {
    let holds = |path: &Trajectory, first: &str, then: &str| {
        path.called_before_requiring_both(first, then)
            .map_err(|absent| absent.to_string())
    };
    order(
        format!("some {first} before some {then}"),
        [first, then],
        holds,
    )
}

/// Every call to `then` has a call to `first` in an earlier step.
#[track_caller]
pub fn always_before(first: &str, then: &str) -> Check {
    order(
        format!("{first} in a step before every {then}"),
        [first, then],
        |path, first, then| Ok(path.always_before(first, then)),
    )
}

/// A golden's file, and the rules and varying fields that the scenario gives it, if it does.
#[derive(Clone)]
pub(super) struct GoldenFile {
    pub(super) path: PathBuf,
    terms: Option<(Rules, Vec<String>)>,
}

impl GoldenFile {
    fn on_its_terms(&self, mut golden: Golden) -> Golden {
        if let Some(terms) = &self.terms {
            (golden.rules, golden.vary) = terms.clone();
        }
        golden
    }

    #[track_caller]
    fn check(self) -> Check {
        Probe::Golden(self.clone()).check(format!("the path in {}", self.path.display()), move |seen, record| match Option::deserialize(seen) {
            Ok(Some(golden)) => compare(&self.on_its_terms(golden).expected(), &record.trajectory),
            Ok(None) => Finding::Undecidable(FailureKind::Miss, "there is no such golden; `--update-goldens` writes it from a run that passes all else".to_owned()),
            Err(cause) => Finding::error(cause.to_string()),
        })
    }

    fn update(&self, actual: &Trajectory) -> Result<(), String> {
        let old = Golden::read(&self.path)?;
        let start = old
            .clone()
            .map(|old| self.on_its_terms(old))
            .unwrap_or_else(|| {
                let (rules, vary) = self.terms.clone().unwrap_or_default();
                Golden::record(actual, rules, vary)
            });
        let new = start.updated(actual).map_err(|why| why.to_string())?;
        if old.as_ref() == Some(&new) {
            Ok(())
        } else {
            new.write(&self.path).map_err(|cause| cause.to_string())
        }
    }
}

/// The calls match the golden in this file, by the rules that the file gives.
#[track_caller]
pub fn golden(file: impl Into<PathBuf>) -> Check {
    GoldenFile {
        path: file.into(),
        terms: None,
    }
    .check()
}

/// Like [`golden`], with `rules` and the fields that may `vary` given here.
#[track_caller]
pub fn golden_with(file: impl Into<PathBuf>, rules: Rules, vary: Vec<String>) -> Check {
    GoldenFile {
        path: file.into(),
        terms: Some((rules, vary)),
    }
    .check()
}

/// Writes the scenario's goldens from `record`, unless something else is wrong with it: a bad run
/// must not become the standard. Returns whether it tried.
pub(crate) fn update_goldens(
    scenario: &Scenario,
    record: &mut Record,
    failures: &[Failure],
) -> Result<bool, Failure> {
    let goldens: Vec<_> = scenario
        .checks
        .iter()
        .filter_map(|check| match check.probe.as_deref() {
            Some(Probe::Golden(file)) if !check.negated => Some((check, file)),
            _ => None,
        })
        .collect();
    let excused = |failure: &Failure| {
        failure.kind == FailureKind::Skip
            || goldens
                .iter()
                .any(|(check, _)| failure.expected == Some(check.to_string()))
    };
    if goldens.is_empty() || !failures.iter().all(excused) {
        return Ok(false);
    }
    for (Check { place, .. }, file) in goldens {
        record
            .observations
            .retain(|made| made.probe != Probe::Golden(file.clone()).key());
        file.update(&record.trajectory).map_err(|why| {
            Failure::error(
                place,
                format!("{} could not be updated: {why}", file.path.display()),
            )
        })?;
    }
    Ok(true)
}
