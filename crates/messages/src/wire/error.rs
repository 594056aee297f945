//! Responses that hold no reply.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use crate::json_text;

const THROTTLED: &[&str] = &[
    "429",
    "rate_limit_error",
    "rate_limit_exceeded",
    "overloaded_error",
];
const SERVER_FAULT: &[&str] = &[
    "api_error",
    "server_error",
    "timeout_error",
    "500",
    "502",
    "503",
    "504",
];
const OUT_OF_CREDIT: &[&str] = &["insufficient_quota", "billing_error"];

/// A response that holds no reply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WireError {
    /// What the provider said, or what is wrong with the response.
    pub message: String,
    /// The provider's names and numbers for the error, such as `overloaded_error`.
    pub codes: Vec<String>,
    /// How long the error itself asks its client to wait, as Google's do.
    pub retry_after: Option<Duration>,
}

impl WireError {
    /// The code of a stream that ended before its reply did.
    pub const CUT_SHORT: &str = "cut_short";

    /// An error with no code.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            codes: Vec::new(),
            retry_after: None,
        }
    }

    pub(super) fn cut_short(message: &str) -> Self {
        Self {
            message: message.to_owned(),
            codes: vec![Self::CUT_SHORT.to_owned()],
            retry_after: None,
        }
    }

    pub(super) fn unreadable(cause: impl fmt::Display) -> Self {
        Self::new(format!("the response cannot be read: {cause}"))
    }

    /// The error that a body or an event reports, if it reports one.
    pub fn reported(body: &Value) -> Option<Self> {
        let error = find_error(body)?;
        let message = error.get("message").unwrap_or(error);
        let codes = [&error["type"], &error["code"], &error["status_code"]]
            .into_iter()
            .filter(|code| !code.is_null())
            .map(|code| json_text(code).into_owned())
            .collect();
        Some(Self {
            message: json_text(message).into_owned(),
            codes,
            retry_after: retry_delay(error),
        })
    }

    /// Whether the provider is asking its clients to slow down.
    pub fn is_throttled(&self) -> bool {
        self.has_code(THROTTLED)
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        self.is_throttled() || self.has_code(SERVER_FAULT) || self.has_code(&[Self::CUT_SHORT])
    }

    /// Whether the account has no money left.
    pub fn is_out_of_credit(&self) -> bool {
        self.has_code(OUT_OF_CREDIT)
    }

    fn has_code(&self, wanted: &[&str]) -> bool {
        self.codes
            .iter()
            .any(|code| wanted.contains(&code.as_str()))
    }
}

/// The delay among the details of one of Google's errors, which is written like `48s`.
fn retry_delay(error: &Value) -> Option<Duration> {
    let mut details = error["details"].as_array()?.iter();
    let delay = details.find_map(|detail| detail["retryDelay"].as_str())?;
    let seconds = delay.strip_suffix('s')?.parse().ok()?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// Servers and proxies put an error in any of these places, whichever API they speak.
fn find_error(body: &Value) -> Option<&Value> {
    let places = [
        &body["error"],
        &body["response"]["error"],
        &body["choices"][0]["error"],
        &body[0]["error"],
    ];
    if let Some(error) = places.into_iter().find(|error| !error.is_null()) {
        return Some(error);
    }
    let is_error = body["type"] == "error" || body["object"] == "error";
    is_error.then_some(body)
}

impl fmt::Display for WireError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for WireError {}
