//! The ways in which a test can make a model fail.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The HTTP statuses that report an error.
const ERROR_STATUSES: RangeInclusive<u16> = 400..=599;

/// What a model does in place of a reply, because a test says so. It is never a real outage.
///
/// ```
/// use dryturn_messages::ModelFault;
///
/// assert_eq!("429".parse(), Ok(ModelFault::Status(429)));
/// assert!("200".parse::<ModelFault>().is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModelFault {
    /// It responds with this HTTP status, and the provider's own error for it.
    Status(u16),
    /// It drops the connection without a response.
    Disconnect,
    /// It responds with 200, and a body that is not JSON.
    Garbage,
    /// Its reply was delayed for longer than the client would wait. A script gives the delay, and
    /// not this.
    Timeout,
}

impl ModelFault {
    /// Checks that a script can have it.
    pub fn verify(self) -> Result<(), String> {
        match self {
            Self::Status(status) if !ERROR_STATUSES.contains(&status) => Err(not_a_fault(status)),
            Self::Timeout => Err("for a timeout, give the step a longer `delay`".to_owned()),
            _ => Ok(()),
        }
    }
}

fn not_a_fault(written: impl fmt::Display) -> String {
    format!("`{written}` is not a status from 400 to 599, `disconnect` or `garbage`")
}

/// It reads only those that a script can have.
impl FromStr for ModelFault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let fault = match text {
            "disconnect" => Self::Disconnect,
            "garbage" => Self::Garbage,
            "timeout" => Self::Timeout,
            _ => Self::Status(text.parse().map_err(|_| not_a_fault(text))?),
        };
        fault.verify()?;
        Ok(fault)
    }
}

impl fmt::Display for ModelFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "{status}"),
            Self::Disconnect => f.write_str("disconnect"),
            Self::Garbage => f.write_str("garbage"),
            Self::Timeout => f.write_str("timeout"),
        }
    }
}
