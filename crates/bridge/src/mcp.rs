//! The tools over MCP's Streamable HTTP, without sessions or streams.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use dryturn_messages::{Arguments, json_text, parse_json};
use serde_json::{Value, json};

use crate::bridge::{Dead, Shared, served};
use crate::desk;
use crate::server::reply;

/// The revisions in which tools work as they do here, oldest first.
const VERSIONS: [&str; 3] = ["2025-03-26", "2025-06-18", "2025-11-25"];

pub(crate) async fn answer(shared: &Shared, life: usize, body: &str) -> Result<Response, Dead> {
    let error = |status, id: &Value, code: i32, why: &str| {
        Ok(reply(
            status,
            &json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": why}}),
        ))
    };
    let Ok(request @ Value::Object(_)) = parse_json(body) else {
        return error(
            StatusCode::BAD_REQUEST,
            &Value::Null,
            -32700,
            "expected one JSON-RPC message",
        );
    };
    let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else {
        return Ok(StatusCode::ACCEPTED.into_response());
    };
    let params = &request["params"];
    let result = match method {
        "initialize" => json!({
            "protocolVersion": VERSIONS.into_iter().find(|known| params["protocolVersion"] == *known).or(VERSIONS.last().copied()),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "dryturn", "version": env!("CARGO_PKG_VERSION")},
        }),
        "ping" => json!({}),
        "tools/list" => json!({"tools": list(shared)}),
        "tools/call" => {
            let arguments = params
                .get("arguments")
                .filter(|given| !given.is_null())
                .map(Value::to_string);
            let (tool, key) = (
                params["name"].as_str().unwrap_or_default(),
                params["_meta"]["idempotency_key"].as_str(),
            );
            let served = desk::call(
                shared,
                life,
                tool,
                Arguments::parse(&arguments.unwrap_or_default()),
                key.map(str::to_owned),
            )
            .await?;
            let (Ok(said) | Err((_, said))) = &served;
            let mut result = json!({"content": [{"type": "text", "text": json_text(said)}], "isError": served.is_err()});
            if said.is_object() {
                result["structuredContent"] = said.clone();
            }
            result
        }
        _ => return error(StatusCode::OK, id, -32601, "there is no such method"),
    };
    Ok(reply(
        StatusCode::OK,
        &json!({"jsonrpc": "2.0", "id": id, "result": result}),
    ))
}

fn list(shared: &Shared) -> Vec<Value> {
    served(&shared.bridge.agent)
        .map(|tool| tool.spec())
        .map(|spec| json!({"name": spec.name, "description": spec.description, "inputSchema": spec.object_schema()}))
        .collect()
}
