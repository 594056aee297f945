//! What every report says of a scenario, in plain text.

use std::collections::BTreeSet;
use std::io;

use dryturn_results::{
    Failure, FailureKind, FaultEnding, RunResult, ScenarioResult, Status, Summary,
};
use dryturn_text::{brief, counted};

use crate::failures::leading_run;
use crate::layout::DETAIL;
use crate::{Commands, Inert, injection, plain_runs, story};

/// The counts, as in `3 passed, 1 failed, 1 skipped`.
pub(crate) fn tally(summary: &Summary) -> String {
    let mut text = format!("{} passed, {} failed", summary.passed, summary.failed);
    for (count, status) in [
        (summary.errored, Status::Errored),
        (summary.undecided, Status::Undecided),
        (summary.skipped, Status::Skipped),
    ] {
        if count > 0 {
            text += &format!(", {count} {status}");
        }
    }
    text
}

/// A scenario's success rate and its goal, if it has more than one run. An exploration's runs are
/// no sample of what a model does, so it has none.
pub(crate) fn rate(result: &ScenarioResult) -> Option<String> {
    if result.rate.runs() <= 1 || result.exploration.is_some() {
        return None;
    }
    let rate = result.target.describe(result.rate);
    let mut text = format!("{rate}; the goal is {}", result.goal);
    let has_broken_always =
        |run: &RunResult| run.unforgivable(FailureKind::Miss).is_some() && run.enters_the_rate();
    if result.target.success_rate.is_some() && result.runs.iter().any(has_broken_always) {
        text += ", but no rate forgives an `always` or a standing rule";
    }
    Some(text)
}

/// How a scenario's crashed and faulted runs went, if it has any.
pub(crate) fn sweep(result: &ScenarioResult) -> Option<String> {
    let swept = result.runs.iter().filter(|run| run.sweep.is_some());
    let (faulted, crashed): (Vec<_>, Vec<_>) = swept.partition(|run| run.fault.is_some());
    let mut parts = Vec::new();
    if !crashed.is_empty() {
        parts.push(survived(&crashed, "crashes"));
    }
    if !faulted.is_empty() {
        parts.push(format!(
            "{}, {}",
            survived(&faulted, "faults"),
            given_up(&faulted)
        ));
    }
    if parts.is_empty() {
        return None;
    }
    parts.extend(gaps_in_sweep(result));
    Some(parts.join("; "))
}

fn survived(runs: &[&RunResult], what: &str) -> String {
    let survived = runs.iter().filter(|run| !run.status.blocks()).count();
    format!("{survived} of {} {what} were survived", runs.len())
}

/// How often the agent gave up, and how often it left a call to a person.
fn given_up(runs: &[&RunResult]) -> String {
    let count = |ending| {
        let faults = runs.iter().filter_map(|run| run.fault.as_ref());
        faults.filter(|fault| fault.ending == ending).count()
    };
    let mut text = format!("the agent gave up in {}", count(FaultEnding::GaveUp));
    let in_doubt = count(FaultEnding::LeftInDoubt);
    if in_doubt > 0 {
        text += &format!(", and left a call in doubt in {in_doubt}");
    }
    text
}

/// What a scenario's sweeps did not show, if there is anything.
pub(crate) fn gaps_in_sweep(result: &ScenarioResult) -> Option<String> {
    let mut gaps = Vec::from_iter(not_swept(result));
    if result.status == Status::Passed {
        let faults = || result.runs.iter().filter_map(|run| run.fault.as_ref());
        if let Some(tools) = each_once(faults().flat_map(|fault| &fault.taken_on_trust)) {
            gaps.push(format!(
                "`idempotent` was taken on trust for {tools}, as no check or table shows the effects"
            ));
        }
        if let Some(tools) = each_once(faults().flat_map(|fault| &fault.own_tool)) {
            gaps.push(format!(
                "retries inside the body of {tools} were not tested"
            ));
        }
    }
    (!gaps.is_empty()).then(|| gaps.join("; "))
}

fn each_once<'a>(tools: impl Iterator<Item = &'a String>) -> Option<String> {
    let tools: BTreeSet<&str> = tools.map(String::as_str).collect();
    (!tools.is_empty()).then(|| Inert(Vec::from_iter(tools).join(", ")).to_string())
}

/// The tools that a scenario's sweep could not reach, if there are any.
fn not_swept(result: &ScenarioResult) -> Option<String> {
    let run = result.runs.iter().find(|run| !run.not_swept.is_empty())?;
    let tools = Inert(run.not_swept.join(", "));
    let verb = if run.not_swept.len() == 1 {
        "was"
    } else {
        "were"
    };
    Some(format!("{tools} {verb} not swept, being the agent's own"))
}

/// How many of a scenario's runs an earlier command made, if it made any.
pub(crate) fn resumed(result: &ScenarioResult) -> Option<String> {
    let resumed = result.runs.iter().filter(|run| run.resumed).count();
    if resumed == 0 {
        return None;
    }
    let runs = counted(result.runs.len(), "run");
    Some(format!(
        "{resumed} of {runs} resumed from an earlier command"
    ))
}

/// How a scenario went, on one line. A failure that decides it whatever the rate comes first.
pub(crate) fn headline(result: &ScenarioResult) -> String {
    let run = leading_run(result).filter(|_| result.status != Status::Passed);
    let decisive = run.and_then(|run| {
        let miss = run.unforgivable(FailureKind::Miss);
        miss.or_else(|| run.unforgivable(FailureKind::Error))
    });
    let commonest = run.and_then(|run| run.failures.first());
    let parts = [
        decisive.map(first_line),
        rate(result),
        story::gist(result),
        sweep(result),
        injection::gist(result),
        resumed(result),
        result.stopped.clone(),
        commonest.filter(|_| decisive.is_none()).map(first_line),
    ];
    let known: Vec<String> = parts.into_iter().flatten().collect();
    Inert(known.join("; ")).to_string()
}

fn first_line(failure: &Failure) -> String {
    brief(failure.message.lines().next().unwrap_or_default())
}

/// Why a scenario did not pass, as the terminal has it but without colours.
pub(crate) fn explanation(result: &ScenarioResult, commands: &Commands) -> io::Result<String> {
    let mut text = String::new();
    if let Some(rate) = rate(result) {
        text += &format!("{rate}\n");
    }
    if let Some(sweep) = sweep(result) {
        text += &format!("{sweep}\n");
    }
    if let Some(injection) = injection::gist(result) {
        text += &format!("{injection}\n");
    }
    if let Some(resumed) = resumed(result) {
        text += &format!("{resumed}\n");
    }
    text += &plain_runs(result)?;
    for (label, command) in commands.offered(result) {
        text += &format!("{:DETAIL$}{label:<9} {}\n", "", Inert(command));
    }
    Ok(text)
}
