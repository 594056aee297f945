//! An agent in another process, whichever way it is reached.

use std::io;
use std::time::Duration;

use super::http::{Launch, Service};
use super::{FromProgram, Program, Protocol, StderrLog, ToProgram, stdio};

/// An agent, and how it is reached.
pub(crate) enum Transport {
    Stdio(Program),
    Http(Service),
}

impl Transport {
    pub(crate) fn takes_several_turns(&self) -> bool {
        match self {
            Self::Stdio(program) => program.protocol != Protocol::Text,
            Self::Http(_) => true,
        }
    }

    /// How long it must be quiet before it is asked to end, if it is a service that is started.
    pub(crate) fn settle(&self) -> Option<Duration> {
        match self {
            Self::Stdio(_) => None,
            Self::Http(service) => service.time_to_settle(),
        }
    }

    /// Starts the agent, pointed at the endpoints under `url`.
    pub(crate) async fn start(
        &self,
        url: &str,
        recovering: bool,
        stderr: StderrLog,
    ) -> io::Result<Child> {
        Ok(match self {
            Self::Stdio(program) => Child::Stdio(Box::new(
                stdio::Child::start(program, url, recovering, stderr).await?,
            )),
            Self::Http(service) => {
                Child::Http(Box::new(Launch::start(service, url, recovering, stderr)?))
            }
        })
    }
}

/// One launch of an agent. What was started for it is killed when this is dropped.
pub(crate) enum Child {
    Stdio(Box<stdio::Child>),
    Http(Box<Launch>),
}

impl Child {
    pub(crate) fn send(&mut self, message: &ToProgram<'_>) {
        match (self, message) {
            (Self::Stdio(child), _) => child.send(message),
            (Self::Http(launch), ToProgram::Input { text }) => launch.send(text),
            // A service has no way to pause, so nothing is ever decided for it.
            (Self::Http(_), ToProgram::Decision(_) | ToProgram::Decisions { .. }) => {}
        }
    }

    /// Its next message, or what is wrong with it. This may be dropped and called again.
    pub(crate) async fn receive(&mut self) -> Result<FromProgram, String> {
        match self {
            Self::Stdio(child) => child.receive().await,
            Self::Http(launch) => launch.receive().await,
        }
    }

    /// Stops a service that has left its turn unanswered, and adds to `why` what that shows.
    pub(crate) async fn stop_after(&mut self, why: String) -> String {
        match self {
            Self::Stdio(_) => why,
            Self::Http(launch) => launch.stop_after(why).await,
        }
    }

    /// Tells it that the conversation is over, and waits for all its processes to end.
    pub(crate) async fn let_end(&mut self) {
        match self {
            Self::Stdio(child) => child.let_end().await,
            Self::Http(launch) => launch.terminate().await,
        }
    }

    /// Kills its process group, and waits for it to exit.
    pub(crate) async fn kill(self) {
        match self {
            Self::Stdio(child) => child.kill().await,
            Self::Http(launch) => launch.kill().await,
        }
    }
}
