//! An MCP server's tools, in an agent that ships and behind the endpoints.

use std::time::Duration;

use dryturn_agent::{Body, Tool};
use dryturn_bridge::{Endpoints, McpClient, McpUrl};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Payments, post, serving};

const LIMIT: Duration = Duration::from_secs(60);

/// Lists its first argument, and answers each call with its second.
const SERVER: &str = r#"
import json, sys
about = {"name": "camera", "version": "1"}
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about},
    "tools/list": {"tools": [json.loads(sys.argv[1])]},
    "tools/call": json.loads(sys.argv[2]),
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        reply = {"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}
        print(json.dumps(reply), flush=True)
"#;

fn listed() -> Value {
    json!({
        "name": "snap",
        "title": "Snap",
        "description": "Takes a photo.",
        "inputSchema": {"type": "object", "properties": {"zoom": {"type": "integer"}}},
        "outputSchema": {"type": "object", "required": ["width"]},
        "annotations": {"destructiveHint": true},
    })
}

/// The server's tool, which outlives the client that listed it.
async fn snap(result: &Value) -> Tool {
    let mut command = Command::new("python3");
    command.args([
        "-S",
        "-c",
        SERVER,
        &listed().to_string(),
        &result.to_string(),
    ]);
    McpClient::start(command, LIMIT).await.unwrap().tools()[0].clone()
}

async fn ask(endpoints: &Endpoints, method: &str) -> Value {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"name": "snap"}});
    let (_, body) = post(format!("{}/mcp", endpoints.url()), request).await;
    serde_json::from_str::<Value>(&body).unwrap()["result"].take()
}

#[tokio::test]
async fn the_mcp_endpoint_repeats_what_the_server_said() {
    let photo = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let content = json!([{"type": "text", "text": "Here."}, photo]);
    for (is_error, at_the_tool_endpoint) in [
        (false, (200, json!({"width": 3}))),
        (true, (500, json!({"error": "Here.\n[image image/png]"}))),
    ] {
        let sent =
            json!({"content": content, "structuredContent": {"width": 3}, "isError": is_error});
        let endpoints = serving(snap(&sent).await).serve().await.unwrap();
        assert_eq!(
            ask(&endpoints, "tools/list").await["tools"],
            json!([listed()])
        );
        assert_eq!(ask(&endpoints, "tools/call").await, sent);
        let (status, body) = post(format!("{}/tools/snap", endpoints.url()), "{}").await;
        assert_eq!(
            (status, serde_json::from_str(&body).unwrap()),
            at_the_tool_endpoint
        );
    }
}

#[tokio::test]
async fn a_stub_is_listed_without_the_output_schema() {
    let stub = Body::new(async |_: Value, _| Ok("stubbed"));
    let tool = snap(&json!({"content": []})).await.body(stub);
    let endpoints = serving(tool).serve().await.unwrap();
    let mut expected = listed();
    expected.as_object_mut().unwrap().remove("outputSchema");
    assert_eq!(
        ask(&endpoints, "tools/list").await["tools"],
        json!([expected])
    );
    assert_eq!(
        ask(&endpoints, "tools/call").await["content"][0]["text"],
        "stubbed"
    );
}

#[tokio::test]
async fn the_client_reaches_a_server_over_http_until_it_is_stopped() {
    let server = serving(Payments::default().tool()).serve().await.unwrap();
    let url = McpUrl::new(format!("{}/mcp", server.url()));
    let client = McpClient::connect(&url, LIMIT).await.unwrap();
    let endpoints = serving(client.tools()[0].clone()).serve().await.unwrap();
    let refund = || {
        post(
            format!("{}/tools/refund", endpoints.url()),
            json!({"pence": 42}),
        )
    };
    assert_eq!(refund().await, (200, "\"1\"".to_owned()));
    assert_eq!(client.fault(), None);

    client.stop().await;
    assert_eq!(refund().await.0, 500);
    assert!(client.fault().unwrap().contains("could not be made"));
}
