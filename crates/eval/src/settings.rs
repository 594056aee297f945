//! Settings that may stand in a project, a file or a scenario, and what they add up to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use dryturn_agent::Agent;
use dryturn_messages::Schema;

use crate::services::{JudgeChoice, ModelChoice};
use crate::suite::Factory;
use crate::{Fixture, LoadError, Outside, Stub};

/// One layer of settings.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) stubs: Vec<(String, Stub)>,
    pub(crate) fixtures: Vec<(String, Fixture)>,
    pub(crate) outside: Option<Arc<Outside>>,
    pub(crate) model: Option<ModelChoice>,
    pub(crate) judge: Option<JudgeChoice>,
    /// A digest of the file that they came from, or 0.
    pub(crate) source: u128,
    pub(crate) instructions: Option<Arc<str>>,
    pub(crate) final_answer: Option<Schema>,
    pub(crate) max_steps: Option<usize>,
    pub(crate) timeout: Option<Duration>,
}

/// The sum of the layers so far. Clones are cheap.
#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) agent: Agent,
    pub(crate) factory: Option<Factory>,
    pub(crate) outside: Option<Arc<Outside>>,
    pub(crate) fixtures: Arc<BTreeMap<String, Fixture>>,
    pub(crate) timeout: Duration,
    pub(crate) model: ModelChoice,
    pub(crate) judge: JudgeChoice,
    /// A digest of the files that the layers came from.
    pub(crate) sources: u128,
    /// The tools whose body is a command.
    pub(crate) command_tools: BTreeSet<String>,
}

impl Setup {
    pub(crate) fn new(agent: Agent) -> Self {
        Self {
            agent,
            factory: None,
            outside: None,
            model: ModelChoice::Http(Arc::default()),
            judge: JudgeChoice::default(),
            sources: 0,
            fixtures: Arc::default(),
            timeout: Duration::from_secs(120),
            command_tools: BTreeSet::new(),
        }
    }

    /// Lays a nearer layer over this one.
    pub(crate) fn with(mut self, nearer: Settings) -> Result<Self, LoadError> {
        for (name, stub) in nearer.stubs {
            if stub.runs_a_command() {
                self.command_tools.insert(name.clone());
            }
            let tool = stub.apply(&name, &self.agent)?;
            self.agent = self.agent.replace_tool(tool);
        }
        if !nearer.fixtures.is_empty() {
            Arc::make_mut(&mut self.fixtures).extend(nearer.fixtures);
        }
        let mut agent = self.agent;
        if let Some(instructions) = nearer.instructions {
            agent = agent.instructions(instructions);
        }
        if let Some(schema) = nearer.final_answer {
            agent = agent.final_answer(schema);
        }
        if let Some(max_steps) = nearer.max_steps {
            agent = agent.max_steps(max_steps);
        }
        let (model, judge) = (
            nearer.model.unwrap_or(self.model),
            nearer.judge.unwrap_or(self.judge),
        );
        Ok(Self {
            agent,
            model,
            judge,
            outside: nearer.outside.or(self.outside),
            sources: self.sources.wrapping_add(nearer.source),
            timeout: nearer.timeout.unwrap_or(self.timeout),
            ..self
        })
    }
}
