use dryturn_results::{CrashInfo, Failure, Place, RunResult, ScenarioResult, Status};
use dryturn_runner::Rate;
use dryturn_trajectory::{Call, Record, Usage};
use serde_json::json;

fn run(status: Status) -> RunResult {
    RunResult::new(status, Record::default(), Vec::new())
}

fn missed(expected: &str, happened: &str) -> RunResult {
    let miss = Failure::miss(&Place::caller(), expected, happened);
    RunResult::new(Status::Failed, Record::default(), vec![miss])
}

fn broke(happened: &str) -> RunResult {
    let error = Failure::error(&Place::caller(), happened);
    RunResult::new(Status::Errored, Record::default(), vec![error])
}

fn scenario(runs: Vec<RunResult>) -> ScenarioResult {
    ScenarioResult::new("s", Place::caller(), Status::Failed, runs)
}

/// What happened in each run of each cause.
fn causes(result: &ScenarioResult) -> Vec<Vec<&str>> {
    let mut causes = Vec::new();
    for runs in result.causes() {
        causes.push(
            runs.iter()
                .map(|run| run.failures[0].happened.as_str())
                .collect(),
        );
    }
    causes
}

#[test]
fn runs_that_miss_the_same_check_share_a_cause_and_the_commonest_is_first() {
    let result = scenario(vec![
        missed("a refund", "none"),
        run(Status::Passed),
        missed("a greeting", "rude"),
        missed("a greeting", "silent"),
    ]);
    assert_eq!(causes(&result), [vec!["rude", "silent"], vec!["none"]]);
}

#[test]
fn another_path_or_another_error_is_another_cause() {
    let mut detour = missed("a refund", "detour");
    detour
        .record
        .trajectory
        .calls
        .push(Call::new("find", json!({})));
    let direct = missed("a refund", "direct");
    let result = scenario(vec![direct, detour, broke("500"), broke("429")]);
    assert_eq!(causes(&result), [["direct"], ["detour"], ["500"], ["429"]]);
}

#[test]
fn errors_count_against_a_rate_but_skips_and_crashed_runs_are_outside_it() {
    let mut crashed = run(Status::Passed);
    crashed.sweep = Some(CrashInfo::new(vec![1], None));
    let result = scenario(vec![
        run(Status::Passed),
        run(Status::Failed),
        run(Status::Errored),
        run(Status::Skipped),
        run(Status::Undecided),
        crashed,
    ]);
    assert_eq!(
        result.rate,
        Rate {
            passed: 1,
            failed: 1,
            errored: 1
        }
    );
}

#[test]
fn spending_is_over_the_runs_for_which_it_is_known() {
    let mut runs = vec![run(Status::Passed); 3];
    runs[0].duration_ms = 10.0;
    let mut priced = Usage::new(100, 0);
    priced.cost = Some(0.5);
    runs[0].record.trajectory.usage = Some(priced);
    runs[1].duration_ms = 30.0;
    runs[1].record.trajectory.usage = Some(Usage::new(0, 300));
    // A crashed run's time includes its recovery.
    runs[2].duration_ms = 9000.0;
    runs[2].sweep = Some(CrashInfo::new(vec![1], None));
    let spend = scenario(runs).spend;
    assert_eq!(spend.tokens.unwrap().mean, 200.0);
    assert_eq!(spend.cost.unwrap().mean, 0.5);
    assert_eq!(spend.duration_ms.unwrap().mean, 20.0);
    assert_eq!(scenario(vec![run(Status::Passed)]).spend.tokens, None);
}
