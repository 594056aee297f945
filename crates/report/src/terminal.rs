//! The report that a person watches.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use dryturn_results::{ScenarioResult, Spreads, Status, Summary};
use dryturn_text::listed;

use crate::explanation::{rate, resumed, sweep, tally};
use crate::layout::{DETAIL, DIM, write_labelled};
use crate::{Inert, Reporter, Totals, write_runs};

/// A line for each scenario, and under one that did not pass, why.
///
/// It always writes colours. Give it a stream that strips them where they are not wanted.
pub struct Terminal<W> {
    out: W,
    repeat: Box<dyn Fn(&ScenarioResult) -> String>,
    skipped: Vec<String>,
    totals: Totals,
}

impl<W: Write> Terminal<W> {
    /// A report to `out`. `repeat` gives the command that runs one scenario again.
    pub fn new(out: W, repeat: impl Fn(&ScenarioResult) -> String + 'static) -> Self {
        Self {
            out,
            repeat: Box::new(repeat),
            skipped: Vec::new(),
            totals: Totals::default(),
        }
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
        if let Some(mishaps) = mishaps(result) {
            write_labelled(&mut self.out, DETAIL, "bad calls", mishaps)?;
        }
        if let Some(resumed) = resumed(result) {
            write_labelled(&mut self.out, DETAIL, "note", resumed)?;
        }
        self.totals.add(result);
        write_runs(&mut self.out, result)?;
        if result.status.blocks() {
            let command = Inert((self.repeat)(result));
            writeln!(self.out, "      {DIM}repeat{DIM:#}    {command}\n")?;
        } else if result.status == Status::Skipped {
            self.skipped.push(result.name.clone());
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        write!(self.out, "\n{}", self.totals)?;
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
