//! Timing work, and printing its row of the table.

use std::fmt;
use std::time::Instant;

use anyhow::ensure;
use serde_json::Value;

const REPEATS: usize = 7;
/// Work that has taken this many seconds in all is repeated only three times.
const PATIENCE: f64 = 2.0;

/// The median time of some work and, for a whole process, its peak memory.
#[derive(Clone, Copy)]
pub(super) struct Figure {
    pub(super) seconds: f64,
    pub(super) mib: Option<f64>,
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
    // Once to warm up, and once to learn how many calls fill 30 ms.
    batch(1)?;
    let size = (0.03 / batch(1)?).clamp(1.0, 100_000.0) as u32;
    Ok(Figure::of_seconds(median(|| batch(size))?))
}

pub(super) fn median(mut time: impl FnMut() -> anyhow::Result<f64>) -> anyhow::Result<f64> {
    let mut times = Vec::new();
    while times.len() < REPEATS {
        times.push(time()?);
        if times.len() == 3 && times.iter().sum::<f64>() >= PATIENCE {
            break;
        }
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
    /// A time, with no figure for memory.
    pub(super) fn of_seconds(seconds: f64) -> Self {
        Self { seconds, mib: None }
    }

    /// A peer's whole-process figure.
    pub(super) fn of_peer(printed: Option<Value>) -> Option<Self> {
        let printed = printed?;
        Some(Self {
            seconds: printed["wall_s"].as_f64()?,
            mib: printed["peak_rss_mib"].as_f64(),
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
        if let Some(mib) = self.mib {
            write!(f, ", {mib:.0} MiB")?;
        }
        Ok(())
    }
}
