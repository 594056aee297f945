//! A scenario's new recording waits in a folder of its own until it is whole. So it never mixes with
//! the old one, and an outage destroys nothing.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use dryturn_results::{FailureKind, ScenarioResult};

/// In a scenario's folder.
const UNFINISHED: &str = "unfinished";

/// Where the run that is to be recorded in `file` waits.
pub(super) fn path(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default();
    file.with_file_name(UNFINISHED).join(name)
}

/// Refuses `file` while a newer recording of its scenario is unfinished.
pub(super) fn require_none(file: &Path) -> Result<(), String> {
    let folder = file.with_file_name(UNFINISHED);
    if !folder.exists() {
        return Ok(());
    }
    Err(format!(
        "its latest recording was cut short; finish it with `--record` and `--resume`, \
         or remove {} to go back to any earlier one",
        folder.display()
    ))
}

/// Removes what an earlier command left waiting at `path`, and its folder if that is then empty.
pub(super) fn discard(path: &Path) -> io::Result<()> {
    if path.exists() {
        fs::remove_file(path)?;
    }
    if let Some(folder) = path.parent() {
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

/// Puts the new recording of a concluded scenario in the place of the old, if it is whole.
pub(in crate::world) fn finish(dir: &Path, name: &str, result: &ScenarioResult) -> io::Result<()> {
    let file_of = |iteration| super::file::path(dir, name, iteration);
    let folder = file_of(1).with_file_name(UNFINISHED);
    if result.stopped.is_some() || !folder.exists() {
        return Ok(());
    }
    let mut files = Vec::new();
    let runs = result.runs.iter().filter(|run| run.enters_the_rate());
    for (iteration, run) in (1..).zip(runs) {
        let file = file_of(iteration);
        let was_hindered = run.failures.iter().any(|it| it.kind != FailureKind::Miss);
        if was_hindered && !path(&file).exists() {
            return Ok(());
        }
        files.push(file);
    }
    for file in files.iter().filter(|file| path(file).exists()) {
        fs::rename(path(file), file)?;
    }
    // The old recording may have had more iterations.
    for entry in fs::read_dir(folder.with_file_name(""))? {
        let file = entry?.path();
        if iteration_of(&file).is_some_and(|iteration| iteration > files.len()) {
            fs::remove_file(file)?;
        }
    }
    fs::remove_dir_all(folder)
}

fn iteration_of(file: &Path) -> Option<usize> {
    let name = file.file_name()?.to_str()?;
    name.strip_suffix(".json")?.parse().ok()
}
