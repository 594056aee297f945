//! A run's own ledger, clock and folder.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dryturn_ledger::{Ledger, ManualClock, SqliteStore, Work, WorkResult};

use crate::command::Group;
use crate::{KeptRun, Options, RunResult};

const DEFAULT_ROOT: &str = ".dryturn/runs";

/// Everything that one run can change. No two runs share any of it.
pub struct World {
    scenario: String,
    iteration: u32,
    ledger: Ledger,
    clock: Arc<ManualClock>,
    store: Arc<SqliteStore>,
    on_disk: bool,
    folder: Folder,
    faults: Mutex<Vec<String>>,
    groups: Mutex<Vec<Group>>,
}

/// A folder that is made when it is first asked for, and removed unless it is kept.
struct Folder {
    root: Option<PathBuf>,
    name: String,
    made: Mutex<Option<PathBuf>>,
}

/// Makes a folder that git ignores.
pub(crate) fn make_scratch_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)?;
    std::fs::write(path.join(".gitignore"), "*\n")
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl World {
    /// A world in memory, in the `spare` store if there is one. With `None` it is on disk, where other
    /// programs can open its ledger.
    pub(crate) async fn new(
        scenario: &str,
        iteration: u32,
        options: &Options,
        spare: Option<Option<SqliteStore>>,
    ) -> Result<Self, String> {
        let folder =
            Folder { root: options.keep.clone(), name: slug(scenario), made: Mutex::default() };
        let on_disk = spare.is_none();
        let store = match spare {
            Some(spare) => spare.map_or_else(SqliteStore::in_memory, Ok),
            None => {
                let path = folder.path().map_err(|cause| cause.to_string())?;
                SqliteStore::open_unsynced(path.join(KeptRun::LEDGER_FILE)).await
            }
        };
        let store = Arc::new(store.map_err(|cause| cause.to_string())?);
        let clock = Arc::new(ManualClock::default());
        let key = crate::digest(&format!("{iteration} {scenario}"));
        let ledger =
            Ledger::new(store.clone()).with_clock(clock.clone()).with_keys(move || key.to_string());
        let (faults, groups) = Default::default();
        Ok(Self {
            scenario: scenario.to_owned(),
            iteration,
            ledger,
            clock,
            store,
            on_disk,
            folder,
            faults,
            groups,
        })
    }

    /// The scenario's name.
    pub fn scenario(&self) -> &str {
        &self.scenario
    }

    /// Which of the scenario's runs this is, from 1.
    pub fn iteration(&self) -> u32 {
        self.iteration
    }

    /// The ledger, whose database holds the fixture's tables.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The ledger's clock.
    pub fn clock(&self) -> &ManualClock {
        &self.clock
    }

    /// The run's folder.
    pub fn dir(&self) -> io::Result<PathBuf> {
        self.folder.path()
    }

    /// Makes the run an error, whatever its checks say.
    pub fn report_fault(&self, why: String) {
        lock(&self.faults).push(why);
    }

    pub(crate) fn take_faults(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.faults))
    }

    /// Keeps these processes alive until the run ends.
    pub(crate) fn adopt(&self, group: Group) {
        lock(&self.groups).push(group);
    }

    pub(crate) async fn work(&self, work: Work) -> WorkResult {
        self.ledger.work(work).await.map_err(|cause| cause.to_string())?
    }

    /// Leaves the ledger and `run` in the folder, and notes in `run` where that is.
    pub(crate) async fn keep(&self, run: &mut RunResult) -> io::Result<()> {
        lock(&self.groups).clear();
        let dir = self.dir()?;
        run.kept = lock(&self.folder.made).take();
        KeptRun::write(&dir, &self.scenario, run)?;
        if !self.on_disk {
            self.store.copy_to(dir.join(KeptRun::LEDGER_FILE)).await.map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// The store, emptied for another run, unless something of this run still holds it.
    pub(crate) fn into_spare(self: Arc<Self>) -> Option<SqliteStore> {
        let Self { ledger, store, groups, .. } = Arc::into_inner(self)?;
        drop((groups, ledger));
        Arc::into_inner(store)?.recycled()
    }
}

impl Folder {
    fn path(&self) -> io::Result<PathBuf> {
        let mut made = lock(&self.made);
        if let Some(path) = &*made {
            return Ok(path.clone());
        }
        let root = self.root.as_deref().unwrap_or(Path::new(DEFAULT_ROOT));
        let path = self.make(root).map_err(|cause| {
            io::Error::new(
                cause.kind(),
                format!("no folder can be made in {}: {cause}", root.display()),
            )
        })?;
        Ok(made.insert(path).clone())
    }

    /// An earlier run's folder is never written over.
    fn make(&self, root: &Path) -> io::Result<PathBuf> {
        if self.root.is_none() {
            make_scratch_folder(root)?
        } else {
            std::fs::create_dir_all(root)?
        }
        let mut path = root.join(&self.name);
        for copy in 2.. {
            match std::fs::create_dir(&path) {
                Err(taken) if taken.kind() == io::ErrorKind::AlreadyExists => {
                    path = root.join(format!("{}.{copy}", self.name))
                }
                made => return made.map(|()| path),
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if let Some(path) = lock(&self.made).take() {
            // A leftover scratch folder is harmless, and no reason to change a verdict.
            let _ = std::fs::remove_dir_all(path);
        }
    }
}

/// A name that is safe in any file system and any shell.
fn slug(name: &str) -> String {
    let words: Vec<_> = name
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let slug = words.join("-").to_lowercase();
    if slug.is_empty() { "run".to_owned() } else { slug[..slug.len().min(80)].to_owned() }
}
