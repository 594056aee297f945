//! One run, as text: what happened in order, and what was wrong with it.

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use anstyle::Style;
use dryturn_eval::{Failure, FailureKind, ScenarioResult};
use dryturn_trajectory::{Call, CallStatus, Decision, Record, TurnState, counted, listed};

use crate::Inert;

pub(crate) const DIM: Style = Style::new().dimmed();
const SHOWN_CAUSES: usize = 5;
const BOLD: Style = Style::new().bold();
/// 9999-12-31, the last day that RFC 3339 can write.
const LAST_MILLISECOND: i64 = 253_402_300_799_000;

/// Writes `text` under a label, keeping its lines.
pub(crate) fn entry(
    out: &mut impl Write,
    indent: usize,
    label: &str,
    text: impl ToString,
) -> io::Result<()> {
    for (number, line) in text.to_string().split('\n').enumerate() {
        writeln!(
            out,
            "{:indent$}{DIM}{:<9}{DIM:#} {}",
            "",
            if number == 0 { label } else { "" },
            Inert(line)
        )?;
    }
    Ok(())
}

/// Writes what was expected, what happened and where, for each failure.
pub fn write_failures(out: &mut impl Write, failures: &[Failure]) -> io::Result<()> {
    for failure in failures {
        if let Some(expected) = &failure.expected {
            entry(out, 6, if failure.always { "always" } else { "expected" }, expected)?;
        }
        let label = match failure.kind {
            FailureKind::Miss => "but",
            FailureKind::Error => "error",
            FailureKind::Skip => "skipped",
        };
        entry(out, 6, label, &failure.happened)?;
        entry(out, 6, "at", &failure.place)?;
    }
    Ok(())
}

/// Writes why a scenario's runs did not pass: one example of each cause, the commonest first.
pub fn write_runs(out: &mut impl Write, result: &ScenarioResult) -> io::Result<()> {
    result.stopped.iter().try_for_each(|why| entry(out, 6, "stopped", why))?;
    let mut causes = result.causes();
    // A run that broke an `always` check decides the scenario, however rare it is.
    causes.sort_by_key(|runs| !runs[0].failures.iter().any(|failure| failure.always));
    let rarer = causes.split_off(causes.len().min(SHOWN_CAUSES));
    for runs in causes {
        let run = runs[0];
        if result.runs.len() > 1 {
            entry(
                out,
                4,
                &counted(runs.len(), "run"),
                format_args!("{}; {}", run.status, run.record.trajectory.path()),
            )?;
        }
        run.source.iter().try_for_each(|source| entry(out, 6, "in", source))?;
        run.crash_point.iter().try_for_each(|point| entry(out, 6, "killed", point))?;
        write_failures(out, &run.failures)?;
        run.sweep
            .iter()
            .flat_map(|sweep| &sweep.advice)
            .try_for_each(|advice| entry(out, 6, "to fix", advice))?;
        let decided = |decision: &Decision| {
            let call = decision.call.and_then(|call| run.record.trajectory.calls.get(call));
            format!(
                "{} {} by {}",
                call.map_or("the turn", |call| &call.name),
                decision.choice,
                decision.by
            )
        };
        if !run.record.decisions.is_empty() {
            entry(out, 6, "decided", listed(run.record.decisions.iter().map(decided)))?;
        }
        run.kept.iter().try_for_each(|kept| entry(out, 6, "kept in", kept.display()))?;
    }
    match rarer.iter().map(Vec::len).sum() {
        0 => Ok(()),
        runs => entry(
            out,
            4,
            &counted(runs, "run"),
            format_args!("had {}", counted(rarer.len(), "other cause")),
        ),
    }
}

/// Writes a record's messages, calls and decisions in the order in which they happened.
pub fn write_timeline(out: &mut impl Write, record: &Record) -> io::Result<()> {
    let mut decisions: HashMap<_, Vec<&Decision>> = HashMap::new();
    for decision in &record.decisions {
        decisions.entry((decision.turn, decision.call)).or_default().push(decision);
    }
    let decided = |turn, call| decisions.get(&(turn, call)).map_or(&[][..], Vec::as_slice);
    let mut calls = record.trajectory.calls.iter().enumerate().peekable();
    for (number, turn) in record.turns.iter().enumerate() {
        writeln!(out, "{BOLD}turn {}{BOLD:#}", number + 1)?;
        entry(out, 2, "user", &turn.input)?;
        for step in turn.steps.iter().map(Some).chain([None]) {
            let is_earlier =
                |call: &Call| call.turn <= number && step.is_none_or(|step| call.step < step.index);
            while let Some((position, call)) = calls.next_if(|(_, call)| is_earlier(call)) {
                write_call(out, call, decided(number, Some(position)))?;
            }
            step.map_or(Ok(()), |step| entry(out, 2, "model", &step.text))?;
        }
        write_decisions(out, 2, decided(number, None))?;
        if let TurnState::Completed { answer: Some(answer) } = &turn.state
            && let Some(data) = &answer.data
        {
            entry(out, 2, "data", data)?;
        }
        entry(out, 2, "end", format_args!("the turn {}", turn.state))?;
    }
    Ok(())
}

fn write_call(out: &mut impl Write, call: &Call, decisions: &[&Decision]) -> io::Result<()> {
    entry(
        out,
        2,
        "call",
        format_args!(
            "{} {}",
            call.name,
            call.requested_arguments.as_ref().unwrap_or(&call.arguments)
        ),
    )?;
    write_decisions(out, 4, decisions)?;
    match &call.result {
        Some(result) if call.status == CallStatus::Ran => entry(
            out,
            4,
            "result",
            format_args!(
                "{result}{}",
                if call.times() > 1 { format!(" ({})", call.fate()) } else { String::new() }
            ),
        ),
        _ => entry(out, 4, "status", call.fate()),
    }
}

fn write_decisions(out: &mut impl Write, indent: usize, decisions: &[&Decision]) -> io::Result<()> {
    decisions.iter().try_for_each(|decision| {
        let at = UNIX_EPOCH
            + Duration::from_millis(decision.at.0.clamp(0, LAST_MILLISECOND).unsigned_abs());
        entry(
            out,
            indent,
            "decision",
            format_args!(
                "{} by {} at {}",
                decision.choice,
                decision.by,
                humantime::format_rfc3339_seconds(at)
            ),
        )
    })
}
