//! `dryturn trajectory` and `dryturn match`.

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use dryturn_eval::{calls_without_secrets, golden_without_secrets};
use dryturn_model::redacted;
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
    let runs = import_file(&args.file)?;
    let mut out = stdout();
    for run in &runs {
        let trajectory = redacted(&run.trajectory)
            .context("the transcript holds a key that could not be removed")?;
        let json = if runs.len() == 1 {
            serde_json::to_string_pretty(&trajectory)?
        } else {
            serde_json::to_string(&trajectory)?
        };
        writeln!(out, "{json}")?;
    }
    Ok(Verdict::Passed)
}

pub(super) fn compare(args: &MatchArgs) -> anyhow::Result<Verdict> {
    let (actual, expected) = if args.update_goldens {
        update_golden(args)?
    } else {
        read_both(args)?
    };
    let rules = args.apply_to(expected.current_rules().clone());
    let expected = expected.rules(rules);
    let mut outcome = expected.can_miss().and_then(|()| expected.compare(&actual));
    // A golden has a mask where the call had a secret.
    if matches!(outcome, Ok(Some(_)))
        && let Cow::Owned(masked) = calls_without_secrets(&actual)
        && expected.matches(&masked) == Ok(true)
    {
        outcome = Ok(None);
    }
    let report = match &outcome {
        Ok(None) => format!("the calls match ({})", expected.current_rules().mode),
        Ok(Some(mismatch)) => mismatch.to_string(),
        Err(undecidable) => format!("error: {undecidable}"),
    };
    let verdict = match outcome {
        Ok(None) => Verdict::Passed,
        Ok(Some(_)) | Err(_) => Verdict::Failed,
    };
    let mut out = stdout();
    for line in report.lines() {
        writeln!(out, "{}", Inert(line))?;
    }
    // Freeing every call one by one would take as long as matching them did.
    std::mem::forget((actual, expected));
    Ok(verdict)
}

/// Writes EXPECTED as a golden of ACTUAL, and gives both.
fn update_golden(args: &MatchArgs) -> anyhow::Result<(Trajectory, Expected)> {
    let actual = calls_without_secrets(&Trajectory::read(&args.actual)?).into_owned();
    let mut golden = match Golden::read(&args.expected).map_err(anyhow::Error::msg)? {
        Some(golden) => golden_without_secrets(golden),
        None => Golden::record(&actual, args.apply_to(Rules::default()), Vec::new()),
    };
    golden.rules = args.apply_to(golden.rules);
    let golden = golden.updated(&actual)?;
    golden
        .write(&args.expected)
        .with_context(|| format!("{} cannot be written", args.expected.display()))?;
    Ok((actual, golden.expected()))
}

/// Reads ACTUAL and EXPECTED at the same time, since both may be large.
fn read_both(args: &MatchArgs) -> anyhow::Result<(Trajectory, Expected)> {
    std::thread::scope(|scope| {
        let reading = scope.spawn(|| Trajectory::read(&args.actual));
        let expected = read_expected(&args.expected, args.calls_seen.unwrap_or_default());
        let actual = reading
            .join()
            .map_err(|_| anyhow!("{} could not be read", args.actual.display()))?;
        Ok((actual?, expected?))
    })
}

impl MatchArgs {
    /// `rules`, as the flags change them.
    fn apply_to(&self, rules: Rules) -> Rules {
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
    let ending = path.extension().unwrap_or_default();
    if ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml") {
        return Ok(dryturn_eval::read_expected_calls(path)?);
    }
    read_text(path, MAX_STORED_BYTES)
        .and_then(|json| Expected::from_json(&json, calls_seen))
        .map_err(|why| anyhow!("{}: {why}", path.display()))
}
