//! Finished runs, saved as they finish, so that a killed command need not pay for them again.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::dispatch::RunId;
use crate::world::{lock, make_scratch_folder};
use crate::{LoadError, Place, RunResult};

const VERSION: u32 = 1;

/// The first line of the file. Each line after it is a run's id and its results.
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
    recalled: Mutex<HashMap<RunId, Vec<RunResult>>>,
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
            recalled: Mutex::default(),
        })
    }

    /// A journal that goes on from the file at `path`, if there is one. It is refused if that was
    /// written for another plan.
    pub fn resume(path: PathBuf, plan: String) -> Result<Self, LoadError> {
        let place = Place::whole(&path);
        let bytes = match std::fs::read(&path) {
            Err(missing) if missing.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|cause| place.error(cause))?,
        };
        // A kill can leave half a line at the end.
        let whole = &bytes[..bytes
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |end| end + 1)];
        let text = String::from_utf8_lossy(whole);
        let mut lines = text.lines();
        let Some(first) = lines.next() else {
            return Self::fresh(path, plan).map_err(|cause| place.error(cause));
        };
        if dryturn_text::read_versioned::<Header>(first, VERSION)
            .map_err(|why| place.error(why))?
            .plan
            != plan
        {
            return Err(place.error("the scenarios or the flags have changed since these runs; run again without `--resume`"));
        }
        let entry = |(line, text)| {
            serde_json::from_str(text).map_err(|cause| {
                Place {
                    line,
                    column: 1,
                    ..place.clone()
                }
                .error(cause)
            })
        };
        let recalled = Mutex::new((2..).zip(lines).map(entry).collect::<Result<_, _>>()?);
        let file = File::options()
            .append(true)
            .open(&path)
            .and_then(|file| file.set_len(whole.len() as u64).map(|()| file));
        Ok(Self {
            file: Mutex::new(Some(file.map_err(|cause| place.error(cause))?)),
            path,
            plan,
            recalled,
        })
    }

    /// How many saved runs are yet to be used.
    pub fn saved(&self) -> usize {
        lock(&self.recalled).len()
    }

    pub(crate) fn recall(&self, id: RunId) -> Option<Vec<RunResult>> {
        lock(&self.recalled).remove(&id)
    }

    pub(crate) fn note(&self, id: RunId, runs: &[RunResult]) -> io::Result<()> {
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
        let mut file = File::create(&self.path)?;
        writeln!(
            file,
            "{}",
            serde_json::to_string(&Header {
                version: VERSION,
                plan: self.plan.clone()
            })?
        )?;
        Ok(file)
    }
}
