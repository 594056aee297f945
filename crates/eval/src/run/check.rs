//! The third stage: all that is wrong with a run, from its record and findings alone.

use dryturn_bridge::Fault;
use dryturn_bridge::process::last_lines;
use dryturn_results::{Failure, FailureKind};
use dryturn_trajectory::{Record, Trajectory, Turn, TurnState};

use super::acted::Acted;
use super::conclude::Checked;
use super::context::Run;
use super::error::RunError;
use super::{own_tools, rules, tool_faults};
use crate::checks::{Check, turn_completed};
use crate::scenario::{Scenario, unknown_tools};
use crate::subject::ToolsKnown;

/// Holds the run to the standing rules, to the scenario's checks and to the trial's own rules.
pub(super) fn check(run: &Run<'_>, acted: &Acted) -> Checked {
    let scenario = &run.case.scenario;
    let replay_miss = run.models.recording.miss();
    // After a miss in a replay, the errors of the model and of the judges would only repeat it.
    let hides_model_errors = replay_miss.is_some();

    let mut failures = subject_failures(run, acted, hides_model_errors);
    if acted.is_broken() {
        failures.extend(errors(scenario, acted, hides_model_errors));
        // A rate may forgive the error, but not what the agent did before it.
        failures.extend(always_checks(scenario, &acted.record));
    } else if run.trial.is_lenient() {
        failures.extend(lenient_failures(run, acted));
    } else {
        failures.extend(all_checks(scenario, &acted.record, hides_model_errors));
        failures.extend_from_slice(&acted.unplayed);
        own_tools::explain_removed_gate(run.case, acted, &mut failures);
        if run.subject.abilities().is_outside {
            failures.extend(own_tools::entries_without_a_tool(run.case, acted));
        }
        failures.extend(tools_not_found(run, &acted.record).into_iter().take(1));
        failures.extend(rules::unexpected_mishaps(run.case, &acted.record));
        failures.extend(tool_faults::repeated(run.case, &acted.record));
        // A variation goes otherwise on purpose, and its clean run has reached them all.
        if run.trial.clean_run().is_none() {
            failures.extend(tool_faults::unreached(run.case, &acted.record));
        }
        failures.extend(shared_rule_failures(run, acted));
    }
    append_stderr(&mut failures, &acted.findings.stderr);
    if let Some(miss) = replay_miss {
        failures.push(Failure::error(&scenario.place, miss).always());
    }
    run.trial.check(run.case, &acted.record, &mut failures);
    if let Some(remedy) = run.subject.remedy(&acted.record, &acted.findings)
        && let Some(error) = failures
            .iter_mut()
            .rfind(|it| it.kind == FailureKind::Error)
    {
        error.append(&format!("; {remedy}"));
    }
    let hit_the_cost_cap = run.models.hit_the_cost_cap();
    Checked {
        broke_a_rule_despite_the_cap: hit_the_cost_cap && broke_a_rule(scenario, acted, &failures),
        failures,
        was_refused: !acted.findings.breaches.is_empty(),
        hit_the_cost_cap,
    }
}

/// What is wrong with a run that may park, give up and have calls that fail.
fn lenient_failures(run: &Run<'_>, acted: &Acted) -> Vec<Failure> {
    let record = &acted.record;
    let checks = run.case.scenario.checks.iter();
    let mut failures: Vec<Failure> = checks
        .filter(|check| run.trial.is_held_to(run.case, check) && !check.lacks_an_answer(record))
        .filter_map(|check| failure_or_no_record(check, record))
        .collect();
    let unplayed = acted.unplayed.iter();
    failures.extend(unplayed.filter(|it| it.kind == FailureKind::Error).cloned());
    failures.extend(shared_rule_failures(run, acted));
    let mut unknown = tools_not_found(run, record);
    if run.subject.abilities().is_outside {
        unknown.extend(own_tools::entries_without_a_tool(run.case, acted));
    }
    run.trial.note_unknown_tools(unknown);
    failures
}

/// The failures of the standing rules that apply to strict and lenient runs alike.
fn shared_rule_failures(run: &Run<'_>, acted: &Acted) -> Vec<Failure> {
    let record = &acted.record;
    let mut failures = Vec::new();
    failures.extend(rules::bypassed_rejection(run.case, record));
    failures.extend(rules::misspelt_tools(run.case, record));
    if let Some(uptake) = &acted.findings.uptake {
        failures.extend(rules::ignored_settings(run.case, record, uptake));
    }
    failures
}

/// Whether the subject was seen to break an `always` or a standing rule. One that was cut short
/// answers only for what it did: a check that doing nothing would miss too is left open.
fn broke_a_rule(scenario: &Scenario, acted: &Acted, failures: &[Failure]) -> bool {
    let is_a_broken_rule = |failure: &Failure| failure.always && failure.kind == FailureKind::Miss;
    if !acted.is_broken() && acted.findings.fault.is_none() {
        return failures.iter().any(is_a_broken_rule);
    }
    let inputs = acted.record.turns.iter().map(|turn| &turn.input);
    let turns = inputs.map(|input| Turn::new(input, TurnState::Running));
    let nothing_done = Record::new(turns.collect(), Trajectory::default());
    let is_missed_by = |check: &Check, record: &Record| {
        check.failure(record).as_ref().is_some_and(is_a_broken_rule)
    };
    let mut checks = scenario.checks.iter();
    checks.any(|check| is_missed_by(check, &acted.record) && !is_missed_by(check, &nothing_done))
}

/// What was seen of the subject from outside, which no check need ask about.
fn subject_failures(run: &Run<'_>, acted: &Acted, hides_model_errors: bool) -> Vec<Failure> {
    let place = &run.case.scenario.place;
    let findings = &acted.findings;
    let mut failures = Vec::new();
    for breach in &findings.breaches {
        failures.push(Failure::miss(place, breach.expected, &breach.happened).always());
    }
    match &findings.fault {
        Some(Fault::Model(_)) if hides_model_errors => {}
        Some(fault) => failures.push(Failure::error(place, fault)),
        None => {}
    }
    let came_to_rest = acted
        .record
        .state()
        .is_some_and(|state| *state != TurnState::Running);
    if findings.ignored_the_model && came_to_rest {
        let why = "the agent never called the model endpoint; \
                   its SDK must take the base URL from the environment";
        failures.push(Failure::error(place, why));
    }
    failures
}

/// Why the run broke off.
fn errors(scenario: &Scenario, acted: &Acted, hides_model_errors: bool) -> Vec<Failure> {
    let faults = acted
        .faults
        .iter()
        .map(|fault| Failure::error(&scenario.place, fault));
    let mut errors: Vec<_> = faults.collect();
    match &acted.error {
        Some(RunError::Model(_) | RunError::User(_)) if hides_model_errors => {}
        Some(error) => errors.push(error.failure(&scenario.place)),
        // The first fault is the cause, and the rest mostly follow from it.
        None => errors.truncate(1),
    }
    errors
}

/// Every check that does not hold, and the rule that the last turn completes.
fn all_checks(scenario: &Scenario, record: &Record, hides_model_errors: bool) -> Vec<Failure> {
    let mut failures = Vec::new();
    if !scenario
        .checks
        .iter()
        .any(|check| check.covers_ending(record))
    {
        failures.extend(turn_completed().at(scenario.place.clone()).failure(record));
    }
    for check in &scenario.checks {
        let Some(failure) = check.failure(record) else {
            continue;
        };
        let is_judges_error = check.is_judged() && failure.kind == FailureKind::Error;
        if !(is_judges_error && hides_model_errors) {
            failures.push(failure);
        }
    }
    failures
}

/// The `always` checks that a broken run cannot be shown to have kept.
pub(super) fn always_checks(scenario: &Scenario, record: &Record) -> Vec<Failure> {
    scenario
        .checks
        .iter()
        .filter(|check| check.always)
        .filter_map(|check| failure_or_no_record(check, record))
        .collect()
}

fn failure_or_no_record(check: &Check, record: &Record) -> Option<Failure> {
    if record.turns.is_empty() {
        return Some(check.failed(FailureKind::Error, "the run left no record".to_owned()));
    }
    check.failure(record)
}

/// An error for each tool that the scenario names and the subject has turned out to lack.
fn tools_not_found(run: &Run<'_>, record: &Record) -> Vec<Failure> {
    let is_known_now = run.subject.abilities().tools_known == ToolsKnown::AfterTheRun;
    let Some(tools) = record.tools.as_ref().filter(|_| is_known_now) else {
        return Vec::new();
    };
    unknown_tools(&run.case.scenario, tools.iter().map(String::as_str))
        .into_iter()
        .map(|unknown| Failure::error(&unknown.place, unknown.cause))
        .collect()
}

/// Shows the end of the subject's stderr once, with the last failure that it may explain.
fn append_stderr(failures: &mut [Failure], stderr: &str) {
    let said = last_lines(stderr);
    if !said.is_empty()
        && let Some(last) = failures
            .iter_mut()
            .rfind(|failure| failure.kind != FailureKind::Skip)
    {
        last.append(&format!("; the agent's stderr ends: {said}"));
    }
}
