//! A run's own ledger, clock and folder.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dryturn_bridge::process::Group;
use dryturn_ledger::{Ledger, ManualClock, SqliteStore, Store, Work, WorkResult};
use uuid::Uuid;

use crate::home::Home;
use crate::services::Services;
use crate::tape::Tape;
use crate::{KeptRun, RunResult, Scenario};

const DEFAULT_ROOT: &str = ".dryturn/runs";

/// Everything that one run can change. No two runs share any of it.
pub struct World {
    scenario: String,
    iteration: u32,
    ledger: Mutex<Ledger>,
    clock: Arc<ManualClock>,
    pub(crate) home: Home,
    pub(crate) tape: Arc<Tape>,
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
    /// A world on the server that the options name. Else it is in memory, unless `on_disk`.
    pub(crate) async fn new(
        scenario: &str,
        iteration: u32,
        on_disk: bool,
        tape: Arc<Tape>,
        services: &Services,
    ) -> Result<Self, String> {
        let folder = Folder {
            root: services.options.keep.clone(),
            name: slug(scenario),
            made: Mutex::default(),
        };
        let home = match &services.options.ledger {
            Some(url) => Home::server(url).await,
            None if on_disk => Home::file(&folder.path().map_err(|cause| cause.to_string())?).await,
            None => {
                let spare = lock(&services.spares).pop();
                Home::memory(spare)
            }
        };
        let home = home.map_err(|cause| cause.to_string())?;
        let clock = Arc::new(ManualClock::default());
        let key = crate::digest(&format!("{iteration} {scenario}"));
        let ledger = Mutex::new(
            Ledger::new(home.store())
                .with_clock(clock.clone())
                .with_keys(move || key.to_string()),
        );
        let (faults, groups) = Default::default();
        Ok(Self {
            scenario: scenario.to_owned(),
            iteration,
            ledger,
            clock,
            home,
            tape,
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
    pub fn ledger(&self) -> Ledger {
        lock(&self.ledger).clone()
    }

    /// Puts `wrapper` between the store and every ledger that is handed out from now on.
    pub(crate) fn see_store_through(&self, wrapper: impl FnOnce(Arc<dyn Store>) -> Arc<dyn Store>) {
        let wrapped = self.ledger().with_store(wrapper(self.home.store()));
        *lock(&self.ledger) = wrapped;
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
        self.ledger()
            .work(work)
            .await
            .map_err(|cause| cause.to_string())?
    }

    /// Leaves the ledger and `run` in the folder, and notes in `run` where that is.
    pub(crate) async fn keep(&self, scenario: &Scenario, run: &mut RunResult) -> io::Result<()> {
        lock(&self.groups).clear();
        let dir = self.dir()?;
        run.kept = lock(&self.folder.made).take();
        KeptRun::write(&dir, scenario, run, self.tape.replies())?;
        self.home.keep(&dir).await.map_err(io::Error::other)
    }

    /// Ends its processes and removes its folder. Gives the store, emptied for another run, unless
    /// something of this run still holds it.
    pub(crate) fn close(self: Arc<Self>) -> Option<SqliteStore> {
        lock(&self.groups).clear();
        self.folder.remove();
        let Self { ledger, home, .. } = Arc::into_inner(self)?;
        drop(ledger);
        home.into_spare()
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
        // To count on for ever would cost the square of the number of runs.
        let numbers = (2..100).chain(std::iter::repeat_with(|| Uuid::new_v4().as_fields().0));
        let mut path = root.join(&self.name);
        for copy in numbers {
            match std::fs::create_dir(&path) {
                Err(taken) if taken.kind() == io::ErrorKind::AlreadyExists => {
                    path = root.join(format!("{}.{copy}", self.name))
                }
                made => return made.map(|()| path),
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }

    fn remove(&self) {
        if let Some(path) = lock(&self.made).take() {
            // A leftover scratch folder is harmless, and no reason to change a verdict.
            let _ = std::fs::remove_dir_all(path);
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.remove();
    }
}

/// A name that is safe in any file system and any shell.
pub(crate) fn slug(name: &str) -> String {
    let words: Vec<_> = name
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let slug = words.join("-").to_lowercase();
    if slug.is_empty() {
        "run".to_owned()
    } else {
        slug[..slug.len().min(80)].to_owned()
    }
}
