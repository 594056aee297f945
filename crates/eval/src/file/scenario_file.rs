//! From one file to its scenarios.

use std::path::Path;

use serde_json::{Value, json};

use super::dataset::{Dataset, Template};
use super::discovery::is_scenario_file;
use super::spec::{self, CheckPlaces, FileSpec, WithSettings};
use super::yaml::Source;
use crate::scenario::Case;
use crate::scenario::Setup;
use crate::{LoadError, LoadErrors, Place, Planned};

/// Gives `add` each scenario of a file under the `outer` settings, or what is wrong with it.
pub(crate) fn load(
    path: &Path,
    outer: Setup,
    add: &mut dyn FnMut(Result<Planned, LoadErrors>),
) -> Result<(), LoadError> {
    let source = Source::read(path)?;
    let whole = Place::whole(path);
    if is_a_list(&source.text) && !is_scenario_file(&path.to_string_lossy()) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let template = Template::new(
            json!({"name": name}),
            whole,
            CheckPlaces::default(),
            &source,
        );
        Dataset::read(path.to_owned(), template, outer)?.plan(add);
        return Ok(());
    }
    let Some(file) = source.parse::<WithSettings<FileSpec>>()? else {
        return Err(whole.error("the file is empty"));
    };
    let scenarios = file.own.scenarios;
    if scenarios.is_empty() {
        return Err(whole.error("the file has no scenarios"));
    }
    let setup = outer.with(spec::settings_of_file(file.shared, &source)?)?;

    // A dataset's cells are filled into plain JSON, so only a file with one is parsed twice.
    let mut json = Value::Null;
    if scenarios.iter().any(|it| it.value.own.dataset.is_some()) {
        json = source.parse()?.unwrap_or_default();
    }
    for (position, written) in scenarios.into_iter().enumerate() {
        let place = source.place(&written);
        if let Some(rows) = &written.value.own.dataset {
            let checks = written.value.own.check_places(&source);
            let template =
                Template::new(json["scenarios"][position].take(), place, checks, &source);
            match Dataset::read(source.path(rows), template, setup.clone()) {
                Ok(dataset) => dataset.plan(add),
                Err(error) => add(Err(error.into())),
            }
        } else {
            match spec::compile_scenario(*written.value, place, &source) {
                Ok(scenario) => add(Case::new(scenario, &setup).map(Planned::whole)),
                Err(error) => add(Err(error.into())),
            }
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
