//! The two columns in which text reports are laid out: a label, and what it labels.

use std::io::{self, Write};

use anstyle::Style;

use crate::Inert;
use crate::story::Line;

pub(crate) const DIM: Style = Style::new().dimmed();
/// The indent of a line that opens a group of runs.
pub(crate) const GROUP: usize = 4;
/// The indent of a line about a scenario or one of its runs.
pub(crate) const DETAIL: usize = 6;

/// Writes lines about a scenario.
pub(crate) fn write_lines(out: &mut impl Write, lines: &[Line]) -> io::Result<()> {
    for line in lines {
        write_labelled(out, DETAIL, &line.label, &line.text)?;
    }
    Ok(())
}

/// Writes `text` beside a label, keeping its lines.
pub(crate) fn write_labelled(
    out: &mut impl Write,
    indent: usize,
    label: &str,
    text: impl ToString,
) -> io::Result<()> {
    for (number, line) in text.to_string().split('\n').enumerate() {
        let label = if number == 0 { label } else { "" };
        writeln!(out, "{:indent$}{DIM}{label:<9}{DIM:#} {}", "", Inert(line))?;
    }
    Ok(())
}
