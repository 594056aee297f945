//! Running the user's programs.

use std::fmt;
use std::path::{Path, PathBuf};

use dryturn_bridge::{Captured, Group, last_words};
use tokio::io::{AsyncWriteExt, BufReader};

use crate::World;

/// A program and its arguments. No shell reads them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Command {
    argv: Vec<String>,
    dir: PathBuf,
}

pub(crate) struct Output {
    pub(crate) exit: Exit,
    pub(crate) stdout: String,
    stderr: String,
    /// Whatever the program left running lives as long as this.
    pub(crate) group: Group,
}

pub(crate) enum Exit {
    Success,
    Failure(i32),
    Killed(String),
}

impl Command {
    /// The program, then its arguments.
    pub fn new(argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            argv: argv.into_iter().map(Into::into).collect(),
            dir: ".".into(),
        }
    }

    /// Sets the folder in which it starts, and from which a path to the program is followed.
    pub fn in_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            ..self
        }
    }

    pub(crate) fn argv(&self) -> &[String] {
        &self.argv
    }

    /// Runs it to its end. An error means that it could not be run at all.
    pub(crate) async fn run(
        &self,
        world: &World,
        idempotency_key: Option<&str>,
        stdin: &[u8],
    ) -> Result<Output, String> {
        let cannot = |cause| format!("{self} could not be run: {cause}");
        let mut command = self.prepare(world).map_err(cannot)?;
        command.envs(idempotency_key.map(|key| ("DRYTURN_IDEMPOTENCY_KEY", key)));
        let (mut group, mut input, out, err) = Group::spawn(command).map_err(cannot)?;
        let (mut stdout, mut stderr) = (Captured::default(), Captured::default());
        let exit = {
            let feed = async move {
                // A program need not read its input.
                let _ = input.write_all(stdin).await;
                Ok(())
            };
            let mut pipes = std::pin::pin!(async {
                tokio::try_join!(
                    feed,
                    stdout.read(BufReader::new(out), None),
                    stderr.read(BufReader::new(err), None)
                )
            });
            let (piped, status) = tokio::select! {
                piped = &mut pipes => (piped.map(drop), None),
                status = group.wait() => (tokio::time::timeout(Group::LINGER, pipes).await.map_or(Ok(()), |piped| piped.map(drop)), Some(status)),
            };
            match (piped, status) {
                (Err(cause), _) => Exit::Killed(format!("was stopped: {cause}")),
                (Ok(()), Some(status)) => status.map_err(cannot)?.into(),
                (Ok(()), None) => group.wait().await.map_err(cannot)?.into(),
            }
        };
        Ok(Output {
            exit,
            stdout: stdout.take(),
            stderr: stderr.take(),
            group,
        })
    }

    /// The command, in its folder and with the run's variables.
    pub(crate) fn prepare(&self, world: &World) -> std::io::Result<tokio::process::Command> {
        let (program, arguments) = self
            .argv
            .split_first()
            .ok_or_else(|| std::io::Error::other("it names no program"))?;
        let is_path = Path::new(program).components().count() > 1;
        let mut command = tokio::process::Command::new(if is_path {
            std::path::absolute(self.dir.join(program))?
        } else {
            program.into()
        });
        command
            .args(arguments)
            .current_dir(&self.dir)
            .env("DRYTURN_RUN_DIR", std::path::absolute(world.dir()?)?)
            .env("DRYTURN_SCENARIO", world.scenario())
            .env("DRYTURN_ITERATION", world.iteration().to_string())
            .envs(
                world
                    .home
                    .schema()
                    .map(|schema| ("DRYTURN_LEDGER_SCHEMA", schema)),
            );
        Ok(command)
    }
}

impl From<std::process::ExitStatus> for Exit {
    fn from(status: std::process::ExitStatus) -> Self {
        match status.code() {
            Some(0) => Self::Success,
            Some(code) => Self::Failure(code),
            None => Self::Killed(format!("died of {status}")),
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}`",
            dryturn_text::brief(self.argv.join(" ").trim_end())
        )
    }
}

/// How it ended, with the last that it said.
impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.exit {
            Exit::Success => f.write_str("it exited with 0")?,
            Exit::Failure(code) => write!(f, "it exited with {code}")?,
            Exit::Killed(how) => write!(f, "it {how}")?,
        }
        match [self.stderr.trim(), self.stdout.trim()]
            .into_iter()
            .find(|said| !said.is_empty())
        {
            Some(said) => write!(f, ": {}", last_words(said)),
            None => Ok(()),
        }
    }
}
