//! What the program is told of a call to a tool.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use dryturn_agent::{Refusal, UNAVAILABLE};
use dryturn_messages::json_text;
use dryturn_trajectory::{CallStatus, ToolFault};
use serde_json::{Value, json};

use super::response::{json_response, never_sent};
use crate::recorder::{Execution, Refused};
use crate::report::TIMED_OUT;

/// What the program is told of a call.
#[derive(Clone)]
pub(super) struct ToolResponse {
    pub(super) outcome: Outcome,
    /// The tool's result, or the error.
    pub(super) content: Value,
    /// The whole result as an MCP server sent it, if the tool is a server's.
    pub(super) original: Option<Value>,
}

/// How a call ended, or why it did not start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Ran,
    Failed,
    InDoubt,
    NoSuchTool,
    InvalidArguments,
    Forbidden,
    /// Its idempotency key had been used with other arguments.
    MisusedKey,
    /// An injected fault failed it before it acted.
    Unavailable,
    /// It acted, and an injected fault lost its result.
    ResultLost,
    /// An injected fault keeps it from ever being answered.
    Hung,
}

impl ToolResponse {
    /// What the program gets of an execution that has an injected fault.
    pub(super) fn in_place_of_a_result(fault: ToolFault) -> Self {
        let (outcome, error) = match fault {
            ToolFault::LoseResult => (Outcome::ResultLost, TIMED_OUT),
            ToolFault::Hang => (Outcome::Hung, TIMED_OUT),
            ToolFault::Fail | ToolFault::Ok => (Outcome::Unavailable, UNAVAILABLE),
        };
        Self {
            outcome,
            content: error.into(),
            original: None,
        }
    }

    pub(super) fn misused_key(why: String) -> Self {
        Self {
            outcome: Outcome::MisusedKey,
            content: why.into(),
            original: None,
        }
    }

    pub(super) fn is_error(&self) -> bool {
        self.outcome != Outcome::Ran
    }
}

impl From<Refused> for ToolResponse {
    fn from(refused: Refused) -> Self {
        let outcome = match refused.cause {
            Refusal::NoSuchTool(_) => Outcome::NoSuchTool,
            Refusal::InvalidArguments(_) => Outcome::InvalidArguments,
            Refusal::Forbidden(_) => Outcome::Forbidden,
        };
        Self {
            outcome,
            content: refused.message.into(),
            original: None,
        }
    }
}

impl From<&Execution> for ToolResponse {
    fn from(execution: &Execution) -> Self {
        let outcome = match execution.status {
            CallStatus::Ran => Outcome::Ran,
            CallStatus::InDoubt => Outcome::InDoubt,
            _ => Outcome::Failed,
        };
        Self {
            outcome,
            content: execution.result.clone(),
            original: None,
        }
    }
}

impl IntoResponse for ToolResponse {
    fn into_response(self) -> Response {
        let status = match self.outcome {
            Outcome::Ran => return json_response(StatusCode::OK, &self.content),
            Outcome::Hung => return never_sent(),
            Outcome::Failed | Outcome::Unavailable => StatusCode::INTERNAL_SERVER_ERROR,
            Outcome::InDoubt | Outcome::ResultLost => StatusCode::GATEWAY_TIMEOUT,
            Outcome::NoSuchTool => StatusCode::NOT_FOUND,
            Outcome::InvalidArguments => StatusCode::UNPROCESSABLE_ENTITY,
            Outcome::Forbidden | Outcome::MisusedKey => StatusCode::FORBIDDEN,
        };
        json_response(status, &json!({"error": json_text(&self.content)}))
    }
}
