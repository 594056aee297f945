//! Finished runs, saved as they finish, so that a killed command need not pay for them again.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use dryturn_results::{Failure, FailureKind, LoadError, Place, RunResult, ScenarioResult, Status};
use dryturn_text::read_versioned;
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::journal_files;
use crate::run::conclude;
use crate::scenario::Case;
use crate::sync::lock;
use crate::world::spare_resumed;

const VERSION: u32 = 1;

/// A run that is quicker than this, and touches nothing outside, is cheaper to make again than to save.
const WORTH_SAVING_MS: f64 = 50.0;

/// A scenario's position in the plan, and the number of one of its iterations.
type IterationId = (usize, u32);

/// The first line of each file. Each line after it is an [`IterationId`] and its runs.
#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    plan: String,
}

/// The finished runs of a command that has not completed. Its files are named after `path`, and one is
/// made only once there is a run to save.
pub struct Journal {
    path: PathBuf,
    plan: String,
    file: Mutex<Option<File>>,
    saved: Mutex<HashMap<IterationId, Vec<RunResult>>>,
}

impl Journal {
    fn empty(path: PathBuf, plan: String) -> Self {
        Self {
            path,
            plan,
            file: Mutex::default(),
            saved: Mutex::default(),
        }
    }

    /// A journal that starts from nothing, for the plan with this fingerprint.
    pub fn fresh(path: PathBuf, plan: String) -> io::Result<Self> {
        // Old runs left in place would later pass for this command's.
        journal_files::remove_unused(&path)?;
        Ok(Self::empty(path, plan))
    }

    /// A journal that goes on from the runs saved at `path`, if there are any. It is refused if they
    /// are all of another plan.
    pub fn resume(path: PathBuf, plan: String) -> Result<Self, LoadError> {
        let whole = Place::whole(&path);
        let files = journal_files::list(&path).map_err(|cause| whole.error(cause))?;
        let journal = Self::empty(path, plan);
        let mut plans = Vec::new();
        for file in files {
            let place = Place::whole(&file);
            let text =
                journal_files::read_whole_lines(&file).map_err(|cause| place.error(cause))?;
            let mut lines = text.lines();
            let Some(first) = lines.next() else {
                continue;
            };
            let header: Header = read_versioned(first, VERSION).map_err(|why| place.error(why))?;
            if header.plan == journal.plan {
                journal.read_entries(lines, place)?;
            }
            plans.push(header.plan);
        }
        if !plans.is_empty() && !plans.contains(&journal.plan) {
            return Err(whole.error(
                "the scenarios or the flags have changed since these runs; \
                 run again without `--resume`",
            ));
        }
        Ok(journal)
    }

    /// Takes in the lines that follow a file's header.
    fn read_entries(&self, lines: std::str::Lines<'_>, mut place: Place) -> Result<(), LoadError> {
        let mut saved = lock(&self.saved);
        place.column = 1;
        for (line, entry) in (2..).zip(lines) {
            place.line = line;
            let (id, runs): (IterationId, Vec<RunResult>) =
                serde_json::from_str(entry).map_err(|cause| place.error(cause))?;
            // Where two commands made the same iteration, a pass never hides a failure.
            if is_settled(&runs)
                && (!saved.contains_key(&id) || runs.iter().any(|run| run.status.blocks()))
            {
                spare_resumed(&runs);
                saved.insert(id, runs);
            }
        }
        Ok(())
    }

    /// How many saved runs are yet to be used.
    pub fn saved(&self) -> usize {
        lock(&self.saved).len()
    }

    /// The saved runs of the iteration that `job` would begin, marked as resumed.
    pub(super) fn recall(&self, job: &Job) -> Option<Vec<RunResult>> {
        let mut runs = lock(&self.saved).remove(&(job.scenario, job.iteration))?;
        for run in &mut runs {
            run.resumed = true;
        }
        Some(runs)
    }

    /// Forgets every saved run. Do this once the reports are written, if no scenario
    /// [has runs left](Self::has_runs_left): old runs must not stand in for a later command's.
    pub fn clear(&self) -> io::Result<()> {
        // A child that is being started may hold the lock too, so closing the file is not enough.
        if let Some(file) = lock(&self.file).take() {
            let _ = file.unlock();
        }
        journal_files::remove_unused(&self.path)
    }

    /// Whether resuming could change this result: it was cut short, or errors stood in its way.
    pub fn has_runs_left(result: &ScenarioResult) -> bool {
        let has_error = result.runs.iter().any(|run| run.status == Status::Errored);
        result.stopped.is_some() || (result.status.blocks() && has_error)
    }

    /// Saves the runs of `job`'s iteration, if they are worth it. If it cannot, it adds an errored run.
    pub(super) fn save(&self, job: &Job, runs: &mut Vec<RunResult>) {
        if is_worth_saving(&job.case, runs)
            && let Err(cause) = self.write((job.scenario, job.iteration), runs)
        {
            let why = format!("the run could not be saved for `--resume`: {cause}");
            runs.push(conclude::never_began(Failure::error(
                &job.case.scenario.place,
                why,
            )));
        }
    }

    fn write(&self, id: IterationId, runs: &[RunResult]) -> io::Result<()> {
        let line = serde_json::to_string(&(id, runs))? + "\n";
        let mut file = lock(&self.file);
        let file = match &mut *file {
            Some(file) => file,
            None => file.insert(self.create()?),
        };
        file.write_all(line.as_bytes())
    }

    fn create(&self) -> io::Result<File> {
        let header = Header {
            version: VERSION,
            plan: self.plan.clone(),
        };
        let mut file = journal_files::create(&self.path)?;
        writeln!(file, "{}", serde_json::to_string(&header)?)?;
        Ok(file)
    }
}

fn is_worth_saving(case: &Case, runs: &[RunResult]) -> bool {
    let was_dear = case.scenario.live
        || case.is_judged()
        || case.runs_programs()
        || runs.iter().any(|run| run.duration_ms > WORTH_SAVING_MS);
    was_dear && is_settled(runs)
}

/// Whether an iteration need not be made again. One with an error is tried again, unless it has also
/// broken a rule that no rate forgives: a second try must not erase that.
fn is_settled(runs: &[RunResult]) -> bool {
    let has = |status| runs.iter().any(|run| run.status == status);
    if has(Status::Undecided) || has(Status::Skipped) {
        return false;
    }
    !has(Status::Errored) || conclude::has_unforgivable(runs, FailureKind::Miss)
}
