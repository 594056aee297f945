//! Rows from CSV, TSV, JSON, JSON Lines and YAML, as people and spreadsheets save them.

use std::collections::BTreeMap;
use std::path::Path;

use dryturn_messages::{json_fault, parse_json};
use dryturn_text::no_such;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::file::yaml::Source;
use crate::{LoadError, Place};

/// How many rows of titles and notes may stand above the header.
const HEADER_WITHIN: usize = 20;
const MAX_ROWS: usize = 1_000_000;
const MAX_CELLS: usize = 10_000_000;
/// Added as a last line. A quote that is never closed swallows it, along with the rows between.
const END: &str = "\u{1}end";

/// One row's cells, by column. Names are trimmed and in lower case. Cells of CSV are always text.
pub type Row = BTreeMap<String, Value>;

/// A column's name as rows have it.
pub fn column_key(name: &str) -> String {
    name.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

/// Reads the rows of a file that has all the `wanted` columns. Blank rows are left out.
pub fn read_rows(path: &Path, wanted: &[&str]) -> Result<Vec<Row>, LoadError> {
    let (source, file) = (Source::read(path)?, Place::whole(path));
    let wanted: Vec<String> = wanted.iter().map(|name| column_key(name)).collect();
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let rows = match ending.to_str().unwrap_or_default() {
        "yaml" | "yml" => objects(source.parse()?.unwrap_or_default(), &file)?,
        "json" | "jsonl" | "ndjson" => objects(json(&source.text, &file)?, &file)?,
        ending => delimited(&source.text, ending == "tsv", &wanted, &file)?,
    };
    let columns: std::collections::BTreeSet<&str> = rows
        .iter()
        .flat_map(|row| row.keys().map(String::as_str))
        .collect();
    match wanted.iter().find(|name| !columns.contains(name.as_str())) {
        _ if rows.is_empty() => Err(file.error("there are no rows")),
        Some(missing) => Err(file.error(no_such("column", missing, columns.iter().copied()))),
        None => Ok(rows),
    }
}

/// Refuses a file by its counts, before it is held as rows that are many times its size.
fn admit(rows: usize, cells: usize, file: &Place) -> Result<(), LoadError> {
    if rows > MAX_ROWS || cells > MAX_CELLS {
        return Err(file.error(format!(
            "the file is past a limit: {MAX_ROWS} rows or {MAX_CELLS} cells"
        )));
    }
    Ok(())
}

fn json(text: &str, file: &Place) -> Result<Vec<Value>, LoadError> {
    let fault = |line: usize, cause: serde_json::Error| {
        Place {
            line: (line + cause.line()) as u32,
            column: cause.column() as u32,
            ..file.clone()
        }
        .error(format!("it is not JSON: {}", json_fault(&cause)))
    };
    if text.trim_start().starts_with('[') {
        let rows: Vec<IgnoredAny> = serde_json::from_str(text).map_err(|cause| fault(0, cause))?;
        admit(rows.len(), 0, file)?;
        return parse_json(text)
            .and_then(serde_json::from_value)
            .map_err(|cause| fault(0, cause));
    }
    let lines = text
        .lines()
        .flat_map(|line| line.split('\r'))
        .enumerate()
        .filter(|(_, line)| !line.trim().is_empty());
    admit(lines.clone().count(), 0, file)?;
    lines
        .map(|(before, line)| parse_json(line).map_err(|cause| fault(before, cause)))
        .collect()
}

fn objects(items: Vec<Value>, file: &Place) -> Result<Vec<Row>, LoadError> {
    let row = |(number, item): (usize, Value)| {
        let Value::Object(cells) = item else {
            return Err(file.error(format!("row {number} is not an object of columns")));
        };
        let (count, row) = (
            cells.len(),
            cells
                .into_iter()
                .map(|(name, cell)| (column_key(&name), cell))
                .collect::<Row>(),
        );
        if row.len() == count {
            Ok(row)
        } else {
            Err(file.error(format!("row {number} has two columns of one name")))
        }
    };
    (1..).zip(items).map(row).collect()
}

/// The header is the first row that has the wanted columns, and the separator is the one that
/// splits it. So neither is ever guessed from the data.
fn delimited(
    text: &str,
    tabs_first: bool,
    wanted: &[String],
    file: &Place,
) -> Result<Vec<Row>, LoadError> {
    let text = format!("{text}\n{END}");
    let records = |separator| {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        reader
            .into_records()
            .map_while(Result::ok)
            .filter(|record| record.iter().any(|cell| !cell.trim().is_empty()))
    };
    let separators = if tabs_first { *b"\t,;|" } else { *b",;\t|" };
    let candidates = separators.into_iter().flat_map(|separator| {
        records(separator)
            .take(HEADER_WITHIN)
            .enumerate()
            .map(move |(above, record)| {
                (
                    separator,
                    above,
                    record.iter().map(column_key).collect::<Vec<_>>(),
                )
            })
    });
    let best = candidates.min_by_key(|(_, above, names)| {
        let found = wanted.iter().filter(|name| names.contains(name)).count();
        (
            wanted.len() - found,
            found == 0 && names.len() < 2,
            *above,
            std::cmp::Reverse(names.len()),
        )
    });
    let Some((separator, above, names)) = best else {
        return Ok(Vec::new());
    };
    if let Some(twice) = wanted
        .iter()
        .find(|name| names.iter().filter(|column| column == name).count() > 1)
    {
        return Err(file.error(format!("two columns are named `{twice}`")));
    }
    let width = names
        .iter()
        .rposition(|name| !name.is_empty())
        .map_or(0, |last| last + 1);
    // In `a, b, c` the spaces belong to the separator, as the header shows.
    let is_spaced =
        |header: csv::StringRecord| header.iter().skip(1).all(|name| name.starts_with(' '));
    let padding = if records(separator).nth(above).is_some_and(is_spaced) {
        " "
    } else {
        ""
    };
    let cell = |(position, cell): (usize, &str)| {
        cell.strip_prefix(padding)
            .filter(|_| position > 0)
            .unwrap_or(cell)
            .replace("\r\n", "\n")
            .into()
    };
    let body = || {
        records(separator)
            .skip(above + 1)
            .filter(|record| record.as_slice() != END)
    };
    let count = body().take(MAX_ROWS + 1).count();
    admit(count, count * names.len(), file)?;
    let mut rows = Vec::with_capacity(count);
    for record in body() {
        // The reader counts from the end of the record before, which blank lines may follow.
        let start = record
            .position()
            .map_or(0, |position| position.byte() as usize);
        let start =
            start + text[start..].len() - text[start..].trim_start_matches(['\r', '\n']).len();
        let fault = |what: String| {
            Place {
                line: text[..start].matches('\n').count() as u32 + 1,
                column: 1,
                ..file.clone()
            }
            .error(format!("row {} {what}", rows.len() + 1))
        };
        if record.as_slice().ends_with(END) {
            return Err(fault("has a quote that is never closed".to_owned()));
        }
        if record.len() < width
            || record
                .iter()
                .skip(names.len())
                .any(|cell| !cell.trim().is_empty())
        {
            return Err(fault(format!(
                "has {}, and the header has {width}; put quotes round a cell that has {:?} in it",
                dryturn_text::counted(record.len(), "cell"),
                char::from(separator)
            )));
        }
        rows.push(
            names
                .iter()
                .cloned()
                .zip(record.iter().enumerate().map(cell))
                .collect(),
        );
    }
    Ok(rows)
}
