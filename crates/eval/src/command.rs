//! A program that a scenario names.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use dryturn_text::brief;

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

    /// Whether only the folder tells it from `other`.
    pub(crate) fn differs_only_in_folder(&self, other: &Self) -> bool {
        self.argv == other.argv && self.dir != other.dir
    }

    /// This command with `fill` applied to the program and to each argument.
    pub(crate) fn filled(
        &self,
        fill: impl Fn(&str) -> Result<String, String>,
    ) -> Result<Self, String> {
        let argv = self.argv.iter().map(|argument| fill(argument));
        Ok(Self {
            argv: argv.collect::<Result<_, _>>()?,
            dir: self.dir.clone(),
        })
    }

    /// The process to start, in its folder.
    pub(crate) fn process(&self) -> io::Result<tokio::process::Command> {
        let Some((program, arguments)) = self.argv.split_first() else {
            return Err(io::Error::other("it names no program"));
        };
        let is_path = Path::new(program).components().count() > 1;
        let program = if is_path {
            std::path::absolute(self.dir.join(program))?
        } else {
            PathBuf::from(program)
        };
        let mut process = tokio::process::Command::new(program);
        process.args(arguments).current_dir(&self.dir);
        Ok(process)
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", brief(self.argv.join(" ").trim_end()))
    }
}
