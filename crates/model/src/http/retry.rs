//! When to try again, and how long everyone must wait first.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use dryturn_messages::wire::WireError;
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};
use tokio::time::Instant;

/// A server that asks for a longer wait than this is not tried again.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// One attempt that failed.
pub(super) struct Fault {
    pub(super) message: String,
    pub(super) transient: bool,
    /// How long the server asked us to wait.
    pub(super) hint: Option<Duration>,
    /// Whether the server is asking every client to slow down.
    pub(super) throttled: bool,
}

impl Fault {
    pub(super) fn new(message: impl Into<String>, transient: bool) -> Self {
        Self {
            message: message.into(),
            transient,
            hint: None,
            throttled: false,
        }
    }

    /// An error inside a response that began well.
    pub(super) fn in_body(error: WireError) -> Self {
        let is = |codes: &[&str]| {
            error
                .codes
                .iter()
                .any(|code| codes.contains(&code.as_str()))
        };
        let throttled = is(&[
            "429",
            "rate_limit_error",
            "rate_limit_exceeded",
            "overloaded_error",
        ]);
        let transient = throttled
            || is(&[
                WireError::CUT_SHORT,
                "api_error",
                "server_error",
                "timeout_error",
                "500",
                "502",
                "503",
                "504",
            ]);
        Self {
            throttled,
            ..Self::new(error.message, transient)
        }
    }

    pub(super) fn of_status(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let header = |name| {
            headers
                .get(name)
                .and_then(|value| value.to_str().ok())
                .map(str::trim)
        };
        let reported = serde_json::from_str(body)
            .ok()
            .and_then(|body| WireError::reported(&body));
        let out_of_money = reported.as_ref().is_some_and(|error| {
            error
                .codes
                .iter()
                .any(|code| code == "insufficient_quota" || code == "billing_error")
        });
        let transient = header("x-should-retry")
            .and_then(|said| said.parse().ok())
            .unwrap_or(
                !out_of_money
                    && (status.is_server_error() || [408, 409, 429].contains(&status.as_u16())),
            );
        let seconds = |text: &str, unit: f64| {
            text.parse::<f64>()
                .ok()
                .filter(|count| *count > 0.0)
                .map(|count| Duration::try_from_secs_f64(count * unit).unwrap_or(Duration::MAX))
        };
        let date = |text| {
            httpdate::parse_http_date(text)
                .ok()?
                .duration_since(SystemTime::now())
                .ok()
        };
        let hint = header("retry-after-ms")
            .and_then(|ms| seconds(ms, 1e-3))
            .or_else(|| {
                header("retry-after").and_then(|after| seconds(after, 1.0).or_else(|| date(after)))
            });
        // Keys are removed before the text is cut, or half of one could be left.
        let said: String =
            crate::redact(reported.map_or_else(|| body.trim().to_owned(), |error| error.message))
                .chars()
                .take(500)
                .collect();
        Self {
            message: format!("{status}: {said}"),
            transient,
            hint,
            throttled: [429, 529].contains(&status.as_u16()),
        }
    }

    /// How long to wait after this many earlier retries.
    pub(super) fn pause(&self, retries: u32) -> Duration {
        let backoff = Duration::from_millis(500 << retries.min(4));
        self.hint
            .unwrap_or_else(|| backoff.mul_f64(0.75 + fastrand::f64() / 4.0))
    }
}

/// The moment before which nobody in this process may call an endpoint.
pub(super) struct Throttle(Mutex<Instant>);

impl Throttle {
    pub(super) fn of(base: &Url) -> Arc<Self> {
        static ALL: LazyLock<Mutex<HashMap<Url, Arc<Throttle>>>> = LazyLock::new(Mutex::default);
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.entry(base.clone())
            .or_insert_with(|| Arc::new(Self(Mutex::new(Instant::now()))))
            .clone()
    }

    fn at_least(&self, moment: Instant) -> Instant {
        let mut until = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *until = moment.max(*until);
        *until
    }

    pub(super) fn hold(&self, pause: Duration) {
        self.at_least(Instant::now() + pause);
    }

    pub(super) async fn wait(&self) {
        while let Some(until) =
            Some(self.at_least(Instant::now())).filter(|until| *until > Instant::now())
        {
            tokio::time::sleep_until(until).await;
        }
    }
}
