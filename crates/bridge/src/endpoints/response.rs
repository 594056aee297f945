//! The responses that the endpoints share.

use axum::body::Body;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use dryturn_messages::wire::RawResponse;
use serde_json::{Value, json};

pub(super) fn json_response(status: StatusCode, body: &Value) -> Response {
    let headers = [(header::CONTENT_TYPE, "application/json")];
    (status, headers, body.to_string()).into_response()
}

/// `body`, with the status and the headers of a provider's response.
pub(super) fn with_head(head: &RawResponse, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = StatusCode::from_u16(head.status).unwrap_or(StatusCode::BAD_GATEWAY);
    for (name, value) in &head.headers {
        if let Ok(name) = HeaderName::try_from(name)
            && let Ok(value) = HeaderValue::try_from(value)
        {
            response.headers_mut().append(name, value);
        }
    }
    response
}

/// Marks a response for which the caller is left to wait.
#[derive(Clone)]
pub(super) struct NeverSent;

/// Leaves the caller waiting until it hangs up. The request no longer counts as being served.
pub(super) fn never_sent() -> Response {
    let mut response = Response::default();
    response.extensions_mut().insert(NeverSent);
    response
}

/// No response at all. A body that fails at once makes the server close the connection before it has
/// sent the head.
pub(super) fn dropped_connection() -> Response {
    let failure = std::io::Error::other("the connection is dropped on purpose");
    let body = futures_util::stream::iter([Err::<String, _>(failure)]);
    Response::new(Body::from_stream(body))
}

pub(super) fn panicked() -> Response {
    error_response(StatusCode::INTERNAL_SERVER_ERROR, "the endpoint panicked")
}

/// An error in a shape that the OpenAI and Anthropic SDKs both read, and do not retry.
pub(super) fn error_response(status: StatusCode, why: &str) -> Response {
    let body = json!({"type": "error", "error": {"type": "invalid_request_error", "message": why}});
    ([("x-should-retry", "false")], json_response(status, &body)).into_response()
}
