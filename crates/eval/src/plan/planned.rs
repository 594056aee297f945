//! A scenario that waits for its turn.

use std::sync::Arc;

use dryturn_results::{LoadErrors, Place};
use dryturn_runner::Goal;
use uuid::Uuid;

use super::overrides::Overrides;
use crate::digest::digest;
use crate::scenario::{Case, Fixture, Scenario};

/// A scenario in a plan: enough to list it, pick it and count its runs.
pub struct Planned {
    name: String,
    tags: Vec<String>,
    live: bool,
    asks_a_real_model: bool,
    explores: bool,
    crashes_once: bool,
    pub(super) injects: bool,
    /// It has none if it grades transcripts or is explored.
    goal: Option<Goal>,
    pub(crate) place: Place,
    /// Of all about it that bears on a result.
    pub(super) digest: Uuid,
    source: Source,
}

/// Where a planned scenario's case comes from.
enum Source {
    Whole(Box<Case>),
    /// A row is many times smaller than its case, so that is made again when it is to run.
    Row(Arc<dyn RowSource>, usize),
}

/// Rows, each of which makes a case.
pub(crate) trait RowSource: Send + Sync {
    /// The case of the row at `position`.
    fn case(&self, position: usize) -> Result<Case, LoadErrors>;

    /// All its cells, as text to be hashed.
    fn cells(&self, position: usize) -> String;
}

impl Planned {
    pub(crate) fn whole(case: Case) -> Self {
        let digest = digest(&description(&case));
        Self::new(case, digest, |case| Source::Whole(Box::new(case)))
    }

    /// The row at `position`, once it is known to make a case.
    pub(crate) fn row(rows: Arc<dyn RowSource>, position: usize) -> Result<Self, LoadErrors> {
        let case = rows.case(position)?;
        let digest = digest(&(description(&case) + &rows.cells(position)));
        Ok(Self::new(case, digest, |_| Source::Row(rows, position)))
    }

    fn new(case: Case, digest: Uuid, source: impl FnOnce(Case) -> Source) -> Self {
        let scenario = &case.scenario;
        Self {
            name: scenario.name.clone(),
            tags: scenario.tags.clone(),
            live: scenario.live,
            asks_a_real_model: scenario.asks_a_real_model(),
            explores: scenario.explores(),
            crashes_once: scenario.crashes_once(),
            injects: scenario.inject.is_some(),
            goal: (!scenario.grades_logs() && !scenario.explores()).then_some(scenario.goal),
            place: scenario.place.clone(),
            digest,
            source: source(case),
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it is written.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Its tags.
    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// Whether a real model decides, for the agent or for the user.
    pub fn is_live(&self) -> bool {
        self.asks_a_real_model
    }

    /// Whether a hostile model decides.
    pub fn explores(&self) -> bool {
        self.explores
    }

    /// Whether an agent runs on a script, which is what it takes to crash one.
    pub fn is_scripted(&self) -> bool {
        !self.live && self.goal.is_some()
    }

    /// Whether it has a clean run for a fault sweep to start from.
    pub fn can_have_faults(&self) -> bool {
        self.goal.is_some() && !self.crashes_once && !self.injects
    }

    pub(super) fn most_runs(&self, overrides: &Overrides) -> usize {
        match self.goal {
            Some(goal) => overrides.goal(goal).most_runs() as usize,
            None => 1,
        }
    }

    /// Its case. A row has none if a file that it names has changed since the plan was loaded.
    pub(super) fn into_case(self, overrides: &Overrides) -> Result<Case, Unrunnable> {
        let mut case = match self.source {
            Source::Whole(case) => *case,
            Source::Row(rows, position) => rows.case(position).map_err(|why| Unrunnable {
                name: self.name,
                place: self.place,
                why,
            })?,
        };
        overrides.apply(&mut case.scenario);
        Ok(case)
    }
}

/// A planned scenario that cannot be run after all.
pub(super) struct Unrunnable {
    pub(super) name: String,
    pub(super) place: Place,
    pub(super) why: LoadErrors,
}

/// All about `case` that bears on a result, as text to be hashed. Saved journals hold its hash.
fn description(case: &Case) -> String {
    let Scenario {
        name,
        inputs,
        live,
        goal,
        reference,
        metadata,
        crash,
        ..
    } = &case.scenario;
    let sources = case.setup.sources();
    let logs: Vec<_> = case
        .scenario
        .transcripts
        .iter()
        .map(|file| {
            (
                file.file_name(),
                file.metadata().map(|about| about.len()).ok(),
            )
        })
        .collect();
    let script = case.scenario.script.description();
    let instructions = case.setup.agent.instructions_text();
    let checks: Vec<_> = case
        .scenario
        .checks
        .iter()
        .map(ToString::to_string)
        .collect();
    let in_rust = description_in_rust(case);
    format!(
        "{sources} {name:?} {inputs:?} {live} {crash:?} {goal:?} {reference:?} {logs:?} \
         {metadata} {script} {instructions:?} {checks:?}{in_rust}"
    )
}

/// What else can be seen of a scenario that is written in Rust. A file's digest covers all this.
fn description_in_rust(case: &Case) -> String {
    let scenario = &case.scenario;
    if scenario.place.scenario_file().is_some() {
        return String::new();
    }
    let human: Vec<_> = scenario.human.iter().map(|(_, entry)| entry).collect();
    let policy = scenario.policy_in_force();
    let always: Vec<_> = scenario.checks.iter().map(|check| check.always).collect();
    let fixture = case.fixture().map(Fixture::description);
    let setup = case.setup.description();
    let mut text = format!(" {human:?} {policy:?} {always:?} {fixture:?} {setup}");
    if let Some(user) = &scenario.user {
        text += &format!(" {}", user.description());
    }
    if let Some(faults) = scenario.faults {
        text += &format!(" {faults:?}");
    }
    if let Some(explore) = &scenario.explore {
        text += &format!(" {explore:?}");
    }
    if let Some(inject) = &scenario.inject {
        text += &format!(" {inject:?}");
    }
    text
}
