//! Timing whole processes, ours and the peers'.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, ensure};
use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;
use xshell::{Shell, cmd};

use super::Args;
use super::figure::{Figure, median};

pub(super) struct Rig {
    shell: Shell,
    peers: PathBuf,
    install_peers: bool,
    /// On the same disk as the peers' databases.
    pub(super) scratch: TempDir,
}

impl Rig {
    pub(super) fn new(args: &Args) -> anyhow::Result<Self> {
        let shell = Shell::new()?;
        shell.change_dir(crate::root());

        Ok(Self {
            shell,
            peers: crate::root().join(&args.peers),
            install_peers: args.install_peers,
            scratch: TempDir::new()?,
        })
    }

    /// The library is timed inside this program, so it too has to be a release build.
    pub(super) fn build(&self) -> xshell::Result<()> {
        cmd!(
            self.shell,
            "cargo build --quiet --release --package dryturn --package xtask"
        )
        .quiet()
        .run()
    }

    /// Each group gets a new process, so that none inherits another's heap.
    pub(super) fn run_optimised(&self, group: &str) -> anyhow::Result<()> {
        let arguments = std::env::args_os().skip(1);
        Ok(cmd!(
            self.shell,
            "target/release/xtask {arguments...} --rows-of {group}"
        )
        .quiet()
        .run()?)
    }

    pub(super) fn write(&self, name: &str, text: impl AsRef<[u8]>) -> std::io::Result<()> {
        std::fs::write(self.scratch.path().join(name), text)
    }

    /// Times the release binary, which must exit with `code`.
    pub(super) fn dryturn(&self, arguments: &[&str], code: i32) -> anyhow::Result<Figure> {
        // A child's peak memory starts from its parent's, so a small parent starts it.
        let xtask = std::env::current_exe()?;
        let code = code.to_string();
        let shell = &self.shell;
        let _inside = shell.push_dir(&self.scratch);
        let printed = cmd!(shell, "{xtask} bench-process {code} {arguments...}")
            .quiet()
            .read()?;
        let (seconds, mib) = serde_json::from_str(&printed)?;
        Ok(Figure { seconds, mib })
    }

    /// Runs the release binary for the files that it writes.
    pub(super) fn dryturn_once(&self, arguments: &[&str]) -> xshell::Result<()> {
        let _inside = self.shell.push_dir(&self.scratch);
        let program = release_binary();
        cmd!(self.shell, "{program} {arguments...}")
            .quiet()
            .ignore_stdout()
            .run()
    }

    /// The JSON that a peer's script prints, if that peer is installed.
    pub(super) fn peer(
        &self,
        peer: &str,
        script: &str,
        arguments: &[&str],
    ) -> anyhow::Result<Option<Value>> {
        let shell = &self.shell;
        let home = crate::root().join("target/peers").join(peer);
        let python = home.join("bin/python");
        let script = self.peers.join(script);
        if self.install_peers && !python.exists() {
            let lock = self.peers.join(format!("locks/{peer}.txt"));
            cmd!(shell, "python3 -m venv {home}").run()?;
            cmd!(
                shell,
                "{python} -m pip install --quiet --requirement {lock}"
            )
            .run()?;
        }
        if !python.exists() || !script.exists() {
            return Ok(None);
        }
        let printed = cmd!(shell, "{python} -B {script} {arguments...}")
            .quiet()
            .read()?;
        let last_line = printed.lines().last().context("the peer printed nothing")?;
        Ok(Some(serde_json::from_str(last_line)?))
    }
}

fn release_binary() -> PathBuf {
    crate::root().join("target/release/dryturn")
}

#[derive(clap::Args)]
pub(crate) struct ProcessArgs {
    code: i32,
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
}

/// Prints the median time and the peak memory of the release binary.
pub(crate) fn time_process(ProcessArgs { code, arguments }: &ProcessArgs) -> anyhow::Result<()> {
    let mut peak = 0;
    let seconds = median(|| {
        let mut command = Command::new(release_binary());
        let started = Instant::now();
        let ended = command
            .args(arguments)
            .stdout(Stdio::null())
            .spawn()?
            .wait4()?;
        let status = ended.status;
        ensure!(
            status.code() == Some(*code),
            "dryturn {arguments:?} ended with {status}"
        );
        peak = peak.max(ended.rusage.maxrss);
        Ok(started.elapsed().as_secs_f64())
    })?;
    println!("[{seconds}, {}]", peak as f64 / f64::from(1 << 20));
    Ok(())
}
