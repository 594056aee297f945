//! Results to report, and ways to report them.

use std::fs::File;

use dryturn_report::{Commands, Kind, Reporter, Scope, Stored};
use dryturn_results::{Failure, FailureKind, Place, RunResult, ScenarioResult, Status, Summary};
use dryturn_trajectory::{Record, Usage};
use serde_json::Value;
use tempfile::NamedTempFile;

pub(crate) const AWKWARD_NAME: &str = "a, b: `c` 100%\n::error::";
pub(crate) const AWKWARD_TEXT: &str = "</script><!--\u{1b}[2J\n::error::x ``` ]]> \u{ffff}";

pub(crate) fn place(line: u32) -> Place {
    Place {
        file: "evals/a.eval.yaml".into(),
        line,
        column: 5,
    }
}

pub(crate) fn record(json: Value) -> Record {
    serde_json::from_value(json).unwrap()
}

pub(crate) fn usage(input_tokens: u64, cost: Option<f64>) -> Option<Usage> {
    let mut usage = Usage::new(input_tokens, 10);
    usage.cost = cost;
    Some(usage)
}

pub(crate) fn passed_run() -> RunResult {
    RunResult::new(Status::Passed, Record::default(), Vec::new())
}

pub(crate) fn failed_run(expected: &str, happened: &str) -> RunResult {
    let miss = Failure::miss(&place(3), expected, happened);
    RunResult::new(Status::Failed, Record::default(), vec![miss])
}

pub(crate) fn scenario(name: &str, status: Status, runs: Vec<RunResult>) -> ScenarioResult {
    let mut result = ScenarioResult::new(name, place(2), status, runs);
    result.goal = "80%".to_owned();
    result
}

pub(crate) fn passed(name: &str) -> ScenarioResult {
    scenario(name, Status::Passed, vec![passed_run()])
}

pub(crate) fn failed(name: &str) -> ScenarioResult {
    scenario(
        name,
        Status::Failed,
        vec![failed_run("a refund", "there was none")],
    )
}

/// A scenario of each status. The one that failed is full of text that some reader would obey.
pub(crate) fn one_of_each() -> Vec<ScenarioResult> {
    let awkward = failed_run("a greeting", AWKWARD_TEXT);
    let error = Failure::error(&place(4), "the query failed");
    let errored = RunResult::new(Status::Errored, Record::default(), vec![error]);
    let skip = Failure::new(FailureKind::Skip, &place(5), None, "it needs a real model");
    let skipped = RunResult::new(Status::Skipped, Record::default(), vec![skip]);
    vec![
        scenario(AWKWARD_NAME, Status::Failed, vec![awkward]),
        passed("good"),
        scenario("broken", Status::Errored, vec![errored]),
        scenario("live", Status::Skipped, vec![skipped]),
        scenario("few", Status::Undecided, vec![passed_run(); 2]),
    ]
}

pub(crate) fn feed(reporter: &mut dyn Reporter, results: &[ScenarioResult]) {
    let mut summary = Summary::default();
    for result in results {
        summary.add(result.status);
        reporter.scenario(result).unwrap();
    }
    reporter.finish(&summary).unwrap();
}

fn write(kind: &str, scope: &Scope, results: &[ScenarioResult]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    let kind: Kind = kind.parse().unwrap();
    let mut reporter = kind.open(
        Box::new(File::create(&file).unwrap()),
        scope,
        Commands::default().repeating(scope),
    );
    feed(&mut *reporter, results);
    file
}

/// The text of a report of this kind.
pub(crate) fn report(kind: &str, results: &[ScenarioResult]) -> String {
    report_of(&Scope::default(), kind, results)
}

/// The same, of this scope.
pub(crate) fn report_of(scope: &Scope, kind: &str, results: &[ScenarioResult]) -> String {
    std::fs::read_to_string(write(kind, scope, results)).unwrap()
}

/// A JSON report, written and read back.
pub(crate) fn stored(scope: &Scope, results: &[ScenarioResult]) -> Stored {
    Stored::read(write("json", scope, results).path()).unwrap()
}

pub(crate) fn without_colours(written: &[u8]) -> String {
    anstream::adapter::strip_str(str::from_utf8(written).unwrap()).to_string()
}
