use dryturn_runner::{Goal, Rate, Sequential, Series, Spread, Verdict, parse_runs};

use crate::rate;

#[test]
fn pass_hat_k_and_pass_at_k_draw_without_replacement() {
    let eight = Rate {
        passed: 8,
        failed: 1,
        errored: 1,
    };
    assert!((eight.pass_hat_k(3).unwrap() - 56.0 / 120.0).abs() < 1e-12);
    assert!((eight.pass_at_k(2).unwrap() - 44.0 / 45.0).abs() < 1e-12);
    assert_eq!(
        [
            eight.pass_hat_k(9),
            eight.pass_at_k(3),
            eight.pass_hat_k(11),
            eight.pass_at_k(11)
        ],
        [Some(0.0), Some(1.0), None, None]
    );
}

#[test]
fn a_rate_is_shown_with_its_interval() {
    assert_eq!(
        Rate {
            passed: 16,
            failed: 3,
            errored: 1
        }
        .to_string(),
        "16/20 = 80% (58% to 92%), 1 errored"
    );
    assert_eq!(
        rate(999, 1000).to_string(),
        "999/1000 = 99.9% (99% to 99.98%)"
    );
    assert!(
        (rate(16, 20).interval_at(0.95).unwrap().0 - rate(16, 20).interval().unwrap().0).abs()
            < 1e-9
    );
    assert_eq!(Rate::default().interval(), None);
}

#[test]
fn a_target_with_confidence_can_stay_undecided() {
    let plain = Goal::runs(5).success_rate(0.8);
    let verdicts = |goal: Goal| {
        [rate(5, 5), rate(20, 20), rate(0, 5), rate(4, 5), rate(0, 0)]
            .map(|rate| goal.verdict(rate))
    };
    use Verdict::{Fail, Pass, Undecided};
    assert_eq!(
        verdicts(plain.confidence(0.95)),
        [Undecided, Pass, Fail, Undecided, Undecided]
    );
    assert_eq!(verdicts(plain), [Pass, Pass, Fail, Pass, Undecided]);
    assert_eq!(verdicts(Goal::runs(5)), [Pass, Pass, Fail, Fail, Undecided]);
}

#[test]
fn a_goal_that_proves_nothing_is_refused() {
    let five = Goal::runs(5);
    for goal in [
        Goal::runs(0),
        five.success_rate(0.0),
        five.success_rate(80.0),
        five.success_rate(f64::NAN),
        five.confidence(0.95),
        five.success_rate(0.8).confidence(95.0),
    ] {
        assert!(goal.verify().is_err(), "{goal:?}");
    }
}

#[test]
fn percentiles_are_by_nearest_rank() {
    assert_eq!(
        Spread::of((1..=20).map(|n| Some(n.into())).chain([None])),
        Some(Spread {
            mean: 10.5,
            p50: 10.0,
            p95: 19.0
        })
    );
    assert_eq!(Spread::of([None]), None);
}

#[test]
fn a_goal_that_can_be_met_is_taken_and_put_in_words() {
    let (five, test) = (Goal::runs(5), Sequential::new(0.9, 0.7).unwrap());
    for (goal, words) in [
        (five, "every run".to_owned()),
        (five.success_rate(0.805), "80.5%".to_owned()),
        (
            five.success_rate(0.8).confidence(0.95),
            "80% with 95% confidence".to_owned(),
        ),
        (
            Goal::until_sure(test),
            format!("to tell 90% from 70% within {} runs", test.cap()),
        ),
    ] {
        assert_eq!((goal.verify(), goal.to_string()), (Ok(()), words));
    }
    assert_eq!(
        [five, Goal::until_sure(test)].map(|goal| goal.with_runs(7).most_runs()),
        [7, test.cap()]
    );
    assert!(Goal::until_sure(test).success_rate(0.8).verify().is_err());
}

#[test]
fn a_number_of_runs_is_a_name_or_a_number_within_the_limit() {
    let read =
        ["quick", "release", "100000", "100001", "0", "2.5"].map(|text| parse_runs(text).ok());
    assert_eq!(read, [Some(5), Some(20), Some(100_000), None, None, None]);
}

#[test]
fn the_mean_by_k_leaves_out_cases_without_runs_and_stops_at_the_fewest() {
    let means = Rate::mean_by_k(&[rate(1, 2), rate(0, 0), rate(4, 4)], Rate::pass_hat_k);
    assert_eq!(means, [0.75, 0.5]);
    assert_eq!(rate(3, 3).to_string(), "3/3 = 100% (44% to 100%)");
}

#[test]
fn a_series_that_is_cut_short_never_passes_and_fails_only_past_mending() {
    let cut_short = |goal, results: &[bool]| {
        let mut series = Series::new(goal);
        for &passed in results {
            let number = series.begin().unwrap();
            series.finish(number, (), passed);
        }
        series.conclude().0
    };
    let four_of_five = Goal::runs(5).success_rate(0.8);
    assert_eq!(cut_short(four_of_five, &[true; 4]), Verdict::Undecided);
    assert_eq!(cut_short(four_of_five, &[true, false]), Verdict::Undecided);
    assert_eq!(cut_short(four_of_five, &[false]), Verdict::Undecided);
    assert_eq!(cut_short(four_of_five, &[false, false]), Verdict::Fail);
    let until_sure = Goal::until_sure(Sequential::new(0.9, 0.7).unwrap());
    assert_eq!(cut_short(until_sure, &[false, false]), Verdict::Undecided);
}

#[test]
fn a_series_begins_only_the_runs_that_it_is_sure_to_need() {
    // Three failures would settle it.
    let mut series = Series::<()>::new(Goal::until_sure(Sequential::new(0.9, 0.7).unwrap()));
    assert_eq!(
        std::iter::from_fn(|| series.begin()).collect::<Vec<_>>(),
        [1, 2, 3]
    );
    assert!(!series.has_begun_all());
    (1..=3).for_each(|number| series.finish(number, (), false));
    assert!(series.has_begun_all() && series.conclude().0 == Verdict::Fail);
}

#[test]
fn rounding_never_reaches_all_none_or_the_goal() {
    let described = |goal: Goal, passed, runs| goal.target().describe(rate(passed, runs));
    let plain = Goal::runs(1);
    assert!(described(plain, 99_999, 100_000).contains("= 99.999% ("));
    assert!(described(plain, 1, 300).contains("= 0.3% (0.1% to 2%)"));
    assert!(described(plain, 398, 500).contains("= 80% ("));
    let goal = plain.success_rate(0.8);
    assert!(described(goal, 398, 500).contains("= 79.6% ("));
    assert!(described(goal, 400, 500).contains("= 80% ("));
    // The interval falls just short, so the verdict is open.
    assert_eq!(
        described(goal.confidence(0.95), 15, 15),
        "15/15 = 100% (79.6% to 100%)"
    );
}
