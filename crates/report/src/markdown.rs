//! Markdown, for a job's summary.

use std::io::{self, Write};

use dryturn_results::{ScenarioResult, Status, Summary};

use crate::explanation::{explanation, headline, tally};
use crate::{Inert, Reporter, Totals};

/// GitHub drops a summary of over 1 MiB, so each of the two parts gets less than half of that.
const PART_BYTES: usize = 400 << 10;

/// The verdict, why each scenario that did not pass did not, and then a table of those that did.
pub struct Markdown<W> {
    out: W,
    trouble: String,
    passed: String,
    left_out: usize,
    totals: Totals,
}

impl<W: Write> Markdown<W> {
    /// A report to `out`.
    pub fn new(out: W) -> Self {
        Self {
            out,
            trouble: String::new(),
            passed: String::new(),
            left_out: 0,
            totals: Totals::default(),
        }
    }
}

/// A run of backticks that `text` cannot close.
fn fence(text: &str, least: usize) -> String {
    let longest = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// One line as code, where no link, mention or markup is read.
fn code(line: &str) -> String {
    let fence = fence(line, 1);
    if line.is_empty() {
        String::new()
    } else {
        format!("{fence} {line} {fence}")
    }
}

impl<W: Write> Reporter for Markdown<W> {
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()> {
        self.totals.add(result);
        let name = code(&Inert(&result.name).to_string());
        let (part, text) = if result.status == Status::Passed {
            (
                &mut self.passed,
                format!("- {name} {}\n", code(&headline(result))),
            )
        } else {
            let why = explanation(result)?;
            let fence = fence(&why, 3);
            (
                &mut self.trouble,
                format!(
                    "\n### {}: {name}\n\n{fence}text\n{why}{fence}\n",
                    result.status
                ),
            )
        };
        if part.len() + text.len() <= PART_BYTES {
            *part += &text
        } else {
            self.left_out += 1
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        writeln!(
            self.out,
            "## {} dryturn: {}",
            if summary.blocks() { "❌" } else { "✅" },
            tally(summary)
        )?;
        self.totals
            .to_string()
            .lines()
            .try_for_each(|line| write!(self.out, "\n{}\n", code(line)))?;
        write!(self.out, "{}", self.trouble)?;
        if !self.passed.is_empty() {
            write!(
                self.out,
                "\n<details><summary>Passed</summary>\n\n{}\n</details>\n",
                self.passed
            )?;
        }
        if self.left_out > 0 {
            writeln!(
                self.out,
                "\nThere is no room here for {} more.",
                self.left_out
            )?;
        }
        self.out.flush()
    }
}
