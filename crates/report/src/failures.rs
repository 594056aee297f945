//! What was wrong with a scenario's runs, as text.

use std::io::{self, Write};

use anstyle::Style;
use dryturn_results::{Failure, FailureKind, ScenarioResult};
use dryturn_text::{counted, listed};
use dryturn_trajectory::Decision;

use crate::Inert;

pub(crate) const DIM: Style = Style::new().dimmed();
const SHOWN_CAUSES: usize = 5;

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
            entry(
                out,
                6,
                if failure.always { "always" } else { "expected" },
                expected,
            )?;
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
    result
        .stopped
        .iter()
        .try_for_each(|why| entry(out, 6, "stopped", why))?;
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
        run.source
            .iter()
            .try_for_each(|source| entry(out, 6, "in", source))?;
        run.crash_point
            .iter()
            .try_for_each(|point| entry(out, 6, "killed", point))?;
        write_failures(out, &run.failures)?;
        run.sweep
            .iter()
            .flat_map(|sweep| &sweep.advice)
            .try_for_each(|advice| entry(out, 6, "to fix", advice))?;
        let decided = |decision: &Decision| {
            let call = decision
                .call
                .and_then(|call| run.record.trajectory.calls.get(call));
            format!(
                "{} {} by {}",
                call.map_or("the turn", |call| &call.name),
                decision.choice,
                decision.by
            )
        };
        if !run.record.decisions.is_empty() {
            entry(
                out,
                6,
                "decided",
                listed(run.record.decisions.iter().map(decided)),
            )?;
        }
        run.kept
            .iter()
            .try_for_each(|kept| entry(out, 6, "kept in", kept.display()))?;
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
