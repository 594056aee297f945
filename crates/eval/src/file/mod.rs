//! Scenario files and `dryturn.yaml`. They compile down to the Rust API.

mod checks;
mod config;
mod forms;
mod human;
mod path;
mod scenario;
mod settings;
mod source;

use std::path::{Path, PathBuf};

pub(crate) use config::Configs;
pub use path::read_expected_calls;

use crate::settings::Settings;
use crate::{LoadError, Place, Scenario};
use forms::At;
use source::Source;

settings::with_settings! {
    /// A scenario file.
    struct FileSpec {
        /// The scenarios.
        scenarios: Vec<At<scenario::ScenarioSpec>>,
    }
}

/// A file's own settings, and each of its scenarios or what is wrong with it.
pub(crate) fn load(path: &Path) -> Result<(Settings, Vec<Result<Scenario, LoadError>>), LoadError> {
    let source = Source::read(path)?;
    let mut file: FileSpec =
        source.parse()?.ok_or_else(|| Place::whole(path).error("the file is empty"))?;
    if file.scenarios.is_empty() {
        return Err(Place::whole(path).error("the file has no scenarios"));
    }
    let settings = file.take_settings().compile(&source)?;
    Ok((
        settings,
        file.scenarios.into_iter().map(|spec| scenario::compile(spec, &source)).collect(),
    ))
}

/// The file at `path` or the scenario files under it, each as named and as it really is.
pub(crate) fn discover(path: &Path) -> Result<Vec<(PathBuf, PathBuf)>, LoadError> {
    let name = |entry: &walkdir::DirEntry| entry.file_name().to_string_lossy().to_lowercase();
    let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name();
    let mut found = Vec::new();
    for entry in
        walk.into_iter().filter_entry(|entry| entry.depth() == 0 || !name(entry).starts_with('.'))
    {
        let entry = entry.map_err(|error| {
            let place = Place::whole(error.path().unwrap_or(path));
            error.io_error().map_or_else(|| place.error(&error), |cause| place.error(cause))
        })?;
        let wanted = entry.depth() == 0
            || [".eval.yaml", ".eval.yml"].iter().any(|ending| name(&entry).ends_with(ending));
        if wanted && !entry.file_type().is_dir() {
            let real = entry.path().canonicalize().unwrap_or_else(|_| entry.path().to_owned());
            found.push((entry.into_path(), real));
        }
    }
    if found.is_empty() {
        Err(Place::whole(path).error("there is no `*.eval.yaml` file in this folder"))
    } else {
        Ok(found)
    }
}

/// The folder that holds `file`.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
