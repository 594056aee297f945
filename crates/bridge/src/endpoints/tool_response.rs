//! What the program is told of a call to a tool.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use dryturn_agent::Refusal;
use dryturn_messages::json_text;
use dryturn_trajectory::CallStatus;
use serde_json::{Value, json};

use super::response::json_response;
use crate::recorder::{Execution, Refused};

/// What the program is told of a call.
#[derive(Clone)]
pub(super) struct ToolResponse {
    status: StatusCode,
    /// The tool's result, or the error.
    pub(super) content: Value,
}

impl ToolResponse {
    pub(super) fn forbidden(why: String) -> Self {
        Self {
            status: StatusCode::FORBIDDEN,
            content: why.into(),
        }
    }

    pub(super) fn is_error(&self) -> bool {
        self.status != StatusCode::OK
    }
}

impl From<Refused> for ToolResponse {
    fn from(refused: Refused) -> Self {
        let status = match refused.cause {
            Refusal::NoSuchTool(_) => StatusCode::NOT_FOUND,
            Refusal::InvalidArguments(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Refusal::Forbidden(_) => StatusCode::FORBIDDEN,
        };
        Self {
            status,
            content: refused.message.into(),
        }
    }
}

impl From<&Execution> for ToolResponse {
    fn from(execution: &Execution) -> Self {
        let status = match execution.status {
            CallStatus::Ran => StatusCode::OK,
            CallStatus::InDoubt => StatusCode::GATEWAY_TIMEOUT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self {
            status,
            content: execution.result.clone(),
        }
    }
}

impl IntoResponse for ToolResponse {
    fn into_response(self) -> Response {
        if self.is_error() {
            json_response(self.status, &json!({"error": json_text(&self.content)}))
        } else {
            json_response(self.status, &self.content)
        }
    }
}
