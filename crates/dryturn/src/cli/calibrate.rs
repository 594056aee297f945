//! `dryturn calibrate`.

use std::collections::{HashMap, VecDeque};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use dryturn_eval::{Options, Plan, Row, Status, checks, column_key, read_rows, scenario};
use dryturn_judge::{Calibration, Estimate};
use dryturn_messages::json_text;
use serde_json::{Value, json};

use super::eval::{Spending, interrupted};
use super::output::stdout;
use super::{Cli, Verdict, block_on};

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

fn text(row: &Row, column: &str) -> Option<String> {
    row.get(&column_key(column))
        .filter(|cell| !cell.is_null())
        .map(|cell| json_text(cell).into_owned())
}

fn passes(row: &Row, column: &str) -> Option<bool> {
    match text(row, column)?
        .trim()
        .trim_end_matches('.')
        .to_lowercase()
        .as_str()
    {
        "yes" | "pass" | "passed" | "true" | "1" | "1.0" => Some(true),
        "no" | "fail" | "failed" | "false" | "0" | "0.0" => Some(false),
        _ => None,
    }
}

pub(super) fn run(cli: &Cli, args: &Args) -> anyhow::Result<Verdict> {
    let (rows, verdicts) = match &args.verdicts {
        Some(file) => args.joined(file)?,
        None if args.judge.is_some() || args.rubric.is_some() => args.judged(cli)?,
        None => {
            let column = args.verdict.as_deref().unwrap_or("verdict");
            let rows = read_rows(&args.labels, &[&args.label, column])?;
            let verdicts = rows.iter().map(|row| passes(row, column)).collect();
            (rows, verdicts)
        }
    };
    let mut counts = Calibration::default();
    rows.iter()
        .zip(verdicts)
        .for_each(|(row, verdict)| counts.add(passes(row, &args.label), verdict));
    ensure!(
        counts.compared() > 0,
        "no row of {} has both a label and a verdict of yes or no",
        args.labels.display()
    );
    print(&counts, args.json)?;
    Ok(Verdict::Green)
}

type Judged = (Vec<Row>, Vec<Option<bool>>);

impl Args {
    /// Rows with the same key pair off in order.
    fn joined(&self, file: &Path) -> anyhow::Result<Judged> {
        let with_keys = |column| {
            self.on
                .iter()
                .map(String::as_str)
                .chain([column])
                .collect::<Vec<_>>()
        };
        let key = |row: &Row| {
            self.on
                .iter()
                .map(|column| text(row, column))
                .collect::<Vec<_>>()
        };
        let (column, mut made) = (
            self.verdict.as_ref().unwrap_or(&self.label),
            HashMap::<_, VecDeque<_>>::new(),
        );
        read_rows(file, &with_keys(column))?.iter().for_each(|row| {
            made.entry(key(row))
                .or_default()
                .push_back(passes(row, column))
        });
        let rows = read_rows(&self.labels, &with_keys(&self.label))?;
        let verdicts = rows
            .iter()
            .map(|row| made.get_mut(&key(row))?.pop_front()?)
            .collect();
        Ok((rows, verdicts))
    }

    /// Each row is judged exactly as a scenario with that answer would be.
    fn judged(&self, cli: &Cli) -> anyhow::Result<Judged> {
        let rows = read_rows(&self.labels, &[&self.label, &self.input, &self.output])?;
        let check = self.rubric.as_ref().map_or_else(
            || checks::judged_for(self.judge.as_deref().unwrap_or_default()),
            checks::rubric,
        );
        let one = |row: &Row| {
            let sources = match row.get(&column_key(&self.context)) {
                Some(Value::Array(sources)) => sources
                    .iter()
                    .map(|source| json_text(source).into_owned())
                    .collect(),
                _ => Vec::from_iter(text(row, &self.context)),
            };
            let case = scenario("row")
                .input(text(row, &self.input).unwrap_or_default())
                .text(text(row, &self.output).unwrap_or_default());
            let case = text(row, &self.expected_output)
                .into_iter()
                .fold(case, |case, answer| case.expected_output(answer));
            sources
                .into_iter()
                .fold(case, |case, source| case.context(source))
                .expect(check.clone())
        };
        let plan = Plan::of(&cli.suites[0], rows.iter().map(one)).map_err(|errors| {
            anyhow::anyhow!("{}: {}", self.labels.display(), errors.0[0].cause)
        })?;
        let (mut verdicts, mut trouble) = (Vec::new(), None);
        block_on(plan.run(
            Options {
                keep_failures: false,
                strict: false,
                ..self.spending.options()
            },
            interrupted(),
            |result| {
                let verdict = [(Status::Passed, true), (Status::Failed, false)]
                    .iter()
                    .find(|(status, _)| *status == result.status)
                    .map(|(_, passed)| *passed);
                let why = result
                    .stopped
                    .or_else(|| Some(result.runs.first()?.failures.first()?.happened.clone()));
                trouble = trouble.take().or(why.filter(|_| verdict.is_none()));
                verdicts.push(verdict);
            },
        ))?;
        match trouble {
            Some(why) if verdicts.iter().all(Option::is_none) => {
                bail!("the judge gave no verdict: {why}")
            }
            Some(why) => anstream::eprintln!(
                "some rows have no verdict; the first: {}",
                dryturn_report::Inert(why)
            ),
            None => {}
        }
        Ok((rows, verdicts))
    }
}

fn print(counts: &Calibration, as_json: bool) -> std::io::Result<()> {
    let figures = [
        ("agreement", counts.agreement()),
        ("kappa", counts.kappa()),
        ("false_pass_rate", counts.false_pass_rate()),
        ("false_fail_rate", counts.false_fail_rate()),
    ];
    let mut out = stdout();
    if as_json {
        let mut all = json!(counts);
        all["compared"] = counts.compared().into();
        figures
            .iter()
            .for_each(|(name, figure)| all[name] = json!(figure));
        return writeln!(out, "{all:#}");
    }
    writeln!(
        out,
        "{} rows compared, {} left out",
        counts.compared(),
        counts.left_out
    )?;
    figures.iter().try_for_each(|(name, figure)| {
        let shown =
            |Estimate { value, low, high }| format!("{value:.3} (95%: {low:.3} to {high:.3})");
        writeln!(
            out,
            "{:<16} {}",
            name.replacen('_', "-", 1).replace('_', " "),
            figure.map_or("not defined".to_owned(), shown)
        )
    })
}
