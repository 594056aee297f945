//! What is said first of a scenario, in every report, agrees with its verdict.

use dryturn_results::{CrashInfo, Status};
use dryturn_runner::Goal;
use serde_json::json;

use crate::samples::*;

const FOR_PEOPLE: [&str; 4] = ["html", "junit", "markdown", "github"];

#[test]
fn a_miss_that_no_rate_forgives_comes_before_those_that_are_tolerated() {
    let mut always = failed_run("no leak", "it leaked");
    always.failures[0].always = true;
    let mut crashed = failed_run("no leak", "it leaked");
    crashed.sweep = Some(CrashInfo::new(vec![2], None));
    for decisive in [always, crashed] {
        let mut runs = vec![failed_run("a greeting", "it was curt"); 2];
        runs.push(decisive);
        let results = [scenario("s", Status::Failed, runs)];
        for kind in FOR_PEOPLE {
            let written = report(kind, &results);
            let leak = written.find("it leaked").unwrap();
            assert!(leak < written.find("it was curt").unwrap(), "{written}");
        }
    }
}

#[test]
fn the_interval_is_at_the_confidence_of_the_goal() {
    let mut result = scenario("s", Status::Undecided, vec![passed_run(); 20]);
    result.target = Goal::runs(20).success_rate(0.8).confidence(0.99).target();
    let stored = stored(&Default::default(), &[result]);
    let results = [stored.results().next().unwrap().unwrap()];
    for kind in FOR_PEOPLE {
        let written = report(kind, &results).replace("%25", "%");
        assert!(
            written.contains("(75% to 100% at 99% confidence)"),
            "{written}"
        );
    }
}

#[test]
fn a_failed_grade_has_its_score_and_its_threshold() {
    for (scores_a_fault, rule) in [
        (false, "0.6; the threshold is 0.9"),
        (true, "0.6; the threshold of 0.9 allows at most 0.1"),
    ] {
        let grade = json!({
            "criterion": "tone", "passed": false, "reason": "Curt.",
            "score": 0.6, "threshold": 0.9, "scores_a_fault": scores_a_fault,
        });
        let mut result = failed("s");
        result.runs[0].record = record(json!({
            "observations": [{"probe": "judge: tone", "seen": {"Ok": grade}}],
        }));
        for kind in FOR_PEOPLE {
            let written = report(kind, std::slice::from_ref(&result));
            assert!(written.contains(rule), "{written}");
        }
    }
}
