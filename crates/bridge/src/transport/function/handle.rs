//! What a function is given for one turn.

use std::path::Path;
use std::sync::{Arc, Weak};

use dryturn_hitl::ASK_USER;
use dryturn_trajectory::Choice;
use serde::Serialize;
use tokio::sync::Mutex;

use super::link::Link;
use super::memory::Memory;
use super::tool::{ToolWrapper, review};

/// The user's message that begins a turn.
#[derive(Clone)]
pub(super) struct Input {
    pub(super) text: Arc<str>,
    pub(super) turn: usize,
    pub(super) is_recovering: bool,
}

/// What an agent that is a [`Function`](crate::Function) gets for one turn. Clones are cheap.
///
/// ```
/// use dryturn_bridge::{AgentHandle, Bridge, Function};
/// use dryturn_hitl::{Driver, Policy};
/// use serde_json::json;
///
/// async fn agent(run: AgentHandle) -> std::io::Result<&'static str> {
///     let decision = run.review("refund", json!({"order": run.input()})).await;
///     Ok(if decision.approves() { "It will be refunded." } else { "Sorry." })
/// }
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let bridge = Bridge::new(dryturn_agent::Agent::new(), dryturn_ledger::Ledger::in_memory()?);
/// let mut driver = Driver::new(bridge.open_function(Function::new(agent), ".").await?);
/// driver.send("A-17").await?;
/// assert_eq!(driver.run_to_completion(&Policy::reject_all()).await?.text(), "Sorry.");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct AgentHandle {
    pub(super) input: Input,
    pub(super) dir: Arc<Path>,
    pub(super) link: Arc<Link>,
    /// It is weak because the memory may hold a handle.
    pub(super) memory: Weak<Memory>,
}

impl AgentHandle {
    /// The user's message.
    pub fn input(&self) -> &str {
        &self.input.text
    }

    /// Which turn of the conversation this is, from 1. A crash does not change it.
    pub fn turn(&self) -> usize {
        self.input.turn
    }

    /// Whether this is the first call of the function since a crash.
    pub fn is_recovering(&self) -> bool {
        self.input.is_recovering
    }

    /// The run's folder, which outlasts its crashes. No other run has it, so keep the agent's database there.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The model's base URL for a client of OpenAI's APIs. It ends in `/v1`, and takes any key.
    pub fn openai_url(&self) -> String {
        format!("{}/v1", self.link.url)
    }

    /// The model's base URL for a client that adds the API's version, as Anthropic's and Gemini's do.
    pub fn model_url(&self) -> String {
        self.link.url.clone()
    }

    /// The base URL of the scenario's routes, for a vendor's client that a tool uses.
    pub fn tools_url(&self) -> String {
        format!("{}/tools", self.link.url)
    }

    /// A wrapper for the tool that the model calls `name`. To make one is a promise that every
    /// execution of that tool goes through it, so make them all before the model is asked.
    pub fn tool(&self, name: &str) -> ToolWrapper {
        ToolWrapper::new(name, self.link.clone())
    }

    /// Pauses the turn until a call to `tool` is approved, edited or rejected. A decision that was
    /// made before a crash is given again. If the scenario makes none, this never returns.
    pub async fn review(&self, tool: &str, arguments: impl Serialize) -> Choice {
        match self.link.arguments(tool, &arguments) {
            Ok(arguments) => review(&self.link, tool, arguments).await,
            Err(why) => Choice::Reject { reason: Some(why) },
        }
    }

    /// Pauses the turn until the user answers or cancels a question, given as the arguments of `ask_user`.
    pub async fn ask_user(&self, question: impl Serialize) -> Choice {
        self.review(ASK_USER, question).await
    }

    /// The run's one value of type `T`, for what the agent holds between turns. A crash loses it.
    pub fn memory<T: Default + Send + 'static>(&self) -> Arc<Mutex<T>> {
        match self.memory.upgrade() {
            Some(memory) => memory.get_or_default(),
            None => Arc::default(),
        }
    }
}
