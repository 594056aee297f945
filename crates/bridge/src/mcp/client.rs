//! A client of one server, and the server's tools as an agent's.

use std::sync::Arc;
use std::time::Duration;

use dryturn_agent::{Body, Context, Tool};
use dryturn_messages::Schema;
use dryturn_model::redact;
use rmcp::model::Tool as ListedTool;
use serde_json::{Map, Value};
use tokio::process::Command;

use super::connection::{Connection, Service, describe, handshake};
use super::fault::Fault;
use super::http::McpUrl;
use super::program::ServerProgram;

/// How many pages a list of tools may have.
const MAX_PAGES: usize = 100;
/// What the MCP endpoint repeats of a listed tool, besides its name, description and schema.
const REPEATED_KEYS: [&str; 5] = ["title", "annotations", "outputSchema", "icons", "_meta"];

/// A connection to an MCP server, whose tools any [`Agent`](dryturn_agent::Agent) can have.
///
/// Each call is sent once, and a lost connection is not made again. A server that was started here
/// is killed when this and all its tools have been dropped.
///
/// ```
/// use std::time::Duration;
///
/// use dryturn_agent::{Agent, Approval};
/// use dryturn_bridge::McpClient;
///
/// # const SERVER: &str = r#"
/// # import json, sys
/// # about = {"name": "shop", "version": "1"}
/// # results = {
/// #     "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about},
/// #     "tools/list": {"tools": [{"name": "refund", "inputSchema": {"type": "object"}}]},
/// # }
/// # for request in map(json.loads, sys.stdin):
/// #     if "id" in request:
/// #         reply = {"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}
/// #         print(json.dumps(reply), flush=True)
/// # "#;
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mut command = tokio::process::Command::new("python3");
/// command.args(["-c", SERVER]);
/// let shop = McpClient::start(command, Duration::from_secs(30)).await?;
///
/// let mut agent = Agent::new();
/// for tool in shop.tools() {
///     agent = agent.tool(tool.clone().approval(Approval::Always));
/// }
/// assert!(agent.find_tool("refund").is_ok());
/// # Ok(())
/// # }
/// ```
pub struct McpClient {
    connection: Arc<Connection>,
    tools: Vec<Tool>,
}

/// Why a server gave no tools.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct McpError(String);

impl McpError {
    fn new(why: String) -> Self {
        Self(redact(why))
    }
}

impl McpClient {
    /// Starts a server that speaks on stdin and stdout. It has `limit` in which to list its tools.
    pub async fn start(command: Command, limit: Duration) -> Result<Self, McpError> {
        let fault = Fault::default();
        let (program, transport) = ServerProgram::start(command, fault.clone())
            .map_err(|cause| McpError::new(format!("it could not be run: {cause}")))?;
        let opened = open(handshake(|| transport.clone()), limit).await;
        match opened {
            Ok((service, listed)) => {
                Self::new(Connection::new(service, Some(program), fault), listed)
            }
            Err(why) => {
                let why = fault.get().unwrap_or(why);
                Err(McpError::new(why + &program.stop_after_failure().await))
            }
        }
    }

    /// Connects to a server over Streamable HTTP. It has `limit` in which to list its tools.
    pub async fn connect(url: &McpUrl, limit: Duration) -> Result<Self, McpError> {
        let make_transport = url.transports().map_err(McpError::new)?;
        let opened = open(handshake(make_transport), limit).await;
        let (service, listed) = opened.map_err(McpError::new)?;
        Self::new(Connection::new(service, None, Fault::default()), listed)
    }

    fn new(connection: Connection, listed: Vec<ListedTool>) -> Result<Self, McpError> {
        let connection = Arc::new(connection);
        let mut tools: Vec<Tool> = Vec::new();
        for listed in listed {
            let name = &listed.name;
            if tools.iter().any(|tool| tool.spec().name == *name) {
                return Err(McpError::new(format!("it lists `{name}` twice")));
            }
            tools.push(tool(&listed, &connection).map_err(McpError::new)?);
        }
        Ok(Self { connection, tools })
    }

    /// The tools that the server listed when it was connected. Whatever its hints say, each is at
    /// most once and never gated.
    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    /// The first thing that showed the server to be broken, as opposed to a tool's own failure:
    /// it answered nonsense, was gone when a call was to be sent, or had died when it was stopped.
    pub fn fault(&self) -> Option<String> {
        self.connection.fault().map(redact)
    }

    /// Why a call was first left in doubt, unless it merely timed out.
    pub fn first_doubt(&self) -> Option<String> {
        self.connection.first_doubt().map(redact)
    }

    /// Ends the connection. A server that was started here has two seconds to exit.
    pub async fn stop(&self) {
        self.connection.stop().await;
    }

    /// Ends the connection, and kills a server that was started here.
    pub fn kill(&self) {
        self.connection.kill();
    }
}

async fn open(
    handshake: impl Future<Output = Result<Service, String>>,
    limit: Duration,
) -> Result<(Service, Vec<ListedTool>), String> {
    let opening = async {
        let service = handshake.await?;
        let listed = service
            .list_all_tools_with_max_pages(MAX_PAGES)
            .await
            .map_err(|cause| format!("it did not list its tools: {}", describe(&cause)))?;
        if listed.items.is_empty() {
            return Err("it lists no tools".to_owned());
        }
        Ok((service, listed.items))
    };
    match tokio::time::timeout(limit, opening).await {
        Ok(opened) => opened,
        Err(_) => Err(format!("it had not listed its tools after {limit:.1?}")),
    }
}

fn tool(listed: &ListedTool, connection: &Arc<Connection>) -> Result<Tool, String> {
    let name = listed.name.to_string();
    let compile = |key: &str, schema: &Map<String, Value>| {
        Schema::try_from(Value::Object(schema.clone()))
            .map_err(|why| format!("the `{key}` of `{name}` cannot be used: {why}"))
    };
    let schema = compile("inputSchema", &listed.input_schema)?;
    let output_schema = match &listed.output_schema {
        Some(schema) => Some(compile("outputSchema", schema)?),
        None => None,
    };
    let mut listing = match serde_json::to_value(listed) {
        Ok(Value::Object(listing)) => listing,
        _ => Map::new(),
    };
    listing.retain(|key, _| REPEATED_KEYS.contains(&key.as_str()));
    let tool = Tool::untyped(&name, body(name.clone(), output_schema, connection.clone()))
        .description(listed.description.as_deref().unwrap_or_default())
        .parameters(schema)
        .mcp_listing(listing);
    tool.verify().map_err(|why| why.to_string())?;
    Ok(tool)
}

fn body(name: String, output_schema: Option<Schema>, connection: Arc<Connection>) -> Body {
    Body::new(move |arguments, context: Context| {
        let name = name.clone();
        let output_schema = output_schema.clone();
        let connection = connection.clone();
        async move {
            connection
                .call(
                    name,
                    arguments,
                    context.idempotency_key,
                    output_schema.as_ref(),
                )
                .await
        }
    })
}
