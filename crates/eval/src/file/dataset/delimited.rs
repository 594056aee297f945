//! Rows from CSV and its kin.
//!
//! The header is the first row that has the wanted columns, and the separator is the one that
//! splits it. So neither is ever guessed from the data.

use std::cmp::Reverse;

use csv::StringRecord;
use dryturn_text::counted;

use super::cells::{ANSWER, CHECKS, MAX_ROWS, Row, STAND_INS, check_size, column_key};
use super::summary_rows;
use crate::{LoadError, Place};

/// How many rows of titles and notes may stand above the header.
const HEADER_WITHIN: usize = 20;
/// Added as a last line. A quote that is never closed swallows it, along with the rows between.
const END: &str = "\u{1}end";

struct Header {
    separator: u8,
    rows_above: usize,
    names: Vec<String>,
    /// In `a, b, c` the spaces belong to the separator.
    is_spaced: bool,
}

pub(super) fn read(
    text: &str,
    tabs_first: bool,
    wanted: &[String],
    file: &Place,
) -> Result<Vec<Row>, LoadError> {
    let text = format!("{text}\n{END}");
    let Some(header) = Header::find(&text, tabs_first, wanted) else {
        return Ok(Vec::new());
    };
    let read_by_name = STAND_INS.into_iter().chain([CHECKS, ANSWER]);
    for name in wanted.iter().map(String::as_str).chain(read_by_name) {
        if header.names.iter().filter(|column| *column == name).count() > 1 {
            return Err(file.error(format!("two columns are named `{name}`")));
        }
    }
    let body = || {
        records(&text, header.separator)
            .skip(header.rows_above + 1)
            .filter(|record| record.as_slice() != END)
    };
    let count = body().take(MAX_ROWS + 1).count();
    check_size(count, count * header.names.len(), file)?;

    let place_of = |record: &StringRecord| Place {
        line: line_of(record, &text),
        column: 1,
        ..file.clone()
    };
    let mut rows = Vec::with_capacity(count);
    for record in body() {
        if let Some(fault) = header.fault_in(&record, &text) {
            return Err(place_of(&record).error(format!("row {} {fault}", rows.len() + 1)));
        }
        rows.push(header.row(&record));
    }
    if let Some((position, what)) = summary_rows::find(&rows, &header.names)
        && let Some(record) = body().nth(position)
    {
        return Err(place_of(&record).error(format!(
            "row {} looks like {what}; delete it, or save the file as JSON if it is data",
            position + 1
        )));
    }
    Ok(rows)
}

impl Header {
    fn find(text: &str, tabs_first: bool, wanted: &[String]) -> Option<Self> {
        let separators = if tabs_first { *b"\t,;|" } else { *b",;\t|" };
        let mut candidates = Vec::new();
        for separator in separators {
            for (rows_above, record) in records(text, separator).take(HEADER_WITHIN).enumerate() {
                candidates.push(Self {
                    separator,
                    rows_above,
                    names: record.iter().map(column_key).collect(),
                    is_spaced: record.iter().skip(1).all(|name| name.starts_with(' ')),
                });
            }
        }
        candidates.into_iter().min_by_key(|header| {
            let found = wanted
                .iter()
                .filter(|name| header.names.contains(name))
                .count();
            let missing = wanted.len() - found;
            let is_a_title = found == 0 && header.names.len() < 2;
            (
                missing,
                is_a_title,
                header.rows_above,
                Reverse(header.names.len()),
            )
        })
    }

    /// Completes the sentence "row 3 …", if `record` does not fit under this header.
    fn fault_in(&self, record: &StringRecord, text: &str) -> Option<String> {
        if record.as_slice().ends_with(END) {
            return Some("has a quote that is never closed".to_owned());
        }
        if record
            .iter()
            .any(|cell| has_a_late_quote(cell, record, text))
        {
            return Some("has a space before a quote, which makes the quote a part of the cell; delete the space".to_owned());
        }
        let last_named = self.names.iter().rposition(|name| !name.is_empty());
        let width = last_named.map_or(0, |last| last + 1);
        let mut extra_cells = record.iter().skip(self.names.len());
        if record.len() < width || extra_cells.any(|cell| !is_blank(cell)) {
            return Some(format!(
                "has {}, and the header has {width}; put quotes round a cell that has {:?} in it",
                counted(record.len(), "cell"),
                char::from(self.separator)
            ));
        }
        None
    }

    fn row(&self, record: &StringRecord) -> Row {
        let cells = record.iter().enumerate().map(|(position, mut cell)| {
            if self.is_spaced && position > 0 {
                cell = cell.strip_prefix(' ').unwrap_or(cell);
            }
            cell.replace("\r\n", "\n").into()
        });
        self.names.iter().cloned().zip(cells).collect()
    }
}

/// The records that are not blank.
fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
        .into_records()
        .map_while(Result::ok)
        .filter(|record| !record.iter().all(is_blank))
}

/// Whether `cell` was written as ` "a"`. Within quotes of its own, its quote would be doubled.
fn has_a_late_quote(cell: &str, record: &StringRecord, text: &str) -> bool {
    if !cell.starts_with([' ', '\t']) || !cell.trim_start().starts_with('"') {
        return false;
    }
    let start = record.position().map_or(0, |at| at.byte() as usize);
    let written = &text[start..];
    let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
    // No record is longer than it would be with every character doubled and every cell quoted.
    let longest = 2 * record.as_slice().len() + 3 * record.len() + 2;
    written
        .trim_start_matches(['\r', '\n'])
        .as_bytes()
        .windows(quoted.len())
        .take(longest)
        .all(|part| part != quoted.as_bytes())
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// The line on which `record` begins.
fn line_of(record: &StringRecord, text: &str) -> u32 {
    // The reader counts from the end of the record before, which blank lines may follow.
    let previous_end = record.position().map_or(0, |at| at.byte() as usize);
    let rest = text[previous_end..].trim_start_matches(['\r', '\n']);
    let before = &text[..text.len() - rest.len()];
    before.matches('\n').count() as u32 + 1
}
