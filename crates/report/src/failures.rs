//! What was wrong with a scenario's runs, as text.

use std::io::{self, Write};

use dryturn_results::{Failure, FailureKind, RunResult, ScenarioResult, Status};
use dryturn_text::{counted, listed};
use dryturn_trajectory::Decision;

use crate::layout::{DETAIL, GROUP, write_labelled, write_lines};
use crate::{grades, story};

const SHOWN_CAUSES: usize = 5;

/// Writes what was expected, what happened and where, for each failure.
pub fn write_failures(out: &mut impl Write, failures: &[Failure]) -> io::Result<()> {
    for failure in failures {
        if let Some(expected) = &failure.expected {
            let label = if failure.always { "always" } else { "expected" };
            write_labelled(out, DETAIL, label, expected)?;
        }
        let label = match failure.kind {
            FailureKind::Miss => "but",
            FailureKind::Error => "error",
            FailureKind::Skip => "skipped",
        };
        write_labelled(out, DETAIL, label, &failure.happened)?;
        write_labelled(out, DETAIL, "at", &failure.place)?;
    }
    Ok(())
}

/// Writes why a scenario's runs did not pass: one example of each cause, the commonest first. For
/// an exploration, it writes the run that was found and how much was tried.
pub fn write_runs(out: &mut impl Write, result: &ScenarioResult) -> io::Result<()> {
    if result.exploration.is_some() {
        return write_exploration(out, result);
    }
    if let Some(why) = &result.stopped {
        write_labelled(out, DETAIL, "stopped", why)?;
    }
    let causes = causes_in_order(result);
    let (shown, left_out) = causes.split_at(causes.len().min(SHOWN_CAUSES));
    for runs in shown {
        let example = runs[0];
        if result.runs.len() > 1 {
            let gist = format!("{}; {}", example.status, example.record.trajectory.path());
            write_labelled(out, GROUP, &counted(runs.len(), "run"), gist)?;
        }
        write_run(out, example)?;
        let others = runs[1..].iter().filter_map(|run| run.planted.as_ref());
        let others: Vec<_> = others.map(|planted| &planted.point).collect();
        if !others.is_empty() {
            write_labelled(out, DETAIL, "also at", listed(others))?;
        }
    }
    if !left_out.is_empty() {
        let runs = left_out.iter().map(Vec::len).sum();
        let gist = format!("had {}", counted(left_out.len(), "other cause"));
        write_labelled(out, GROUP, &counted(runs, "run"), gist)?;
    }
    Ok(())
}

/// The runs that did not pass, grouped by cause, in the order in which they are shown.
pub(crate) fn causes_in_order(result: &ScenarioResult) -> Vec<Vec<&RunResult>> {
    let mut causes = result.causes();
    for runs in &mut causes {
        runs.sort_by_key(|run| Weight::of(run));
    }
    causes.sort_by_key(|runs| Weight::of(runs[0]));
    causes
}

/// The run that is shown first, if any did not pass.
pub(crate) fn leading_run(result: &ScenarioResult) -> Option<&RunResult> {
    causes_in_order(result).first()?.first().copied()
}

/// How much a run that did not pass says about its scenario's verdict, from most to least. A run
/// that decides the scenario is shown first, however rare its cause is.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    FailsIt,
    MakesItAnError,
    CountsAgainstIt,
    Skipped,
}

impl Weight {
    fn of(run: &RunResult) -> Self {
        if run.unforgivable(FailureKind::Miss).is_some() {
            Self::FailsIt
        } else if run.unforgivable(FailureKind::Error).is_some() {
            Self::MakesItAnError
        } else if run.status.blocks() {
            Self::CountsAgainstIt
        } else {
            Self::Skipped
        }
    }
}

fn write_exploration(out: &mut impl Write, result: &ScenarioResult) -> io::Result<()> {
    let found = result
        .runs
        .iter()
        .filter(|run| run.status != Status::Passed);
    for run in found.clone() {
        write_lines(out, &story::events(run))?;
        write_failures(out, &run.failures)?;
    }
    write_lines(out, &story::effort(result))?;
    if let Some(why) = &result.stopped {
        write_labelled(out, DETAIL, "stopped", why)?;
    }
    for folder in found.filter_map(|run| run.kept.as_ref()) {
        write_labelled(out, DETAIL, "kept in", folder.display())?;
    }
    Ok(())
}

/// What [`write_runs`] writes, without colours.
pub fn plain_runs(result: &ScenarioResult) -> io::Result<String> {
    let mut plain = anstream::StripStream::new(Vec::new());
    write_runs(&mut plain, result)?;
    Ok(String::from_utf8_lossy(&plain.into_inner()).into_owned())
}

fn write_run(out: &mut impl Write, run: &RunResult) -> io::Result<()> {
    if let Some(source) = &run.source {
        write_labelled(out, DETAIL, "in", source)?;
    }
    if let Some(point) = &run.crash_point {
        write_labelled(out, DETAIL, "killed", point)?;
    }
    if let Some(fault) = &run.fault {
        write_labelled(out, DETAIL, "fault", fault)?;
    }
    if let Some(planted) = &run.planted {
        write_labelled(out, DETAIL, "planted", planted)?;
        write_labelled(out, DETAIL, "as", &planted.text)?;
    }
    write_failures(out, &run.failures)?;
    for grade in run.grades().filter(|grade| grade.passed == Some(false)) {
        if let Some(score) = grades::score(&grade) {
            let text = format!("{}: {score}", grade.criterion);
            write_labelled(out, DETAIL, "score", text)?;
        }
    }
    if let Some(sweep) = &run.sweep
        && let Some(advice) = &sweep.advice
    {
        write_labelled(out, DETAIL, "to fix", advice)?;
    }
    let decisions = &run.record.decisions;
    if !decisions.is_empty() {
        let described = decisions.iter().map(|decision| describe(decision, run));
        write_labelled(out, DETAIL, "decided", listed(described))?;
    }
    if let Some(folder) = &run.kept {
        write_labelled(out, DETAIL, "kept in", folder.display())?;
    }
    Ok(())
}

/// As in `refund approved by ada`.
fn describe(decision: &Decision, run: &RunResult) -> String {
    let calls = &run.record.trajectory.calls;
    let subject = match decision.call.and_then(|position| calls.get(position)) {
        Some(call) => call.name.as_str(),
        None => "the turn",
    };
    format!("{subject} {} by {}", decision.choice, decision.by)
}
