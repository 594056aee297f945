//! Which scenarios there are, and which of them to run.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use dryturn_trajectory::did_you_mean;
use uuid::Uuid;

use crate::case::Case;
use crate::file::{self, Configs};
use crate::{Crash, LoadError, LoadErrors, Scenario, Suite};

/// Scenarios that are ready to run, in a stable order.
pub struct Plan {
    pub(crate) cases: Vec<Case>,
}

/// Which scenarios to keep. An empty list keeps all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Those with any of these tags.
    pub tags: Vec<String>,
    /// Those with one of these names or, where none has it, with a name that contains it.
    pub names: Vec<String>,
}

/// One of several parts of a plan, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: usize,
    of: usize,
}

impl Shard {
    /// Which part it is, from 1, and of how many.
    pub fn numbers(self) -> (usize, usize) {
        (self.index, self.of)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, of)| {
            Some(Self { index: index.parse().ok()?, of: of.parse().ok()? })
        });
        numbers
            .filter(|shard| (1..=shard.of).contains(&shard.index))
            .ok_or("expected I/N with I from 1 to N, such as 2/3".to_owned())
    }
}

impl From<Shard> for String {
    fn from(Shard { index, of }: Shard) -> Self {
        format!("{index}/{of}")
    }
}

/// A hash that is the same on every machine and in every release.
pub fn digest(text: &str) -> Uuid {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, text.as_bytes())
}

impl Plan {
    /// Loads the files and folders in `paths` or, without any, all that `suites` have.
    ///
    /// A file belongs to the suite whose folder holds it, and else to the first.
    pub fn load(suites: &[Suite], paths: &[PathBuf]) -> Result<Self, LoadErrors> {
        let mut loader = Loader::default();
        for suite in suites.iter().filter(|_| paths.is_empty()) {
            let loaded = loader.suite(suite);
            loader.note(loaded);
        }
        for path in paths {
            let loaded = loader.files(path, suites);
            loader.note(loaded);
        }
        let Loader { cases, mut errors, .. } = loader;
        let mut names = HashMap::new();
        for Scenario { name, place, .. } in cases.iter().map(|case| &case.scenario) {
            errors.extend(
                names
                    .insert(name, place)
                    .map(|first| place.error(format!("the name {name:?} is also used at {first}"))),
            );
        }
        errors.dedup();
        if errors.is_empty() { Ok(Self { cases }) } else { Err(LoadErrors(errors)) }
    }

    /// The scenarios.
    pub fn scenarios(&self) -> impl ExactSizeIterator<Item = &Scenario> + Clone {
        self.cases.iter().map(|case| &case.scenario)
    }

    /// A plan of just these scenarios, under the settings of the project in the current folder.
    pub fn of(
        suite: &Suite,
        scenarios: impl IntoIterator<Item = Scenario>,
    ) -> Result<Self, LoadErrors> {
        let setup = suite
            .setup
            .clone()
            .with(Configs::default().nearest(Path::new("."))?.settings.clone())?;
        scenarios
            .into_iter()
            .map(|scenario| Case::new(scenario, setup.clone()))
            .collect::<Result<_, _>>()
            .map(|cases| Self { cases })
    }

    /// Gives every scenario this number of runs, except those that run until sure or grade transcripts.
    pub fn iterations(mut self, runs: u32) -> Self {
        self.cases
            .iter_mut()
            .filter(|case| case.acts())
            .for_each(|case| case.scenario.goal = case.scenario.goal.with_runs(runs));
        self
    }

    /// Gives `crash` to every scripted scenario, except those that name a point of their own.
    pub fn crash(mut self, crash: Crash) -> Self {
        let scripted = self
            .cases
            .iter_mut()
            .filter(|case| case.acts() && !case.scenario.live)
            .map(|case| &mut case.scenario.crash);
        let keeps_its_own = |own: &Crash| {
            own.tool().is_some() || (*own == Crash::SweepTwice && crash == Crash::Sweep)
        };
        scripted
            .filter(|own| !own.as_ref().is_some_and(keeps_its_own))
            .for_each(|own| *own = Some(crash.clone()));
        self
    }

    /// Keeps one shard. Scenarios are dealt out in turn, so a shard may be empty.
    pub fn shard(self, Shard { index, of }: Shard) -> Self {
        Self { cases: self.cases.into_iter().skip(index - 1).step_by(of).collect() }
    }

    /// The most runs that it takes, with a scenario's transcripts as one.
    pub fn most_runs(&self) -> usize {
        self.cases.iter().map(|case| case.jobs().most_runs() as usize).sum()
    }

    /// Changes whenever a scenario, its file, its row or the project's settings do. It cannot see
    /// into closures, or into the programs that a scenario runs.
    pub fn fingerprint(&self) -> String {
        self.cases
            .iter()
            .fold(Uuid::nil(), |so_far, case| Uuid::new_v5(&so_far, case.description().as_bytes()))
            .simple()
            .to_string()
    }

    /// A plan for each scenario.
    pub fn split(self) -> impl Iterator<Item = Self> {
        self.cases.into_iter().map(|case| Self { cases: vec![case] })
    }

    /// Keeps the scenarios that `filter` picks. A tag or a name that picks none is an error, since
    /// a gate that has lost scenarios to a typo would still be green.
    pub fn select(mut self, filter: &Filter) -> Result<Self, String> {
        let tags = || self.scenarios().flat_map(|scenario| &scenario.tags).map(String::as_str);
        if let Some(unused) = filter.tags.iter().find(|wanted| !tags().any(|tag| tag == *wanted)) {
            return Err(format!(
                "no scenario has the tag `{unused}`{}",
                did_you_mean(unused, tags())
            ));
        }
        let names = || self.scenarios().map(Scenario::name);
        let mut named = BTreeSet::new();
        for wanted in &filter.names {
            let exact = names().any(|name| name == wanted);
            let picked: Vec<_> = names()
                .filter(|name| if exact { name == wanted } else { name.contains(wanted) })
                .map(str::to_owned)
                .collect();
            if picked.is_empty() {
                return Err(format!(
                    "no scenario has `{wanted}` in its name{}",
                    did_you_mean(wanted, names())
                ));
            }
            named.extend(picked);
        }
        self.cases.retain(|Case { scenario, .. }| {
            (filter.names.is_empty() || named.contains(&scenario.name))
                && (filter.tags.is_empty()
                    || scenario.tags.iter().any(|tag| filter.tags.contains(tag)))
        });
        if self.cases.is_empty() { Err("no scenario is selected".to_owned()) } else { Ok(self) }
    }
}

#[derive(Default)]
struct Loader {
    cases: Vec<Case>,
    errors: Vec<LoadError>,
    configs: Configs,
    seen: BTreeSet<PathBuf>,
}

impl Loader {
    fn note(&mut self, loaded: Result<(), LoadError>) {
        self.errors.extend(loaded.err());
    }

    fn add(&mut self, scenario: Scenario, outer: &crate::settings::Setup) {
        match Case::new(scenario, outer.clone()) {
            Ok(case) => self.cases.push(case),
            Err(LoadErrors(errors)) => self.errors.extend(errors),
        }
    }

    fn suite(&mut self, suite: &Suite) -> Result<(), LoadError> {
        let config = self.configs.nearest(suite.dir.as_deref().unwrap_or(Path::new(".")))?;
        let setup = suite.setup.clone().with(config.settings.clone())?;
        suite.scenarios.iter().for_each(|scenario| self.add(scenario.clone(), &setup));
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
                suite
                    .dir
                    .as_ref()
                    .and_then(|dir| dir.canonicalize().ok())
                    .is_some_and(|dir| real.starts_with(dir))
            };
            if let Some(suite) = suites.iter().find(holds).or(suites.first())
                && self.seen.insert(real)
            {
                let loaded = self.file(&path, suite);
                self.note(loaded);
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path, suite: &Suite) -> Result<(), LoadError> {
        let config = self.configs.nearest(file::folder_of(path))?;
        let (settings, scenarios) = file::load(path)?;
        let setup = suite.setup.clone().with(config.settings.clone())?.with(settings)?;
        for scenario in scenarios {
            let loaded = scenario.map(|scenario| self.add(scenario, &setup));
            self.note(loaded);
        }
        Ok(())
    }
}
