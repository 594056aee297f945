//! Saying why an HTTP request failed.

use std::error::Error;

/// The first cause of `error`, which says the most. The error's own words would show the URL.
pub(crate) fn root_cause(error: &reqwest::Error) -> String {
    match std::iter::successors(error.source(), |&cause| cause.source()).last() {
        Some(cause) => cause.to_string(),
        None => "the request failed".to_owned(),
    }
}
