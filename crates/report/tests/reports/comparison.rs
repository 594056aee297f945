use dryturn_report::{Change, Compared, Scope, write_comparison, write_comparison_as_markdown};
use dryturn_results::{ScenarioResult, Status};

use crate::samples::*;

fn compare(base: &[ScenarioResult], new: &[ScenarioResult]) -> (Option<Change>, String) {
    let base = stored(&Scope::default(), base);
    let new = stored(&Scope::default(), new);
    let mut written = Vec::new();
    let trend = write_comparison(&mut written, &base, &new, Compared::All).unwrap();
    (trend, String::from_utf8(written).unwrap())
}

/// Fifty scenarios with a real model, of which the first `passing` pass.
fn fifty(passing: usize) -> Vec<ScenarioResult> {
    let case = |number| {
        let name = format!("case {number}");
        let mut result = if number < passing {
            passed(&name)
        } else {
            failed(&name)
        };
        result.live = true;
        result
    };
    (0..50).map(case).collect()
}

/// A scenario of twenty runs, each of which cost `cost`.
fn twenty_runs(name: &str, passing: usize, cost: f64) -> ScenarioResult {
    let mut runs = vec![passed_run(); passing];
    runs.resize(20, failed_run("a refund", "there was none"));
    for run in &mut runs {
        run.record.trajectory.usage = usage(90, Some(cost));
    }
    scenario(name, Status::Failed, runs)
}

#[test]
fn small_losses_in_many_scenarios_add_up_to_worse() {
    let (trend, written) = compare(&fifty(45), &fifty(37));
    assert_eq!(trend, Some(Change::Worse));
    assert!(
        written.starts_with("worse: 50 scenarios paired, p = 0.0078"),
        "{written}"
    );
    assert_eq!(written.matches("1/1 -> 0/1\n").count(), 8);
    assert!(!written.contains("got better"), "{written}");

    assert_eq!(compare(&fifty(37), &fifty(45)).0, Some(Change::Better));
    assert_eq!(
        compare(&fifty(45), &fifty(44)).0,
        Some(Change::NotDistinguishable)
    );
}

#[test]
fn it_lists_what_moved_what_it_cost_and_what_is_missing() {
    let base = [
        twenty_runs("fell", 19, 0.02),
        twenty_runs("rose", 10, 0.02),
        twenty_runs("same", 10, 0.02),
        passed("removed"),
    ];
    let new = [
        twenty_runs("fell", 2, 0.03),
        twenty_runs("rose", 11, 0.03),
        twenty_runs("same", 10, 0.03),
        passed("added"),
    ];
    insta::assert_snapshot!(compare(&base, &new).1);
}

#[test]
fn a_scenario_that_now_fails_got_worse_whatever_its_rate() {
    let mut now = passed("s");
    now.status = Status::Failed;
    let (_, written) = compare(&[passed("s")], &[now]);
    assert!(written.contains("got worse:\n  s: 1/1 -> 1/1"), "{written}");
}

#[test]
fn there_is_no_verdict_without_runs_in_common() {
    let never_ran = scenario("a", Status::Skipped, Vec::new());
    let compared = compare(
        std::slice::from_ref(&never_ran),
        &[never_ran.clone(), passed("b")],
    );
    assert_eq!(compared, (None, String::new()));
}

fn as_markdown(base: &[ScenarioResult], new: &[ScenarioResult]) -> String {
    let base = stored(&Scope::default(), base);
    let new = stored(&Scope::default(), new);
    let mut written = Vec::new();
    let change = write_comparison_as_markdown(&mut written, &base, &new, Compared::All);
    assert_eq!(change.unwrap(), Some(Change::Worse));
    String::from_utf8(written).unwrap()
}

#[test]
fn markdown_has_the_verdict_first_and_keeps_names_in_code() {
    let base = [twenty_runs(AWKWARD_NAME, 19, 0.02), passed("@removed")];
    let new = [twenty_runs(AWKWARD_NAME, 2, 0.03), passed("added")];
    insta::assert_snapshot!(as_markdown(&base, &new));
}

#[test]
fn markdown_fits_a_comment_however_many_scenarios_moved() {
    let names = || (0..1000).map(|number| format!("{number:0100}"));
    let base: Vec<_> = names().map(|name| passed(&name)).collect();
    let new: Vec<_> = names().map(|name| failed(&name)).collect();
    let written = as_markdown(&base, &new);
    assert!(written.len() < 65_536 && written.ends_with(" more\n"));
    assert!(written.contains("### got worse (1000)"));
}
