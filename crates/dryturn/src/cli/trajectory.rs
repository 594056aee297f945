//! `dryturn trajectory` and `dryturn match`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use dryturn_report::Inert;
use dryturn_text::{MAX_STORED_BYTES, read_text};
use dryturn_trajectory::{
    Args, CallsSeen, Expected, Golden, Mode, Parallel, Rules, Trajectory, import_file,
};

use super::Verdict;
use super::output::stdout;

#[derive(clap::Args)]
pub(super) struct PrintArgs {
    /// A transcript. One with several runs is printed as JSON Lines
    file: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct MatchArgs {
    /// A transcript
    actual: PathBuf,
    /// A transcript, a golden, or a JSON or YAML list of {name, arguments}
    expected: PathBuf,
    /// strict (default), unordered, superset, subset or in_order
    #[arg(long, value_parser = named::<Mode>)]
    mode: Option<Mode>,
    /// exact (default), subset or ignore
    #[arg(long, value_parser = named::<Args>)]
    args: Option<Args>,
    /// any_order frees the order inside one step
    #[arg(long, value_parser = named::<Parallel>)]
    parallel: Option<Parallel>,
    /// requested adds the calls that never started
    #[arg(long, value_parser = named::<CallsSeen>)]
    calls_seen: Option<CallsSeen>,
    /// Write EXPECTED as a golden of ACTUAL, if it is missing or no longer matches
    #[arg(long)]
    update_goldens: bool,
}

/// A flag's value, spelt as in files.
fn named<T: serde::de::DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.replace('-', "_").into())
}

pub(super) fn print(args: &PrintArgs) -> anyhow::Result<Verdict> {
    let (runs, mut out) = (import_file(&args.file)?, stdout());
    for run in &runs {
        let json = if runs.len() == 1 {
            serde_json::to_string_pretty(&run.trajectory)
        } else {
            serde_json::to_string(&run.trajectory)
        };
        writeln!(out, "{}", json?)?;
    }
    Ok(Verdict::Green)
}

pub(super) fn compare(args: &MatchArgs) -> anyhow::Result<Verdict> {
    let (actual, expected) = if args.update_goldens {
        let actual = Trajectory::read(&args.actual)?;
        let mut golden = match Golden::read(&args.expected).map_err(anyhow::Error::msg)? {
            Some(golden) => golden,
            None => Golden::record(&actual, args.over(Rules::default()), Vec::new()),
        };
        golden.rules = args.over(golden.rules);
        let golden = golden.updated(&actual)?;
        golden
            .write(&args.expected)
            .with_context(|| format!("{} cannot be written", args.expected.display()))?;
        (actual, golden.expected())
    } else {
        let (actual, expected) = std::thread::scope(|scope| {
            let actual = scope.spawn(|| Trajectory::read(&args.actual));
            let expected = read_expected(&args.expected, args.calls_seen.unwrap_or_default());
            (actual.join(), expected)
        });
        (
            actual.map_err(|_| anyhow!("{} could not be read", args.actual.display()))??,
            expected?,
        )
    };
    let rules = args.over(expected.current_rules().clone());
    let (expected, mut out) = (expected.rules(rules), stdout());
    let (report, verdict) = match expected.compare(&actual) {
        Ok(None) => (
            format!("the calls match ({})", expected.current_rules().mode),
            Verdict::Green,
        ),
        Ok(Some(mismatch)) => (mismatch.to_string(), Verdict::Red),
        Err(undecidable) => (format!("error: {undecidable}"), Verdict::Red),
    };
    report
        .lines()
        .try_for_each(|line| writeln!(out, "{}", Inert(line)))?;
    // Freeing every call one by one would take as long as matching them did.
    std::mem::forget((actual, expected));
    Ok(verdict)
}

impl MatchArgs {
    /// `rules`, as the flags change them.
    fn over(&self, rules: Rules) -> Rules {
        Rules {
            mode: self.mode.unwrap_or(rules.mode),
            args: self.args.unwrap_or(rules.args),
            parallel: self.parallel.unwrap_or(rules.parallel),
            calls_seen: self.calls_seen.unwrap_or(rules.calls_seen),
            ..rules
        }
    }
}

fn read_expected(path: &Path, calls_seen: CallsSeen) -> anyhow::Result<Expected> {
    if path.extension().is_some_and(|ending| {
        ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml")
    }) {
        return Ok(dryturn_eval::read_expected_calls(path)?);
    }
    read_text(path, MAX_STORED_BYTES)
        .and_then(|json| Expected::from_json(&json, calls_seen))
        .map_err(|why| anyhow!("{}: {why}", path.display()))
}
