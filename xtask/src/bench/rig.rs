//! Timing whole processes, ours and the peers'.

use std::fmt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, ensure};
use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;
use xshell::{Shell, cmd};

use super::Args;

const REPEATS: usize = 7;

pub(super) struct Rig {
    shell: Shell,
    peers: PathBuf,
    install_peers: bool,
    /// On the same disk as the peers' databases.
    pub(super) scratch: TempDir,
}

/// The median time of some work and, for a whole process, its peak memory.
#[derive(Clone, Copy)]
pub(super) struct Figure {
    pub(super) seconds: f64,
    pub(super) mib: Option<f64>,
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

    /// The library is timed inside this program, so it too has to be a release build. Each group
    /// gets a new one, since a child's peak memory starts from its parent's.
    pub(super) fn run_optimised(&self, group: &str) -> anyhow::Result<()> {
        let arguments = std::env::args_os().skip(1);
        cmd!(self.shell, "cargo build --quiet --release --package dryturn --package xtask")
            .quiet()
            .run()?;
        Ok(cmd!(self.shell, "target/release/xtask {arguments...} --rows-of {group}")
            .quiet()
            .run()?)
    }

    pub(super) fn write(&self, name: &str, text: impl AsRef<[u8]>) -> std::io::Result<()> {
        std::fs::write(self.scratch.path().join(name), text)
    }

    /// Times the release binary, which must exit with `code`.
    pub(super) fn dryturn(&self, arguments: &[&str], code: i32) -> anyhow::Result<Figure> {
        let (mut times, mut peak) = (Vec::new(), 0);
        for _ in 0..REPEATS {
            let mut command = Command::new(crate::root().join("target/release/dryturn"));
            command.args(arguments).current_dir(&self.scratch).stdout(Stdio::null());
            let started = Instant::now();
            let ended = command.spawn()?.wait4()?;
            times.push(started.elapsed().as_secs_f64());
            ensure!(
                ended.status.code() == Some(code),
                "dryturn {arguments:?} ended with {}",
                ended.status
            );
            peak = peak.max(ended.rusage.maxrss);
        }
        Ok(Figure { seconds: median(times), mib: Some(peak as f64 / f64::from(1 << 20)) })
    }

    /// The JSON that a peer's script prints, if that peer is installed.
    pub(super) fn peer(
        &self,
        peer: &str,
        script: &str,
        arguments: &[&str],
    ) -> anyhow::Result<Option<Value>> {
        let (shell, home) = (&self.shell, crate::root().join("target/peers").join(peer));
        let (python, script) = (home.join("bin/python"), self.peers.join(script));
        if self.install_peers && !python.exists() {
            let lock = self.peers.join(format!("locks/{peer}.txt"));
            cmd!(shell, "python3 -m venv {home}").run()?;
            cmd!(shell, "{python} -m pip install --quiet --requirement {lock}").run()?;
        }
        if !python.exists() || !script.exists() {
            return Ok(None);
        }
        let printed = cmd!(shell, "{python} -B {script} {arguments...}").quiet().read()?;
        Ok(Some(serde_json::from_str(printed.lines().last().context("the peer printed nothing")?)?))
    }
}

/// Times a call into the library, which must return true.
pub(super) fn timed(mut work: impl FnMut() -> anyhow::Result<bool>) -> anyhow::Result<Figure> {
    let mut batch = |size: u32| {
        let started = Instant::now();
        for _ in 0..size {
            ensure!(std::hint::black_box(work()?), "the work gave a wrong result");
        }
        Ok(started.elapsed().as_secs_f64() / f64::from(size))
    };
    batch(1)?;
    let size = (0.03 / batch(1)?).clamp(1.0, 100_000.0) as u32;
    Ok(Figure {
        seconds: median((0..REPEATS).map(|_| batch(size)).collect::<anyhow::Result<_>>()?),
        mib: None,
    })
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

impl Figure {
    /// A peer's whole-process figure.
    pub(super) fn of_peer(printed: Option<Value>) -> Option<Self> {
        printed.and_then(|printed| {
            Some(Self {
                seconds: printed["wall_s"].as_f64()?,
                mib: printed["peak_rss_mib"].as_f64(),
            })
        })
    }

    /// Prints a row of the table.
    pub(super) fn print(self, work: &str, peer: Option<(&str, Self)>) {
        match peer {
            Some((name, theirs)) => println!(
                "| {work} | {self} | {name}: {theirs} | {:.1}x |",
                theirs.seconds / self.seconds
            ),
            None => println!("| {work} | {self} | | |"),
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seconds {
            ..1e-3 => write!(f, "{:.1} µs", self.seconds * 1e6)?,
            ..1.0 => write!(f, "{:.1} ms", self.seconds * 1e3)?,
            _ => write!(f, "{:.2} s", self.seconds)?,
        }
        self.mib.map_or(Ok(()), |mib| write!(f, ", {mib:.0} MiB"))
    }
}
