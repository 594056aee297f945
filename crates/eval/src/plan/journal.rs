//! Finished runs, saved as they finish, so that a killed command need not pay for them again.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use dryturn_results::{Failure, FailureKind, LoadError, Place, RunResult, ScenarioResult, Status};
use dryturn_text::read_versioned;
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::{inputs, journal_files};
use crate::run::conclude;
use crate::scenario::Case;
use crate::sync::lock;
use crate::world::spare_resumed;

const VERSION: u32 = 1;

/// A run that is quicker than this, and touches nothing outside, is cheaper to make again than to save.
const WORTH_SAVING_MS: f64 = 50.0;

/// A scenario's position in the plan, and the number of one of its iterations.
type IterationId = (usize, u32);

/// An iteration, its runs, and the fingerprint of their [`inputs`], which version 1 left out. For a
/// run that is saved alone, a space and a hash of its name follow the fingerprint.
#[derive(Deserialize)]
struct Entry(IterationId, Vec<RunResult>, #[serde(default)] String);

/// Saved runs by iteration, and by the fingerprint of their inputs.
type Saved = BTreeMap<(IterationId, String), Vec<RunResult>>;

/// The first line of each file. Each line after it is an [`Entry`].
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
    saved: Mutex<Saved>,
    /// The fingerprint of each scenario's inputs, by its position in the plan.
    inputs: Mutex<HashMap<usize, String>>,
}

impl Journal {
    fn empty(path: PathBuf, plan: String) -> Self {
        Self {
            path,
            plan,
            file: Mutex::default(),
            saved: Mutex::default(),
            inputs: Mutex::default(),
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
            let Entry(iteration, runs, inputs) =
                serde_json::from_str(entry).map_err(|cause| place.error(cause))?;
            let id = (iteration, inputs);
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

    /// Whether a model or a judge was paid for a saved run that is yet to be used.
    pub fn has_paid_runs(&self) -> bool {
        let was_paid = |run: &RunResult| {
            let usages = [run.record.trajectory.usage, run.judge_usage, run.user_usage];
            usages.iter().any(Option::is_some)
        };
        lock(&self.saved).values().flatten().any(was_paid)
    }

    /// The saved runs of `job` or of the iteration that it would begin, if its inputs are as they were.
    pub(super) fn recall(&self, job: &Job, update_goldens: bool) -> Option<Vec<RunResult>> {
        if !is_dear(&job.case) && self.saved() == 0 {
            return None;
        }
        let inputs = self.inputs_of(job, update_goldens);
        let id = ((job.scenario, job.iteration), inputs);
        lock(&self.saved).remove(&id).map(marked_as_resumed)
    }

    /// The saved runs that broke a rule, in iterations that the scenario at `position` has ended
    /// without. What was seen still counts.
    pub(super) fn recall_broken_rules(&self, position: usize) -> Vec<RunResult> {
        let Some(inputs) = lock(&self.inputs).remove(&position) else {
            return Vec::new();
        };
        let of_scenario = ((position, 0), String::new())..((position + 1, 0), String::new());
        let mut saved = lock(&self.saved);
        let broken = saved.extract_if(of_scenario, |(_, then), runs| {
            then.split(' ').next() == Some(&inputs)
                && conclude::has_unforgivable(runs, FailureKind::Miss)
        });
        broken
            .flat_map(|(_, runs)| marked_as_resumed(runs))
            .collect()
    }

    /// It is taken once for a scenario, so a later change to a file cannot vouch for earlier runs.
    fn inputs_of(&self, job: &Job, update_goldens: bool) -> String {
        let fingerprint = lock(&self.inputs)
            .entry(job.scenario)
            .or_insert_with(|| inputs::fingerprint(&job.case, update_goldens))
            .clone();
        match job.saved_alone_as() {
            Some(name) => format!("{fingerprint} {}", crate::digest::digest(&name)),
            None => fingerprint,
        }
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
        let mut failures = result.runs.iter().flat_map(|run| &run.failures);
        let has_error = failures.any(|failure| failure.kind == FailureKind::Error);
        result.stopped.is_some() || (result.status.blocks() && has_error)
    }

    /// Saves the runs of `job` or of its iteration, if they are worth it. If it cannot, it adds an errored run.
    pub(super) fn save(&self, job: &Job, runs: &mut Vec<RunResult>, update_goldens: bool) {
        if is_worth_saving(&job.case, runs)
            && let Err(cause) = self.write(job, runs, update_goldens)
        {
            let why = format!("the run could not be saved for `--resume`: {cause}");
            runs.push(conclude::never_began(Failure::error(
                &job.case.scenario.place,
                why,
            )));
        }
    }

    fn write(&self, job: &Job, runs: &[RunResult], update_goldens: bool) -> io::Result<()> {
        let id = (job.scenario, job.iteration);
        let inputs = self.inputs_of(job, update_goldens);
        let line = serde_json::to_string(&(id, runs, inputs))? + "\n";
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

fn marked_as_resumed(mut runs: Vec<RunResult>) -> Vec<RunResult> {
    for run in &mut runs {
        run.resumed = true;
    }
    runs
}

fn is_dear(case: &Case) -> bool {
    case.scenario.asks_a_real_model()
        || case.is_judged()
        || case.runs_programs()
        || case.setup.subject().is_remote()
}

fn is_worth_saving(case: &Case, runs: &[RunResult]) -> bool {
    let was_slow = runs.iter().any(|run| run.duration_ms > WORTH_SAVING_MS);
    // The runs of an exploration are not kept, so it is made again.
    !case.scenario.explores() && (is_dear(case) || was_slow) && is_settled(runs)
}

/// Whether an iteration need not be made again. One with no verdict is tried again, unless it has also
/// broken a rule that no rate forgives: a second try must not erase that.
fn is_settled(runs: &[RunResult]) -> bool {
    let has_a_verdict = |run: &RunResult| matches!(run.status, Status::Passed | Status::Failed);
    runs.iter().all(has_a_verdict) || conclude::has_unforgivable(runs, FailureKind::Miss)
}
