//! The bound on the runs' folders that nobody asked for.
//!
//! Each such folder holds a marker that names its command, and a command holds a lock on a file of
//! that name for as long as it lives. Only a marked folder whose command has ended is ever removed.
//! A command here is a process, so the tests of one binary count as one.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;

use dryturn_results::RunResult;
use uuid::Uuid;

use crate::sync::lock;

/// Where runs' folders are made unless another place is asked for.
pub(super) const RUNS: &str = ".dryturn/runs";
const LOCKS: &str = ".dryturn/locks";
/// The marker of a run that is under way.
const SCRATCH_MARKER: &str = ".dryturn-scratch";
/// The marker of a run that was kept because it did not pass.
const KEPT_MARKER: &str = ".dryturn-kept";

const MOST_OF_A_SCENARIO: usize = 10;
const MOST_OF_A_COMMAND: usize = 100;
const MOST_OF_EARLIER_COMMANDS: usize = 100;

static THIS_COMMAND: LazyLock<Mutex<ThisCommand>> = LazyLock::new(|| {
    Mutex::new(ThisCommand {
        id: Uuid::new_v4().to_string(),
        locks: HashMap::new(),
        kept: HashMap::new(),
        resumed: Vec::new(),
    })
});

struct ThisCommand {
    id: String,
    /// Its lock in each working directory where it has made a folder, if the disk there has locks.
    locks: HashMap<PathBuf, Option<File>>,
    /// How many runs it has kept of each scenario.
    kept: HashMap<String, usize>,
    /// Earlier commands' folders that its reports will name.
    resumed: Vec<PathBuf>,
}

/// Makes the folder for runs. The first call clears what is past the bound.
pub(super) fn prepare_root() -> io::Result<()> {
    make_scratch_folder(Path::new(RUNS))?;
    let here = std::env::current_dir()?;
    let command = &mut *lock(&THIS_COMMAND);
    // A failure to tidy up is no reason to change a verdict.
    let begin = || lock_and_prune(&command.id, &command.resumed).ok();
    command.locks.entry(here).or_insert_with(begin);
    Ok(())
}

/// Marks a new folder as this command's, to be cleared by a later one if this one is killed.
pub(super) fn mark_scratch(folder: &Path) -> io::Result<()> {
    let id = lock(&THIS_COMMAND).id.clone();
    fs::write(folder.join(SCRATCH_MARKER), id)
}

/// Counts one more kept run of `scenario`, or returns false if that would pass the bound.
pub(super) fn reserve(scenario: &str) -> bool {
    let mut command = lock(&THIS_COMMAND);
    let total = command.resumed.len() + command.kept.values().sum::<usize>();
    if total >= MOST_OF_A_COMMAND {
        return false;
    }
    let of_scenario = command.kept.entry(scenario.to_owned()).or_default();
    if *of_scenario >= MOST_OF_A_SCENARIO {
        return false;
    }
    *of_scenario += 1;
    true
}

/// Marks a folder as a kept run, which stays until newer ones take its place.
pub(super) fn mark_kept(folder: &Path) -> io::Result<()> {
    let id = lock(&THIS_COMMAND).id.clone();
    fs::write(folder.join(KEPT_MARKER), id)?;
    // The run's programs may have removed it.
    let _ = fs::remove_file(folder.join(SCRATCH_MARKER));
    Ok(())
}

/// Keeps `folder` for good, even if it lies inside a run that would be removed in time.
pub(super) fn exempt(folder: &Path) {
    for ancestor in folder.ancestors() {
        // There is seldom one to remove.
        let _ = fs::remove_file(ancestor.join(KEPT_MARKER));
    }
}

/// Counts the folders of resumed runs as this command's own, so that it does not remove them.
pub(crate) fn spare_resumed(runs: &[RunResult]) {
    let unasked = runs
        .iter()
        .filter_map(|run| run.kept.clone())
        .filter(|folder| folder.join(KEPT_MARKER).exists());
    lock(&THIS_COMMAND).resumed.extend(unasked);
}

/// Makes a folder that git ignores.
pub(crate) fn make_scratch_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    fs::write(path.join(".gitignore"), "*\n")
}

/// Takes the lock that shows the command `id` to be alive, and clears up after those that are not.
fn lock_and_prune(id: &str, spared: &[PathBuf]) -> io::Result<File> {
    let locks = Path::new(LOCKS);
    make_scratch_folder(locks)?;
    // One command at a time, so that none sees another's file before it is locked.
    let turn = File::create(locks.join("pruning"))?;
    turn.lock()?;
    let own = File::create(locks.join(id))?;
    own.lock()?;
    // The lock is needed whether or not all could be cleared.
    let _ = remove_ended_locks().and_then(|()| prune(spared));
    Ok(own)
}

fn remove_ended_locks() -> io::Result<()> {
    for entry in fs::read_dir(LOCKS)? {
        let entry = entry?;
        let is_a_command = Uuid::try_parse_ascii(entry.file_name().as_encoded_bytes()).is_ok();
        if is_a_command && File::open(entry.path()).is_ok_and(|file| file.try_lock_shared().is_ok())
        {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Removes ended commands' scratch folders, and all but the newest of their kept runs.
fn prune(spared: &[PathBuf]) -> io::Result<()> {
    let mut unwanted = Vec::new();
    let mut kept = Vec::new();
    for entry in fs::read_dir(RUNS)? {
        let folder = entry?.path();
        if folder.is_symlink() || spared.contains(&folder) {
            continue;
        }
        if let Some(time) = left_by_ended_command(&folder.join(KEPT_MARKER)) {
            kept.push((time, folder));
        } else if left_by_ended_command(&folder.join(SCRATCH_MARKER)).is_some() {
            unwanted.push(folder);
        }
    }
    kept.sort();
    let excess = kept.len().saturating_sub(MOST_OF_EARLIER_COMMANDS);
    unwanted.extend(kept.drain(..excess).map(|(_, folder)| folder));
    for folder in unwanted {
        // One that cannot be removed must not shield the others.
        let _ = fs::remove_dir_all(folder);
    }
    Ok(())
}

/// When `marker` was written, if it is there and its command has ended.
fn left_by_ended_command(marker: &Path) -> Option<SystemTime> {
    let id = Uuid::try_parse(&fs::read_to_string(marker).ok()?).ok()?;
    if Path::new(LOCKS).join(id.to_string()).exists() {
        return None;
    }
    marker.metadata().ok()?.modified().ok()
}
