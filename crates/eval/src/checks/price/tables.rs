//! Prices in a Markdown table, whose currency stands in the heading of their column or row.

use super::currency::Unit;
use super::money::{self, Price};
use super::units;

/// The cells that are bare numbers under or beside a heading such as `Price ($)`.
pub(super) fn prices(text: &str) -> Vec<Price> {
    let mut found = Vec::new();
    let mut columns: Vec<Option<Unit>> = Vec::new();
    for line in text.lines() {
        if !line.contains('|') {
            columns.clear();
            continue;
        }
        let cells: Vec<_> = line.trim().trim_matches('|').split('|').collect();
        if columns.is_empty() {
            columns = cells.iter().map(|cell| units::of_heading(cell)).collect();
        }
        let of_the_row = cells.first().and_then(|cell| units::of_heading(cell));
        for (cell, of_the_column) in cells.iter().zip(&columns) {
            if let Some(unit) = of_the_column.or(of_the_row) {
                found.extend(money::bare_prices(cell, unit));
            }
        }
    }
    found
}
