//! Which scenarios there are, and which of them to run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use dryturn_text::did_you_mean;
use uuid::Uuid;

use crate::case::Case;
use crate::file::Configs;
use crate::planned::Overrides;
use crate::{Crash, LoadErrors, Planned, Scenario, Shard, Suite, loader};

/// Scenarios that are ready to run, in a stable order.
pub struct Plan {
    pub(crate) scenarios: Vec<Planned>,
    pub(crate) overrides: Overrides,
}

/// Which scenarios to keep. An empty list keeps all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Those with any of these tags.
    pub tags: Vec<String>,
    /// Those with one of these names or, where none has it, with a name that contains it.
    pub names: Vec<String>,
}

/// A hash that is the same on every machine and in every release.
pub fn digest(text: &str) -> Uuid {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, text.as_bytes())
}

impl Plan {
    pub(crate) fn new(scenarios: Vec<Planned>) -> Self {
        Self {
            scenarios,
            overrides: Overrides::default(),
        }
    }

    /// Loads the files and folders in `paths` or, without any, all that `suites` have.
    ///
    /// A file belongs to the suite whose folder holds it, and else to the first.
    pub fn load(suites: &[Suite], paths: &[PathBuf]) -> Result<Self, LoadErrors> {
        loader::load(suites, paths).map(Self::new)
    }

    /// A plan of just these scenarios, under the settings of the project in the current folder.
    pub fn of(
        suite: &Suite,
        scenarios: impl IntoIterator<Item = Scenario>,
    ) -> Result<Self, LoadErrors> {
        let config = Configs::default().nearest(Path::new("."))?;
        let setup = suite.setup.clone().with(config.settings.clone())?;
        let plan = |scenario| Case::new(scenario, setup.clone()).map(Planned::whole);
        scenarios
            .into_iter()
            .map(plan)
            .collect::<Result<_, _>>()
            .map(Self::new)
    }

    /// The scenarios.
    pub fn scenarios(&self) -> &[Planned] {
        &self.scenarios
    }

    /// Gives every scenario this number of runs, except those that run until sure or grade transcripts.
    pub fn iterations(mut self, runs: u32) -> Self {
        self.overrides.iterations = Some(runs);
        self
    }

    /// Gives `crash` to every scripted scenario, except those that name a point of their own.
    pub fn crash(mut self, crash: Crash) -> Self {
        self.overrides.crash = Some(crash);
        self
    }

    /// Keeps one shard. Scenarios are dealt out in turn, so a shard may be empty.
    pub fn shard(self, shard: Shard) -> Self {
        let (index, of) = shard.numbers();
        Self {
            scenarios: self
                .scenarios
                .into_iter()
                .skip(index - 1)
                .step_by(of)
                .collect(),
            ..self
        }
    }

    /// The most runs that it takes, with a scenario's transcripts as one.
    pub fn most_runs(&self) -> usize {
        self.scenarios
            .iter()
            .map(|planned| planned.most_runs(&self.overrides))
            .sum()
    }

    /// Changes whenever a scenario, its file, its row or the project's settings do. It cannot see
    /// into closures, or into the programs that a scenario runs.
    pub fn fingerprint(&self) -> String {
        let start = digest(&format!("{:?}", self.overrides));
        let chain = |so_far, planned: &Planned| Uuid::new_v5(&so_far, planned.digest.as_bytes());
        self.scenarios
            .iter()
            .fold(start, chain)
            .simple()
            .to_string()
    }

    /// A plan for each scenario.
    pub fn split(self) -> impl Iterator<Item = Self> {
        let alone = move |one| Self {
            scenarios: vec![one],
            overrides: self.overrides.clone(),
        };
        self.scenarios.into_iter().map(alone)
    }

    /// Keeps the scenarios that `filter` picks. A tag or a name that picks none is an error, since
    /// a gate that has lost scenarios to a typo would still be green.
    pub fn select(mut self, filter: &Filter) -> Result<Self, String> {
        let tags = || {
            self.scenarios
                .iter()
                .flat_map(Planned::tags)
                .map(String::as_str)
        };
        if let Some(unused) = filter
            .tags
            .iter()
            .find(|wanted| !tags().any(|tag| tag == *wanted))
        {
            return Err(format!(
                "no scenario has the tag `{unused}`{}",
                did_you_mean(unused, tags())
            ));
        }
        let names = || self.scenarios.iter().map(Planned::name);
        let mut named = HashSet::new();
        for wanted in &filter.names {
            let exact = names().any(|name| name == wanted);
            let picked: Vec<_> = names()
                .filter(|name| {
                    if exact {
                        name == wanted
                    } else {
                        name.contains(wanted)
                    }
                })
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
        self.scenarios.retain(|planned| {
            (filter.names.is_empty() || named.contains(planned.name()))
                && (filter.tags.is_empty()
                    || planned.tags().iter().any(|tag| filter.tags.contains(tag)))
        });
        if self.scenarios.is_empty() {
            Err("no scenario is selected".to_owned())
        } else {
            Ok(self)
        }
    }
}
