//! A launch's command, split into what runs can share and what is each one's own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use crate::transport::variables::value_for;

/// What a server has for each variable that differs between runs.
const PLACEHOLDER: &str = "/dev/null/set-for-each-run";

/// How the names begin of the variables that an interpreter, or what starts it, reads at its start.
const READ_AT_THE_START: [&str; 7] = ["PYTHON", "LD_", "LC_", "LANG", "TZ", "PATH", "HOME"];

/// The variables of one run. One with no value is not set.
pub(super) type PerRun = BTreeMap<String, Option<String>>;

/// All that runs must have in common to be forked from one server.
#[derive(PartialEq, Eq)]
pub(super) struct Setup {
    program: OsString,
    arguments: Vec<OsString>,
    dir: Option<PathBuf>,
    variables: Vec<(OsString, Option<OsString>)>,
    per_run: Vec<String>,
}

impl Setup {
    /// Splits `command`, whose endpoints are under `url`.
    pub(super) fn of(command: &Command, url: &str) -> (Self, PerRun) {
        let run_dir = value_for(command, "DRYTURN_RUN_DIR");
        let mut marks = vec![url];
        marks.extend(run_dir.as_deref().and_then(OsStr::to_str));
        let command = command.as_std();
        let mut variables = Vec::new();
        let mut per_run = PerRun::new();
        for (name, value) in command.get_envs() {
            match as_text(name, value) {
                Some((name, value)) if is_per_run(name, value, &marks) => {
                    per_run.insert(name.to_owned(), value.map(str::to_owned));
                }
                _ => variables.push((name.to_owned(), value.map(OsStr::to_owned))),
            }
        }
        let setup = Self {
            program: command.get_program().to_owned(),
            arguments: command.get_args().map(OsStr::to_owned).collect(),
            dir: command.get_current_dir().map(Path::to_owned),
            variables,
            per_run: per_run.keys().cloned().collect(),
        };
        (setup, per_run)
    }

    pub(super) fn server_command(&self) -> io::Result<Command> {
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .arg(std::fs::read_link("/proc/self/ns/pid")?)
            .args(&self.per_run);
        if let Some(dir) = &self.dir {
            command.current_dir(dir);
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        for name in &self.per_run {
            command.env(name, PLACEHOLDER);
        }
        Ok(command)
    }
}

fn as_text<'a>(name: &'a OsStr, value: Option<&'a OsStr>) -> Option<(&'a str, Option<&'a str>)> {
    let value = match value {
        Some(value) => Some(value.to_str()?),
        None => None,
    };
    Some((name.to_str()?, value))
}

/// Whether the variable is one of dryturn's, or holds one of the `marks` of this run.
fn is_per_run(name: &str, value: Option<&str>, marks: &[&str]) -> bool {
    if READ_AT_THE_START
        .iter()
        .any(|start| name.starts_with(start))
    {
        return false;
    }
    let value = value.unwrap_or_default();
    name.starts_with("DRYTURN_") || marks.iter().any(|mark| value.contains(mark))
}
