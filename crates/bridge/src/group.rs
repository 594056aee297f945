//! A process, with all that it starts.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

/// A process and all that it started, which are killed when this is dropped.
pub struct Group(Box<dyn ChildWrapper>);

impl Group {
    /// How long to go on reading once the first process has exited, when another holds the pipes.
    pub const LINGER: Duration = Duration::from_millis(250);

    /// Starts `command`, and gives its three pipes.
    pub fn spawn(mut command: Command) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut group = Self(command.spawn()?);
        match (
            group.0.stdin().take(),
            group.0.stdout().take(),
            group.0.stderr().take(),
        ) {
            (Some(input), Some(out), Some(err)) => Ok((group, input, out, err)),
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    /// Waits for the first process to exit.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait().await
    }

    /// Kills them all.
    pub fn kill(&mut self) {
        // It fails when they have all exited, which is the usual case.
        let _ = self.0.start_kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}
