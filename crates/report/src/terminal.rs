//! The report that a person watches.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use dryturn_results::{ScenarioResult, Spreads, Status, Summary};
use dryturn_text::listed;

use crate::explanation::{rate, sweep, tally};
use crate::failures::{DIM, entry, write_runs};
use crate::{Inert, Reporter, Totals};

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

pub(crate) fn badge(status: Status) -> (&'static str, Style) {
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
        let note = if result.runs.iter().any(|run| run.replayed) {
            " (replayed)"
        } else {
            ""
        };
        writeln!(
            self.out,
            "{style}{word}{style:#} {}{note}",
            Inert(&result.name)
        )?;
        if let Some(rate) = rate(result) {
            entry(&mut self.out, 6, "rate", rate)?;
            let Spreads {
                tokens,
                cost,
                duration_ms,
                ..
            } = result.spend;
            let spent = [
                duration_ms.map(|ms| {
                    format!(
                        "{:.0} ms (median {:.0}, p95 {:.0})",
                        ms.mean, ms.p50, ms.p95
                    )
                }),
                tokens.map(|tokens| format!("{:.0} tokens", tokens.mean)),
                cost.map(|cost| format!("${:.4}", cost.mean)),
            ];
            entry(
                &mut self.out,
                6,
                "a run",
                listed(spent.into_iter().flatten()),
            )?;
        }
        sweep(result)
            .into_iter()
            .try_for_each(|sweep| entry(&mut self.out, 6, "sweep", sweep))?;
        self.totals.add(result);
        write_runs(&mut self.out, result)?;
        if result.status.blocks() {
            writeln!(
                self.out,
                "      {DIM}repeat{DIM:#}    {}\n",
                Inert((self.repeat)(result))
            )?;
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
        let (_, style) = badge(if summary.blocks() {
            Status::Failed
        } else {
            Status::Passed
        });
        writeln!(self.out, "{style}{}{style:#}", tally(summary))?;
        self.out.flush()
    }
}
