//! The tools over MCP's Streamable HTTP, without sessions or streams.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use dryturn_messages::{Arguments, json_text, parse_json};
use serde_json::{Value, json};

use super::caller::Caller;
use super::response::{json_response, never_sent};
use super::state::Shared;
use super::tool_response::{Outcome, ToolResponse};
use super::tools;
use crate::launches::Killed;

/// The last revision in which a client begins with `initialize`.
const LAST_WITH_HANDSHAKE: &str = "2025-11-25";
/// The revisions with that handshake in which tools work as they do here.
const HANDSHAKE_VERSIONS: [&str; 3] = ["2025-03-26", "2025-06-18", LAST_WITH_HANDSHAKE];
/// The revision that has no handshake. Each request names it, under `VERSION_KEY` in its `_meta`.
const STATELESS_VERSION: &str = "2026-07-28";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

// JSON-RPC's error codes.
const PARSE_ERROR: i32 = -32700;
const METHOD_NOT_FOUND: i32 = -32601;
const UNSUPPORTED_VERSION: i32 = -32022;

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
    let version = params["_meta"][VERSION_KEY].as_str();
    if let Some(requested) = version
        && requested != STATELESS_VERSION
        && !HANDSHAKE_VERSIONS.contains(&requested)
    {
        let mut error = rpc_error(id, UNSUPPORTED_VERSION, "that revision is not supported");
        error["error"]["data"] = json!({"supported": [STATELESS_VERSION], "requested": requested});
        return Ok(json_response(StatusCode::BAD_REQUEST, &error));
    }
    let is_stateless = version == Some(STATELESS_VERSION);
    let mut result = match method {
        "server/discover" => discover(),
        "initialize" => initialize(params),
        "ping" => json!({}),
        "tools/list" => list_tools(shared),
        "tools/call" => {
            let response = call_tool(shared, caller, params).await?;
            if response.outcome == Outcome::Hung {
                return Ok(never_sent());
            }
            call_result(response)
        }
        _ => {
            let error = rpc_error(id, METHOD_NOT_FOUND, "there is no such method");
            let status = if is_stateless {
                StatusCode::NOT_FOUND
            } else {
                StatusCode::OK
            };
            return Ok(json_response(status, &error));
        }
    };
    if is_stateless {
        result["resultType"] = "complete".into();
        if matches!(method, "server/discover" | "tools/list") {
            // Another run has other tools.
            result["cacheScope"] = "private".into();
            result["ttlMs"] = 0.into();
        }
    }
    let response = json!({"jsonrpc": "2.0", "id": id, "result": result});
    Ok(json_response(StatusCode::OK, &response))
}

fn rpc_error(id: &Value, code: i32, why: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": why}})
}

fn initialize(params: &Value) -> Value {
    let wanted = params["protocolVersion"].as_str();
    let version = wanted.filter(|wanted| HANDSHAKE_VERSIONS.contains(wanted));
    json!({
        "protocolVersion": version.unwrap_or(LAST_WITH_HANDSHAKE),
        "capabilities": {"tools": {}},
        "serverInfo": server_info(),
    })
}

fn discover() -> Value {
    json!({
        "supportedVersions": [STATELESS_VERSION],
        "capabilities": {"tools": {}},
        "_meta": {"io.modelcontextprotocol/serverInfo": server_info()},
    })
}

fn server_info() -> Value {
    json!({"name": "dryturn", "version": env!("CARGO_PKG_VERSION")})
}

fn list_tools(shared: &Shared) -> Value {
    let served = shared.agent.gate().tools();
    let listed = served.filter(|tool| !shared.routes.has(&tool.spec().name));
    let tools = listed.map(|tool| {
        let spec = tool.spec();
        let mut listed = json!({
            "name": spec.name,
            "description": spec.description,
            "inputSchema": spec.object_schema(),
        });
        for (key, value) in tool.mcp_fields() {
            listed[key] = value.clone();
        }
        listed
    });
    json!({"tools": tools.collect::<Vec<_>>()})
}

async fn call_tool(
    shared: &Shared,
    caller: &Caller,
    params: &Value,
) -> Result<ToolResponse, Killed> {
    let tool = params["name"].as_str().unwrap_or_default();
    let arguments = match &params["arguments"] {
        Value::Null => Arguments::Object(json!({})),
        given => Arguments::parse(&given.to_string()),
    };
    let key = params["_meta"]["idempotency_key"].as_str();
    tools::call(shared, caller, tool, arguments, key).await
}

fn call_result(response: ToolResponse) -> Value {
    if let Some(original) = response.original {
        return original;
    }
    let mut result = json!({
        "content": [{"type": "text", "text": json_text(&response.content)}],
        "isError": response.is_error(),
    });
    if response.content.is_object() {
        result["structuredContent"] = response.content;
    }
    result
}
