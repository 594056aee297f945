//! A scenario that is known to be runnable.

use std::sync::Arc;
use std::time::Duration;

use dryturn_agent::Agent;
use dryturn_messages::Reply;
use dryturn_runner::{Goal, Rate, Verdict};
use dryturn_text::no_such;

use crate::scenario::Human;
use crate::services::JudgeChoice;
use crate::settings::Setup;
use crate::{
    FailureKind, Fixture, LoadError, LoadErrors, Place, RunResult, Scenario, ScenarioResult, Status,
};

/// A run that is quicker than this, and touches nothing outside, is cheaper to make again than to save.
const WORTH_SAVING_MS: f64 = 50.0;

pub(crate) struct Case {
    pub(crate) scenario: Scenario,
    pub(crate) script: Arc<[Reply]>,
    pub(crate) setup: Setup,
    pub(crate) fixture: Option<Fixture>,
    /// Why it cannot run after all.
    pub(crate) broken: Option<String>,
}

impl Case {
    pub(crate) fn new(mut scenario: Scenario, outer: Setup) -> Result<Self, LoadErrors> {
        let setup = outer.with(std::mem::take(&mut scenario.settings))?;
        let fixture = scenario
            .fixture
            .as_ref()
            .and_then(|(_, name)| setup.fixtures.get(name))
            .cloned();
        let script = std::mem::take(&mut scenario.script).into();
        let case = Self {
            scenario,
            script,
            setup,
            fixture,
            broken: None,
        };
        let faults = case.faults();
        if faults.is_empty() {
            Ok(case)
        } else {
            Err(LoadErrors(faults))
        }
    }

    /// A case whose only run is an error.
    pub(crate) fn broken(name: String, place: Place, why: LoadErrors) -> Self {
        Self {
            scenario: Scenario {
                place,
                ..crate::scenario(name)
            },
            script: Arc::default(),
            setup: Setup::new(Agent::new()),
            fixture: None,
            broken: Some(why.to_string()),
        }
    }

    /// Whether an agent runs, as opposed to transcripts being graded.
    pub(crate) fn acts(&self) -> bool {
        self.scenario.transcripts.is_empty()
    }

    /// The program that acts, if it is not the built-in loop.
    pub(crate) fn outside(&self) -> Option<&crate::Outside> {
        self.setup.outside.as_deref().filter(|_| self.acts())
    }

    pub(crate) fn has_model(&self) -> bool {
        self.scenario.live || !self.script.is_empty()
    }

    fn faults(&self) -> Vec<LoadError> {
        let (
            Self {
                scenario, setup, ..
            },
            acts,
        ) = (self, self.acts());
        let directs = scenario.live
            || scenario.inputs.len() + self.script.len() + scenario.human.len() > 0
            || scenario.goal.most_runs() != 1;
        let lacks = [
            (scenario.name.trim().is_empty(), "a `name`"),
            (acts && scenario.inputs.is_empty(), "an `input`"),
            (
                acts && !self.has_model() && setup.outside.is_none(),
                "a `script`, a `transcript` or `mode: real`",
            ),
            (
                !acts && directs,
                "no `input`, `script`, `human`, `mode` or number of runs beside a `transcript`",
            ),
            (
                scenario.crash.is_some() && (scenario.live || !acts),
                "a `script`, and no `mode: real`, in order to crash",
            ),
            (scenario.checks.is_empty(), "at least one check in `expect`"),
        ];
        let lacking = lacks
            .iter()
            .filter(|(lacking, _)| *lacking)
            .map(|(_, what)| format!("a scenario needs {what}"));
        let wrong = [
            setup.agent.verify().map_err(|fault| fault.to_string()),
            scenario.goal.verify(),
            self.outside()
                .map_or(Ok(()), |program| program.verify(scenario)),
        ]
        .into_iter()
        .filter_map(Result::err);
        let mut faults: Vec<_> = lacking
            .chain(wrong)
            .map(|why| scenario.place.error(why))
            .collect();
        faults.extend(scenario.checks.iter().filter_map(|check| {
            check
                .verify(scenario)
                .err()
                .map(|why| check.place.error(why))
        }));
        if let (Some((place, name)), None) = (&scenario.fixture, &self.fixture) {
            faults.push(place.error(no_such(
                "fixture",
                name,
                setup.fixtures.keys().map(String::as_str),
            )));
        }
        if acts && setup.factory.is_none() && setup.outside.is_none() {
            faults.extend(
                self.unknown_tools(
                    setup
                        .agent
                        .tools()
                        .iter()
                        .map(|tool| tool.spec().name.as_str()),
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
            .checks
            .iter()
            .flat_map(|check| check.tools.iter().map(|tool| (&check.place, tool.as_str())));
        let decided = self
            .scenario
            .human
            .iter()
            .filter_map(|(place, entry)| match entry {
                Human::Respond(response) => Some((place, response.tool())),
                Human::Wait(_) => None,
            });
        let unknown = decided
            .chain(checked)
            .chain(
                self.scenario
                    .crash
                    .iter()
                    .filter_map(|crash| Some((&self.scenario.place, crash.tool()?))),
            )
            .filter(|(_, named)| !tools.clone().any(|tool| tool == *named));
        unknown
            .map(|(place, named)| place.error(no_such("tool", named, tools.clone())))
            .collect()
    }

    /// Whether another program may look at the run's folder and ledger.
    pub(crate) fn runs_commands(&self) -> bool {
        !self.setup.command_tools.is_empty()
            || self.outside().is_some()
            || self.fixture.as_ref().is_some_and(Fixture::runs_a_command)
            || self
                .scenario
                .checks
                .iter()
                .any(|check| check.runs_a_command())
    }

    /// Whether its runs may cost money.
    pub(crate) fn asks_a_model(&self) -> bool {
        self.scenario.live
            || (matches!(self.setup.judge, JudgeChoice::Http { .. }) && self.is_judged())
    }

    fn is_judged(&self) -> bool {
        self.scenario.checks.iter().any(|check| check.is_judged())
    }

    pub(crate) fn is_worth_journaling(&self, runs: &[RunResult]) -> bool {
        let dear = self.scenario.live
            || self.is_judged()
            || self.runs_commands()
            || runs.iter().any(|run| run.duration_ms > WORTH_SAVING_MS);
        dear && runs
            .iter()
            .all(|run| !matches!(run.status, Status::Undecided | Status::Skipped))
    }

    /// The jobs that it takes. All its transcripts are one job, as their runs cannot be counted beforehand.
    pub(crate) fn jobs(&self) -> Goal {
        if self.acts() {
            self.scenario.goal
        } else {
            Goal::runs(1)
        }
    }

    /// When a job is given up on. A run keeps its own timeout, so this is for one that blocks its thread.
    pub(crate) fn time_for_a_job(&self) -> Duration {
        let timeout = self.setup.timeout;
        if self.acts() && self.scenario.crash.is_none() {
            timeout.saturating_add(timeout.max(2 * crate::run::SALVAGE))
        } else {
            Duration::MAX
        }
    }

    /// All about it that bears on a result, as text to be hashed.
    pub(crate) fn description(&self) -> String {
        let Scenario {
            name,
            inputs,
            live,
            goal,
            reference,
            transcripts,
            metadata,
            crash,
            ..
        } = &self.scenario;
        let checks: Vec<_> = self
            .scenario
            .checks
            .iter()
            .map(ToString::to_string)
            .collect();
        let logs: Vec<_> = transcripts
            .iter()
            .map(|file| {
                (
                    file.file_name(),
                    file.metadata().map(|about| about.len()).ok(),
                )
            })
            .collect();
        let (script, agent) = (
            serde_json::json!(self.script),
            self.setup.agent.instructions_text(),
        );
        format!(
            "{} {name:?} {inputs:?} {live} {crash:?} {goal:?} {reference:?} {logs:?} {metadata} {script} {agent:?} {checks:?}",
            self.setup.sources
        )
    }

    pub(crate) fn result(
        &self,
        runs: Vec<RunResult>,
        verdict: Verdict,
        stopped: Option<String>,
        strict: bool,
    ) -> ScenarioResult {
        let rate: Rate = runs
            .iter()
            .filter(|run| run.sweep.is_none())
            .map(|run| run.status.rate())
            .sum();
        let skipped = runs
            .iter()
            .filter(|run| run.status == Status::Skipped)
            .count() as u32;
        let verdict = if self.acts() || stopped.is_some() {
            verdict
        } else {
            self.scenario.goal.verdict(Rate {
                passed: rate.passed + skipped,
                ..rate
            })
        };
        let failures = || {
            runs.iter()
                .filter(|run| run.status != Status::Undecided)
                .flat_map(|run| run.failures.iter().map(move |failure| (run, failure)))
        };
        let broke_a_rule = |kind| {
            failures().any(|(run, failure)| {
                (failure.always || run.sweep.is_some()) && failure.kind == kind
            })
        };
        let status = match verdict {
            _ if broke_a_rule(FailureKind::Miss) => Status::Failed,
            _ if broke_a_rule(FailureKind::Error) => Status::Errored,
            Verdict::Fail if rate.failed == 0 => Status::Errored,
            Verdict::Fail => Status::Failed,
            _ if strict && skipped > 0 => Status::Failed,
            _ if skipped > 0 && rate.runs() == 0 && stopped.is_none() => Status::Skipped,
            Verdict::Undecided => Status::Undecided,
            Verdict::Pass if skipped > 0 => Status::Skipped,
            Verdict::Pass => Status::Passed,
        };
        let scenario = &self.scenario;
        let mut result = ScenarioResult::new(&scenario.name, scenario.place.clone(), status, runs);
        result.tags = scenario.tags.clone();
        result.metadata = scenario.metadata.clone();
        result.goal = scenario.goal.to_string();
        result.stopped = stopped;
        result
    }
}
