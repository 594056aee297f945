//! The report that a person watches.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use dryturn_eval::{ScenarioResult, Status, Summary};

use crate::timeline::{DIM, write_failures};
use crate::{Inert, Reporter};

/// A line for each scenario, and under one that did not pass, why.
///
/// It always writes colours. Give it a stream that strips them where they are not wanted.
pub struct Terminal<W> {
    out: W,
    repeat: Box<dyn Fn(&ScenarioResult) -> String>,
    skipped: Vec<String>,
}

impl<W: Write> Terminal<W> {
    /// A report to `out`. `repeat` gives the command that runs one scenario again.
    pub fn new(out: W, repeat: impl Fn(&ScenarioResult) -> String + 'static) -> Self {
        Self { out, repeat: Box::new(repeat), skipped: Vec::new() }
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
        writeln!(self.out, "{style}{word}{style:#} {}", Inert(&result.name))?;
        for run in result.runs.iter().filter(|run| run.status != Status::Passed) {
            if let Some(source) = &run.source {
                writeln!(self.out, "      {DIM}in{DIM:#}        {}", Inert(source))?;
            }
            write_failures(&mut self.out, &run.failures)?;
            if let Some(kept) = &run.kept {
                writeln!(self.out, "      {DIM}kept in{DIM:#}   {}", Inert(kept.display()))?;
            }
        }
        if result.status.blocks() {
            writeln!(self.out, "      {DIM}repeat{DIM:#}    {}\n", Inert((self.repeat)(result)))?;
        } else if result.status == Status::Skipped {
            self.skipped.push(result.name.clone());
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        writeln!(self.out)?;
        for name in &self.skipped {
            writeln!(self.out, "skipped: {}", Inert(name))?;
        }
        let (_, style) = badge(if summary.blocks() { Status::Failed } else { Status::Passed });
        write!(self.out, "{style}{} passed, {} failed", summary.passed, summary.failed)?;
        for (count, status) in [
            (summary.errored, Status::Errored),
            (summary.undecided, Status::Undecided),
            (summary.skipped, Status::Skipped),
        ] {
            if count > 0 {
                write!(self.out, ", {count} {status}")?;
            }
        }
        writeln!(self.out, "{style:#}")?;
        self.out.flush()
    }
}
