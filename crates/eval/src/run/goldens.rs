//! `--update-goldens`: a scenario's first run proposes goldens, its other runs are held to them, and
//! they are written once the scenario has its verdict.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use dryturn_results::{Failure, Place, RunResult, ScenarioResult};
use dryturn_trajectory::{Golden, Probed, Record};
use serde_json::{Value, json};

use super::conclude;
use super::context::Run;
use crate::checks::{Check, GoldenFile, Probe, Turns, observed};
use crate::scenario::Scenario;
use crate::sync::lock;

/// A golden that is to be written if its scenario passes with it.
pub(super) struct GoldenUpdate {
    /// Where its check was written.
    place: Place,
    path: PathBuf,
    /// The observation that it stands in for.
    probe: Probed,
    golden: Golden,
}

impl GoldenUpdate {
    /// Makes `record` what it would be if the file had been written.
    fn apply_to(&self, record: &mut Record) {
        set_seen(record, &self.probe, &Ok(json!(self.golden)));
    }

    fn error(&self, cause: impl std::fmt::Display) -> Failure {
        let why = format!("{} could not be updated: {cause}", self.path.display());
        Failure::error(&self.place, why)
    }
}

/// The goldens of one plan that wait for their scenarios' verdicts.
#[derive(Default)]
pub(crate) struct PendingGoldens {
    by_scenario: Mutex<HashMap<String, Vec<GoldenUpdate>>>,
    /// What the plan has written so far, by file.
    written: Mutex<HashMap<PathBuf, Golden>>,
}

impl PendingGoldens {
    /// Keeps what a scenario's first run has proposed.
    pub(super) fn add(&self, scenario: &str, updates: Vec<GoldenUpdate>) {
        if !updates.is_empty() {
            lock(&self.by_scenario).insert(scenario.to_owned(), updates);
        }
    }

    /// Keeps what a first run proposed before its command was stopped. Its record has that.
    pub(crate) fn add_from_resumed(&self, scenario: &Scenario, first: &RunResult) {
        let mut updates = Vec::new();
        for check in golden_checks(scenario) {
            if let Ok(Some(golden)) = observed::<Option<Golden>>(&first.record, &check.probe)
                && let Ok(stored) = Golden::read(&check.file.path)
                && stored.as_ref() != Some(&golden)
            {
                updates.push(check.update(golden));
            }
        }
        self.add(&scenario.name, updates);
    }

    /// Holds a later run of `scenario` to what its first run has proposed.
    pub(super) fn apply_to(&self, scenario: &str, record: &mut Record) {
        if let Some(updates) = lock(&self.by_scenario).get(scenario) {
            for update in updates {
                update.apply_to(record);
            }
        }
    }

    /// Writes the goldens of a concluded scenario, unless it stops a deploy.
    pub(crate) fn write_or_discard(&self, result: &mut ScenarioResult) {
        let Some(updates) = lock(&self.by_scenario).remove(&result.name) else {
            return;
        };
        if result.status.blocks() {
            return;
        }
        for update in updates {
            if let Err(error) = self.write(update, result) {
                conclude::add_scenario_error(result, error);
            }
        }
    }

    fn write(&self, update: GoldenUpdate, result: &ScenarioResult) -> Result<(), Failure> {
        let mut written = lock(&self.written);
        if let Some(earlier) = written.get(&update.path) {
            let expected = earlier.expected();
            let matches = |run: &RunResult| expected.matches(&run.record.trajectory) == Ok(true);
            if *earlier == update.golden || result.runs.first().is_some_and(matches) {
                return Ok(());
            }
            return Err(update.error(
                "another scenario has just written other calls to it; give each a file of its own",
            ));
        }
        update
            .golden
            .write(&update.path)
            .map_err(|cause| update.error(cause))?;
        written.insert(update.path, update.golden);
        Ok(())
    }
}

/// A check that a run matches a golden.
struct GoldenCheck<'a> {
    place: &'a Place,
    file: &'a GoldenFile,
    /// The turn that it is of, if it is not of the whole run.
    turns: Option<Turns>,
    probe: Probed,
}

impl GoldenCheck<'_> {
    fn update(self, golden: Golden) -> GoldenUpdate {
        GoldenUpdate {
            place: self.place.clone(),
            path: self.file.path.clone(),
            probe: self.probe,
            golden,
        }
    }

    /// What its file must hold for `record` to match, if it does not hold that already. A file that
    /// cannot be read is left as it is, for the check to report.
    fn changed(&self, record: &Record) -> Result<Option<Golden>, String> {
        let Ok(stored) = observed::<Option<Golden>>(record, &self.probe) else {
            return Ok(None);
        };
        let alone = self.turns.map(|turns| turns.of(record));
        let trajectory = match alone.as_deref() {
            None => &record.trajectory,
            Some([turn, ..]) => &turn.record.trajectory,
            Some([]) => return Ok(None),
        };
        let updated = self.file.updated(stored.clone(), trajectory)?;
        Ok((stored.as_ref() != Some(&updated)).then_some(updated))
    }
}

/// Replaces what `probe` saw.
fn set_seen(record: &mut Record, probe: &Probed, seen: &Result<Value, String>) {
    for observation in &mut record.observations {
        if observation.probe == *probe {
            observation.seen.clone_from(seen);
        }
    }
}

fn golden_checks(scenario: &Scenario) -> Vec<GoldenCheck<'_>> {
    let mut found = Vec::new();
    for part in scenario.checks.iter().flat_map(Check::parts) {
        if part.may_set_a_golden()
            && let Some(probe @ Probe::Golden(file)) = part.probe()
        {
            found.push(GoldenCheck {
                place: &part.check.place,
                file,
                turns: part.turns,
                probe: probe.key(),
            });
        }
    }
    found
}

/// Whether the first run of `scenario` may propose a golden.
pub(crate) fn has_goldens(scenario: &Scenario) -> bool {
    !golden_checks(scenario).is_empty()
}

/// Whether this is the run that sets its scenario's goldens: the first, with nothing done to it.
pub(super) fn sets_goldens(run: &Run<'_>) -> bool {
    let is_perturbed = run.trial.clean_run().is_some() || run.trial.live_variation().is_some();
    run.world.iteration() == 1 && !is_perturbed
}

/// A record as it would be if its golden files had been brought up to date.
pub(super) struct Proposal {
    pub(super) record: Record,
    pub(super) updates: Vec<GoldenUpdate>,
}

/// The goldens that are missing or no longer match `record`, if there are any. Where no golden can
/// be made of the run, `record` is told why, for the check to report.
pub(super) fn propose(scenario: &Scenario, record: &mut Record) -> Option<Proposal> {
    let mut proposal = Proposal {
        record: record.clone(),
        updates: Vec::new(),
    };
    for check in golden_checks(scenario) {
        match check.changed(&proposal.record) {
            Ok(Some(golden)) => {
                let update = check.update(golden);
                update.apply_to(&mut proposal.record);
                proposal.updates.push(update);
            }
            Ok(None) => {}
            Err(why) => {
                let why = format!("no golden can be made of this run: {why}");
                set_seen(record, &check.probe, &Err(why));
            }
        }
    }
    (!proposal.updates.is_empty()).then_some(proposal)
}
