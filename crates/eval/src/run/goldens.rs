//! `--update-goldens`: what a run would put in its golden files.

use std::path::Path;

use dryturn_results::{Failure, Place};
use dryturn_trajectory::{Golden, Record};
use serde_json::json;

use super::context::Run;
use crate::checks::{GoldenFile, Probe, observed};

/// A golden that is to be written if the run passes with it.
pub(super) struct GoldenUpdate<'a> {
    /// Where its check was written.
    place: &'a Place,
    path: &'a Path,
    golden: Golden,
}

impl GoldenUpdate<'_> {
    pub(super) fn write(&self) -> Result<(), Failure> {
        self.golden.write(self.path).map_err(|cause| {
            let why = format!("{} could not be updated: {cause}", self.path.display());
            Failure::error(self.place, why)
        })
    }
}

/// A record as it would be if its golden files had been brought up to date.
pub(super) struct Proposal<'a> {
    pub(super) record: Record,
    pub(super) updates: Vec<GoldenUpdate<'a>>,
}

/// The goldens that are missing or no longer match `record`, if there are any and this is the run
/// that sets them: the first, with nothing done to it.
pub(super) fn propose<'a>(run: &Run<'a>, record: &Record) -> Option<Proposal<'a>> {
    if run.world.iteration() > 1 || run.trial.clean_run().is_some() {
        return None;
    }
    let mut proposal = Proposal {
        record: record.clone(),
        updates: Vec::new(),
    };
    for check in run
        .case
        .scenario
        .checks
        .iter()
        .filter(|check| !check.negated)
    {
        let Some(probe @ Probe::Golden(file)) = check.probe.as_deref() else {
            continue;
        };
        let Some(golden) = changed(file, probe, &proposal.record) else {
            continue;
        };
        let key = probe.key();
        for observation in &mut proposal.record.observations {
            if observation.probe == key {
                observation.seen = Ok(json!(golden));
            }
        }
        proposal.updates.push(GoldenUpdate {
            place: &check.place,
            path: &file.path,
            golden,
        });
    }
    (!proposal.updates.is_empty()).then_some(proposal)
}

/// What `file` must hold for `record` to match, if it does not hold that already. A file that
/// cannot be read or matched is left as it is, for its check to report.
fn changed(file: &GoldenFile, probe: &Probe, record: &Record) -> Option<Golden> {
    let stored: Option<Golden> = observed(record, &probe.key()).ok()?;
    let updated = file.updated(stored.clone(), &record.trajectory).ok()?;
    (stored.as_ref() != Some(&updated)).then_some(updated)
}
