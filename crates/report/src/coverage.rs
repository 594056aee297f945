//! The table that `--coverage` prints, and that the page shows.

use std::io::{self, Write};

use dryturn_results::{Coverage, ToolCoverage};
use dryturn_text::brief;

use crate::Inert;
use crate::layout::DIM;

/// A heading, and the count that stands under it.
type Column = (&'static str, fn(&ToolCoverage) -> u64);

const COLUMNS: [Column; 9] = [
    ("ran", |tool| tool.ran),
    ("failed", |tool| tool.failed),
    ("stub ran", |tool| tool.stub_ran),
    ("stub failed", |tool| tool.stub_failed),
    ("unseen", |tool| tool.unseen),
    ("parked", |tool| tool.parked),
    ("approved", |tool| tool.approved),
    ("rejected", |tool| tool.rejected),
    ("swept", |tool| tool.swept),
];

/// Writes a row for each tool. There is no `coverage` if a stored report lacks it.
pub(crate) fn write_coverage(out: &mut impl Write, coverage: Option<&Coverage>) -> io::Result<()> {
    let Some(coverage) = coverage else {
        return writeln!(out, "coverage: not known, since a report has none");
    };
    if coverage.is_empty() {
        return writeln!(out, "coverage: no tool is known");
    }
    let rows = rows(coverage);
    let width_of = |column: usize| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..=COLUMNS.len()).map(width_of).collect();
    for (number, row) in rows.iter().enumerate() {
        let mut text = format!("{:<1$}", row[0], widths[0]);
        for (cell, width) in row.iter().zip(&widths).skip(1) {
            text += &format!("  {cell:>width$}");
        }
        if number == 0 {
            writeln!(out, "{DIM}{text}{DIM:#}")?;
        } else {
            writeln!(out, "{text}")?;
        }
    }
    Ok(())
}

/// The headings, and then the cells of each tool.
pub(crate) fn rows(coverage: &Coverage) -> Vec<Vec<String>> {
    let mut rows = vec![vec!["tool".to_owned()]];
    rows[0].extend(COLUMNS.map(|(heading, _)| heading.to_owned()));
    for (name, tool) in coverage.tools() {
        let mut row = vec![Inert(brief(name)).to_string()];
        row.extend(COLUMNS.map(|(_, count)| cell(count(tool))));
        rows.push(row);
    }
    rows
}

/// A dash, so that what never happened stands out.
fn cell(count: u64) -> String {
    if count == 0 {
        "-".to_owned()
    } else {
        count.to_string()
    }
}
