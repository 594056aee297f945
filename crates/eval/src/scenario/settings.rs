//! Settings that may stand in a suite, a project, a file or a scenario, and what they add up to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use dryturn_agent::{Agent, TurnBudget};
use dryturn_judge::{Judge, Needs};
use dryturn_messages::Schema;
use dryturn_model::ModelConfig;
use dryturn_results::LoadError;

use super::action::Action;
use super::fixture::Fixture;
use super::mcp::McpServer;
use super::stub::Stub;
use crate::command::Command;
use crate::subject::{BuiltIn, Subject, ToolsKnown};
use crate::world::{Environment, ModelChoice};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// One layer of settings. What it leaves out comes from the layers outside it.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) stubs: Vec<(String, Stub)>,
    pub(crate) fixtures: BTreeMap<String, Fixture>,
    pub(crate) env: Environment,
    pub(crate) mcp: BTreeMap<String, McpServer>,
    pub(crate) subject: Option<Arc<dyn Subject>>,
    pub(crate) model: Option<ModelChoice>,
    pub(crate) judge: Option<JudgeChoice>,
    pub(crate) instructions: Option<Arc<str>>,
    pub(crate) final_answer: Option<Schema>,
    pub(crate) max_steps: Option<usize>,
    pub(crate) budget: Option<TurnBudget>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) vary: Vec<String>,
    /// A digest of the file that the layer came from, or 0.
    pub(crate) source: u128,
}

impl Settings {
    fn description(&self) -> String {
        let mut text = self.env.description();
        for (name, stub) in &self.stubs {
            let action = stub.action.as_ref().map(Action::description);
            text += &format!("{name:?} {action:?} {:?} ", stub.timeout);
            text += stub.route.as_deref().unwrap_or_default();
            if let Some(faults) = &stub.faults {
                text += &format!("{faults:?} ");
            }
        }
        for (name, server) in &self.mcp {
            text += &format!("{name:?} {} ", server.description());
        }
        if let Some(ModelChoice::Http(config)) = &self.model {
            text += &format!("{config:?} ");
        }
        if let Some(JudgeChoice::Own(judge)) = &self.judge {
            text += &format!("{} votes ", judge.most_votes());
        }
        let subject = self.subject.as_ref().map(|subject| subject.description());
        let answer = self.final_answer.as_ref().map(Schema::json);
        let Self {
            max_steps,
            timeout,
            vary,
            ..
        } = self;
        text + &format!("{subject:?} {answer:?} {max_steps:?} {timeout:?} {vary:?} ")
    }
}

/// Who grades a scenario's judged checks.
#[derive(Clone)]
pub(crate) enum JudgeChoice {
    Http {
        config: Arc<ModelConfig>,
        votes: usize,
        embeddings: Option<String>,
    },
    Command {
        command: Command,
        votes: usize,
    },
    Own(Judge),
}

impl JudgeChoice {
    /// Whether its votes go through the cost cap and the recording.
    pub(crate) fn is_recorded(&self) -> bool {
        match self {
            Self::Http { .. } => true,
            Self::Command { .. } => false,
            Self::Own(judge) => !matches!(judge.grader().needs(), Needs::Nothing),
        }
    }
}

impl Default for JudgeChoice {
    fn default() -> Self {
        Self::Http {
            config: Arc::default(),
            votes: 1,
            embeddings: None,
        }
    }
}

/// Layers of settings, and the agent as they have changed it. Clones are cheap.
#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) agent: Agent,
    /// The agent before any layer has changed it.
    suites_agent: Agent,
    /// Whether `agent` has the tools of the MCP servers, which only a run can list.
    has_listed_tools: bool,
    /// The tools that have only been named, each with the error for a scenario that would run it.
    bodiless: Vec<(String, LoadError)>,
    /// The nearest is last.
    layers: Vec<Arc<Settings>>,
}

impl Setup {
    pub(crate) fn new(agent: Agent) -> Self {
        Self {
            suites_agent: agent.clone(),
            agent,
            has_listed_tools: false,
            bodiless: Vec::new(),
            layers: Vec::new(),
        }
    }

    /// This setup with a nearer layer laid over it.
    pub(crate) fn with(&self, nearer: Arc<Settings>) -> Result<Self, LoadError> {
        let mut agent = self.agent.clone();
        let mut bodiless = self.bodiless.clone();
        for (name, stub) in &nearer.stubs {
            if stub.action.is_some() {
                bodiless.retain(|(named, _)| named != name);
            } else if let Err(unknown) = agent.find_tool(name) {
                let why = format!(
                    "`{name}` needs a body: `returns`, `returns_each`, `fails`, `sql` or `run`. \
                     To change an existing tool, note that {unknown}"
                );
                bodiless.push((name.clone(), stub.place.error(why)));
            }
            agent = stub.apply(name, agent)?;
        }
        if let Some(instructions) = &nearer.instructions {
            agent = agent.instructions(instructions.clone());
        }
        if let Some(schema) = &nearer.final_answer {
            agent = agent.final_answer(schema.clone());
        }
        if let Some(max_steps) = nearer.max_steps {
            agent = agent.max_steps(max_steps);
        }
        if let Some(mut budget) = nearer.budget {
            if !budget.is_unlimited() {
                budget = budget.or(agent.turn_budget());
            }
            agent = agent.budget(budget);
        }
        let layers = self.layers.iter().cloned().chain([nearer]).collect();
        Ok(Self {
            agent,
            suites_agent: self.suites_agent.clone(),
            has_listed_tools: self.has_listed_tools,
            bodiless,
            layers,
        })
    }

    /// The same layers over `agent`, which is the suite's with the MCP servers' tools.
    #[cfg(feature = "mcp")]
    pub(super) fn over_listed_tools(&self, agent: Agent) -> Result<Self, LoadError> {
        let mut setup = Self::new(agent);
        setup.has_listed_tools = true;
        for layer in &self.layers {
            setup = setup.with(layer.clone())?;
        }
        Ok(setup)
    }

    #[cfg(feature = "mcp")]
    pub(super) fn suites_agent(&self) -> &Agent {
        &self.suites_agent
    }

    /// The MCP servers of all its layers. Of two with one name, the nearer wins.
    pub(super) fn mcp_servers(&self) -> BTreeMap<&str, &McpServer> {
        let servers = self.layers.iter().flat_map(|layer| &layer.mcp);
        servers
            .map(|(name, server)| (name.as_str(), server))
            .collect()
    }

    /// Whether it has MCP servers whose tools are not known yet.
    pub(super) fn awaits_tools(&self) -> bool {
        !self.has_listed_tools && self.layers.iter().any(|layer| !layer.mcp.is_empty())
    }

    /// A setting as the nearest layer that has it gives it.
    fn nearest<'a, T>(&'a self, setting: impl Fn(&'a Settings) -> Option<T>) -> Option<T> {
        self.layers.iter().rev().find_map(|layer| setting(layer))
    }

    pub(crate) fn subject(&self) -> &dyn Subject {
        self.nearest(|layer| layer.subject.as_deref())
            .unwrap_or(&BuiltIn)
    }

    pub(crate) fn model(&self) -> ModelChoice {
        self.nearest(|layer| layer.model.clone())
            .unwrap_or_default()
    }

    pub(crate) fn judge(&self) -> JudgeChoice {
        self.nearest(|layer| layer.judge.clone())
            .unwrap_or_default()
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.nearest(|layer| layer.timeout)
            .unwrap_or(DEFAULT_TIMEOUT)
    }

    /// The paths to fields that may vary, from every layer.
    pub(crate) fn vary(&self) -> Vec<String> {
        let paths = self.layers.iter().flat_map(|layer| &layer.vary);
        paths.cloned().collect()
    }

    /// The variables of all its layers.
    pub(crate) fn environment(&self) -> Environment {
        let mut environment = Environment::default();
        for layer in &self.layers {
            environment.merge(&layer.env);
        }
        environment
    }

    pub(crate) fn fixture(&self, name: &str) -> Option<&Fixture> {
        self.nearest(|layer| layer.fixtures.get(name))
    }

    /// Whether a file's fixture of this name would take the place of one that is a Rust function.
    pub(super) fn hides_a_rust_fixture(&self, name: &str) -> bool {
        let named = self.layers.iter().filter_map(|it| it.fixtures.get(name));
        named.rev().skip(1).any(Fixture::runs_rust)
    }

    pub(super) fn fixture_names(&self) -> BTreeSet<&str> {
        let names = self.layers.iter().flat_map(|layer| layer.fixtures.keys());
        names.map(String::as_str).collect()
    }

    /// An error for each tool that has a name and no body.
    pub(super) fn bodiless_tools(&self) -> Vec<LoadError> {
        self.bodiless
            .iter()
            .map(|(_, error)| error.clone())
            .collect()
    }

    /// Whether `tool` has an entry, and no body in any layer.
    pub(crate) fn is_own_tool(&self, tool: &str) -> bool {
        self.bodiless.iter().any(|(name, _)| name == tool)
    }

    /// Every layer's stubs, the nearest last.
    pub(crate) fn stubs(&self) -> impl DoubleEndedIterator<Item = &(String, Stub)> {
        self.layers.iter().flat_map(|layer| &layer.stubs)
    }

    /// The body that the nearest layer gives `tool`, if any does.
    pub(crate) fn action_of(&self, tool: &str) -> Option<&Action> {
        let mut stubs = self.stubs().rev().filter(|(name, _)| name == tool);
        stubs.find_map(|(_, stub)| stub.action.as_ref())
    }

    /// The names of the agent's tools and its sub-agents', each once, without `ask_user`.
    pub(crate) fn tool_names(&self) -> impl Iterator<Item = &str> + Clone {
        let mut seen = BTreeSet::new();
        let tools = self
            .agent
            .all_tools()
            .into_iter()
            .filter(|it| !it.is_question());
        let names = tools.map(|tool| tool.spec().name.as_str());
        names.filter(move |name| seen.insert(*name))
    }

    /// Whether all its tools are known already, and each only gives results that a stub lists.
    pub(super) fn has_only_fixed_results(&self) -> bool {
        self.subject().abilities().tools_known == ToolsKnown::AtLoad
            && !self.awaits_tools()
            && self.tool_names().all(|tool| self.has_a_fixed_result(tool))
    }

    /// Whether `tool` only gives results or an error that the scenario has written out.
    pub(crate) fn has_a_fixed_result(&self, tool: &str) -> bool {
        matches!(
            self.action_of(tool),
            Some(Action::Returns(_) | Action::ReturnsEach(_) | Action::Fails(_))
        )
    }

    /// Whether the body of `tool` is `fails`.
    pub(crate) fn is_made_to_fail(&self, tool: &str) -> bool {
        matches!(self.action_of(tool), Some(Action::Fails(_)))
    }

    /// Whether the body of `tool` only gives what was written for it, or replaces another body.
    pub(crate) fn is_stubbed(&self, tool: &str) -> bool {
        let stubs = self.stubs().rev().filter(|(name, _)| name == tool);
        let mut bodies = stubs.filter_map(|(_, stub)| stub.action.as_ref());
        match bodies.next() {
            None => false,
            Some(Action::Returns(_) | Action::ReturnsEach(_) | Action::Fails(_)) => true,
            Some(Action::Sql(_) | Action::Run(_) | Action::Rust(_)) => {
                bodies.next().is_some() || self.suites_agent.gate().tool(tool).is_some()
            }
        }
    }

    /// Whether some layer sets `final_answer`.
    pub(crate) fn sets_final_answer(&self) -> bool {
        self.layers.iter().any(|layer| layer.final_answer.is_some())
    }

    /// Whether a layer gives turns a budget with a limit.
    pub(crate) fn sets_a_budget(&self) -> bool {
        let budget = self.nearest(|layer| layer.budget);
        budget.is_some_and(|budget| !budget.is_unlimited())
    }

    /// Whether some tool's body is a program.
    pub(super) fn has_command_tool(&self) -> bool {
        self.stubs().any(|(_, stub)| stub.runs_a_command())
    }

    /// The tools, and what Rust has set apart from closures, as text to be hashed.
    pub(crate) fn description(&self) -> String {
        let mut text = String::new();
        for tool in self.agent.all_tools() {
            text += &format!("{:?} {:?} ", tool.spec(), tool.policy());
        }
        let budget = self.agent.turn_budget();
        if !budget.is_unlimited() {
            text += &format!("{budget:?} ");
        }
        for layer in self.layers.iter().filter(|layer| layer.source == 0) {
            text += &layer.description();
        }
        text
    }

    /// A digest of the files that the layers came from.
    pub(crate) fn sources(&self) -> u128 {
        self.layers
            .iter()
            .map(|layer| layer.source)
            .fold(0, u128::wrapping_add)
    }
}
