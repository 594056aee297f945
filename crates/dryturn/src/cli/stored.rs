//! `dryturn report` and `dryturn compare`, which work on reports and run nothing.

use std::path::{Path, PathBuf};

use anyhow::Context;
use dryturn_report::{Compared, Stored, write_comparison, write_comparison_as_markdown};
use dryturn_results::Summary;

use super::output::stdout;
use super::reports::{ReportArgs, Reports};
use super::{Cli, Verdict};

#[derive(clap::Args)]
pub(super) struct MergeArgs {
    /// JSON reports: all the shards of one run, or whole runs of different scenarios
    #[arg(value_name = "RUN.json", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reports: ReportArgs,
}

#[derive(clap::Args)]
pub(super) struct CompareArgs {
    /// The JSON report from before the change
    #[arg(value_name = "BASE.json")]
    base: PathBuf,
    /// The JSON report from after it
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// Compare only the scenarios that both reports have
    #[arg(long)]
    common: bool,
    /// Print Markdown, for a comment on a pull request
    #[arg(long)]
    markdown: bool,
}

fn read(path: &Path) -> anyhow::Result<Stored> {
    Stored::read(path).map_err(anyhow::Error::msg)
}

pub(super) fn merge(cli: &Cli, args: &MergeArgs) -> anyhow::Result<Verdict> {
    let parts = args
        .files
        .iter()
        .map(|file| read(file))
        .collect::<Result<_, _>>()?;
    let whole = Stored::merge(parts).map_err(anyhow::Error::msg)?;
    let scope = dryturn_model::redact_within(whole.scope.clone())
        .context("a report holds a key that could not be removed")?;
    let mut reports = Reports::open(cli, &args.reports, &scope)?;
    let mut summary = Summary::default();
    for scenario in whole.results() {
        let scenario = scenario.map_err(anyhow::Error::msg)?;
        let scenario = dryturn_model::redact_within(scenario)
            .context("a report holds a key that could not be removed")?;
        summary.add(scenario.status);
        reports.scenario(&scenario);
    }
    let coverage = dryturn_model::redact_within(whole.coverage)
        .context("a report holds a key that could not be removed")?;
    reports.stored_coverage(coverage.as_ref());
    reports.finish(&summary)
}

pub(super) fn compare(args: &CompareArgs) -> anyhow::Result<Verdict> {
    let base = read(&args.base)?;
    let new = read(&args.new)?;
    let compared = if args.common {
        Compared::Common
    } else {
        Compared::All
    };
    let change = if args.markdown {
        write_comparison_as_markdown(&mut stdout(), &base, &new, compared)?
    } else {
        write_comparison(&mut stdout(), &base, &new, compared)?
    };
    let change = change.context("the two reports have no scenario with runs in common")?;
    if change.blocks() {
        Ok(Verdict::Failed)
    } else {
        Ok(Verdict::Passed)
    }
}
