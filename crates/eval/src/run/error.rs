//! Why a run broke off.

use dryturn_hitl::{DriveError, SessionError, Stopped};
use dryturn_results::{Failure, LoadError, Place};

use crate::scenario::FixtureError;
use crate::user::UserError;

/// Something that ended a run before its checks could be tried.
#[derive(Debug, thiserror::Error)]
pub(super) enum RunError {
    #[error("the fixture `{name}` failed: {cause}")]
    Fixture {
        place: Place,
        name: String,
        cause: Box<FixtureError>,
    },
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error(transparent)]
    Conversation(#[from] DriveError),
    /// An outage says nothing about the agent, even where `turn_failed` is expected.
    #[error("the model gave no reply: {0}")]
    Model(String),
    /// A budget that could not take effect, which no check may expect.
    #[error("{0}")]
    UnknownUsage(String),
    #[error(transparent)]
    User(#[from] UserError),
    #[error("{}", .0.cause)]
    UnknownTool(LoadError),
    /// An MCP server gave no tools, or ones that the scenario does not fit.
    #[cfg(feature = "mcp")]
    #[error("{}", .0.cause)]
    Server(LoadError),
    #[error("the run broke: it panicked: {0}")]
    Panicked(String),
    #[error("the run timed out after {0}")]
    TimedOut(humantime::FormattedDuration),
}

impl From<Stopped> for RunError {
    fn from(stopped: Stopped) -> Self {
        match stopped {
            Stopped::Panicked(message) => Self::Panicked(message),
            Stopped::TimedOut(limit) => Self::TimedOut(humantime::format_duration(limit)),
        }
    }
}

impl RunError {
    /// It as a failure of the scenario that is written at `scenario`.
    pub(super) fn failure(&self, scenario: &Place) -> Failure {
        let place = match self {
            Self::Fixture { place, .. } | Self::UnknownTool(LoadError { place, .. }) => place,
            #[cfg(feature = "mcp")]
            Self::Server(LoadError { place, .. }) => place,
            _ => scenario,
        };
        Failure::error(place, self)
    }
}
