//! Finding scenario files.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::{LoadError, Place};

pub(super) fn is_scenario_file(name: &str) -> bool {
    let name = name.to_lowercase();
    name.ends_with(".eval.yaml") || name.ends_with(".eval.yml")
}

/// The file at `path` or the scenario files under it, each as named and as it really is.
pub(crate) fn discover(path: &Path) -> Result<Vec<(PathBuf, PathBuf)>, LoadError> {
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let mut found = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry)) {
        let entry = entry.map_err(|error| unreadable(&error, path))?;
        let wanted = entry.depth() == 0 || is_scenario_file(&entry.file_name().to_string_lossy());
        if wanted && !entry.file_type().is_dir() {
            let named = entry.into_path();
            let real = named.canonicalize().unwrap_or_else(|_| named.clone());
            found.push((named, real));
        }
    }
    if found.is_empty() {
        return Err(Place::whole(path).error("there is no `*.eval.yaml` file in this folder"));
    }
    Ok(found)
}

/// The path that the user named is never hidden.
fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().to_string_lossy().starts_with('.')
}

fn unreadable(error: &walkdir::Error, root: &Path) -> LoadError {
    let place = Place::whole(error.path().unwrap_or(root));
    match error.io_error() {
        Some(cause) => place.error(cause),
        None => place.error(error),
    }
}
