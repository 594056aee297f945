//! Datasets: a file of rows, and the scenario that is filled in from each.

mod rows;
mod table;
mod template;

pub(crate) use rows::Dataset;
pub use table::{Row, column_key, read_rows};
pub(super) use template::Template;
