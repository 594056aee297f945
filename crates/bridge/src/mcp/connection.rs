//! The handshake, and what each way for a call to end says about the tool and about the server.

use std::sync::OnceLock;

use dryturn_agent::ToolError;
use dryturn_messages::Schema;
use dryturn_text::brief;
use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ClientConfig, ErrorCode, ErrorData, Implementation,
    ProtocolVersion, ServerResult,
};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::Transport;
use rmcp::{ClientLifecycleMode, RoleClient, ServiceError, serve_client_with_lifecycle};
use serde_json::{Map, Value};

use super::fault::Fault;
use super::http::{Delivery, delivery, describe_transport_error};
use super::program::{STOP_TIME, ServerProgram};
use super::{request, result};

/// The errors with which a server turns a request down before any tool has run.
const REFUSALS: [ErrorCode; 4] = [
    ErrorCode::PARSE_ERROR,
    ErrorCode::INVALID_REQUEST,
    ErrorCode::METHOD_NOT_FOUND,
    ErrorCode::INVALID_PARAMS,
];

pub(super) type Service = RunningService<RoleClient, ClientConfig>;

/// Begins with `initialize`, and turns to the revision without one if the server refuses that. The
/// other order would have an older server meet a request that it may ignore, or die of.
pub(super) async fn handshake<T: Transport<RoleClient> + 'static>(
    make_transport: impl Fn() -> T,
) -> Result<Service, String> {
    let about = Implementation::new("dryturn", env!("CARGO_PKG_VERSION"));
    let mut config = ClientConfig::new(ClientCapabilities::default(), about);
    config.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
    let begin = |mode| serve_client_with_lifecycle(config.clone(), make_transport(), mode);
    let first = begin(ClientLifecycleMode::Initialize);
    let refusal = match first.await {
        Ok(service) => return Ok(service),
        Err(ClientInitializeError::JsonRpcError(refusal)) => refusal,
        Err(ClientInitializeError::TransportError { error, .. }) => {
            return Err(describe_transport_error(&error));
        }
        Err(ClientInitializeError::ConnectionClosed(_)) => {
            return Err("it ended the connection before it had answered".to_owned());
        }
        Err(other) => return Err(format!("its handshake failed: {}", brief(other))),
    };
    let preferred_versions = vec![ProtocolVersion::NO_INITIALIZE];
    let second = begin(ClientLifecycleMode::Discover { preferred_versions });
    second
        .await
        .map_err(|_| format!("it refused the handshake: {}", rpc_error(&refusal)))
}

/// Why a request has no result, in words.
pub(super) fn describe(error: &ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => rpc_error(error),
        ServiceError::TransportSend(error) => describe_transport_error(error),
        ServiceError::TransportClosed => "the connection was lost".to_owned(),
        ServiceError::UnexpectedResponse => "its answer is not in MCP's form".to_owned(),
        other => other.to_string(),
    }
}

fn rpc_error(error: &ErrorData) -> String {
    format!("{} (error {})", error.message, error.code.0)
}

/// A server that has passed the handshake.
pub(super) struct Connection {
    peer: rmcp::Peer<RoleClient>,
    service: tokio::sync::Mutex<Service>,
    /// The server's process, if it was started here.
    program: Option<ServerProgram>,
    fault: Fault,
    /// Why the first call that got an error or lost its connection is in doubt.
    first_doubt: OnceLock<String>,
}

impl Connection {
    pub(super) fn new(service: Service, program: Option<ServerProgram>, fault: Fault) -> Self {
        Self {
            peer: service.peer().clone(),
            service: tokio::sync::Mutex::new(service),
            program,
            fault,
            first_doubt: OnceLock::new(),
        }
    }

    /// Sends one call, once. If this is dropped, as at a timeout, the server is told to cancel it.
    pub(super) async fn call(
        &self,
        tool: String,
        arguments: Map<String, Value>,
        idempotency_key: String,
        output_schema: Option<&Schema>,
    ) -> Result<Value, ToolError> {
        if self.peer.is_transport_closed() {
            return Err(self.not_sent(&tool, "it had ended the connection"));
        }
        let mut params = CallToolRequestParams::new(tool.clone()).with_arguments(arguments);
        let meta = params.meta.get_or_insert_default();
        meta.insert("idempotency_key".to_owned(), idempotency_key.into());
        match request::call_tool(&self.peer, params).await {
            Ok(ServerResult::CallToolResult(result)) => {
                result::check(&result, output_schema)
                    .map_err(|why| self.unreadable(&tool, &why))?;
                result::outcome(result)
            }
            Ok(ServerResult::InputRequiredResult(_) | ServerResult::CreateTaskResult(_)) => {
                Err(self.unreadable(
                    &tool,
                    "it asked for further input or began a task, and neither is supported",
                ))
            }
            Ok(_) => Err(self.unreadable(&tool, "its answer has no `content` in MCP's form")),
            Err(error) => Err(self.without_a_result(&tool, &error).await),
        }
    }

    async fn without_a_result(&self, tool: &str, error: &ServiceError) -> ToolError {
        let why = describe(error);
        let delivery = match error {
            ServiceError::McpError(error) if REFUSALS.contains(&error.code) => {
                return ToolError::new(why);
            }
            ServiceError::McpError(_) => return self.in_doubt(why),
            ServiceError::TransportSend(error) => delivery(error),
            ServiceError::TransportClosed | ServiceError::Cancelled { .. } => Delivery::Unknown,
            _ => Delivery::UnreadableAnswer,
        };
        match delivery {
            Delivery::NotAccepted => self.not_sent(tool, &why),
            Delivery::UnreadableAnswer => self.unreadable(tool, &why),
            Delivery::Unknown => {
                let mut why = format!("the MCP server gave no answer: {why}");
                if let Some(program) = &self.program
                    && self.peer.is_transport_closed()
                {
                    why += &program.stop_after_failure().await;
                }
                self.in_doubt(why)
            }
        }
    }

    fn in_doubt(&self, why: String) -> ToolError {
        self.first_doubt.get_or_init(|| why.clone());
        ToolError::in_doubt(why)
    }

    pub(super) fn first_doubt(&self) -> Option<String> {
        self.first_doubt.get().cloned()
    }

    fn not_sent(&self, tool: &str, why: &str) -> ToolError {
        self.fault
            .note(format!("a call to {tool} could not be made: {why}"));
        ToolError::new(format!("the MCP server did not take the call: {why}"))
    }

    fn unreadable(&self, tool: &str, why: &str) -> ToolError {
        self.fault
            .note(format!("a call to {tool} got no result: {why}"));
        ToolError::in_doubt(format!("the MCP server gave no result: {why}"))
    }

    /// What showed the server to be broken, with the end of its stderr.
    pub(super) fn fault(&self) -> Option<String> {
        let mut why = self.fault.get()?;
        if let Some(program) = &self.program {
            why += &program.exit_and_stderr();
        }
        Some(why)
    }

    pub(super) async fn stop(&self) {
        let mut service = self.service.lock().await;
        // A server that cannot be told has nothing left to end.
        let _ = service.close_with_timeout(STOP_TIME).await;
        if let Some(program) = &self.program
            && let Err(why) = program.stop().await
        {
            self.fault.note(why.to_owned());
        }
    }

    pub(super) fn kill(&self) {
        // If the lock is held, `stop` is closing the service.
        if let Ok(service) = self.service.try_lock() {
            service.cancellation_token().cancel();
        }
        if let Some(program) = &self.program {
            program.kill();
        }
    }
}
