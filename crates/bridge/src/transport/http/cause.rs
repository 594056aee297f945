//! Saying why a request failed.

use std::error::Error;

/// The first cause of `error`, which says the most and has no URL.
pub(super) fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut first: &dyn Error = &error;
    while let Some(cause) = first.source() {
        first = cause;
    }
    first.to_string()
}
