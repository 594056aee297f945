//! The tools over MCP's Streamable HTTP, without sessions or streams.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use dryturn_messages::{Arguments, json_text, parse_json};
use serde_json::{Value, json};

use super::caller::Caller;
use super::response::json_response;
use super::state::Shared;
use super::tools;
use crate::launches::Killed;

const LATEST_VERSION: &str = "2025-11-25";
/// The revisions in which tools work as they do here.
const VERSIONS: [&str; 3] = ["2025-03-26", "2025-06-18", LATEST_VERSION];

// JSON-RPC's error codes.
const PARSE_ERROR: i32 = -32700;
const METHOD_NOT_FOUND: i32 = -32601;

pub(super) async fn answer(
    shared: &Shared,
    caller: &Caller,
    body: &str,
) -> Result<Response, Killed> {
    let Ok(request @ Value::Object(_)) = parse_json(body) else {
        let error = rpc_error(&Value::Null, PARSE_ERROR, "expected one JSON-RPC message");
        return Ok(json_response(StatusCode::BAD_REQUEST, &error));
    };
    // A notification or a response needs no answer.
    let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else {
        return Ok(StatusCode::ACCEPTED.into_response());
    };
    let params = &request["params"];
    let result = match method {
        "initialize" => initialize(params),
        "ping" => json!({}),
        "tools/list" => list_tools(shared),
        "tools/call" => call_tool(shared, caller, params).await?,
        _ => {
            let error = rpc_error(id, METHOD_NOT_FOUND, "there is no such method");
            return Ok(json_response(StatusCode::OK, &error));
        }
    };
    let response = json!({"jsonrpc": "2.0", "id": id, "result": result});
    Ok(json_response(StatusCode::OK, &response))
}

fn rpc_error(id: &Value, code: i32, why: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": why}})
}

fn initialize(params: &Value) -> Value {
    let wanted = params["protocolVersion"].as_str();
    let version = wanted.filter(|wanted| VERSIONS.contains(wanted));
    json!({
        "protocolVersion": version.unwrap_or(LATEST_VERSION),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "dryturn", "version": env!("CARGO_PKG_VERSION")},
    })
}

fn list_tools(shared: &Shared) -> Value {
    let tools = shared.agent.gate().tools().map(|tool| {
        let spec = tool.spec();
        json!({
            "name": spec.name,
            "description": spec.description,
            "inputSchema": spec.object_schema(),
        })
    });
    json!({"tools": tools.collect::<Vec<_>>()})
}

async fn call_tool(shared: &Shared, caller: &Caller, params: &Value) -> Result<Value, Killed> {
    let tool = params["name"].as_str().unwrap_or_default();
    let arguments = match &params["arguments"] {
        Value::Null => Arguments::Object(json!({})),
        given => Arguments::parse(&given.to_string()),
    };
    let key = params["_meta"]["idempotency_key"].as_str();
    let response = tools::call(shared, caller, tool, arguments, key).await?;
    let mut result = json!({
        "content": [{"type": "text", "text": json_text(&response.content)}],
        "isError": response.is_error(),
    });
    if response.content.is_object() {
        result["structuredContent"] = response.content;
    }
    Ok(result)
}
