//! The tool endpoint. Calls pass the same gate as those of our own loop.

use std::collections::HashMap;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use dryturn_agent::{Cleared, Executor, Refusal};
use dryturn_messages::{Arguments, json_text};
use dryturn_trajectory::CallStatus;
use serde_json::{Value, json};

use super::response::json_response;
use super::state::Shared;
use crate::findings::Fault;
use crate::kill_point::KillPoint;
use crate::launches::Killed;
use crate::recorder::{Execution, Refused};

/// What the program is told of a call.
#[derive(Clone)]
pub(super) struct ToolResponse {
    status: StatusCode,
    /// The tool's result, or the error.
    pub(super) content: Value,
}

pub(super) struct ToolRunner {
    executor: Executor,
    /// The first response to each tool and idempotency key.
    responses: HashMap<(String, String), ToolResponse>,
}

impl ToolRunner {
    pub(super) fn new(executor: Executor) -> Self {
        Self {
            executor,
            responses: HashMap::new(),
        }
    }

    async fn run(&mut self, shared: &Shared, tool: &str, call: Cleared) -> Execution {
        match self.executor.run(call).await {
            Ok(row) => Execution {
                status: row.status(),
                result: row.result.clone().unwrap_or_default(),
                effects: row.effects(),
            },
            Err(cause) => {
                shared.recorder().note_fault(Fault::Tool {
                    tool: tool.to_owned(),
                    cause: cause.to_string(),
                });
                Execution {
                    status: CallStatus::InDoubt,
                    result: cause.to_string().into(),
                    effects: 1,
                }
            }
        }
    }
}

/// Runs a tool for the program, if the gate lets it.
pub(super) async fn call(
    shared: &Shared,
    launch: usize,
    tool: &str,
    arguments: Arguments,
    idempotency_key: Option<&str>,
) -> Result<ToolResponse, Killed> {
    let mut runner = shared.tools.lock().await;
    let launches = &shared.launches;
    launches.require_current(launch)?;
    let key = idempotency_key
        .filter(|key| !key.is_empty())
        .map(|key| (tool.to_owned(), key.to_owned()));
    if let Some(first) = key.as_ref().and_then(|key| runner.responses.get(key)) {
        shared.recorder().note_repeated_key(tool, &arguments);
        return Ok(first.clone());
    }
    let (position, cleared) = match shared.recorder().admit(tool, arguments, launch) {
        Ok(admitted) => admitted,
        Err(refused) => return Ok(refused.into()),
    };

    launches.pass(launch, || KillPoint::BeforeEffect {
        tool: tool.to_owned(),
    })?;
    shared.recorder().note_start(position, launch);
    let execution = tokio::select! {
        biased;
        // The call stays in doubt, as when our own loop is stopped in mid-call.
        () = launches.closed() => return Err(Killed),
        execution = runner.run(shared, tool, cleared) => execution,
    };
    let response = ToolResponse::from(&execution);
    shared.recorder().note_end(position, execution);
    if let Some(key) = key {
        runner.responses.insert(key, response.clone());
    }
    launches.pass(launch, || KillPoint::AfterEffect {
        tool: tool.to_owned(),
    })?;
    Ok(response)
}

impl ToolResponse {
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
