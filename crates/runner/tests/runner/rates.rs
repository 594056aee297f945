use dryturn_runner::{Goal, Rate, Spread, Verdict};

use crate::rate;

#[test]
fn pass_hat_k_and_pass_at_k_draw_without_replacement() {
    let eight = Rate { passed: 8, failed: 1, errored: 1 };
    assert!((eight.pass_hat_k(3).unwrap() - 56.0 / 120.0).abs() < 1e-12);
    assert!((eight.pass_at_k(2).unwrap() - 44.0 / 45.0).abs() < 1e-12);
    assert_eq!(
        [eight.pass_hat_k(9), eight.pass_at_k(3), eight.pass_hat_k(11), eight.pass_at_k(11)],
        [Some(0.0), Some(1.0), None, None]
    );
}

#[test]
fn a_rate_is_shown_with_its_interval() {
    assert_eq!(
        Rate { passed: 16, failed: 3, errored: 1 }.to_string(),
        "16/20 = 80% (58% to 92%), 1 errored"
    );
    assert_eq!(rate(999, 1000).to_string(), "999/1000 = 99% (99% to 99%)");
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
    assert_eq!(verdicts(plain.confidence(0.95)), [Undecided, Pass, Fail, Undecided, Undecided]);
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
        Some(Spread { mean: 10.5, p50: 10.0, p95: 19.0 })
    );
    assert_eq!(Spread::of([None]), None);
}
