//! The JSON Schema of scenario files, for editors. It follows from the types that read them.

use std::sync::LazyLock;

use serde_json::Value;

use super::files::{ConfigSpec, FileSpec};
use super::scenario::ScenarioSpec;
use super::settings::WithSettings;
use crate::file::yaml::{Shape, exact_schema, root_schema};

/// The JSON Schema of a scenario file.
pub fn scenario_schema() -> Value {
    root_schema::<WithSettings<FileSpec>>("dryturn scenarios")
}

/// The JSON Schema of `dryturn.yaml`.
pub fn config_schema() -> Value {
    root_schema::<WithSettings<ConfigSpec>>("dryturn.yaml")
}

/// What may be written in one scenario.
pub(crate) fn scenario_shape() -> Shape {
    static SCHEMA: LazyLock<Value> = LazyLock::new(exact_schema::<WithSettings<ScenarioSpec>>);
    Shape::of(&SCHEMA)
}
