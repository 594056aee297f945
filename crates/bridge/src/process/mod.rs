//! Running other programs, with their output bounded and nothing of theirs left behind.

#[cfg(target_os = "linux")]
mod forked;
mod group;
mod output;
#[cfg(unix)]
mod watchdog;

use std::process::ExitStatus;
use std::{fmt, io};

use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::Command;

#[cfg(target_os = "linux")]
pub(crate) use forked::Forked;
pub use group::Group;
pub(crate) use group::Pipes;
pub(crate) use output::Captured;
pub use output::{last_lines, last_words};
#[cfg(target_os = "linux")]
pub(crate) use watchdog::Watched;

/// How a program ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It exited with 0.
    Success,
    /// It exited with this code.
    Failure(i32),
    /// It has no exit code. The text says why, as in "died of signal: 9".
    Killed(String),
}

impl Exit {
    /// Whether it is a shell's way to say that it could not find or run a program.
    pub fn is_not_runnable(&self) -> bool {
        matches!(self, Self::Failure(126 | 127))
    }

    /// How it ended, as in "it exited with 1".
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Success => "it exited with 0".to_owned(),
            Self::Failure(code) => format!("it exited with {code}"),
            Self::Killed(how) => format!("it {how}"),
        }
    }
}

/// A program that has ended. It displays as how it ended, with the end of its output.
#[non_exhaustive]
pub struct Finished {
    /// How it ended.
    pub exit: Exit,
    /// What it wrote on stdout.
    pub stdout: String,
    /// What it wrote on stderr.
    pub stderr: String,
    /// Whether it was killed because its output was over the limit or could not be read.
    pub lost_output: bool,
    /// Whatever the program left running lives as long as this.
    pub group: Group,
}

/// Runs `command` to its end with `stdin` as its input. An error means that it could not be run.
///
/// A program that writes more than [`MAX_RESULT_BYTES`](dryturn_agent::MAX_RESULT_BYTES) to either
/// pipe is killed.
pub async fn run(command: Command, stdin: &[u8]) -> io::Result<Finished> {
    let (mut group, mut pipes) = Group::spawn(command)?;
    let mut stdout = Captured::default();
    let mut stderr = Captured::default();
    let write_input = async move {
        // A program need not read its input.
        let _ = pipes.stdin.write_all(stdin).await;
        Ok(())
    };
    let exchange = async {
        tokio::try_join!(
            write_input,
            stdout.read_to_end(BufReader::new(pipes.stdout)),
            stderr.read_to_end(BufReader::new(pipes.stderr)),
        )?;
        Ok(())
    };
    let read = group.read_while_running(exchange).await;
    let lost_output = read.is_err();
    let exit = match read {
        Ok(()) => group.wait().await?.into(),
        Err(cause) => {
            group.kill();
            Exit::Killed(format!("was stopped: {cause}"))
        }
    };
    Ok(Finished {
        exit,
        stdout: stdout.take(),
        stderr: stderr.take(),
        lost_output,
        group,
    })
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        match status.code() {
            Some(0) => Self::Success,
            Some(code) => Self::Failure(code),
            None => Self::Killed(format!("died of {status}")),
        }
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.exit.describe())?;
        let mut shown = last_words(&self.stderr);
        if shown.is_empty() {
            shown = last_words(&self.stdout);
        }
        if !shown.is_empty() {
            write!(f, ": {shown}")?;
        }
        Ok(())
    }
}
