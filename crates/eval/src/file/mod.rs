//! Scenario files and `dryturn.yaml`. They compile down to the Rust API.
//!
//! [`yaml`] reads text and keeps places, [`spec`] declares the keys, and [`dataset`] makes a
//! scenario of each row. Each imports only those before it, and the files here use all three.

mod config;
mod dataset;
mod discovery;
mod loader;
mod promote;
mod scenario_file;
mod spec;
mod yaml;

pub use dataset::{Row, column_key, read_rows};
pub use promote::promote;
pub use spec::{config_schema, read_expected_calls, scenario_schema};
