//! Gathering scenarios from suites and files, with all that is wrong with them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::case::Case;
use crate::file::{self, Configs};
use crate::{LoadError, LoadErrors, Planned, Suite};

pub(crate) fn load(suites: &[Suite], paths: &[PathBuf]) -> Result<Vec<Planned>, LoadErrors> {
    let mut loader = Loader::default();
    for suite in suites.iter().filter(|_| paths.is_empty()) {
        let loaded = loader.suite(suite);
        loader.errors.extend(loaded.err());
    }
    for path in paths {
        let loaded = loader.files(path, suites);
        loader.errors.extend(loaded.err());
    }
    let Loader {
        planned,
        mut errors,
        ..
    } = loader;
    let mut names = HashMap::with_capacity(planned.len());
    for (name, place) in planned
        .iter()
        .map(|planned| (planned.name(), &planned.place))
    {
        let first = names.insert(name, place);
        errors.extend(
            first.map(|first| place.error(format!("the name {name:?} is also used at {first}"))),
        );
    }
    errors.dedup();
    if errors.is_empty() {
        Ok(planned)
    } else {
        Err(LoadErrors(errors))
    }
}

#[derive(Default)]
struct Loader {
    planned: Vec<Planned>,
    errors: Vec<LoadError>,
    configs: Configs,
    seen: BTreeSet<PathBuf>,
}

impl Loader {
    fn add(&mut self, planned: Result<Planned, LoadErrors>) {
        match planned {
            Ok(planned) => self.planned.push(planned),
            Err(LoadErrors(errors)) => self.errors.extend(errors),
        }
    }

    fn suite(&mut self, suite: &Suite) -> Result<(), LoadError> {
        let config = self
            .configs
            .nearest(suite.dir.as_deref().unwrap_or(Path::new(".")))?;
        let setup = suite.setup.clone().with(config.settings.clone())?;
        for scenario in &suite.scenarios {
            self.add(Case::new(scenario.clone(), setup.clone()).map(Planned::whole));
        }
        match suite.dir.as_ref().or(config.eval_dir.as_ref()) {
            Some(dir) => self.files(dir, std::slice::from_ref(suite)),
            // A suite that is written in Rust need not have a folder too.
            None if !suite.scenarios.is_empty() && !config.default_eval_dir().exists() => Ok(()),
            None => self.files(&config.default_eval_dir(), std::slice::from_ref(suite)),
        }
    }

    fn files(&mut self, path: &Path, suites: &[Suite]) -> Result<(), LoadError> {
        for (path, real) in file::discover(path)? {
            let holds = |suite: &&Suite| {
                let dir = suite.dir.as_ref().and_then(|dir| dir.canonicalize().ok());
                dir.is_some_and(|dir| real.starts_with(dir))
            };
            if let Some(suite) = suites.iter().find(holds).or(suites.first())
                && self.seen.insert(real)
            {
                let loaded = self.file(&path, suite);
                self.errors.extend(loaded.err());
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path, suite: &Suite) -> Result<(), LoadError> {
        let config = self.configs.nearest(file::folder_of(path))?;
        let setup = suite.setup.clone().with(config.settings.clone())?;
        file::load(path, setup, &mut |planned| self.add(planned))
    }
}
