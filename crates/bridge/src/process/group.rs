//! A process, with all that it starts.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
#[cfg(unix)]
use rustix::process::Signal;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

#[cfg(target_os = "linux")]
use super::Forked;
#[cfg(unix)]
use super::watchdog::{self, Watched};

/// How long to go on reading once the first process has exited, when another holds the pipes.
const LINGER: Duration = Duration::from_millis(250);

/// A process and all that it started, which are killed when this is dropped or this process ends.
pub struct Group {
    first: First,
    #[cfg(unix)]
    _watched: Option<Watched>,
}

enum First {
    Spawned(Box<dyn ChildWrapper>),
    #[cfg(target_os = "linux")]
    Forked {
        first: Forked,
        /// The server must live to give the exit status.
        _server: std::sync::Arc<Group>,
    },
}

/// The pipes to a group's first process.
pub(crate) struct Pipes {
    pub(crate) stdin: ChildStdin,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}

/// The pipes that a spawned process was given. It has one for stdin only if its command asks for it.
pub(crate) struct SpawnedPipes {
    stdin: Option<ChildStdin>,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}

impl Group {
    pub(crate) fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        command.stdin(Stdio::piped());
        let (group, spawned) = Self::spawn_with_own_stdin(command)?;
        let pipes = Pipes {
            stdin: spawned.stdin.ok_or(io::ErrorKind::BrokenPipe)?,
            stdout: spawned.stdout,
            stderr: spawned.stderr,
        };
        Ok((group, pipes))
    }

    /// Like [`spawn`](Self::spawn), with whatever stdin `command` has.
    pub(crate) fn spawn_with_own_stdin(mut command: Command) -> io::Result<(Self, SpawnedPipes)> {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        watchdog::mark(&mut command);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut first = command.spawn()?;
        let stdin = first.stdin().take();
        let stdout = first.stdout().take();
        let stderr = first.stderr().take();
        let group = Self {
            #[cfg(unix)]
            _watched: first.id().map(Watched::new),
            first: First::Spawned(first),
        };
        let pipes = SpawnedPipes {
            stdin,
            stdout: stdout.ok_or(io::ErrorKind::BrokenPipe)?,
            stderr: stderr.ok_or(io::ErrorKind::BrokenPipe)?,
        };
        Ok((group, pipes))
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn forked(first: Forked, server: std::sync::Arc<Self>, watched: Watched) -> Self {
        Self {
            first: First::Forked {
                first,
                _server: server,
            },
            _watched: Some(watched),
        }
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
        match &mut self.first {
            First::Spawned(first) => first.wait().await,
            #[cfg(target_os = "linux")]
            First::Forked { first, .. } => first.wait().await,
        }
    }

    /// Waits for every process in the group to exit.
    pub(crate) async fn wait_for_all(&mut self) {
        let _ = self.wait().await;
        // The others are not our children. A harmless signal shows whether any is left.
        #[cfg(unix)]
        while self.signal(Signal::CONT).is_ok() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    #[cfg(unix)]
    fn signal(&self, signal: Signal) -> io::Result<()> {
        match &self.first {
            First::Spawned(first) => first.signal(signal.as_raw()),
            #[cfg(target_os = "linux")]
            First::Forked { first, .. } => first.signal(signal),
        }
    }

    /// Kills them all.
    pub fn kill(&mut self) {
        // It fails when they have all exited, which is the usual case.
        let _ = match &mut self.first {
            First::Spawned(first) => first.start_kill(),
            #[cfg(target_os = "linux")]
            First::Forked { first, .. } => first.signal(Signal::KILL),
        };
    }

    /// The id of the process group.
    #[cfg(target_os = "linux")]
    pub(crate) fn id(&self) -> Option<u32> {
        self._watched.as_ref().map(Watched::group)
    }

    /// Asks them all to end. Where there are no signals, it kills them.
    pub(crate) fn terminate(&mut self) {
        #[cfg(unix)]
        let _ = self.signal(Signal::TERM);
        #[cfg(not(unix))]
        self.kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}
