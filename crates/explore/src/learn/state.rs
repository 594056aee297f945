//! A snapshot of the application's rows, as hashes.

use crate::random::{hash, mix};
use crate::values::number::size_class;

/// One value in a row.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    /// No value.
    Null,
    /// Any number.
    Number(f64),
    /// Any text.
    Text(&'a str),
}

/// The rows of the world at one moment. Only hashes are kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// The exact hash of each row.
    rows: Vec<u64>,
    /// The rough hash of each row, and where its cells end in `cells`.
    rough_rows: Vec<(u64, usize)>,
    cells: Vec<u64>,
}

/// How a state differs from an earlier one, in rough hashes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Change {
    pub(crate) cells: Vec<u64>,
    pub(crate) rows: Vec<u64>,
    pub(crate) whole: u64,
}

impl State {
    /// Adds a row. Give a table's cells in the same order each time.
    pub fn row<'a>(&mut self, table: &str, cells: impl IntoIterator<Item = Cell<'a>>) {
        let table = hash(table);
        let mut exact_row = table;
        let mut rough_row = table;
        for (column, cell) in cells.into_iter().enumerate() {
            let (exact, rough) = match cell {
                Cell::Null => (u64::MAX, u64::MAX),
                Cell::Number(number) => (number.to_bits(), size_class(number)),
                Cell::Text(text) => {
                    // Ids, times and prose differ without the state being of a new kind.
                    let is_label =
                        text.len() <= 24 && !text.contains(|letter: char| letter.is_ascii_digit());
                    let exact = hash(text);
                    (exact, if is_label { exact } else { 0 })
                }
            };
            exact_row = mix(exact_row, exact);
            rough_row = mix(rough_row, rough);
            self.cells.push(mix(mix(table, column as u64), rough));
        }
        self.rows.push(exact_row);
        self.rough_rows.push((rough_row, self.cells.len()));
    }

    pub(crate) fn rows(&self) -> &[u64] {
        &self.rows
    }

    /// `None` if nothing has changed since the state had these rows.
    pub(crate) fn change_since(&self, before: &[u64]) -> Option<Change> {
        if self.rows == before {
            return None;
        }
        let mut change = Change::default();
        let mut start = 0;
        let mut expected = 0;
        for (row, &(rough, end)) in self.rows.iter().zip(&self.rough_rows) {
            change.whole = change.whole.wrapping_add(rough);
            // Rows keep their order, so the next one is nearly always the one expected.
            if let Some(skipped) = before[expected..].iter().position(|old| old == row) {
                expected += skipped + 1;
            } else if change.rows.len() < 4 {
                change.rows.push(rough);
                change.cells.extend(&self.cells[start..end]);
            }
            start = end;
        }
        Some(change)
    }
}
