//! A scenario that is known to be runnable.

use std::sync::Arc;

use dryturn_messages::Reply;
use dryturn_runner::Rate;
use dryturn_trajectory::no_such;

use crate::scenario::Human;
use crate::settings::Setup;
use crate::{Fixture, LoadError, LoadErrors, RunResult, Scenario, ScenarioResult, Status};

pub(crate) struct Case {
    pub(crate) scenario: Scenario,
    pub(crate) script: Arc<[Reply]>,
    pub(crate) setup: Setup,
    pub(crate) fixture: Option<Fixture>,
}

impl Case {
    pub(crate) fn new(mut scenario: Scenario, outer: Setup) -> Result<Self, LoadErrors> {
        let setup = outer.with(std::mem::take(&mut scenario.settings))?;
        let fixture =
            scenario.fixture.as_ref().and_then(|(_, name)| setup.fixtures.get(name)).cloned();
        let script = std::mem::take(&mut scenario.script).into();
        let case = Self { scenario, script, setup, fixture };
        let faults = case.faults();
        if faults.is_empty() { Ok(case) } else { Err(LoadErrors(faults)) }
    }

    fn faults(&self) -> Vec<LoadError> {
        let Self { scenario, setup, .. } = self;
        let acts = scenario.transcripts.is_empty();
        let lacks = [
            (scenario.name.trim().is_empty(), "a `name`"),
            (acts && scenario.inputs.is_empty(), "an `input`"),
            (acts && self.script.is_empty(), "a `script` or a `transcript`"),
            (
                !acts && scenario.inputs.len() + self.script.len() + scenario.human.len() > 0,
                "no `input`, `script` or `human` beside a `transcript`",
            ),
            (scenario.expect.is_empty(), "at least one check in `expect`"),
        ];
        let mut faults: Vec<_> = lacks
            .iter()
            .filter(|(lacking, _)| *lacking)
            .map(|(_, what)| scenario.place.error(format!("a scenario needs {what}")))
            .collect();
        faults.extend(setup.agent.verify().err().map(|fault| scenario.place.error(fault)));
        faults.extend(
            scenario
                .expect
                .iter()
                .filter_map(|check| Some(check.place.error(check.fault.as_ref()?))),
        );
        if let (Some((place, name)), None) = (&scenario.fixture, &self.fixture) {
            faults.push(place.error(no_such(
                "fixture",
                name,
                setup.fixtures.keys().map(String::as_str),
            )));
        }
        if acts && setup.factory.is_none() {
            faults.extend(
                self.unknown_tools(
                    setup.agent.tools().iter().map(|tool| tool.spec().name.as_str()),
                ),
            );
        }
        faults
    }

    /// Where checks and decisions name a tool that is not among `tools`. Such a check could only
    /// pass by accident.
    pub(crate) fn unknown_tools<'a>(
        &self,
        tools: impl Iterator<Item = &'a str> + Clone,
    ) -> Vec<LoadError> {
        let checked = self
            .scenario
            .expect
            .iter()
            .flat_map(|check| check.tools.iter().map(|tool| (&check.place, tool.as_str())));
        let decided = self.scenario.human.iter().filter_map(|(place, entry)| match entry {
            Human::Respond(response) => Some((place, response.tool())),
            Human::Wait(_) => None,
        });
        let unknown =
            decided.chain(checked).filter(|(_, named)| !tools.clone().any(|tool| tool == *named));
        unknown.map(|(place, named)| place.error(no_such("tool", named, tools.clone()))).collect()
    }

    /// Whether another program may look at the run's folder and ledger.
    pub(crate) fn runs_commands(&self) -> bool {
        !self.setup.command_tools.is_empty()
            || self.fixture.as_ref().is_some_and(Fixture::runs_a_command)
            || self.scenario.expect.iter().any(|check| check.runs_a_command())
    }

    pub(crate) fn result(&self, runs: Vec<RunResult>) -> ScenarioResult {
        let count = |status| runs.iter().filter(|run| run.status == status).count() as u32;
        let rate = Rate {
            passed: count(Status::Passed),
            failed: count(Status::Failed),
            errored: count(Status::Errored),
        };
        let status = [Status::Errored, Status::Failed, Status::Skipped]
            .into_iter()
            .find(|&status| count(status) > 0);
        let Scenario { name, place, tags, metadata, .. } = &self.scenario;
        ScenarioResult {
            name: name.clone(),
            status: status.unwrap_or(Status::Passed),
            place: place.clone(),
            tags: tags.clone(),
            metadata: metadata.clone(),
            rate,
            runs,
        }
    }
}
