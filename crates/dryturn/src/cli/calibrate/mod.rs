//! `dryturn calibrate`.

mod cells;
mod figures;
mod verdicts;

use std::path::PathBuf;

use anyhow::ensure;
use dryturn_judge::Calibration;

use super::spending::Spending;
use super::{Cli, Verdict};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").args(["judge", "rubric", "verdicts"]))]
pub(super) struct Args {
    /// A CSV, TSV, JSON, JSON Lines or YAML file of labelled answers
    labels: PathBuf,
    /// The column that says whether an answer should pass: yes or no, pass or fail, true or false, 1 or 0
    #[arg(long, value_name = "COLUMN", default_value = "label")]
    label: String,
    /// Run this built-in judge, such as `correctness`, on each row
    #[arg(long, value_name = "NAME")]
    judge: Option<String>,
    /// Run a judge with this rubric on each row
    #[arg(long, value_name = "TEXT")]
    rubric: Option<String>,
    /// Take verdicts that were already made from this file, not from LABELS
    #[arg(long, value_name = "FILE", requires = "on")]
    verdicts: Option<PathBuf>,
    /// The columns on which the two files are joined
    #[arg(
        long,
        value_name = "COLUMN,…",
        value_delimiter = ',',
        requires = "verdicts"
    )]
    on: Vec<String>,
    /// The column of verdicts that were already made [default: `verdict`; with --verdicts, as --label]
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["judge", "rubric"])]
    verdict: Option<String>,
    /// The column of the user's message
    #[arg(long, value_name = "COLUMN", default_value = "input")]
    input: String,
    /// The column of the answer
    #[arg(long, value_name = "COLUMN", default_value = "actual_output")]
    output: String,
    /// The column of the reference answer, if there is one
    #[arg(long, value_name = "COLUMN", default_value = "expected_output")]
    expected_output: String,
    /// The column of the sources, if there is one
    #[arg(long, value_name = "COLUMN", default_value = "context")]
    context: String,
    #[command(flatten)]
    spending: Spending,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(cli: &Cli, args: &Args) -> anyhow::Result<Verdict> {
    let judged = if let Some(file) = &args.verdicts {
        verdicts::from_file(args, file)?
    } else if args.judge.is_some() || args.rubric.is_some() {
        verdicts::from_judge(args, &cli.suites[0])?
    } else {
        verdicts::from_column(args)?
    };
    let mut counts = Calibration::default();
    for (row, verdict) in judged.rows.iter().zip(judged.verdicts) {
        counts.add(cells::yes_or_no(row, &args.label), verdict);
    }
    ensure!(
        counts.compared() > 0,
        "no row of {} has both a label and a verdict of yes or no",
        args.labels.display()
    );
    if args.json {
        figures::print_json(&counts)?;
    } else {
        figures::print_table(&counts)?;
    }
    Ok(Verdict::Passed)
}
