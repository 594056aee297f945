//! What a row is, whichever format it came from, and how many a file may have.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{LoadError, Place};

pub(super) const MAX_ROWS: usize = 1_000_000;
const MAX_CELLS: usize = 10_000_000;

/// One row of a dataset: its cells, each under the [`column_key`] of its column.
///
/// Cells of CSV and TSV are always text. Those of JSON and YAML keep their types.
pub type Row = BTreeMap<String, Value>;

/// The key under which a [`Row`] has the column `name`: trimmed, in lower case, and with one space
/// between words.
///
/// ```
/// assert_eq!(dryturn_eval::column_key(" Order  ID "), "order id");
/// ```
pub fn column_key(name: &str) -> String {
    let words: Vec<_> = name.split_whitespace().collect();
    words.join(" ").to_lowercase()
}

/// Refuses a file by its counts, before it is held as rows that are many times its size.
pub(super) fn check_size(rows: usize, cells: usize, file: &Place) -> Result<(), LoadError> {
    if rows > MAX_ROWS || cells > MAX_CELLS {
        return Err(file.error(format!(
            "the file is past a limit: {MAX_ROWS} rows or {MAX_CELLS} cells"
        )));
    }
    Ok(())
}
