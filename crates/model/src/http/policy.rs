//! The retry policy of a real model, for faults that a test injects.

use std::time::Duration;

use dryturn_messages::ModelFault;
use dryturn_messages::wire::WireError;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;

use super::ModelConfig;
use super::retry::{DEFAULT_READ_TIMEOUT, DEFAULT_RETRIES, Fault};

/// How an [`HttpModel`](super::HttpModel) with some settings meets a fault.
#[derive(Clone, Copy, Debug)]
pub struct RetryPolicy {
    retries: u32,
    timeout: Duration,
}

impl RetryPolicy {
    /// The policy of the model that `config` describes.
    pub fn of(config: &ModelConfig) -> Self {
        Self {
            retries: config.retries.unwrap_or(DEFAULT_RETRIES),
            timeout: config.timeout.unwrap_or(DEFAULT_READ_TIMEOUT),
        }
    }

    /// How long it waits for one response.
    pub fn timeout(self) -> Duration {
        self.timeout
    }

    /// How long it waits to try again after `fault` and this many earlier retries, or `None` if it
    /// gives up. The wait has no random part, so that a run can be repeated.
    pub fn pause_after(self, fault: ModelFault, retries: u32) -> Option<Duration> {
        let fault = as_if_real(fault);
        let pause = fault.longest_pause(retries);
        let gives_up = fault.why_give_up(pause, retries, self.retries).is_some();
        (!gives_up).then_some(pause)
    }
}

fn as_if_real(fault: ModelFault) -> Fault {
    match fault {
        ModelFault::Status(status) => {
            let status = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST);
            Fault::of_status(status, &HeaderMap::new(), "")
        }
        ModelFault::Disconnect | ModelFault::Timeout => Fault::of_connection(fault.to_string()),
        _ => Fault::in_body(WireError::new(fault.to_string())),
    }
}
