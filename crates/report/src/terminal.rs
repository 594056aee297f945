//! The report that a person watches.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use dryturn_results::{Coverage, ScenarioResult, Spreads, Status, Summary};
use dryturn_text::listed;

use crate::coverage::write_coverage;
use crate::explanation::{rate, resumed, sweep, tally};
use crate::layout::{DETAIL, write_labelled};
use crate::totals::TotalCoverage;
use crate::{Commands, Inert, Reporter, Scope, Totals, injection, write_runs};

/// A line for each scenario, and under one that did not pass, why.
///
/// It always writes colours. Give it a stream that strips them where they are not wanted.
///
/// ```
/// use dryturn_report::{Commands, Terminal, Reporter};
/// use dryturn_results::{Failure, Place, RunResult, ScenarioResult, Status, Summary};
///
/// # let place = Place::whole("refunds.eval.yaml".as_ref());
/// # let miss = Failure::miss(&place, "a refund", "the model asked for no tool");
/// # let run = RunResult::new(Status::Failed, Default::default(), vec![miss]);
/// # let failed = ScenarioResult::new("a refund is paid", place, Status::Failed, vec![run]);
/// let mut written = Vec::new();
/// let mut report = Terminal::new(&mut written, Commands::default());
/// report.scenario(&failed)?;
/// report.finish(&Summary { failed: 1, ..Summary::default() })?;
/// drop(report);
///
/// assert!(String::from_utf8(written)?.contains("the model asked for no tool"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Terminal<W> {
    out: W,
    commands: Commands,
    scope: Scope,
    /// It is summed only if it is to be shown.
    coverage: Option<TotalCoverage>,
    skipped: Vec<String>,
    totals: Totals,
}

impl<W: Write> Terminal<W> {
    /// A report to `out`.
    pub fn new(out: W, commands: Commands) -> Self {
        Self {
            out,
            commands,
            scope: Scope::default(),
            coverage: None,
            skipped: Vec::new(),
            totals: Totals::default(),
        }
    }

    /// Has it say what the command behind it left out.
    #[must_use]
    pub fn with_scope(mut self, scope: Scope) -> Self {
        self.scope = scope;
        self
    }

    /// Has it end with a table of what became of each tool's calls.
    #[must_use]
    pub fn with_coverage(mut self) -> Self {
        self.coverage = Some(TotalCoverage::default());
        self
    }
}

fn badge(status: Status) -> (&'static str, Style) {
    let (word, colour) = match status {
        Status::Passed => ("PASS ", AnsiColor::Green),
        Status::Failed => ("FAIL ", AnsiColor::Red),
        Status::Errored => ("ERROR", AnsiColor::Magenta),
        Status::Undecided => ("OPEN ", AnsiColor::Yellow),
        Status::Skipped => ("SKIP ", AnsiColor::Yellow),
    };
    (word, colour.on_default().bold())
}

impl<W: Write> Reporter for Terminal<W> {
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()> {
        let (word, style) = badge(result.status);
        let name = Inert(&result.name);
        let replayed = result.runs.iter().any(|run| run.replayed);
        let note = if replayed { " (replayed)" } else { "" };
        writeln!(self.out, "{style}{word}{style:#} {name}{note}")?;
        if let Some(rate) = rate(result) {
            write_labelled(&mut self.out, DETAIL, "rate", rate)?;
            write_labelled(&mut self.out, DETAIL, "a run", mean_spend(result.spend))?;
        }
        if let Some(sweep) = sweep(result) {
            write_labelled(&mut self.out, DETAIL, "sweep", sweep)?;
        }
        for (label, text) in injection::lines(result) {
            write_labelled(&mut self.out, DETAIL, label, text)?;
        }
        if let Some(mishaps) = mishaps(result) {
            write_labelled(&mut self.out, DETAIL, "bad calls", mishaps)?;
        }
        if let Some(resumed) = resumed(result) {
            write_labelled(&mut self.out, DETAIL, "note", resumed)?;
        }
        self.totals.add(result);
        if let Some(total) = &mut self.coverage {
            total.add(Some(&result.coverage));
        }
        write_runs(&mut self.out, result)?;
        if result.status.blocks() {
            for (label, command) in self.commands.offered(result) {
                write_labelled(&mut self.out, DETAIL, label, Inert(command))?;
            }
            writeln!(self.out)?;
        } else if result.status == Status::Skipped {
            self.skipped.push(result.name.clone());
        }
        Ok(())
    }

    fn stored_coverage(&mut self, coverage: Option<&Coverage>) {
        if let Some(total) = &mut self.coverage {
            total.add(coverage);
        }
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        if let Some(total) = &self.coverage {
            writeln!(self.out)?;
            write_coverage(&mut self.out, total.known())?;
        }
        write!(self.out, "\n{}", self.totals)?;
        for part in self.scope.left_out() {
            writeln!(self.out, "left out: {part}")?;
        }
        for name in &self.skipped {
            writeln!(self.out, "skipped: {}", Inert(name))?;
        }
        let overall = if summary.blocks() {
            Status::Failed
        } else {
            Status::Passed
        };
        let (_, style) = badge(overall);
        writeln!(self.out, "{style}{}{style:#}", tally(summary))?;
        self.out.flush()
    }
}

/// The calls of a real model that went wrong, which a run may pass in spite of.
fn mishaps(result: &ScenarioResult) -> Option<String> {
    let all: BTreeSet<_> = result.runs.iter().flat_map(|run| &run.mishaps).collect();
    (!all.is_empty()).then(|| listed(all))
}

/// What a run took on average, as far as that is known.
fn mean_spend(spend: Spreads) -> String {
    let mut parts = Vec::new();
    if let Some(ms) = spend.duration_ms {
        parts.push(format!(
            "{:.0} ms (median {:.0}, p95 {:.0})",
            ms.mean, ms.p50, ms.p95
        ));
    }
    if let Some(tokens) = spend.tokens {
        parts.push(format!("{:.0} tokens", tokens.mean));
    }
    if let Some(cost) = spend.cost {
        parts.push(format!("${:.4}", cost.mean));
    }
    listed(parts)
}
