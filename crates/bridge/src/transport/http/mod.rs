//! An agent that is an HTTP service.

mod answer;
mod launch;
#[cfg(target_os = "linux")]
mod owner;
mod port;
mod process;
mod request;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::process::Command;

pub(crate) use launch::Launch;
pub use request::TurnRequest;

/// The variable that tells a service on which port to listen.
pub const PORT_VARIABLE: &str = "DRYTURN_PORT";

type Prepare = dyn Fn(&[(&str, &str)]) -> io::Result<(Command, TurnRequest)> + Send + Sync;

/// An agent that gets each input in a POST, and answers in the response.
#[derive(Clone)]
#[must_use]
pub struct Service(Kind);

#[derive(Clone)]
enum Kind {
    Started {
        prepare: Arc<Prepare>,
        settle: Duration,
    },
    Running(Box<TurnRequest>),
}

impl Service {
    /// A service that is started for the session, and again after each crash. `prepare` is told the
    /// value of [`PORT_VARIABLE`] and of each of [`ENDPOINT_VARIABLES`](super::ENDPOINT_VARIABLES),
    /// which its command will find in its environment. Its request must go to that port.
    ///
    /// When the session is closed, the service is asked to end only once it has left the endpoints
    /// alone for as long as `settle`, so that what it does after its last reply is seen.
    pub fn started(
        settle: Duration,
        prepare: impl Fn(&[(&str, &str)]) -> io::Result<(Command, TurnRequest)> + Send + Sync + 'static,
    ) -> Self {
        Self(Kind::Started {
            prepare: Arc::new(prepare),
            settle,
        })
    }

    /// A service that is running already. It knows nothing of the endpoints.
    pub fn running(request: TurnRequest) -> Self {
        Self(Kind::Running(Box::new(request)))
    }

    pub(super) fn time_to_settle(&self) -> Option<Duration> {
        match self.0 {
            Kind::Started { settle, .. } => Some(settle),
            Kind::Running(_) => None,
        }
    }
}
