//! Gathering scenarios from suites and files, with all that is wrong with them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use dryturn_results::{LoadError, LoadErrors, ScenarioResult};
use dryturn_text::quoted;

use super::config::{Config, Configs};
use super::dataset::Dataset;
use super::discovery::discover;
use super::scenario_file;
use super::yaml::folder_of;
use crate::plan::{Options, Plan, Planned};
use crate::scenario::{Case, Scenario, Setup, Suite};

impl Plan {
    /// Loads the files and folders in `paths` or, without any, all that `suites` have.
    ///
    /// A file belongs to the suite whose folder holds it, and else to the first.
    pub fn load(suites: &[Suite], paths: &[PathBuf]) -> Result<Self, LoadErrors> {
        let mut loader = Loader::default();
        if paths.is_empty() {
            for suite in suites {
                let loaded = loader.suite(suite);
                loader.note(loaded);
            }
        }
        for path in paths {
            let loaded = loader.files(path, suites);
            loader.note(loaded);
        }
        loader.finish()
    }

    /// A plan of just these scenarios, under the settings of the suite's project.
    pub fn of(
        suite: &Suite,
        scenarios: impl IntoIterator<Item = Scenario>,
    ) -> Result<Self, LoadErrors> {
        let config = Configs::default().nearest(folder_of_suite(suite))?;
        let setup = setup_of(suite, &config)?;
        let mut planned = Vec::new();
        for scenario in scenarios {
            planned.push(Planned::whole(Case::new(scenario, &setup)?));
        }
        Ok(Self::new(planned))
    }
}

impl Suite {
    /// Runs one scenario against this suite's agent and fixtures, under its project's `dryturn.yaml`.
    pub async fn run(&self, scenario: Scenario) -> Result<ScenarioResult, LoadErrors> {
        let plan = Plan::of(self, [scenario])?;
        let mut results = Vec::new();
        plan.run(Options::default(), std::future::pending(), |result| {
            results.push(result)
        })
        .await;
        Ok(results.remove(0))
    }
}

/// Where the search for a suite's `dryturn.yaml` begins.
fn folder_of_suite(suite: &Suite) -> &Path {
    suite.dir.as_deref().unwrap_or(Path::new("."))
}

/// The suite's agent under its own settings and then the project's.
fn setup_of(suite: &Suite, config: &Config) -> Result<Setup, LoadError> {
    suite.setup()?.with(config.settings.clone())
}

#[derive(Default)]
struct Loader {
    planned: Vec<Planned>,
    errors: Vec<LoadError>,
    configs: Configs,
    /// The files that have been read, as they really are, so that none is read twice.
    seen: BTreeSet<PathBuf>,
}

impl Loader {
    fn add(&mut self, planned: Result<Planned, LoadErrors>) {
        match planned {
            Ok(planned) => self.planned.push(planned),
            Err(LoadErrors(errors)) => self.errors.extend(errors),
        }
    }

    /// Keeps an error and goes on, so that one attempt shows all that is wrong.
    fn note(&mut self, loaded: Result<(), LoadError>) {
        if let Err(error) = loaded {
            self.errors.push(error);
        }
    }

    fn suite(&mut self, suite: &Suite) -> Result<(), LoadError> {
        let config = self.configs.nearest(folder_of_suite(suite))?;
        let setup = setup_of(suite, &config)?;
        for scenario in &suite.scenarios {
            self.add(Case::new(scenario.clone(), &setup).map(Planned::whole));
        }
        for dataset in &suite.datasets {
            match Dataset::read_for_rust(dataset, setup.clone()) {
                Ok(rows) => rows.plan(&mut |planned| self.add(planned)),
                Err(error) => self.errors.push(error),
            }
        }
        let just_this = std::slice::from_ref(suite);
        if let Some(dir) = suite.dir.as_ref().or(config.eval_dir.as_ref()) {
            return self.files(dir, just_this);
        }
        let dir = config.default_eval_dir();
        // A suite that is written in Rust need not have a folder too.
        let has_its_own = !suite.scenarios.is_empty() || !suite.datasets.is_empty();
        if has_its_own && !dir.exists() {
            return Ok(());
        }
        self.files(&dir, just_this)
    }

    fn files(&mut self, path: &Path, suites: &[Suite]) -> Result<(), LoadError> {
        for (named, real) in discover(path)? {
            let holds_it = |suite: &&Suite| {
                let dir = suite.dir.as_ref().and_then(|dir| dir.canonicalize().ok());
                dir.is_some_and(|dir| real.starts_with(dir))
            };
            if let Some(suite) = suites.iter().find(holds_it).or(suites.first())
                && self.seen.insert(real)
            {
                let loaded = self.file(&named, suite);
                self.note(loaded);
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path, suite: &Suite) -> Result<(), LoadError> {
        let config = self.configs.nearest(folder_of(path))?;
        let setup = setup_of(suite, &config)?;
        scenario_file::load(path, setup, &mut |planned| self.add(planned))
    }

    /// The plan, if nothing is wrong and every name is unique.
    fn finish(mut self) -> Result<Plan, LoadErrors> {
        let mut places = HashMap::with_capacity(self.planned.len());
        for planned in &self.planned {
            let name = planned.name();
            if let Some(first) = places.insert(name, &planned.place) {
                let why = format!("the name {} is also used at {first}", quoted(name));
                self.errors.push(planned.place.error(why));
            }
        }
        self.errors.dedup();
        if !self.errors.is_empty() {
            return Err(LoadErrors(self.errors));
        }
        Ok(Plan::new(self.planned))
    }
}
