//! Datasets: a file of rows, and the scenario that is filled in from each.

mod cells;
mod delimited;
mod placeholders;
mod rows;
mod table;
mod template;

pub use cells::{Row, column_key};
pub(crate) use rows::Dataset;
pub use table::read_rows;
pub(super) use template::Template;
