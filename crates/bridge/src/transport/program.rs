//! How to start the program.

use std::io;
use std::sync::Arc;

use tokio::process::Command;

use super::variables::{endpoint_urls, set_variables};
use super::{Protocol, PythonHost};
use crate::process::{Group, Pipes};

type MakeCommand = dyn Fn(&[(&str, &str)]) -> io::Result<Command> + Send + Sync;

/// An agent's program. Of this process's credentials it gets only those that its command sets.
///
/// ```
/// use dryturn_agent::Agent;
/// use dryturn_bridge::{Bridge, Program, Protocol};
/// use dryturn_hitl::Driver;
/// use dryturn_ledger::Ledger;
///
/// const ASKS: &str = r#"read input
///     echo '{"type": "review", "name": "refund", "arguments": {"pence": 42}}'
///     read decision"#;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let program = Program::new(|| {
///     let mut shell = tokio::process::Command::new("sh");
///     shell.args(["-c", ASKS]);
///     Ok(shell)
/// });
/// let bridge = Bridge::new(Agent::new(), Ledger::in_memory()?);
/// let session = bridge.open(program.protocol(Protocol::Jsonl)).await?;
///
/// let pause = Driver::new(session).send("Refund me.").await?;
/// assert_eq!(pause.assert_review("refund").arguments["pence"], 42);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Program {
    command: Arc<MakeCommand>,
    pub(crate) protocol: Protocol,
    forked_by: Option<Arc<PythonHost>>,
}

impl Program {
    /// The program that `command` starts. It is called again after each crash.
    pub fn new(command: impl Fn() -> io::Result<Command> + Send + Sync + 'static) -> Self {
        Self::from_endpoints(move |_| command())
    }

    /// Like [`new`](Self::new), and `command` is told the value of each of
    /// [`ENDPOINT_VARIABLES`](crate::ENDPOINT_VARIABLES).
    pub fn from_endpoints(
        command: impl Fn(&[(&str, &str)]) -> io::Result<Command> + Send + Sync + 'static,
    ) -> Self {
        Self {
            command: Arc::new(command),
            protocol: Protocol::default(),
            forked_by: None,
        }
    }

    /// Sets what it speaks on stdin and stdout.
    pub fn protocol(self, protocol: Protocol) -> Self {
        Self { protocol, ..self }
    }

    /// Has `host` fork it from an interpreter that has loaded its libraries, where that is safe. Its
    /// command must end in `-m dryturn MODULE:NAME`.
    pub fn warm(self, host: Arc<PythonHost>) -> Self {
        Self {
            forked_by: Some(host),
            ..self
        }
    }

    /// Starts it, pointed at the endpoints under `url`.
    pub(super) async fn start(&self, url: &str, recovering: bool) -> io::Result<(Group, Pipes)> {
        let command = self.command(url, recovering)?;
        if let Some(host) = &self.forked_by
            && let Some(forked) = host.fork(&command, url).await
        {
            return Ok(forked);
        }
        spawn(command)
    }

    /// The command, with its SDKs pointed at the endpoints under `url`.
    fn command(&self, url: &str, recovering: bool) -> io::Result<Command> {
        let urls = endpoint_urls(url);
        let endpoints = urls.each_ref().map(|(name, url)| (*name, url.as_str()));
        let mut command = (self.command)(&endpoints)?;
        set_variables(&mut command, &endpoints, recovering);
        Ok(command)
    }
}

/// Starts an agent's `command`. An error names its program.
pub(super) fn spawn(command: Command) -> io::Result<(Group, Pipes)> {
    let name = command.as_std().get_program().to_owned();
    Group::spawn(command)
        .map_err(|cause| io::Error::new(cause.kind(), format!("{}: {cause}", name.display())))
}

/// Whether a program chose to end with this error. The higher codes are a shell's, for a program
/// that could not be run or was killed.
pub(super) fn is_own_error(status: std::process::ExitStatus) -> bool {
    matches!(status.code(), Some(1..=125))
}
