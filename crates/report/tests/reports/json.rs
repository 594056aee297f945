use dryturn_results::ScenarioResult;
use serde_json::{Value, json};

use crate::samples::*;

fn parsed(results: &[ScenarioResult]) -> Value {
    serde_json::from_str(&report("json", results)).unwrap()
}

#[test]
fn the_scenarios_are_followed_by_figures_for_them_all() {
    let mut results = [passed("a"), failed("b")];
    results[0].runs[0].record.trajectory.usage = usage(90, Some(0.25));
    results[1].runs[0].record.trajectory.usage = usage(30, Some(0.5));
    results[1].runs[0].judge_usage = usage(7, None);
    let expected = json!({
        "version": 1,
        "scenarios": results,
        "summary": {"passed": 1, "failed": 1, "errored": 0, "undecided": 0, "skipped": 0},
        "pass_hat_k": {"1": 0.5},
        "pass_at_k": {"1": 0.5},
        "usage": {"input_tokens": 120, "output_tokens": 20, "cost": 0.75},
        "judge_usage": {"input_tokens": 7, "output_tokens": 10, "cost": null},
        "coverage": {},
        "scope": {"plan": null, "shard": null},
    });
    assert_eq!(parsed(&results), expected);
}

#[test]
fn passing_every_time_and_passing_once_are_told_apart() {
    let mut flaky = failed("s");
    flaky.rate.passed = 1;
    let report = parsed(&[flaky]);
    assert_eq!(report["pass_hat_k"], json!({"1": 0.5, "2": 0.0}));
    assert_eq!(report["pass_at_k"], json!({"1": 0.5, "2": 1.0}));
}

#[test]
fn a_report_of_nothing_is_still_json() {
    let report = parsed(&[]);
    assert_eq!(report["scenarios"], json!([]));
    assert_eq!(report["usage"], Value::Null);
}
