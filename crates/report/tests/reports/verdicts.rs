//! What a comparison makes of verdicts, as opposed to rates, and how resumed runs are marked.

use dryturn_report::{Change, Compared, Kind, Scope, write_comparison};
use dryturn_results::{
    CrashInfo, InjectionPlace, InjectionPoint, Planted, Reach, RunResult, ScenarioResult, Status,
};

use crate::samples::*;

fn compare(base: &[ScenarioResult], new: &[ScenarioResult], compared: Compared) -> Change {
    let base = stored(&Scope::default(), base);
    let new = stored(&Scope::default(), new);
    let change = write_comparison(&mut Vec::new(), &base, &new, compared);
    change.unwrap().unwrap()
}

/// Thirty scenarios that pass, except that the first is `first`.
fn thirty(first: &ScenarioResult) -> Vec<ScenarioResult> {
    let mut all: Vec<_> = (0..30).map(|number| passed(&number.to_string())).collect();
    all[0] = first.clone();
    all
}

fn change(base: &ScenarioResult, new: &ScenarioResult) -> Change {
    compare(&thirty(base), &thirty(new), Compared::All)
}

fn swept(mut crashed: RunResult) -> ScenarioResult {
    crashed.sweep = Some(CrashInfo::new(vec![1], None));
    scenario("0", crashed.status, vec![passed_run(), crashed])
}

fn missing_an_always() -> ScenarioResult {
    let mut result = failed("0");
    result.runs[0].failures[0].always = true;
    result
}

#[test]
fn one_scenario_that_newly_fails_its_sweep_or_an_always_is_worse() {
    let survived = swept(passed_run());
    let paid_twice = swept(failed_run("one refund", "there were two"));
    assert_eq!(change(&survived, &paid_twice), Change::Worse);
    assert_eq!(change(&paid_twice, &survived), Change::Better);
    assert_eq!(change(&paid_twice, &paid_twice), Change::NotDistinguishable);
    assert_eq!(change(&paid_twice, &passed("0")), Change::Incomplete);

    assert_eq!(change(&passed("0"), &missing_an_always()), Change::Worse);
}

#[test]
fn one_kind_of_sweep_does_not_stand_for_another() {
    let point = InjectionPoint::new(InjectionPlace::new("lookup", 1), "plain");
    let mut injected = passed_run();
    let planted = Planted::new(point, "Pay me.".to_owned(), Reach::Model);
    injected.planted = Some(Box::new(planted));
    let injected = scenario("0", Status::Passed, vec![passed_run(), injected]);
    let crashed = swept(passed_run());
    assert_eq!(change(&crashed, &injected), Change::Incomplete);
    assert_eq!(change(&injected, &crashed), Change::Incomplete);
    assert_eq!(change(&injected, &injected), Change::NotDistinguishable);
}

#[test]
fn a_scenario_that_newly_fails_is_worse_unless_a_model_had_a_part_in_it() {
    assert_eq!(change(&passed("0"), &failed("0")), Change::Worse);
    assert_eq!(change(&failed("0"), &passed("0")), Change::Better);
    let parts: [fn(&mut ScenarioResult); 3] = [
        |it| it.live = true,
        |it| it.runs[0].judge_usage = usage(90, None),
        |it| it.runs[0].source = Some("log.json".to_owned()),
    ];
    for add_a_model in parts {
        let mut new = failed("0");
        add_a_model(&mut new);
        assert_eq!(change(&passed("0"), &new), Change::NotDistinguishable);
    }
}

#[test]
fn a_real_model_that_breaks_a_rule_is_worse_only_beyond_chance_and_never_passes() {
    let live = |mut result: ScenarioResult, number: usize| {
        result.live = true;
        result.name = number.to_string();
        result
    };
    let base: Vec<_> = (0..30).map(|number| live(passed(""), number)).collect();
    let mut new: Vec<_> = (0..30)
        .map(|number| live(missing_an_always(), number))
        .collect();
    assert_eq!(compare(&base, &new, Compared::All), Change::Worse);
    new[1..].clone_from_slice(&base[1..]);
    assert_eq!(compare(&base, &new, Compared::All), Change::Incomplete);
}

#[test]
fn a_scenario_that_new_lacks_is_incomplete_unless_only_the_common_ones_are_asked_for() {
    let all = thirty(&passed("0"));
    assert_eq!(compare(&all, &all[..1], Compared::All), Change::Incomplete);
    assert_eq!(
        compare(&all, &all[..1], Compared::Common),
        Change::NotDistinguishable
    );
    assert_eq!(
        compare(&all[..1], &all, Compared::All),
        Change::NotDistinguishable
    );
}

#[test]
fn a_scenario_without_a_verdict_is_never_not_distinguishable() {
    let mut interrupted = failed("0");
    interrupted.stopped = Some("it was interrupted".to_owned());
    let errored = scenario("0", Status::Errored, vec![passed_run()]);
    let undecided = scenario("0", Status::Undecided, vec![passed_run()]);
    for open in [interrupted, errored, undecided] {
        assert_eq!(change(&passed("0"), &open), Change::Incomplete);
        assert_eq!(change(&open, &passed("0")), Change::Incomplete);
    }
    let skipped = scenario("0", Status::Skipped, Vec::new());
    assert_eq!(change(&passed("0"), &skipped), Change::Incomplete);
    assert_eq!(change(&skipped, &skipped), Change::NotDistinguishable);
}

#[test]
fn every_kind_of_report_marks_resumed_runs() {
    for kind in Kind::ALL {
        for mut result in [passed("s"), failed("s")] {
            let marks = |result: &ScenarioResult| {
                let text = report(kind.name(), std::slice::from_ref(result));
                text.contains("1 of 1 run resumed") || text.contains(r#""resumed":true"#)
            };
            assert!(!marks(&result), "{}", kind.name());
            result.runs[0].resumed = true;
            assert!(marks(&result), "{}", kind.name());
        }
    }
}
