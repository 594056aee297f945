//! A recording's file.

use std::io;
use std::path::{Path, PathBuf};

use dryturn_text::{MAX_STORED_BYTES, read_text, read_versioned};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::results::ToolOutput;
use crate::digest::digest;
use crate::world::folder::slug;

const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    version: u32,
    scenario: String,
    pub(super) exchanges: Vec<Exchange>,
    /// The tools' results that a judge was shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) judged_results: Vec<ToolOutput>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Exchange {
    /// The settings of the model that was asked. They are null for one that is given in Rust.
    #[serde(default)]
    pub(super) model: Value,
    pub(super) request: Value,
    pub(super) response: Value,
    /// Whether a secret was removed from the response. Checks saw it, and in a replay would not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) held_a_secret: bool,
}

/// Where in `dir` the recording of one run is.
pub(super) fn path(dir: &Path, scenario: &str, iteration: u32, variation: Option<&str>) -> PathBuf {
    let file = match variation {
        Some(variation) => format!("{iteration}.{}.json", file_name(variation)),
        None => format!("{iteration}.json"),
    };
    dir.join(file_name(scenario)).join(file)
}

/// A form of `name` that is safe in a path, and differs for each name.
fn file_name(name: &str) -> String {
    let digest = digest(name).simple().to_string();
    format!("{}-{}", slug(name), &digest[..8])
}

impl Stored {
    pub(super) fn new(scenario: &str) -> Self {
        Self {
            version: VERSION,
            scenario: scenario.to_owned(),
            exchanges: Vec::new(),
            judged_results: Vec::new(),
        }
    }

    /// Version 1 names no model, and has UUIDs and times masked in tools' results too.
    pub(super) fn is_version_1(&self) -> bool {
        self.version == 1
    }

    pub(super) fn read(file: &Path) -> Result<Self, String> {
        if !file.exists() {
            return Err("this run was not recorded; make it with `--record`".to_owned());
        }
        read_versioned(&read_text(file, MAX_STORED_BYTES)?, VERSION)
    }

    pub(super) fn write(&self, file: &Path) -> io::Result<()> {
        if let Some(folder) = file.parent() {
            std::fs::create_dir_all(folder)?;
        }
        std::fs::write(file, serde_json::to_vec_pretty(self)?)
    }
}
