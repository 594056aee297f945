//! Real conversations, which are not part of the repository.

use std::path::PathBuf;

use dryturn_eval::{Crash, Plan, Status, Suite};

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
