//! An agent's definition, with its registry of tools.

use std::any::Any;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use dryturn_ledger::{Conversation, Dialect, TurnBudget};
use dryturn_messages::Schema;
use dryturn_model::Model;
use dryturn_text::no_such;

use crate::faults::Faults;
use crate::{AgentSession, CallListener, Tool, Watcher};

type EndWatcher = Arc<dyn Fn(&str) + Send + Sync>;

/// Instructions, tools and limits. Clones are cheap.
///
/// ```
/// use std::sync::Arc;
///
/// use dryturn_agent::{Agent, Approval, Tool};
/// use dryturn_hitl::{Choice, Driver};
/// use dryturn_ledger::{Ledger, LedgerError};
/// use dryturn_messages::Reply;
/// use dryturn_model::ScriptedModel;
/// use serde_json::{Value, json};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let refund = Tool::new("refund", async |_: Value, _| Ok("paid")).approval(Approval::Always);
/// let agent = Agent::new().instructions("You run a refund desk.").tool(refund);
/// let ledger = Ledger::in_memory()?;
/// let model = Arc::new(ScriptedModel::new([Reply::call("refund", json!({}))]));
/// Driver::new(agent.open(ledger.conversation("ticket-7"), model)?).send("Refund me.").await?;
///
/// // An operator's inbox needs the definition, and no model.
/// let waiting = agent.inbox(&ledger, None, 20).await?.entries.remove(0);
/// let call = waiting.outcome.assert_review("refund").call;
/// let mut conversation = ledger.conversation(waiting.conversation);
/// agent.decide(&mut conversation, call, Choice::Approve, "ann").await?;
///
/// let second = agent.decide(&mut conversation, call, Choice::Approve, "bob").await;
/// assert!(matches!(second, Err(LedgerError::AlreadyDecided(first)) if first.by == "ann"));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Agent {
    pub(crate) instructions: Arc<str>,
    pub(crate) final_answer: Option<Schema>,
    pub(crate) max_steps: usize,
    pub(crate) budget: TurnBudget,
    pub(crate) model_timeout: Duration,
    pub(crate) attachment: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) on_call: Option<Arc<dyn CallListener>>,
    pub(crate) watcher: Option<Arc<dyn Watcher>>,
    pub(crate) faults: Option<Arc<Faults>>,
    pub(crate) tools: Arc<Vec<Tool>>,
    pub(crate) end_watchers: Vec<EndWatcher>,
    on_use: Option<Arc<dyn Fn(AgentUse) + Send + Sync>>,
}

/// A way in which an agent's definition takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AgentUse {
    /// It was opened as a session, so all of it applies.
    Opened,
    /// Its instructions were read.
    Instructions,
    /// An answer was held to its `final_answer`.
    Answer,
}

/// An agent whose definition cannot work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the tool `{tool}` cannot be used: {cause}")]
#[non_exhaustive]
pub struct AgentError {
    /// The tool at fault.
    pub tool: String,
    /// What is wrong with it.
    pub cause: String,
}

impl Agent {
    /// An agent with no tool but `ask_user`, and a cap of 25 steps a turn.
    pub fn new() -> Self {
        static BUILT_IN: LazyLock<Arc<Vec<Tool>>> =
            LazyLock::new(|| Arc::new(vec![Tool::ask_user()]));
        Self {
            instructions: "".into(),
            final_answer: None,
            max_steps: 25,
            budget: TurnBudget::default(),
            model_timeout: Duration::from_secs(900),
            attachment: None,
            on_call: None,
            watcher: None,
            faults: None,
            end_watchers: Vec::new(),
            on_use: None,
            tools: BUILT_IN.clone(),
        }
    }

    /// Sets the system prompt.
    pub fn instructions(self, instructions: impl Into<Arc<str>>) -> Self {
        Self {
            instructions: instructions.into(),
            ..self
        }
    }

    /// Registers a tool. Two of one name are refused when the agent is opened.
    pub fn tool(mut self, tool: Tool) -> Self {
        Arc::make_mut(&mut self.tools).push(tool);
        self
    }

    /// Registers a tool in the place of any of its own that has the same name.
    pub fn replace_tool(mut self, tool: Tool) -> Self {
        match self
            .tools
            .iter()
            .position(|old| old.spec.name == tool.spec.name)
        {
            Some(position) => Arc::make_mut(&mut self.tools)[position] = tool,
            None => return self.tool(tool),
        }
        self
    }

    /// Lets tools reach `value` through their context. A scenario attaches its world.
    pub fn attach(self, value: Arc<dyn Any + Send + Sync>) -> Self {
        Self {
            attachment: Some(value),
            ..self
        }
    }

    /// Tells `watcher` the tool's name and arguments each time that a body is about to run. Unlike
    /// the ledger's count, this one does not depend on the ledger being right.
    pub fn watch(self, watcher: impl Fn(&str, &serde_json::Value) + Send + Sync + 'static) -> Self {
        let watcher = Arc::new(watcher);
        self.change_tools(|tool| {
            let watcher = watcher.clone();
            let spec = tool.spec.clone();
            tool.body = tool
                .body
                .clone()
                .watched(move |arguments| watcher(&spec.name, arguments));
        })
    }

    /// Tells `watcher` the tool's name once an execution is over and its work is committed, unless
    /// the tool is transactional.
    pub fn watch_ends(mut self, watcher: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.end_watchers.push(Arc::new(watcher));
        self
    }

    /// Gives `edit` the tool's name and each result that a body returns, before that is stored.
    pub fn edit_results(
        self,
        edit: impl Fn(&str, &mut serde_json::Value) + Send + Sync + 'static,
    ) -> Self {
        let edit = Arc::new(edit);
        self.change_tools(|tool| {
            let edit = edit.clone();
            let spec = tool.spec.clone();
            let body = tool.body.clone();
            tool.body = body.edited(move |result| edit(&spec.name, result));
        })
    }

    /// Tells `listener` whenever this definition, or one made from it, takes effect. A scenario
    /// learns from this whether a session of your own took up its settings.
    pub fn on_use(mut self, listener: Arc<dyn Fn(AgentUse) + Send + Sync>) -> Self {
        self.on_use = Some(listener);
        self
    }

    /// Tells `listener` of the start and the end of each call that the loop runs.
    pub fn on_call(mut self, listener: Arc<dyn CallListener>) -> Self {
        self.on_call = Some(listener);
        self
    }

    /// Shows `watcher` the rows before each reply and after each call.
    pub fn watched_by(mut self, watcher: Arc<dyn Watcher>) -> Self {
        self.watcher = Some(watcher);
        self
    }

    /// Whether it has something that the loop takes only from the outermost agent.
    pub(crate) fn has_hooks(&self) -> bool {
        self.attachment.is_some()
            || self.on_call.is_some()
            || self.watcher.is_some()
            || self.faults.is_some()
            || !self.end_watchers.is_empty()
    }

    pub(crate) fn note_use(&self, used: AgentUse) {
        if let Some(listener) = &self.on_use {
            listener(used);
        }
    }

    /// Removes a tool, such as the built-in `ask_user`.
    pub fn without_tool(mut self, name: &str) -> Self {
        Arc::make_mut(&mut self.tools).retain(|tool| tool.spec.name != name);
        self
    }

    /// Requires a structured answer. A turn whose answer does not fit fails as `invalid_answer`.
    pub fn final_answer(self, schema: Schema) -> Self {
        Self {
            final_answer: Some(schema),
            ..self
        }
    }

    /// Sets how many replies a turn may take before it fails as `max_steps`. A sub-agent has a cap
    /// of its own, for each task.
    pub fn max_steps(self, max_steps: usize) -> Self {
        Self { max_steps, ..self }
    }

    /// Sets what each turn may spend, its sub-agents included. A turn that has reached a limit
    /// parks before it asks the model again, until its budget is raised or it is canceled.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use dryturn_agent::{Agent, Tool, TurnBudget};
    /// use dryturn_hitl::{Driver, Outcome};
    /// use dryturn_ledger::{Ledger, Reply};
    /// use dryturn_messages::Usage;
    /// use dryturn_model::ScriptedModel;
    /// use serde_json::{Value, json};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let search = Tool::new("search", async |_: Value, _| Ok("3 pages"));
    /// let agent = Agent::new().tool(search).budget(TurnBudget::default().tokens(1000));
    /// let model = ScriptedModel::new([
    ///     Reply::call("search", json!({})).with_usage(Usage::new(1100, 20)),
    ///     Reply::text("Found it.").with_usage(Usage::new(1200, 10)),
    /// ]);
    /// let mut driver = Driver::new(agent.open(Ledger::in_memory()?.conversation("c"), Arc::new(model))?);
    /// assert!(matches!(driver.send("Find it.").await?, Outcome::OverBudget(_)));
    /// let outcome = driver.raise_budget(TurnBudget::default().tokens(5000)).await?;
    /// assert!(matches!(outcome, Outcome::Completed(_)));
    /// # Ok(()) }
    /// ```
    pub fn budget(self, budget: TurnBudget) -> Self {
        Self { budget, ..self }
    }

    /// What [`budget`](Self::budget) has set.
    pub fn turn_budget(&self) -> TurnBudget {
        self.budget
    }

    /// Sets how long one reply may take, retries included. The default is 15 minutes.
    pub fn model_timeout(self, model_timeout: Duration) -> Self {
        Self {
            model_timeout,
            ..self
        }
    }

    /// What [`model_timeout`](Self::model_timeout) has set.
    pub fn time_for_a_reply(&self) -> Duration {
        self.model_timeout
    }

    /// The system prompt.
    pub fn instructions_text(&self) -> &str {
        self.note_use(AgentUse::Instructions);
        &self.instructions
    }

    /// The schema that its answers must meet, if there is one.
    pub fn answer_schema(&self) -> Option<&Schema> {
        self.final_answer.as_ref()
    }

    /// The tools, in the order that the model sees them.
    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    /// The tool of this name, be it a sub-agent's, or a sentence that says what there is instead.
    pub fn find_tool(&self, name: &str) -> Result<&Tool, String> {
        self.tool_named(name).ok_or_else(|| {
            let tools = self.all_tools();
            no_such(
                "tool",
                name,
                tools.iter().map(|tool| tool.spec.name.as_str()),
            )
        })
    }

    /// Like [`find_tool`](Self::find_tool), among the tools that its own model is offered.
    pub(crate) fn own_tool(&self, name: &str) -> Result<&Tool, String> {
        let names = self.tools.iter().map(|tool| tool.spec.name.as_str());
        self.tools
            .iter()
            .find(|tool| tool.spec.name == name)
            .ok_or_else(|| no_such("tool", name, names))
    }

    /// Checks that every tool can be used.
    pub fn verify(&self) -> Result<(), AgentError> {
        self.verify_own_tools()?;
        if self.has_sub_agents() {
            self.verify_sub_agents(1)?;
            self.verify_shared_names()?;
        }
        Ok(())
    }

    pub(crate) fn verify_own_tools(&self) -> Result<(), AgentError> {
        for (position, tool) in self.tools.iter().enumerate() {
            tool.verify()?;
            if self.tools[..position]
                .iter()
                .any(|earlier| earlier.spec.name == tool.spec.name)
            {
                return Err(tool.fault("another tool has its name"));
            }
        }
        Ok(())
    }

    /// Checks that every tool can be used with a ledger in this kind of database.
    pub(crate) fn verify_on(&self, dialect: Dialect) -> Result<(), AgentError> {
        self.verify()?;
        match self
            .all_tools()
            .into_iter()
            .find(|tool| !tool.body.runs_on(dialect))
        {
            Some(tool) => Err(tool.fault(&format!("it has no body for {dialect:?}"))),
            None => Ok(()),
        }
    }

    /// Opens a conversation, new or old. Resuming after a crash or a pause is no different.
    pub fn open(
        &self,
        conversation: Conversation,
        model: Arc<dyn Model>,
    ) -> Result<AgentSession, AgentError> {
        self.verify_on(conversation.ledger().dialect())?;
        self.note_use(AgentUse::Opened);
        Ok(AgentSession::new(self.clone(), conversation, model))
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self::new()
    }
}
