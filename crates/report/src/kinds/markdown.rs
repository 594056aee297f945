//! Markdown, for a job's summary.

use std::io::{self, Write};

use dryturn_results::{ScenarioResult, Status, Summary};

use crate::explanation::{explanation, headline, tally};
use crate::markup::{code, code_block};
use crate::{Commands, Inert, Kind, Reporter, Scope, Totals};

pub(super) const KIND: Kind = Kind {
    name: "markdown",
    open: |out, scope, commands| Box::new(Markdown::new(out, commands).with_scope(scope.clone())),
};

/// GitHub drops a summary of over 1 MiB, so each of the two parts gets less than half of that.
const PART_BYTES: usize = 400 * 1024;

/// The verdict, why each scenario that did not pass did not, and then a list of those that did.
///
/// ```
/// use dryturn_report::{Commands, Markdown, Reporter};
/// use dryturn_results::{Failure, Place, RunResult, ScenarioResult, Status, Summary};
///
/// # let place = Place::whole("refunds.eval.yaml".as_ref());
/// # let miss = Failure::miss(&place, "a refund", "the model asked for no tool");
/// # let run = RunResult::new(Status::Failed, Default::default(), vec![miss]);
/// # let failed = ScenarioResult::new("a refund is paid", place, Status::Failed, vec![run]);
/// let mut written = Vec::new();
/// let mut report = Markdown::new(&mut written, Commands::default());
/// report.scenario(&failed)?;
/// report.finish(&Summary { failed: 1, ..Summary::default() })?;
/// drop(report);
///
/// assert!(String::from_utf8(written)?.contains("the model asked for no tool"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Markdown<W> {
    out: W,
    commands: Commands,
    scope: Scope,
    not_passed: Part,
    passed: Part,
    totals: Totals,
}

impl<W: Write> Markdown<W> {
    /// A report to `out`.
    pub fn new(out: W, commands: Commands) -> Self {
        Self {
            out,
            commands,
            scope: Scope::default(),
            not_passed: Part::default(),
            passed: Part::default(),
            totals: Totals::default(),
        }
    }

    /// Has it say what the command behind it left out.
    #[must_use]
    pub fn with_scope(mut self, scope: Scope) -> Self {
        self.scope = scope;
        self
    }
}

/// Text about scenarios, up to [`PART_BYTES`].
#[derive(Default)]
struct Part {
    text: String,
    /// How many scenarios did not fit.
    left_out: usize,
}

impl Part {
    fn add(&mut self, scenario: &str) {
        if self.text.len() + scenario.len() <= PART_BYTES {
            self.text += scenario;
        } else {
            self.left_out += 1;
        }
    }
}

impl<W: Write> Reporter for Markdown<W> {
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()> {
        self.totals.add(result);
        let name = code(&Inert(&result.name).to_string());
        if result.status == Status::Passed {
            let headline = code(&headline(result));
            self.passed.add(&format!("- {name} {headline}\n"));
        } else {
            let status = result.status;
            let why = explanation(result, &self.commands)?;
            let section = format!("\n### {status}: {name}\n\n{}", code_block(&why));
            self.not_passed.add(&section);
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        let is_partial = !self.scope.left_out().is_empty();
        let mark = if summary.blocks() {
            "❌"
        } else if is_partial || summary.skipped > 0 {
            "☑️"
        } else {
            "✅"
        };
        let part = if is_partial { ", in a partial run" } else { "" };
        writeln!(self.out, "## {mark} dryturn: {}{part}", tally(summary))?;
        let about = self.scope.text();
        if !about.is_empty() {
            write!(self.out, "\n{}", code_block(&format!("{about}\n")))?;
        }
        for line in self.totals.to_string().lines() {
            writeln!(self.out, "\n{}", code(line))?;
        }
        write!(self.out, "{}", self.not_passed.text)?;
        if !self.passed.text.is_empty() {
            writeln!(self.out, "\n<details><summary>Passed</summary>\n")?;
            writeln!(self.out, "{}\n</details>", self.passed.text)?;
        }
        let left_out = self.not_passed.left_out + self.passed.left_out;
        if left_out > 0 {
            writeln!(self.out, "\nThere is no room here for {left_out} more.")?;
        }
        self.out.flush()
    }
}
