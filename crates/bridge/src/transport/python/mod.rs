//! What Python programs share from one run to the next.

mod package;
#[cfg(target_os = "linux")]
mod warm;

use std::io;
use std::sync::OnceLock;

use tempfile::TempDir;
use tokio::process::Command;

use super::variables::value_for;
use crate::process::{Group, Pipes};

/// What outlives a run of a Python program: the `dryturn` package on disk, and the interpreters
/// that runs are forked from. Each is made when it is first needed, and is gone once this is dropped.
#[derive(Default)]
pub struct PythonHost {
    #[cfg(target_os = "linux")]
    servers: warm::Servers,
    package: OnceLock<io::Result<TempDir>>,
}

impl PythonHost {
    /// Lets `command` import the package that this library carries, ahead of any installed one.
    pub fn provide_package(&self, command: &mut Command) -> io::Result<()> {
        let package = self.package.get_or_init(package::unpack);
        let package = package.as_ref().map_err(|cause| {
            let why = format!("dryturn's Python package could not be unpacked: {cause}");
            io::Error::new(cause.kind(), why)
        })?;
        let mut folders = vec![package.path().to_owned()];
        // To Python, an empty part of the path is the current folder.
        if let Some(own) = value_for(command, "PYTHONPATH").filter(|own| !own.is_empty()) {
            folders.extend(std::env::split_paths(&own));
        }
        let path = std::env::join_paths(folders).map_err(io::Error::other)?;
        command.env("PYTHONPATH", path);
        Ok(())
    }

    /// Forks what `command` would start, whose endpoints are under `url`, unless it has to start cold.
    #[cfg(target_os = "linux")]
    pub(super) async fn fork(&self, command: &Command, url: &str) -> Option<(Group, Pipes)> {
        self.servers.fork(command, url).await
    }

    /// Windows cannot fork, and the system libraries of macOS do not survive it.
    #[cfg(not(target_os = "linux"))]
    pub(super) async fn fork(&self, _command: &Command, _url: &str) -> Option<(Group, Pipes)> {
        None
    }
}
