//! Running the user's programs.

use std::fmt;
use std::path::{Path, PathBuf};

pub(crate) use dryturn_bridge::process::Exit;
use dryturn_bridge::process::{self, Finished};

use crate::World;

/// A program and its arguments. No shell reads them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Command {
    argv: Vec<String>,
    dir: PathBuf,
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
    ) -> Result<Finished, String> {
        let cannot = |cause| format!("{self} could not be run: {cause}");
        let mut command = self.prepare(world).map_err(cannot)?;
        command.envs(idempotency_key.map(|key| ("DRYTURN_IDEMPOTENCY_KEY", key)));
        process::run(command, stdin).await.map_err(cannot)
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

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}`",
            dryturn_text::brief(self.argv.join(" ").trim_end())
        )
    }
}
