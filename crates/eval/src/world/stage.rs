//! What a session is made from.

use std::sync::Arc;

use dryturn_agent::{Agent, AgentSession};
use dryturn_bridge::{Bridge, Routes};
use dryturn_hitl::{Session, SessionError};
use dryturn_model::Model;
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::World;
use super::script::ScriptPlayer;

/// Opens a session in this process. After a crash it is called again.
pub(crate) type SessionFactory =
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
    /// Whether there is a script or a real model. With neither, `model` only ends each turn.
    pub(crate) has_model: bool,
    /// What `model` is, if the scenario has a script.
    pub(crate) script: Option<Arc<ScriptPlayer>>,
    /// Where some of the agent's tools are served as an outside API.
    pub(crate) routes: Routes,
    /// Whether a check asks for all that the model is sent.
    pub(crate) gathers_model_input: bool,
    /// The scenario's metadata.
    pub metadata: Value,
}

impl Stage {
    /// The id of a run's conversation.
    pub const CONVERSATION: &str = "run";

    /// What serves the agent's tools and routes to programs.
    pub(crate) fn bridge(&self) -> Bridge {
        let world = Arc::downgrade(&self.world);
        let mut bridge = Bridge::new(self.agent.clone(), self.world.ledger())
            .metadata(self.metadata.clone())
            .watch_tables(move || world.upgrade()?.digest_of_tables())
            .routes(self.routes.clone());
        if self.gathers_model_input {
            bridge = bridge.gather_model_input();
        }
        match self.world.route_port() {
            Some(port) => bridge.route_port(port),
            None => bridge,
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
