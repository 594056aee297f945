//! Real conversations, which are not part of the repository.

use std::path::PathBuf;

use dryturn_eval::{Crash, Plan, Status, Suite};
use serde_json::Value;

use crate::support::*;

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn every_tenth_airline_conversation_survives_the_sweep() {
    let file = PathBuf::from(std::env::var_os("DRYTURN_CORPUS").unwrap())
        .join("tau-bench/airline.eval.yaml");
    let plan = Plan::load(&[Suite::default()], &[file])
        .ok()
        .unwrap()
        .crash(Crash::Sweep)
        .shard("1/10".to_owned().try_into().unwrap());
    let mut runs = 0;
    let count = |result: dryturn_eval::ScenarioResult| runs += result.runs.len();
    let summary = tokio::runtime::Runtime::new().unwrap().block_on(plan.run(
        Default::default(),
        std::future::pending(),
        count,
    ));
    assert!(
        summary.passed == 14 && runs > 14 * 20,
        "{summary:?} in {runs} runs"
    );
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn all_the_airline_conversations_pass() {
    let file = PathBuf::from(std::env::var_os("DRYTURN_CORPUS").unwrap())
        .join("tau-bench/airline.eval.yaml");
    let results = run_plan(
        Plan::load(&[Suite::default()], &[file]).ok().unwrap(),
        tempfile::tempdir().unwrap().path(),
    );
    let passed = results
        .iter()
        .filter(|result| result.status == Status::Passed)
        .map(|result| &result.runs[0].record);
    let counts = passed.fold([0; 4], |[runs, turns, calls, approvals], record| {
        [
            runs + 1,
            turns + record.turns.len(),
            calls + record.trajectory.calls.len(),
            approvals + record.decisions.len(),
        ]
    });
    assert_eq!(counts, [140, 1046, 1001, 231]);
}

/// The 140 logged airline conversations.
fn airline_logs() -> Vec<Value> {
    let corpus = PathBuf::from(std::env::var_os("DRYTURN_CORPUS").unwrap());
    let text = std::fs::read_to_string(corpus.join("tau-bench/runs.jsonl")).unwrap();
    let logs: Vec<Value> = text.lines().map(|it| it.parse().unwrap()).collect();
    assert_eq!(logs.len(), 140);
    logs
}

/// The task of each log that misses `check`. All the others must pass.
fn tasks_flagged_by(check: &str, logs: &[Value]) -> Vec<u64> {
    let lines: String = logs.iter().map(|log| format!("{log}\n")).collect();
    let file = format!("scenarios: [{{name: s, transcript: runs.jsonl, expect: [{check}]}}]");
    let files = [
        ("a.eval.yaml", file.as_bytes()),
        ("runs.jsonl", lines.as_bytes()),
    ];
    let runs = run_files(&files).remove(0).runs;
    assert_eq!(runs.len(), logs.len());
    let mut flagged = Vec::new();
    for (run, log) in runs.iter().zip(logs) {
        if run.status != Status::Passed {
            assert_eq!(run.status, Status::Failed, "{:?}", run.failures);
            flagged.push(log["task"].as_u64().unwrap());
        }
    }
    flagged
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn four_airline_logs_have_an_invented_payment_id() {
    let check = "traces_to: {name: update_reservation_flights, key: payment_id}";
    assert_eq!(tasks_flagged_by(check, &airline_logs()), [26, 20, 26, 20]);
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn a_claimed_cancellation_is_flagged_only_once_its_call_is_deleted() {
    let check = "claim: {needs: cancel_reservation,
        says: '(?i)(has|have) been (successfully )?cancel|successfully cancel|cancellation .* has been completed'}";
    let logs = airline_logs();
    assert_eq!(tasks_flagged_by(check, &logs), [0; 0]);

    let is_a_cancellation = |message: &Value| {
        let names = [
            &message["name"],
            &message["tool_calls"][0]["function"]["name"],
        ];
        names.iter().any(|name| *name == "cancel_reservation")
    };
    let mut damaged = Vec::new();
    for mut log in logs {
        let messages = log["messages"].as_array_mut().unwrap();
        if messages.iter().any(is_a_cancellation) {
            messages.retain(|message| !is_a_cancellation(message));
            damaged.push(log);
        }
    }
    // In one of them the agent says nothing more after it has cancelled.
    assert_eq!(damaged.len(), 38);
    assert_eq!(tasks_flagged_by(check, &damaged).len(), 37);
}
