//! What it adds to a call that its tool is an MCP server's.

use std::time::Duration;

use dryturn::bridge::{Bridge, Endpoints, McpClient, McpUrl};
use dryturn::prelude::*;
use tokio::runtime::Runtime;

use super::figure::timed;

const LIMIT: Duration = Duration::from_secs(30);

/// A server on stdio whose one tool gives back its arguments.
const ECHO_SERVER: &str = r#"
import json, sys
for request in map(json.loads, sys.stdin):
    if request["method"] == "tools/call":
        result = {"content": [], "structuredContent": request["params"]["arguments"]}
    elif request["method"] == "tools/list":
        result = {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]}
    elif request["method"] == "initialize":
        about = {"name": "echo", "version": "1"}
        result = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": about}
    else:
        continue
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"#;

/// Times the tool endpoint in front of each kind of server. `over_http` serves an `echo` tool.
pub(super) fn run(
    runtime: &Runtime,
    http: &reqwest::Client,
    over_http: &Endpoints,
) -> anyhow::Result<()> {
    let mut command = tokio::process::Command::new("python3");
    command.args(["-c", ECHO_SERVER]);
    let url = McpUrl::new(format!("{}/mcp", over_http.url()));
    for (transport, client) in [
        ("stdio", runtime.block_on(McpClient::start(command, LIMIT))?),
        ("HTTP", runtime.block_on(McpClient::connect(&url, LIMIT))?),
    ] {
        let agent = Agent::new().tool(client.tools()[0].clone());
        let endpoints = runtime.block_on(Bridge::new(agent, Ledger::in_memory()?).serve())?;
        let url = format!("{}/tools/echo", endpoints.url());
        let figure = timed(|| {
            runtime.block_on(async {
                let response = http.post(&url).body(r#"{"say": "Hello."}"#).send().await?;
                Ok(response.text().await?.contains("Hello."))
            })
        })?;
        let work =
            format!("The tool endpoint and an MCP server over {transport}, its work included");
        figure.print(&work, None);
    }
    Ok(())
}
