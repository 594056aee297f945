use dryturn_report::{Commands, Terminal};
use dryturn_results::{CrashInfo, ScenarioResult, Status};
use serde_json::json;

use crate::samples::*;

fn terminal(results: &[ScenarioResult]) -> String {
    let mut written = Vec::new();
    feed(
        &mut Terminal::new(&mut written, Commands::default()),
        results,
    );
    without_colours(&written)
}

#[test]
fn each_status_has_its_word_and_what_blocks_can_be_repeated() {
    insta::assert_snapshot!(terminal(&one_of_each()));
}

#[test]
fn many_runs_read_as_a_rate_and_one_example_of_each_cause() {
    let mut runs = vec![passed_run(); 7];
    runs.push(failed_run("a refund", "there was none"));
    runs.push(failed_run("a greeting", "it was rude"));
    runs.push(failed_run("a greeting", "it was silent"));
    for run in &mut runs {
        run.duration_ms = 20.0;
        run.replayed = true;
        run.record.trajectory.usage = usage(90, Some(0.01));
        run.judge_usage = usage(5, None);
    }
    let mut result = scenario("s", Status::Undecided, runs);
    result.stopped = Some("it was interrupted".to_owned());
    insta::assert_snapshot!(terminal(&[result]));
}

#[test]
fn a_failed_crash_says_where_it_died_what_was_decided_and_what_to_change() {
    let mut survived = passed_run();
    survived.sweep = Some(CrashInfo::new(vec![1], None));
    let mut crashed = failed_run("one refund", "there were two");
    crashed.sweep = Some(CrashInfo::new(vec![2], Some("Use a key.".to_owned())));
    crashed.crash_point = Some("after refund acted".to_owned());
    crashed.source = Some("log.json".to_owned());
    crashed.kept = Some("runs/s".into());
    crashed.record = record(json!({
        "trajectory": {"calls": [{"name": "refund", "status": "ran"}]},
        "decisions": [
            {"kind": "approve", "turn": 0, "call": 0, "by": "ada", "at": 0},
            {"kind": "cancel", "turn": 0, "by": "bo", "at": 0},
        ],
    }));
    let runs = vec![passed_run(), survived, crashed];
    insta::assert_snapshot!(terminal(&[scenario("s", Status::Failed, runs)]));
}

#[test]
fn rare_causes_are_counted_but_a_broken_always_check_comes_first() {
    let mut runs = Vec::new();
    for cause in 0..6 {
        runs.extend(vec![failed_run(&format!("check {cause}"), "it missed"); 2]);
    }
    let mut rare = failed_run("no leak", "it leaked");
    rare.failures[0].always = true;
    runs.push(rare);
    let written = terminal(&[scenario("s", Status::Failed, runs)]);
    let always = written.find("always    no leak").unwrap();
    assert!(always < written.find("check 0").unwrap(), "{written}");
    assert!(!written.contains("check 4"), "{written}");
    assert!(
        written.contains("4 runs    had 2 other causes"),
        "{written}"
    );
}
