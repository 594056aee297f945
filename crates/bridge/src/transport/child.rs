//! An agent, whichever way it is reached.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::function::{self, Function};
use super::http::{Launch, Service};
use super::{FromProgram, Program, Protocol, StderrLog, ToProgram, stdio};
use crate::findings::Fault;
use crate::reporter::Reporter;

/// An agent, and how it is reached.
pub(crate) enum Transport {
    Stdio(Program),
    Http(Service),
    InProcess { function: Function, dir: PathBuf },
}

impl Transport {
    pub(crate) fn takes_several_turns(&self) -> bool {
        match self {
            Self::Stdio(program) => program.protocol != Protocol::Text,
            Self::Http(_) | Self::InProcess { .. } => true,
        }
    }

    /// How long it must be quiet before it is ended, if it does not end by itself.
    pub(crate) fn settle(&self) -> Option<Duration> {
        match self {
            Self::Stdio(_) => None,
            Self::Http(service) => service.time_to_settle(),
            Self::InProcess { function, .. } => function.time_to_settle(),
        }
    }

    /// Starts the agent, pointed at the endpoints under `url`.
    pub(crate) async fn start(
        &self,
        url: &str,
        recovering: bool,
        stderr: StderrLog,
        reporter: Arc<dyn Reporter>,
    ) -> io::Result<Child> {
        Ok(match self {
            Self::Stdio(program) => Child::Stdio(Box::new(
                stdio::Child::start(program, url, recovering, stderr).await?,
            )),
            Self::Http(service) => {
                Child::Http(Box::new(Launch::start(service, url, recovering, stderr)?))
            }
            Self::InProcess { function, dir } => {
                let launch = function::Launch::start(function, dir, url, recovering, reporter)?;
                Child::InProcess(Box::new(launch))
            }
        })
    }
}

/// One launch of an agent. What was started for it is killed when this is dropped.
pub(crate) enum Child {
    Stdio(Box<stdio::Child>),
    Http(Box<Launch>),
    InProcess(Box<function::Launch>),
}

impl Child {
    pub(crate) fn send(&mut self, message: &ToProgram<'_>) {
        match (self, message) {
            (Self::Stdio(child), _) => child.send(message),
            (Self::InProcess(launch), _) => launch.send(message),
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
            Self::InProcess(launch) => launch.receive().await,
        }
    }

    /// Stops a service that has left its turn unanswered, and adds to `why` what that shows.
    pub(crate) async fn stop_after(&mut self, why: String) -> String {
        match self {
            Self::Stdio(_) | Self::InProcess(_) => why,
            Self::Http(launch) => launch.stop_after(why).await,
        }
    }

    /// Tells it that the conversation is over, and waits for all its processes or tasks to end.
    pub(crate) async fn let_end(&mut self) {
        match self {
            Self::Stdio(child) => child.let_end().await,
            Self::Http(launch) => launch.terminate().await,
            Self::InProcess(launch) => launch.let_end().await,
        }
    }

    /// The fault of an agent that has not ended in time, if it is known to have work left.
    pub(crate) fn unfinished(&mut self) -> Option<Fault> {
        match self {
            Self::Stdio(child) if !child.pending.is_empty() => Some(Fault::Unfinished {
                work: child.pending.clone(),
            }),
            Self::Stdio(_) | Self::Http(_) => None,
            Self::InProcess(launch) => match launch.tasks_left() {
                0 => None,
                count => Some(Fault::TasksLeft(count)),
            },
        }
    }

    /// Kills its process group or drops its tasks, and waits until it has stopped.
    pub(crate) async fn kill(self) {
        match self {
            Self::Stdio(child) => child.kill().await,
            Self::Http(launch) => launch.kill().await,
            Self::InProcess(launch) => launch.kill().await,
        }
    }
}
