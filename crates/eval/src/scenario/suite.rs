//! An agent with its fixtures and scenarios.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use dryturn_agent::Agent;
use dryturn_hitl::{Session, SessionError};
use dryturn_judge::Judge;
use dryturn_model::Model;
use dryturn_results::{LoadError, Place};
use serde_json::Value;

use super::builder::Scenario;
use super::fixture::Fixture;
use super::mcp::McpServer;
use super::settings::{JudgeChoice, Settings, Setup};
use crate::subject::{Factory, InProcess};
use crate::world::{ModelChoice, Stage};

/// An agent under test, with its fixtures, its scenarios in Rust and its folder of scenario files.
///
/// ```
/// use dryturn_agent::{Agent, Tool};
/// use dryturn_eval::checks::parked;
/// use dryturn_eval::{Status, Suite, scenario};
/// use serde_json::{Value, json};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// // The tool has lost its gate, so the scenario fails.
/// let suite = Suite::new(Agent::new().tool(Tool::new("refund", async |_: Value, _| Ok("paid"))));
/// let waits = scenario("a refund waits").input("Refund me.").call("refund", json!({}));
/// assert_eq!(suite.run(waits.expect(parked("refund"))).await?.status, Status::Failed);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Suite {
    agent: Agent,
    settings: Arc<Settings>,
    pub(crate) scenarios: Vec<Scenario>,
    pub(crate) datasets: Vec<RustDataset>,
    pub(crate) dir: Option<PathBuf>,
}

/// A file of rows, and the function that makes a scenario of each.
#[derive(Clone)]
pub(crate) struct RustDataset {
    pub(crate) file: PathBuf,
    pub(crate) place: Place,
    /// The columns that the file must have.
    pub(crate) columns: &'static [&'static str],
    pub(crate) scenario: Arc<ScenarioOfRow>,
}

type ScenarioOfRow = dyn Fn(&BTreeMap<String, Value>) -> Result<Scenario, String> + Send + Sync;

impl Suite {
    /// A suite for the agent that ships.
    pub fn new(agent: Agent) -> Self {
        Self {
            agent,
            settings: Arc::default(),
            scenarios: Vec::new(),
            datasets: Vec::new(),
            dir: None,
        }
    }

    /// Makes each run's session with `factory`, to put any [`Session`] under test.
    pub fn session<S, F>(mut self, factory: impl Fn(Stage) -> F + Send + Sync + 'static) -> Self
    where
        S: Session + 'static,
        F: Future<Output = Result<S, SessionError>> + Send + 'static,
    {
        self.settings_mut().subject = Some(Arc::new(Factory::new(factory)));
        self
    }

    /// Puts an async function under test in each scenario that chooses no agent of its own.
    pub fn in_process(mut self, agent: InProcess) -> Self {
        self.settings_mut().subject = Some(Arc::new(agent));
        self
    }

    /// Sets the model of its live scenarios.
    pub fn model(mut self, model: Arc<dyn Model>) -> Self {
        self.settings_mut().model = Some(ModelChoice::Own(model));
        self
    }

    /// Sets who grades its judged checks.
    pub fn judge(mut self, judge: Judge) -> Self {
        self.settings_mut().judge = Some(JudgeChoice::Own(judge));
        self
    }

    /// Adds a fixture that scenarios may name.
    pub fn fixture(mut self, name: impl Into<String>, fixture: Fixture) -> Self {
        self.settings_mut().fixtures.insert(name.into(), fixture);
        self
    }

    /// Lets these fields differ from run to run: of results in a replay, and of arguments in a sweep.
    /// They are written as a golden's are: `request_id`, `items.*.id` or `lookup:fetched_at`.
    pub fn vary(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let fields = fields.into_iter().map(Into::into);
        self.settings_mut().vary.extend(fields);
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

    /// Gives all its programs a variable. `${NAME}` in `value` is filled from the run's own variables,
    /// then from this process's. A credential reaches a program only this way.
    #[track_caller]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let env = &mut self.settings_mut().env;
        env.set(Place::caller(), name.into(), value.into());
        self
    }

    /// Adds an MCP server, whose tools join every scenario's.
    pub fn mcp(mut self, name: impl Into<String>, server: McpServer) -> Self {
        self.settings_mut().mcp.insert(name.into(), server);
        self
    }

    fn settings_mut(&mut self) -> &mut Settings {
        Arc::make_mut(&mut self.settings)
    }

    /// Its agent under its own settings, which are the outermost layer.
    pub(crate) fn setup(&self) -> Result<Setup, LoadError> {
        Setup::new(self.agent.clone()).with(self.settings.clone())
    }
}

/// A suite for agents whose tools are all in scenario files.
impl Default for Suite {
    fn default() -> Self {
        Self::new(Agent::new())
    }
}
