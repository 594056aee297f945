//! What every report says of a scenario, in plain text.

use std::io;

use dryturn_results::{ScenarioResult, Status, Summary};
use dryturn_text::brief;

use crate::{Inert, write_runs};

/// The counts, as in `3 passed, 1 failed, 1 skipped`.
pub(crate) fn tally(summary: &Summary) -> String {
    let rarer = [
        (summary.errored, Status::Errored),
        (summary.undecided, Status::Undecided),
        (summary.skipped, Status::Skipped),
    ];
    let rarer = rarer
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, status)| format!(", {count} {status}"));
    format!(
        "{} passed, {} failed{}",
        summary.passed,
        summary.failed,
        rarer.collect::<String>()
    )
}

/// How its rate stands to its goal, if it has more than one run.
pub(crate) fn rate(result: &ScenarioResult) -> Option<String> {
    (result.rate.runs() > 1).then(|| format!("{}; the goal is {}", result.rate, result.goal))
}

/// How its crashed runs went, if it has any.
pub(crate) fn sweep(result: &ScenarioResult) -> Option<String> {
    let crashed = || result.runs.iter().filter(|run| run.sweep.is_some());
    let survived = crashed().filter(|run| !run.status.blocks()).count();
    crashed()
        .next()
        .map(|_| format!("{survived} of {} crashes were survived", crashed().count()))
}

/// The gist, on one line.
pub(crate) fn headline(result: &ScenarioResult) -> String {
    let failure = result
        .runs
        .iter()
        .flat_map(|run| &run.failures)
        .next()
        .filter(|_| result.status != Status::Passed);
    let parts = [
        rate(result),
        sweep(result),
        result.stopped.clone(),
        failure.map(|failure| brief(failure.message.lines().next().unwrap_or_default())),
    ];
    Inert(parts.into_iter().flatten().collect::<Vec<_>>().join("; ")).to_string()
}

/// Why it did not pass, as the terminal has it but without colours.
pub(crate) fn explanation(result: &ScenarioResult) -> io::Result<String> {
    let mut plain = anstream::StripStream::new(Vec::new());
    write_runs(&mut plain, result)?;
    let text = String::from_utf8_lossy(&plain.into_inner()).into_owned();
    Ok(rate(result)
        .into_iter()
        .chain(sweep(result))
        .map(|line| line + "\n")
        .chain([text])
        .collect())
}
