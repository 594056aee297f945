//! How one launch of a function reaches its session and its endpoints.

use std::sync::Arc;

use dryturn_trajectory::Choice;
use serde::Serialize;
use serde_json::{Map, Value};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::reviews::{CallKey, Reviews};
use crate::findings::Fault;
use crate::reporter::Reporter;
use crate::transport::protocol::FromProgram;
use crate::waiting::Waiting;

/// What a function tells its session.
pub(super) enum Event {
    /// Its turn is over.
    Returned(FromProgram),
    /// It waits for a decision on this call.
    Paused(Waiting, oneshot::Sender<Choice>),
    /// It panicked, with this message.
    Panicked(String),
}

pub(super) struct Link {
    /// What the endpoints are under.
    pub(super) url: String,
    pub(super) reporter: Arc<dyn Reporter>,
    pub(super) events: UnboundedSender<Event>,
    pub(super) reviews: Reviews,
}

impl Link {
    pub(super) fn tell(&self, event: Event) {
        // Nobody listens once the launch is over.
        let _ = self.events.send(event);
    }

    /// Names a call in the current turn.
    pub(super) fn key(&self, tool: &str, arguments: &Map<String, Value>) -> CallKey {
        CallKey {
            turn: self.reporter.turn(),
            tool: tool.to_owned(),
            arguments: arguments.clone(),
        }
    }

    /// Pauses the turn on a call to `tool`. If no decision is made, this never returns.
    pub(super) async fn decision_on(&self, tool: &str, arguments: Map<String, Value>) -> Choice {
        let call = Waiting::new(tool, arguments);
        let (decide, decision) = oneshot::channel();
        self.tell(Event::Paused(call, decide));
        match decision.await {
            Ok(choice) => choice,
            Err(_) => std::future::pending().await,
        }
    }

    /// The arguments of a call to `tool` as a JSON object. Anything else makes the run an error.
    pub(super) fn arguments(
        &self,
        tool: &str,
        arguments: &impl Serialize,
    ) -> Result<Map<String, Value>, String> {
        match serde_json::to_value(arguments) {
            Ok(Value::Object(fields)) => Ok(fields),
            Ok(Value::Null) => Ok(Map::new()),
            Ok(_) => Err(self.fault(tool, "its arguments are not a struct or a map")),
            Err(cause) => Err(self.fault(tool, format!("its arguments are not JSON: {cause}"))),
        }
    }

    /// Makes the run an error over a call to `tool`, and gives the error's text.
    pub(super) fn fault(&self, tool: &str, cause: impl Into<String>) -> String {
        let fault = Fault::WrappedTool {
            tool: tool.to_owned(),
            cause: cause.into(),
        };
        let text = fault.to_string();
        self.reporter.note_fault(fault);
        text
    }
}
