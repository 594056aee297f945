//! `version-1.json` is never rewritten: a new version of the format gets a new file.

use dryturn_results::{RunResult, ScenarioResult, Status};
use serde_json::{Value, json};

const VERSION_1: &str = include_str!("version-1.json");

#[test]
fn a_scenario_of_version_1_is_written_back_as_it_was_read() {
    let result: ScenarioResult = serde_json::from_str(VERSION_1).unwrap();
    assert_eq!(result.status, Status::Failed);
    assert_eq!(result.runs[0].record.trajectory.calls[0].name, "refund");
    assert_eq!(
        json!(result),
        serde_json::from_str::<Value>(VERSION_1).unwrap()
    );
}

#[test]
fn a_run_takes_its_answer_and_its_judges_usage_from_its_record() {
    let usage = json!({"input_tokens": 4, "output_tokens": 1, "cost": 0.25});
    let grade = json!({"criterion": "tone", "passed": true, "reason": "Polite.", "usage": usage});
    let record = json!({
        "turns": [{"input": "Hi.", "state": "completed", "answer": {"text": "Hello."}}],
        "observations": [
            {"probe": "judge: tone", "seen": {"Ok": grade}},
            {"probe": "judge: tone", "seen": {"Ok": grade}},
            {"probe": "judge: facts", "seen": {"Err": "no reply"}},
            {"probe": "command: echo", "seen": {"Ok": grade}},
        ],
    });
    let record = serde_json::from_value(record).unwrap();
    let run = RunResult::new(Status::Passed, record, Vec::new());
    assert_eq!(run.answer.as_deref(), Some("Hello."));
    assert_eq!(run.grades().count(), 2);
    assert_eq!(run.judge_usage.unwrap().cost, Some(0.5));
}
