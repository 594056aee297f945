//! The tools as an outside API, for a vendor's own SDK.

use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use dryturn_messages::json_text;
use dryturn_text::{brief, did_you_mean};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::caller::Caller;
use super::response::{dropped_connection, json_response, never_sent};
use super::sent::Sent;
use super::state::Shared;
use super::tool_response::{Outcome, ToolResponse};
use super::tools;
use crate::findings::Breach;
use crate::launches::Killed;
use crate::routes::{RoutedRequest, suggest};

/// The `error.type` of a request that is itself at fault.
const INVALID: &str = "invalid_request_error";

/// What follows `DRYTURN_TOOLS_URL` in the path of a request to the endpoints, if it is under that.
pub(super) fn under_tools_url(path: &str) -> Option<&str> {
    match path {
        "tools" => Some(""),
        _ => path.strip_prefix("tools/"),
    }
}

/// Whether a request for `path` calls a tool by its name. That may be one which a model made up.
pub(super) fn calls_by_name(shared: &Shared, sent: &Sent, path: &str) -> bool {
    if sent.method != Method::POST || shared.routes.find("POST", path).is_some() {
        return false;
    }
    let tool = percent_decode_str(path).decode_utf8_lossy();
    shared.agent.find_tool(&tool).is_ok() || shared.recorder().was_asked_for(&tool)
}

/// Runs the tool whose route `path` fits. A request that cannot be served fails the run.
pub(super) async fn answer(
    shared: &Shared,
    caller: &Caller,
    sent: &Sent,
    path: &str,
) -> Result<Response, Killed> {
    let Some(fit) = shared.routes.find(sent.method.as_str(), path) else {
        return Ok(refuse_unrouted(shared, &sent.method, path));
    };
    let tool = fit.tool;
    let request = RoutedRequest {
        path_values: fit.path_values,
        query: &sent.query,
        content_type: sent.header("content-type"),
        body: &sent.body,
    };
    let described = shared.agent.find_tool(tool);
    let arguments = match described.and_then(|it| request.arguments(&it.spec().parameters)) {
        Ok(arguments) => arguments,
        Err(why) => {
            note_unreadable(shared, tool, &why);
            return Ok(error(StatusCode::BAD_REQUEST, INVALID, &why));
        }
    };
    // Vendors ignore a key on a read, which must show what has changed since the last.
    let key = match sent.method {
        Method::GET => None,
        _ => sent.header("idempotency-key"),
    };
    let response = tools::call(shared, caller, tool, arguments, key).await?;
    Ok(http_response(&response))
}

/// Fails the run, since the real API might have acted on the request.
pub(super) fn note_unreadable(shared: &Shared, target: &str, why: &str) {
    shared.recorder().note_breach(Breach {
        expected: "each request under DRYTURN_TOOLS_URL to be readable",
        happened: format!("one to {target} was refused: {why}"),
    });
}

/// Fails the run if a request that is not under `DRYTURN_TOOLS_URL` was meant for a route. Some
/// clients keep only the host of a base URL, or drop the last part of its path.
pub(super) fn note_if_misdirected(shared: &Shared, method: &Method, path: &str) {
    if let Some(fit) = shared.routes.find(method.as_str(), path) {
        shared.recorder().note_breach(Breach {
            expected: "each request for a route to be under DRYTURN_TOOLS_URL",
            happened: format!(
                "one for {} lacked that URL's path; have the client add its own path to the \
                 whole URL, which may need a `/` at its end",
                fit.tool
            ),
        });
    }
}

fn refuse_unrouted(shared: &Shared, method: &Method, path: &str) -> Response {
    let route = brief(suggest(method.as_str(), path));
    let names = shared
        .agent
        .gate()
        .tools()
        .map(|it| it.spec().name.as_str());
    let hint = did_you_mean(path, names);
    let why = format!("one fits neither; add a tool with `route: {route}`{hint}");
    let message = format!("no route fits this request; add a tool with `route: {route}`");
    shared.recorder().note_breach(Breach {
        expected: "each request under DRYTURN_TOOLS_URL to fit a route or a tool",
        happened: why,
    });
    error(StatusCode::NOT_FOUND, INVALID, &message)
}

/// SDKs retry a 5xx by themselves, so a tool's own failure, which is final, is a 400.
fn http_response(response: &ToolResponse) -> Response {
    let (status, kind) = match response.outcome {
        Outcome::Ran => return json_response(StatusCode::OK, &response.content),
        Outcome::NoSuchTool => (StatusCode::NOT_FOUND, INVALID),
        Outcome::InvalidArguments | Outcome::Failed => (StatusCode::BAD_REQUEST, INVALID),
        Outcome::Forbidden => (StatusCode::FORBIDDEN, "permission_error"),
        Outcome::MisusedKey => (StatusCode::BAD_REQUEST, "idempotency_error"),
        Outcome::InDoubt => (StatusCode::GATEWAY_TIMEOUT, "api_error"),
        Outcome::Unavailable => {
            let body = error_body("api_error", &json_text(&response.content));
            return json_response(StatusCode::SERVICE_UNAVAILABLE, &body);
        }
        Outcome::ResultLost => return dropped_connection(),
        Outcome::Hung => return never_sent(),
    };
    error(status, kind, &json_text(&response.content))
}

/// An error with its words in both of the places where SDKs look.
fn error_body(kind: &str, message: &str) -> Value {
    json!({"error": {"type": kind, "message": message}, "message": message})
}

/// An error with the headers that stop retries.
pub(super) fn error(status: StatusCode, kind: &str, message: &str) -> Response {
    let body = error_body(kind, message);
    let headers = [
        ("stripe-should-retry", "false"),
        ("x-should-retry", "false"),
    ];
    (headers, json_response(status, &body)).into_response()
}

pub(super) fn not_running() -> Response {
    let why = "routes are served only while the agent runs";
    error(StatusCode::SERVICE_UNAVAILABLE, "api_error", why)
}
