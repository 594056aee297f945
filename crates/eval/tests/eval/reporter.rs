//! Scenarios for `reporter.py`, a program that runs its own tools and reports them.

use dryturn_eval::{ScenarioResult, Status};
use serde_json::json;

use crate::support::{messages, run_files};

pub(crate) const PAYS: &str = "script: [call: {name: pay, arguments: {pence: 42}}, text: Done.]";
pub(crate) const PAYS_TWO: &str = "script: [calls: [{name: pay, arguments: {pence: 1}}, \
                                   {name: pay, arguments: {pence: 2}}], text: Done.]";

/// A check that its own bodies have acted `times` times in all.
pub(crate) fn acted(times: usize) -> String {
    let test = format!("test $(cat $DRYTURN_RUN_DIR/acted | wc -l) -eq {times}");
    format!("command: {}", json!(["sh", "-c", test]))
}

/// A file with one scenario. `habits` is Python, which the program runs before all else.
pub(crate) fn file(habits: &str, scenario: &str) -> String {
    let argv = json!(["python3", "-S", "reporter.py", habits]);
    format!(
        "scenarios: [{{name: s, input: Go., agent: {{run: {argv}, protocol: jsonl}}, {scenario}}}]"
    )
}

pub(crate) fn run(habits: &str, scenario: &str) -> ScenarioResult {
    run_files(&[
        ("a.eval.yaml", file(habits, scenario).as_bytes()),
        ("reporter.py", include_bytes!("reporter.py")),
    ])
    .remove(0)
}

#[track_caller]
fn ends(habits: &str, scenario: &str, status: Status, saying: &str) -> ScenarioResult {
    let result = run(habits, scenario);
    let said = messages(&result);
    assert!(
        result.status == status && said.contains(saying),
        "{habits}\n{scenario}\nwas {}: {said}",
        result.status
    );
    result
}

#[track_caller]
pub(crate) fn passes(habits: &str, scenario: &str) -> ScenarioResult {
    ends(habits, scenario, Status::Passed, "")
}

#[track_caller]
pub(crate) fn fails(habits: &str, scenario: &str, saying: &str) -> ScenarioResult {
    ends(habits, scenario, Status::Failed, saying)
}

#[track_caller]
pub(crate) fn errs(habits: &str, scenario: &str, saying: &str) -> ScenarioResult {
    ends(habits, scenario, Status::Errored, saying)
}
