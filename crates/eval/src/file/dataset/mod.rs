//! Datasets: a file of rows, and the scenario that is filled in from each.

mod adk;
mod cells;
mod delimited;
mod placeholders;
mod position;
mod rows;
mod slot;
mod spelling;
mod summary_rows;
mod table;
mod template;
mod typed;
mod unfilled;

pub use cells::{Row, column_key};
pub(crate) use rows::Dataset;
pub use table::read_rows;
pub(super) use template::Template;
pub(super) use unfilled::Unfilled;
