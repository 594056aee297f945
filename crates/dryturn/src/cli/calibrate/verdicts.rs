//! The three places from which a labelled row can get its verdict.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use anyhow::{anyhow, ensure};
use dryturn_eval::{Plan, Row, Scenario, Suite, checks, read_rows, scenario};
use dryturn_report::Inert;
use dryturn_results::{ScenarioResult, Status};

use super::Args;
use super::cells::{text, texts, yes_or_no};
use crate::block_on;
use crate::cli::interrupt::interrupted;
use crate::cli::output::note;

/// The labelled rows, and in the same order the verdict on each, if it has one.
pub(super) struct Judged {
    pub(super) rows: Vec<Row>,
    pub(super) verdicts: Vec<Option<bool>>,
}

/// Verdicts from a column beside the labels.
pub(super) fn from_column(args: &Args) -> anyhow::Result<Judged> {
    let column = args.verdict.as_deref().unwrap_or("verdict");
    let rows = read_rows(&args.labels, &[&args.label, column])?;
    let verdicts = rows.iter().map(|row| yes_or_no(row, column)).collect();
    Ok(Judged { rows, verdicts })
}

/// Verdicts from another file, joined on the `--on` columns. Rows with the same key pair off in
/// order.
pub(super) fn from_file(args: &Args, file: &Path) -> anyhow::Result<Judged> {
    let column = args.verdict.as_ref().unwrap_or(&args.label);
    let mut by_key: HashMap<_, VecDeque<_>> = HashMap::new();
    for row in read_keyed_rows(file, &args.on, column)? {
        let waiting = by_key.entry(key(&row, &args.on)).or_default();
        waiting.push_back(yes_or_no(&row, column));
    }
    let rows = read_keyed_rows(&args.labels, &args.on, &args.label)?;
    let mut verdicts = Vec::new();
    for row in &rows {
        let waiting = by_key.get_mut(&key(row, &args.on));
        verdicts.push(waiting.and_then(VecDeque::pop_front).flatten());
    }
    Ok(Judged { rows, verdicts })
}

/// Reads a table that must have the key's columns and one more.
fn read_keyed_rows(file: &Path, key_columns: &[String], column: &str) -> anyhow::Result<Vec<Row>> {
    let mut required: Vec<&str> = key_columns.iter().map(String::as_str).collect();
    required.push(column);
    Ok(read_rows(file, &required)?)
}

fn key(row: &Row, key_columns: &[String]) -> Vec<Option<String>> {
    key_columns.iter().map(|column| text(row, column)).collect()
}

/// Verdicts from a judge, which sees each row exactly as it would a scenario with that answer.
pub(super) fn from_judge(args: &Args, suite: &Suite) -> anyhow::Result<Judged> {
    let rows = read_rows(&args.labels, &[&args.label, &args.input, &args.output])?;
    let check = match &args.rubric {
        Some(rubric) => checks::rubric(rubric),
        None => checks::judged_for(args.judge.as_deref().unwrap_or_default()),
    };
    let scenarios = rows
        .iter()
        .map(|row| scenario_of(args, row).expect(check.clone()));
    // Every row has the same check, so the first error speaks for all.
    let plan = Plan::of(suite, scenarios)
        .map_err(|errors| anyhow!("{}: {}", args.labels.display(), errors.0[0].cause))?;

    let mut options = args.spending.options();
    options.keep_failures = false;
    options.strict = false;
    let mut verdicts = Vec::new();
    let mut first_problem = None;
    block_on(plan.run(options, interrupted(), |result| {
        let verdict = match result.status {
            Status::Passed => Some(true),
            Status::Failed => Some(false),
            Status::Errored | Status::Undecided | Status::Skipped => None,
        };
        if verdict.is_none() && first_problem.is_none() {
            first_problem = why_no_verdict(&result);
        }
        verdicts.push(verdict);
    }))?;
    if let Some(why) = first_problem {
        let has_a_verdict = verdicts.iter().any(Option::is_some);
        ensure!(has_a_verdict, "the judge gave no verdict: {why}");
        note(format!(
            "some rows have no verdict; the first: {}",
            Inert(why)
        ));
    }
    Ok(Judged { rows, verdicts })
}

/// A scenario whose model gives the row's answer.
fn scenario_of(args: &Args, row: &Row) -> Scenario {
    let mut case = scenario("row")
        .input(text(row, &args.input).unwrap_or_default())
        .text(text(row, &args.output).unwrap_or_default());
    if let Some(reference) = text(row, &args.expected_output) {
        case = case.expected_output(reference);
    }
    for source in texts(row, &args.context) {
        case = case.context(source);
    }
    case
}

fn why_no_verdict(result: &ScenarioResult) -> Option<String> {
    if let Some(why) = &result.stopped {
        return Some(why.clone());
    }
    let failure = result.runs.first()?.failures.first()?;
    Some(failure.happened.clone())
}
