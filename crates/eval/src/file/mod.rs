//! Scenario files and `dryturn.yaml`. They compile down to the Rust API.

mod checks;
mod config;
mod dataset;
mod forms;
mod human;
mod models;
mod path;
mod promote;
mod scenario;
mod schema;
mod settings;
mod source;
mod table;
mod template;
mod text;
mod tree;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub(crate) use config::Configs;
pub(crate) use dataset::Dataset;
pub use path::read_expected_calls;
pub use promote::promote;
pub use schema::{config_schema, scenario_schema};
pub use table::{Row, column_key, read_rows};

use crate::case::Case;
use crate::settings::{Settings, Setup};
use crate::{LoadError, LoadErrors, Place, Planned};
use forms::At;
use source::Source;
use template::Template;

settings::with_settings! {
    /// A scenario file.
    struct FileSpec {
        /// The scenarios.
        scenarios: Vec<At<Box<scenario::ScenarioSpec>>>,
    }
}

/// Gives `add` each scenario of a file under the `outer` settings, or what is wrong with it.
pub(crate) fn load(
    path: &Path,
    outer: Setup,
    add: &mut dyn FnMut(Result<Planned, LoadErrors>),
) -> Result<(), LoadError> {
    let (source, whole) = (Source::read(path)?, Place::whole(path));
    if is_a_list(&source.text) && !is_scenario_file(&path.to_string_lossy()) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let template = Template::new(json!({"name": name}), whole, Default::default(), &source);
        Dataset::read(path.to_owned(), template, outer)?.plan(add);
        return Ok(());
    }
    let mut file: FileSpec = source
        .parse()?
        .ok_or_else(|| whole.error("the file is empty"))?;
    if file.scenarios.is_empty() {
        return Err(whole.error("the file has no scenarios"));
    }
    let settings = Settings {
        source: source.digest(),
        ..file.take_settings().compile(&source)?
    };
    let setup = outer.with(settings)?;
    let has_datasets = file
        .scenarios
        .iter()
        .any(|spec| spec.value.dataset.is_some());
    let mut plain: Value = if has_datasets {
        source.parse()?.unwrap_or_default()
    } else {
        Value::Null
    };
    for (position, spec) in file.scenarios.into_iter().enumerate() {
        let place = source.place(&spec);
        let Some(rows) = &spec.value.dataset else {
            let scenario = scenario::compile(*spec.value, place, &source).map_err(Into::into);
            add(scenario
                .and_then(|it| Case::new(it, setup.clone()))
                .map(Planned::whole));
            continue;
        };
        let (written, checks) = (
            plain["scenarios"][position].take(),
            spec.value.places_of_checks(&source),
        );
        match Dataset::read(
            source.path(rows),
            Template::new(written, place, checks, &source),
            setup.clone(),
        ) {
            Ok(dataset) => dataset.plan(add),
            Err(error) => add(Err(error.into())),
        }
    }
    Ok(())
}

/// Whether a YAML or JSON text is a list, as a dataset whose rows have their own checks is.
fn is_a_list(text: &str) -> bool {
    let first = text
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with('#') && *line != "---");
    first.is_some_and(|line| line.starts_with(['[', '-']))
}

fn is_scenario_file(name: &str) -> bool {
    [".eval.yaml", ".eval.yml"]
        .iter()
        .any(|ending| name.to_lowercase().ends_with(ending))
}

/// The file at `path` or the scenario files under it, each as named and as it really is.
pub(crate) fn discover(path: &Path) -> Result<Vec<(PathBuf, PathBuf)>, LoadError> {
    let name = |entry: &walkdir::DirEntry| entry.file_name().to_string_lossy().to_lowercase();
    let walk = walkdir::WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name();
    let mut found = Vec::new();
    for entry in walk
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !name(entry).starts_with('.'))
    {
        let entry = entry.map_err(|error| {
            let place = Place::whole(error.path().unwrap_or(path));
            error
                .io_error()
                .map_or_else(|| place.error(&error), |cause| place.error(cause))
        })?;
        let wanted = entry.depth() == 0 || is_scenario_file(&name(&entry));
        if wanted && !entry.file_type().is_dir() {
            let real = entry
                .path()
                .canonicalize()
                .unwrap_or_else(|_| entry.path().to_owned());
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
    file.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
