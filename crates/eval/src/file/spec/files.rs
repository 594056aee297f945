//! The keys at the top of a file, other than the settings.

use std::path::PathBuf;

use serde::Deserialize;

use super::scenario::ScenarioSpec;
use super::settings::WithSettings;
use crate::file::yaml::At;

/// A scenario file.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FileSpec {
    /// The scenarios.
    pub(crate) scenarios: Vec<At<Box<WithSettings<ScenarioSpec>>>>,
}

/// A project's `dryturn.yaml`.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ConfigSpec {
    /// The folder of scenario files. The default is `evals`.
    pub(crate) eval_dir: Option<PathBuf>,
}
