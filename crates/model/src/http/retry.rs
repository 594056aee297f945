//! When to try again, and how long everyone must wait first.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use dryturn_messages::wire::WireError;
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};
use tokio::time::Instant;

pub(super) const DEFAULT_READ_TIMEOUT: Duration = Duration::from_secs(600);
pub(super) const DEFAULT_RETRIES: u32 = 3;

/// A server that asks for a longer wait than this is not tried again.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// How many characters of an error response are shown.
const MAX_ERROR_CHARS: usize = 500;

/// One attempt that failed.
pub(super) struct Fault {
    pub(super) message: String,
    /// Whether the same request may succeed later.
    transient: bool,
    /// How long the server asked us to wait.
    retry_after: Option<Duration>,
    /// Whether the server is asking every client to slow down.
    throttled: bool,
}

impl Fault {
    pub(super) fn permanent(message: String) -> Self {
        Self {
            message,
            transient: false,
            retry_after: None,
            throttled: false,
        }
    }

    /// A connection that failed, broke or timed out.
    pub(super) fn of_connection(message: String) -> Self {
        Self {
            transient: true,
            ..Self::permanent(message)
        }
    }

    /// An error inside a response that began well.
    pub(super) fn in_body(error: WireError) -> Self {
        Self {
            transient: error.is_transient(),
            throttled: error.is_throttled(),
            retry_after: error.retry_after,
            message: error.message,
        }
    }

    /// A response whose status is not a success.
    pub(super) fn of_status(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let json = serde_json::from_str(body).unwrap_or_default();
        let error = WireError::reported(&json).unwrap_or_else(|| WireError::new(body.trim()));
        let is_transient_status =
            status.is_server_error() || matches!(status.as_u16(), 408 | 409 | 429);
        let transient = match header(headers, "x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            _ => is_transient_status && !error.is_out_of_credit(),
        };
        // Keys are removed before the text is cut, or half of one could be left.
        let redacted = crate::redact(error.message);
        let shown: String = redacted.chars().take(MAX_ERROR_CHARS).collect();
        Self {
            message: format!("{status}: {shown}"),
            transient,
            retry_after: retry_after(headers).or(error.retry_after),
            throttled: matches!(status.as_u16(), 429 | 529),
        }
    }

    /// The most to wait after this many earlier retries. Unless the server says, it doubles from
    /// half a second up to eight.
    pub(super) fn longest_pause(&self, retries: u32) -> Duration {
        let backoff = Duration::from_millis(500) * 2_u32.pow(retries.min(4));
        self.retry_after.unwrap_or(backoff)
    }

    /// The same, less a random part so that clients spread out, unless the server says.
    pub(super) fn pause(&self, retries: u32) -> Duration {
        let longest = self.longest_pause(retries);
        match self.retry_after {
            Some(_) => longest,
            None => longest.mul_f64(0.75 + fastrand::f64() / 4.0),
        }
    }

    /// Whether every other request to the server should wait for `pause` too.
    pub(super) fn holds_others_back(&self, pause: Duration) -> bool {
        self.transient && self.throttled && pause <= LONGEST_WAIT
    }

    /// If there is to be no further attempt, what to add to the message.
    pub(super) fn why_give_up(
        &self,
        pause: Duration,
        retries: u32,
        max_retries: u32,
    ) -> Option<String> {
        if self.transient && pause > LONGEST_WAIT {
            return Some(format!(" (it asks for a wait of over {LONGEST_WAIT:?})"));
        }
        if self.transient && retries < max_retries {
            return None;
        }
        Some(match retries {
            0 => String::new(),
            _ => format!(" (after {} attempts)", retries + 1),
        })
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let value = headers.get(name)?.to_str().ok()?;
    Some(value.trim())
}

/// The wait that a server asks for: in milliseconds, in seconds, or until a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    if let Some(milliseconds) = header(headers, "retry-after-ms")
        && let Some(wait) = parse_wait(milliseconds, 1e-3)
    {
        return Some(wait);
    }
    let text = header(headers, "retry-after")?;
    if let Some(wait) = parse_wait(text, 1.0) {
        return Some(wait);
    }
    let date = httpdate::parse_http_date(text).ok()?;
    date.duration_since(SystemTime::now()).ok()
}

fn parse_wait(text: &str, seconds_per_unit: f64) -> Option<Duration> {
    let count = text.parse::<f64>().ok().filter(|count| *count > 0.0)?;
    Some(Duration::try_from_secs_f64(count * seconds_per_unit).unwrap_or(Duration::MAX))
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

    fn until(&self) -> MutexGuard<'_, Instant> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Holds every request back for at least `pause`.
    pub(super) fn hold(&self, pause: Duration) {
        let mut until = self.until();
        *until = (*until).max(Instant::now() + pause);
    }

    /// Returns once nothing holds requests back. A hold may grow while this waits.
    pub(super) async fn wait(&self) {
        loop {
            let until = *self.until();
            if until <= Instant::now() {
                return;
            }
            tokio::time::sleep_until(until).await;
        }
    }
}
