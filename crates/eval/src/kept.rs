//! A run's result, as it lies in the run's folder.

use std::io;
use std::path::{Path, PathBuf};

use dryturn_messages::Reply;
use dryturn_text::{MAX_STORED_BYTES, read_text, read_versioned};
use serde::{Deserialize, Serialize};

use crate::{LoadError, Place, RunResult};

const VERSION: u32 = 1;

/// A kept run's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptRun {
    version: u32,
    /// The scenario's name.
    pub scenario: String,
    /// The result, as in the JSON report.
    pub run: RunResult,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) origin: Option<Origin>,
}

/// What it takes to repeat a run without a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) file: PathBuf,
    /// The scenario, if a dataset's row was filled into it.
    pub(crate) row: Option<serde_json::Value>,
    /// What a real model said. It is empty if the scenario has none.
    pub(crate) replies: Vec<Reply>,
}

impl KeptRun {
    /// The ledger in a run's folder.
    pub const LEDGER_FILE: &str = "ledger.db";
    /// The result in a run's folder.
    pub const RESULT_FILE: &str = "run.json";

    pub(crate) fn write(
        dir: &Path,
        scenario: &crate::Scenario,
        run: &RunResult,
        replies: Vec<Reply>,
    ) -> io::Result<()> {
        let file = scenario
            .place
            .scenario_file()
            .filter(|_| !scenario.live || !replies.is_empty());
        let origin = file.map(std::path::absolute).transpose()?.and_then(|file| {
            let row = scenario.row.as_deref().cloned();
            dryturn_model::redact_within(Origin { file, row, replies })
        });
        let kept = Self {
            version: VERSION,
            scenario: scenario.name.clone(),
            run: run.clone(),
            origin,
        };
        std::fs::write(
            dir.join(Self::RESULT_FILE),
            serde_json::to_vec_pretty(&kept)?,
        )
    }

    /// The result in `dir`, unless the run was killed before it had one.
    pub fn read(dir: &Path) -> Result<Option<Self>, LoadError> {
        let path = dir.join(Self::RESULT_FILE);
        let read = || read_versioned(&read_text(&path, MAX_STORED_BYTES)?, VERSION);
        path.exists()
            .then(read)
            .transpose()
            .map_err(|cause| Place::whole(&path).error(cause))
    }
}
