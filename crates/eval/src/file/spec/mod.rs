//! The keys that files may have, and how each compiles to the Rust API.

mod agent;
mod budget;
mod checks;
mod conversation_checks;
mod explore;
mod files;
mod headers;
mod human;
mod inject;
mod judged_checks;
mod limit_checks;
mod mcp;
mod models;
mod path_checks;
mod scenario;
mod schema;
mod schema_typos;
mod script;
mod settings;
mod text_checks;
mod tools;
mod user;

pub(super) use files::{ConfigSpec, FileSpec};
pub use path_checks::read_expected_calls;
pub(super) use scenario::{CheckPlaces, ScenarioSpec, compile as compile_scenario};
pub(super) use schema::scenario_shape;
pub use schema::{config_schema, scenario_schema};
pub(super) use settings::{WithSettings, of_file as settings_of_file};
