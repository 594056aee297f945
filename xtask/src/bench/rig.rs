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
/// Work that has taken this many seconds in all is repeated only three times.
const PATIENCE: f64 = 2.0;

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
        let (shell, me, code) = (&self.shell, std::env::current_exe()?, code.to_string());
        let _inside = shell.push_dir(&self.scratch);
        let printed = cmd!(shell, "{me} bench-process {code} {arguments...}")
            .quiet()
            .read()?;
        let (seconds, mib) = serde_json::from_str(&printed)?;
        Ok(Figure { seconds, mib })
    }

    /// Runs the release binary for the files that it writes.
    pub(super) fn dryturn_once(&self, arguments: &[&str]) -> xshell::Result<()> {
        let (_inside, program) = (self.shell.push_dir(&self.scratch), release_binary());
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
        let (shell, home) = (&self.shell, crate::root().join("target/peers").join(peer));
        let (python, script) = (home.join("bin/python"), self.peers.join(script));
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
        Ok(Some(serde_json::from_str(
            printed.lines().last().context("the peer printed nothing")?,
        )?))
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

/// Times a call into the library, which must return true.
pub(super) fn timed(mut work: impl FnMut() -> anyhow::Result<bool>) -> anyhow::Result<Figure> {
    let mut batch = |size: u32| {
        let started = Instant::now();
        for _ in 0..size {
            ensure!(
                std::hint::black_box(work()?),
                "the work gave a wrong result"
            );
        }
        Ok(started.elapsed().as_secs_f64() / f64::from(size))
    };
    batch(1)?;
    let size = (0.03 / batch(1)?).clamp(1.0, 100_000.0) as u32;
    Ok(Figure {
        seconds: median(|| batch(size))?,
        mib: None,
    })
}

pub(super) fn median(mut time: impl FnMut() -> anyhow::Result<f64>) -> anyhow::Result<f64> {
    let mut times = Vec::new();
    while times.len() < REPEATS && (times.len() != 3 || times.iter().sum::<f64>() < PATIENCE) {
        times.push(time()?);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

/// Prints a row of the same work at several sizes, of which the last is ten times the one before.
pub(super) fn print_growth(work: &str, figures: &[Figure]) {
    let shown: Vec<_> = figures.iter().map(Figure::to_string).collect();
    if let [.., tenth, whole] = figures {
        let growth = whole.seconds / tenth.seconds;
        println!("| {work} | {} | | grows {growth:.1}x |", shown.join("; "));
    }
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
