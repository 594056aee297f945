//! Rows from CSV, TSV, JSON, JSON Lines and YAML, as people and spreadsheets save them.

use std::collections::BTreeSet;
use std::path::Path;

use dryturn_messages::{json_fault, parse_json};
use dryturn_text::no_such;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::cells::{Row, Spellings, check_size, column_key};
use super::{adk, delimited, spelling};
use crate::file::yaml::{self, At, Source, Tree};
use crate::{LoadError, Place};

/// Reads the rows of a dataset, as a scenario's `dataset` key does.
///
/// The file's ending gives its format: `yaml` or `yml` for a list of objects; `json`, `jsonl` or
/// `ndjson` for a list of objects or one to a line; anything else for text that is split by commas,
/// semicolons, tabs or `|`. There the header is the first row that has the `wanted` columns, and
/// blank rows are left out. A `json` file may also be an eval set of Google's Agent Development Kit.
///
/// # Errors
///
/// If the file cannot be read or parsed, has no rows, lacks a `wanted` column, has more than a
/// million rows, or has a spreadsheet's row of totals or units.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("orders.csv");
/// std::fs::write(&path, "Input;Total\nWhere is my order?;42\n")?;
/// let rows = dryturn_eval::read_rows(&path, &["input"])?;
/// assert_eq!(rows[0]["total"], "42");
/// # Ok(())
/// # }
/// ```
pub fn read_rows(path: &Path, wanted: &[&str]) -> Result<Vec<Row>, LoadError> {
    let source = Source::read(path)?;
    rows_of(&source, Format::of(path, &source), path, wanted)
}

/// The same rows, with the spelling of their numbers and booleans.
pub(super) fn read_as_typed(
    path: &Path,
    wanted: &[&str],
) -> Result<(Vec<Row>, Spellings), LoadError> {
    let source = Source::read(path)?;
    let format = Format::of(path, &source);
    let rows = rows_of(&source, format, path, wanted)?;
    let spellings = spellings(&source, format, &rows)?;
    Ok((rows, spellings))
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Yaml,
    Json,
    AdkEvalSet,
    Csv,
    Tsv,
}

impl Format {
    fn of(path: &Path, source: &Source) -> Self {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        match ending.to_str().unwrap_or_default() {
            "yaml" | "yml" => Self::Yaml,
            "json" if adk::is_eval_set(&source.text) => Self::AdkEvalSet,
            "json" | "jsonl" | "ndjson" => Self::Json,
            "tsv" => Self::Tsv,
            _ => Self::Csv,
        }
    }
}

/// Reads the file again for its spellings, if it may have one that its values have lost.
fn spellings(source: &Source, format: Format, rows: &[Row]) -> Result<Spellings, LoadError> {
    let mut spellings = Spellings::new();
    let text = &source.text;
    if matches!(format, Format::Csv | Format::Tsv | Format::AdkEvalSet)
        || !spelling::may_differ(text)
    {
        return Ok(spellings);
    }
    let mut keep = |position: usize, typed: Value| {
        let Value::Object(cells) = typed else { return };
        for (name, typed) in cells {
            let column = column_key(&name);
            let cell = rows.get(position).and_then(|row| row.get(&column));
            if cell.is_some_and(|cell| spelling::differs(cell, &typed)) {
                let of_the_row = spellings.entry(position).or_default();
                of_the_row.reserve_exact(1);
                of_the_row.push((column, typed));
            }
        }
    };
    if format == Format::Yaml {
        let items: Vec<At<Tree>> = source.parse()?.unwrap_or_default();
        for (position, item) in items.iter().enumerate() {
            keep(position, yaml::spelling(item, source));
        }
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) {
        for (position, item) in items.iter().enumerate() {
            keep(position, spelling::of_json(item.get()));
        }
    } else {
        let lines = text
            .split(['\n', '\r'])
            .filter(|line| !line.trim().is_empty());
        for (position, line) in lines.enumerate() {
            keep(position, spelling::of_json(line));
        }
    }
    Ok(spellings)
}

fn rows_of(
    source: &Source,
    format: Format,
    path: &Path,
    wanted: &[&str],
) -> Result<Vec<Row>, LoadError> {
    let file = Place::whole(path);
    let wanted: Vec<String> = wanted.iter().map(|name| column_key(name)).collect();
    let rows = match format {
        Format::Yaml => objects(source.parse()?.unwrap_or_default(), &file)?,
        Format::Json => objects(json(&source.text, &file)?, &file)?,
        Format::AdkEvalSet => adk::rows(&source.text, &wanted).map_err(|why| file.error(why))?,
        format => delimited::read(&source.text, format == Format::Tsv, &wanted, &file)?,
    };
    if rows.is_empty() {
        return Err(file.error("there are no rows"));
    }
    let columns: BTreeSet<&str> = rows
        .iter()
        .flat_map(|row| row.keys().map(String::as_str))
        .collect();
    if let Some(missing) = wanted.iter().find(|name| !columns.contains(name.as_str())) {
        return Err(file.error(no_such("column", missing, columns.iter().copied())));
    }
    Ok(rows)
}

/// The items of one JSON list, or of JSON Lines.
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
        check_size(rows.len(), 0, file)?;
        return parse_json(text)
            .and_then(serde_json::from_value)
            .map_err(|cause| fault(0, cause));
    }
    let lines = text
        .lines()
        .flat_map(|line| line.split('\r'))
        .enumerate()
        .filter(|(_, line)| !line.trim().is_empty());
    check_size(lines.clone().count(), 0, file)?;
    lines
        .map(|(before, line)| parse_json(line).map_err(|cause| fault(before, cause)))
        .collect()
}

fn objects(items: Vec<Value>, file: &Place) -> Result<Vec<Row>, LoadError> {
    let mut rows = Vec::with_capacity(items.len());
    for (number, item) in (1..).zip(items) {
        let Value::Object(cells) = item else {
            return Err(file.error(format!("row {number} is not an object of columns")));
        };
        let count = cells.len();
        let row: Row = cells
            .into_iter()
            .map(|(name, cell)| (column_key(&name), cell))
            .collect();
        if row.len() != count {
            return Err(file.error(format!("row {number} has two columns of one name")));
        }
        rows.push(row);
    }
    Ok(rows)
}
