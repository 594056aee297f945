//! From one file to its scenarios.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use super::dataset::{Dataset, Template, Unfilled};
use super::discovery::is_scenario_file;
use super::spec::{self, CheckPlaces, FileSpec, WithSettings};
use super::yaml::{Source, Tree};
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
            Unfilled::named(&name),
            whole,
            CheckPlaces::default(),
            &source,
        );
        Dataset::read(path.to_owned(), template, outer)?.plan(add);
        return Ok(());
    }
    let mut parsed = source.parse::<WithSettings<FileSpec>>();
    let mut unfilled = Templates::default();
    // Cells are filled into plain JSON, so only a file that may have a dataset is parsed twice.
    let may_have_a_dataset = match &parsed {
        Ok(file) => file.as_ref().is_some_and(has_a_dataset),
        Err(_) => source.text.contains("dataset"),
    };
    if may_have_a_dataset {
        unfilled = Templates::read(&source)?;
    }
    if parsed.is_err() && !unfilled.stand_ins.is_empty() {
        parsed = source.replacing(&unfilled.stand_ins).parse();
    }
    let Some(file) = parsed? else {
        return Err(whole.error("the file is empty"));
    };
    let scenarios = file.own.scenarios;
    if scenarios.is_empty() {
        return Err(whole.error("the file has no scenarios"));
    }
    let setup = outer.with(spec::settings_of_file(file.shared, &source)?)?;

    for (position, written) in scenarios.into_iter().enumerate() {
        let place = source.place(&written);
        if let Some(rows) = &written.value.own.dataset
            && let Some(scenario) = unfilled.by_position.remove(&position)
        {
            let checks = written.value.own.check_places(&source);
            let template = Template::new(scenario, place, checks, &source);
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

fn has_a_dataset(file: &WithSettings<FileSpec>) -> bool {
    let mut scenarios = file.own.scenarios.iter();
    scenarios.any(|it| it.value.own.dataset.is_some())
}

/// The scenarios of a file that have a dataset.
#[derive(Default)]
struct Templates {
    by_position: BTreeMap<usize, Unfilled>,
    /// What to read in place of `times: "{{n}}"` and the like, to find the file's other mistakes.
    stand_ins: Vec<(Range<usize>, &'static str)>,
}

impl Templates {
    fn read(source: &Source) -> Result<Self, LoadError> {
        let mut templates = Self::default();
        let tree = source.parse::<Tree>()?;
        let listed = tree.as_ref().and_then(|tree| tree.field("scenarios"));
        let Some(Tree::Items(scenarios)) = listed.map(|listed| &listed.value) else {
            return Ok(templates);
        };
        let mut never_filled = Vec::new();
        for (position, scenario) in scenarios.iter().enumerate() {
            let dataset = scenario.value.field("dataset");
            if dataset.is_some_and(|file| !file.value.to_json().is_null()) {
                let mut unfilled = Unfilled::read(scenario, source)?;
                templates.stand_ins.append(&mut unfilled.stand_ins);
                templates.by_position.insert(position, unfilled);
            } else if let Ok(plain) = Unfilled::read(scenario, source) {
                never_filled.extend(plain.stand_ins);
            }
        }
        // Through an alias, a scenario with no dataset may share a placeholder. There it is a mistake.
        templates.stand_ins.retain(|it| !never_filled.contains(it));
        Ok(templates)
    }
}

/// Whether a YAML or JSON text is a list, as a dataset whose rows have their own checks is.
fn is_a_list(text: &str) -> bool {
    let first = text
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with('#') && *line != "---");
    first.is_some_and(|line| line.starts_with(['[', '-']))
}
