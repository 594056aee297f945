//! The responses that the endpoints share.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

pub(super) fn json_response(status: StatusCode, body: &Value) -> Response {
    let headers = [(header::CONTENT_TYPE, "application/json")];
    (status, headers, body.to_string()).into_response()
}

/// An error in a shape that the OpenAI and Anthropic SDKs both read, and do not retry.
pub(super) fn error_response(status: StatusCode, why: &str) -> Response {
    let body = json!({"type": "error", "error": {"type": "invalid_request_error", "message": why}});
    ([("x-should-retry", "false")], json_response(status, &body)).into_response()
}
