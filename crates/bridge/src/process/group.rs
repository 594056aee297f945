//! A process, with all that it starts.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

#[cfg(unix)]
use super::watchdog::{self, Watched};

/// How long to go on reading once the first process has exited, when another holds the pipes.
const LINGER: Duration = Duration::from_millis(250);

/// A process and all that it started, which are killed when this is dropped or this process ends.
pub struct Group {
    first: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    _watched: Option<Watched>,
}

/// The pipes to a group's first process.
pub(crate) struct Pipes {
    pub(crate) stdin: ChildStdin,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}

impl Group {
    pub(crate) fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        #[cfg(unix)]
        watchdog::mark(&mut command);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let first = command.spawn()?;
        let mut group = Self {
            #[cfg(unix)]
            _watched: first.id().map(Watched::new),
            first,
        };
        let pipes = Pipes {
            stdin: group
                .first
                .stdin()
                .take()
                .ok_or(io::ErrorKind::BrokenPipe)?,
            stdout: group
                .first
                .stdout()
                .take()
                .ok_or(io::ErrorKind::BrokenPipe)?,
            stderr: group
                .first
                .stderr()
                .take()
                .ok_or(io::ErrorKind::BrokenPipe)?,
        };
        Ok((group, pipes))
    }

    /// Awaits `reading`, but gives it up shortly after the first process has exited. A process that
    /// was left in the background could otherwise keep the pipes open for ever.
    pub(crate) async fn read_while_running(
        &mut self,
        reading: impl Future<Output = io::Result<()>>,
    ) -> io::Result<()> {
        let exited = async {
            self.wait().await?;
            tokio::time::sleep(LINGER).await;
            Ok(())
        };
        tokio::select! {
            biased;
            read = reading => read,
            exited = exited => exited,
        }
    }

    /// Waits for the first process to exit.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.first.wait().await
    }

    /// Waits for every process in the group to exit.
    pub(crate) async fn wait_for_all(&mut self) {
        let _ = self.wait().await;
        // The others are not our children. A harmless signal shows whether any is left.
        #[cfg(unix)]
        while self
            .first
            .signal(rustix::process::Signal::CONT.as_raw())
            .is_ok()
        {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    /// Kills them all.
    pub fn kill(&mut self) {
        // It fails when they have all exited, which is the usual case.
        let _ = self.first.start_kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}
