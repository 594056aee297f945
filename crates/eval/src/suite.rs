//! An agent with its fixtures and scenarios.

use std::path::PathBuf;
use std::sync::Arc;

use dryturn_agent::{Agent, AgentSession};
use dryturn_hitl::{Session, SessionError};
use dryturn_judge::Judge;
use dryturn_model::Model;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::case::Case;
use crate::services::{JudgeChoice, ModelChoice};
use crate::settings::Setup;
use crate::{Fixture, LoadErrors, Options, Scenario, ScenarioResult, World};
use crate::{Plan, Planned};

pub(crate) type Factory =
    Arc<dyn Fn(Stage) -> BoxFuture<'static, Result<Box<dyn Session>, SessionError>> + Send + Sync>;

/// What a session is made from for one run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Stage {
    /// The run's ledger, clock and folder, with the fixture in place.
    pub world: Arc<World>,
    /// The suite's agent, with the scenario's stubs and settings.
    pub agent: Agent,
    /// The model that the scenario asks for.
    pub model: Arc<dyn Model>,
    /// The scenario's metadata.
    pub metadata: Value,
}

impl Stage {
    /// The id of a run's conversation.
    pub const CONVERSATION: &str = "run";

    pub(crate) async fn session(
        self,
        factory: Option<&Factory>,
    ) -> Result<Box<dyn Session>, SessionError> {
        match factory {
            Some(factory) => factory(self).await,
            None => Ok(Box::new(self.open()?)),
        }
    }

    /// Opens the agent on the world's ledger, as a suite does unless it has a factory.
    pub fn open(&self) -> Result<AgentSession, SessionError> {
        let conversation = self
            .world
            .ledger()
            .conversation(Self::CONVERSATION)
            .with_metadata(self.metadata.clone());
        self.agent
            .open(conversation, self.model.clone())
            .map_err(|fault| SessionError::Broken(fault.to_string()))
    }
}

/// An agent under test, with its fixtures, its scenarios in Rust and its folder of scenario files.
#[derive(Clone)]
#[must_use]
pub struct Suite {
    pub(crate) setup: Setup,
    pub(crate) scenarios: Vec<Scenario>,
    pub(crate) dir: Option<PathBuf>,
}

impl Suite {
    /// A suite for the agent that ships.
    pub fn new(agent: Agent) -> Self {
        Self {
            setup: Setup::new(agent),
            scenarios: Vec::new(),
            dir: None,
        }
    }

    /// Makes each run's session with `factory`, to put any [`Session`] under test.
    pub fn session<S, F>(mut self, factory: impl Fn(Stage) -> F + Send + Sync + 'static) -> Self
    where
        S: Session + 'static,
        F: Future<Output = Result<S, SessionError>> + Send + 'static,
    {
        let boxed = |session| Box::new(session) as Box<dyn Session>;
        self.setup.factory = Some(Arc::new(move |stage| {
            factory(stage).map(move |made| made.map(boxed)).boxed()
        }));
        self
    }

    /// Sets the model of its live scenarios.
    pub fn model(mut self, model: Arc<dyn Model>) -> Self {
        self.setup.model = ModelChoice::Own(model);
        self
    }

    /// Sets who grades its judged checks.
    pub fn judge(mut self, judge: Judge) -> Self {
        self.setup.judge = JudgeChoice::Own(judge);
        self
    }

    /// Adds a fixture that scenarios may name.
    pub fn fixture(mut self, name: impl Into<String>, fixture: Fixture) -> Self {
        Arc::make_mut(&mut self.setup.fixtures).insert(name.into(), fixture);
        self
    }

    /// Adds scenarios.
    pub fn scenarios(mut self, scenarios: impl IntoIterator<Item = Scenario>) -> Self {
        self.scenarios.extend(scenarios);
        self
    }

    /// Sets the folder of its scenario files, in place of the project's `eval_dir`.
    pub fn eval_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: Some(dir.into()),
            ..self
        }
    }

    /// Runs one scenario against this suite's agent and fixtures.
    pub async fn run(&self, scenario: Scenario) -> Result<ScenarioResult, LoadErrors> {
        let plan = Plan::new(vec![Planned::whole(Case::new(
            scenario,
            self.setup.clone(),
        )?)]);
        let mut results = Vec::new();
        plan.run(Options::default(), std::future::pending(), |result| {
            results.push(result)
        })
        .await;
        Ok(results.remove(0))
    }
}

/// A suite for agents whose tools are all in scenario files.
impl Default for Suite {
    fn default() -> Self {
        Self::new(Agent::new())
    }
}
