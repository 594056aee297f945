//! Injected faults, as each provider would send the real one.

use serde_json::{Value, json};

use super::{Api, Incoming, RawResponse};
use crate::ModelFault;

const REQUEST_ID: &str = "req_dryturn_fault";

/// JSON that stops before its end.
const GARBAGE: &str = r#"{"id": "garbage injected by dryturn"#;

impl Incoming {
    /// The response that gives `fault`, or `None` if the connection is dropped without one.
    pub fn respond_with_fault(&self, fault: ModelFault) -> Option<RawResponse> {
        match fault {
            // A provider refuses a request before it begins a stream, so this is the same for both.
            ModelFault::Status(status) => Some(error_response(self.api, status)),
            ModelFault::Garbage => Some(self.garbage()),
            ModelFault::Disconnect | ModelFault::Timeout => None,
        }
    }

    fn garbage(&self) -> RawResponse {
        let body = match self.api {
            _ if !self.streams() => GARBAGE.to_owned(),
            // Anthropic's client skips an event whose name it does not know.
            Api::Messages => format!("event: message_start\ndata: {GARBAGE}\n\n"),
            Api::Chat | Api::Responses | Api::Gemini => format!("data: {GARBAGE}\n\n"),
        };
        RawResponse {
            status: 200,
            headers: vec![header("content-type", self.content_type())],
            body,
        }
    }
}

fn header(name: &str, value: &str) -> (String, String) {
    (name.to_owned(), value.to_owned())
}

fn error_response(api: Api, status: u16) -> RawResponse {
    let message = format!("{} (injected by dryturn)", describe(status));
    let mut headers = vec![header("content-type", "application/json")];
    let body = match api {
        Api::Chat | Api::Responses => {
            headers.push(header("x-request-id", REQUEST_ID));
            headers.extend(retry_hints(status));
            openai_error(status, &message)
        }
        Api::Messages => {
            headers.push(header("request-id", REQUEST_ID));
            headers.extend(retry_hints(status));
            anthropic_error(status, &message)
        }
        Api::Gemini => google_error(status, &message),
    };
    RawResponse {
        status,
        headers,
        body: body.to_string(),
    }
}

/// The shortest wait that OpenAI's and Anthropic's clients obey. They take 0 for no hint at all.
/// A hint does not decide whether they retry.
fn retry_hints(status: u16) -> Vec<(String, String)> {
    let mut hints = vec![header("retry-after-ms", "1")];
    if status == 429 {
        // Retry loops that teams write themselves read this one.
        hints.push(header("retry-after", "0"));
    }
    hints
}

fn describe(status: u16) -> &'static str {
    match status {
        401 => "The API key is not valid",
        402 => "The account has no credit left",
        403 => "The API key may not use this model",
        404 => "The model was not found",
        408 | 504 => "The request timed out",
        413 => "The request is too large",
        429 => "Rate limit reached",
        503 | 529 => "Overloaded",
        500.. => "The server had an error",
        _ => "The request was refused",
    }
}

fn openai_error(status: u16, message: &str) -> Value {
    let (kind, code) = match status {
        401 => ("invalid_request_error", Some("invalid_api_key")),
        404 => ("invalid_request_error", Some("model_not_found")),
        429 => ("requests", Some("rate_limit_exceeded")),
        500.. => ("server_error", None),
        _ => ("invalid_request_error", None),
    };
    json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
}

fn anthropic_error(status: u16, message: &str) -> Value {
    let kind = match status {
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        504 => "timeout_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    json!({"type": "error", "error": {"type": kind, "message": message}, "request_id": REQUEST_ID})
}

fn google_error(status: u16, message: &str) -> Value {
    let name = match status {
        400 => "INVALID_ARGUMENT",
        401 => "UNAUTHENTICATED",
        403 => "PERMISSION_DENIED",
        404 => "NOT_FOUND",
        409 => "ABORTED",
        429 => "RESOURCE_EXHAUSTED",
        499 => "CANCELLED",
        500 => "INTERNAL",
        501 => "UNIMPLEMENTED",
        502 | 503 | 529 => "UNAVAILABLE",
        408 | 504 => "DEADLINE_EXCEEDED",
        _ => "UNKNOWN",
    };
    let mut error = json!({"code": status, "message": message, "status": name});
    if status == 429 {
        let kind = "type.googleapis.com/google.rpc.RetryInfo";
        error["details"] = json!([{"@type": kind, "retryDelay": "0.001s"}]);
    }
    json!({"error": error})
}
