//! Finished runs, saved as they finish, so that a killed command need not pay for them again.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use dryturn_results::{Failure, LoadError, Place, RunResult, Status};
use dryturn_text::read_versioned;
use serde::{Deserialize, Serialize};

use super::job::Job;
use crate::run::conclude;
use crate::scenario::Case;
use crate::sync::lock;
use crate::world::{make_scratch_folder, spare_resumed};

const VERSION: u32 = 1;

/// A run that is quicker than this, and touches nothing outside, is cheaper to make again than to save.
const WORTH_SAVING_MS: f64 = 50.0;

/// A scenario's position in the plan, and the number of one of its iterations.
type IterationId = (usize, u32);

/// The first line of the file. Each line after it is an [`IterationId`] and its runs.
#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    plan: String,
}

/// A file of finished runs. It is made only once there is one to save.
pub struct Journal {
    path: PathBuf,
    plan: String,
    file: Mutex<Option<File>>,
    saved: Mutex<HashMap<IterationId, Vec<RunResult>>>,
}

impl Journal {
    /// A journal that starts from nothing, for the plan with this fingerprint.
    pub fn fresh(path: PathBuf, plan: String) -> io::Result<Self> {
        // An old journal left in place would later pass for this command's.
        if path.exists() {
            std::fs::remove_file(&path)?;
        }
        Ok(Self {
            path,
            plan,
            file: Mutex::default(),
            saved: Mutex::default(),
        })
    }

    /// A journal that goes on from the file at `path`, if there is one. It is refused if that was
    /// written for another plan.
    pub fn resume(path: PathBuf, plan: String) -> Result<Self, LoadError> {
        let place = Place::whole(&path);
        let bytes = read_whole_lines(&path).map_err(|cause| place.error(cause))?;
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = text.lines();
        let Some(first) = lines.next() else {
            return Self::fresh(path, plan).map_err(|cause| place.error(cause));
        };
        let header: Header = read_versioned(first, VERSION).map_err(|why| place.error(why))?;
        if header.plan != plan {
            return Err(place.error(
                "the scenarios or the flags have changed since these runs; \
                 run again without `--resume`",
            ));
        }
        let mut saved = HashMap::new();
        for (line, entry) in (2..).zip(lines) {
            let (id, runs): (_, Vec<RunResult>) = serde_json::from_str(entry).map_err(|cause| {
                Place {
                    line,
                    column: 1,
                    ..place.clone()
                }
                .error(cause)
            })?;
            spare_resumed(&runs);
            saved.insert(id, runs);
        }
        let file = append_from(&path, bytes.len()).map_err(|cause| place.error(cause))?;
        Ok(Self {
            path,
            plan,
            file: Mutex::new(Some(file)),
            saved: Mutex::new(saved),
        })
    }

    /// How many saved runs are yet to be used.
    pub fn saved(&self) -> usize {
        lock(&self.saved).len()
    }

    /// The saved runs of the iteration that `job` would begin.
    pub(super) fn recall(&self, job: &Job) -> Option<Vec<RunResult>> {
        lock(&self.saved).remove(&(job.scenario, job.iteration))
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
        make_scratch_folder(self.path.parent().unwrap_or(Path::new(".")))?;
        let header = Header {
            version: VERSION,
            plan: self.plan.clone(),
        };
        let mut file = File::create(&self.path)?;
        writeln!(file, "{}", serde_json::to_string(&header)?)?;
        Ok(file)
    }
}

fn is_worth_saving(case: &Case, runs: &[RunResult]) -> bool {
    let was_dear = case.scenario.live
        || case.is_judged()
        || case.runs_programs()
        || runs.iter().any(|run| run.duration_ms > WORTH_SAVING_MS);
    let is_unfinished = |run: &RunResult| matches!(run.status, Status::Undecided | Status::Skipped);
    was_dear && !runs.iter().any(is_unfinished)
}

/// The file without the half line that a kill can leave at its end. A missing file is empty.
fn read_whole_lines(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = match std::fs::read(path) {
        Ok(bytes) => bytes,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(cause) => return Err(cause),
    };
    let last_newline = bytes.iter().rposition(|&byte| byte == b'\n');
    bytes.truncate(last_newline.map_or(0, |position| position + 1));
    Ok(bytes)
}

/// Opens the file to be written from byte `length` on.
fn append_from(path: &Path, length: usize) -> io::Result<File> {
    let file = File::options().append(true).open(path)?;
    file.set_len(length as u64)?;
    Ok(file)
}
