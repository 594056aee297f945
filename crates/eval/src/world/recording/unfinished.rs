//! A scenario's new recording waits in a folder of its own until it is whole. So it never mixes with
//! the old one, and an outage destroys nothing.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use dryturn_results::{FailureKind, ScenarioResult};

/// The subfolder of a scenario's recordings in which new ones wait.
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
    let file_of =
        |iteration, variation: Option<&str>| super::file::path(dir, name, iteration, variation);
    let folder = file_of(1, None).with_file_name(UNFINISHED);
    if result.stopped.is_some() || !folder.exists() {
        return Ok(());
    }
    let mut files = BTreeSet::new();
    let mut iteration = 0;
    for run in &result.runs {
        let variation = run.live_variation();
        if run.enters_the_rate() {
            iteration += 1;
        } else if variation.is_none() {
            continue;
        }
        let file = file_of(iteration, variation.as_deref());
        let was_hindered = run.failures.iter().any(|it| it.kind != FailureKind::Miss);
        if was_hindered && !path(&file).exists() {
            return Ok(());
        }
        files.insert(file);
    }
    for file in files.iter().filter(|file| path(file).exists()) {
        fs::rename(path(file), file)?;
    }
    // The old recording may have had more runs.
    for entry in fs::read_dir(folder.with_file_name(""))? {
        let file = entry?.path();
        if is_of_a_run(&file) && !files.contains(&file) {
            fs::remove_file(file)?;
        }
    }
    fs::remove_dir_all(folder)
}

/// Whether `file` is named as the recording of a run is.
fn is_of_a_run(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let iteration = name.split('.').next().unwrap_or_default();
    name.ends_with(".json") && iteration.parse::<u32>().is_ok()
}
