//! The exact chance of each verdict, summed over every sequence of results.

use std::collections::BTreeMap;

use dryturn_runner::{Sequential, Verdict};

use crate::rate;

/// The chances of a pass and of a fail, and the mean number of runs.
fn exactly(test: Sequential, truth: f64) -> (f64, f64, f64) {
    let (mut open, mut passes, mut fails, mut runs) = (BTreeMap::from([(0, 1.0)]), 0.0, 0.0, 0.0);
    for n in 1..=test.cap() {
        runs += open.values().sum::<f64>();
        for (passed, chance) in std::mem::take(&mut open) {
            for (passed, chance) in [
                (passed + 1, chance * truth),
                (passed, chance * (1.0 - truth)),
            ] {
                *match test.verdict(rate(passed, n)) {
                    Verdict::Pass => &mut passes,
                    Verdict::Fail => &mut fails,
                    Verdict::Undecided => open.entry(passed).or_insert(0.0),
                } += chance;
            }
        }
    }
    (passes, fails, runs)
}

#[test]
fn it_is_right_95_times_in_100_with_the_cap_counted_as_wrong() {
    for (good, bad) in [
        (0.9, 0.7),
        (0.99, 0.9),
        (0.6, 0.4),
        (1.0, 0.8),
        (0.5, 0.0),
        (1.0, 0.0),
    ] {
        let test = Sequential::new(good, bad).unwrap();
        assert!(
            exactly(test, good).0 >= 0.95 - 1e-9 && exactly(test, bad).1 >= 0.95 - 1e-9,
            "{test:?}"
        );
    }
}

#[test]
fn a_clear_case_takes_at_most_twenty_runs_on_average() {
    let test = Sequential::new(0.9, 0.7).unwrap();
    let figures = [0.5, 0.7, 0.8, 0.9, 0.95]
        .map(|truth| exactly(test, truth))
        .map(|(pass, fail, runs)| format!("{pass:.3} {fail:.3} {runs:.1}"));
    println!("{} {figures:?}", test.cap());
    assert!(
        (0..=50)
            .chain(95..=100)
            .all(|percent| exactly(test, f64::from(percent) / 100.0).2 <= 20.0)
    );
}

#[test]
fn rates_that_cannot_be_told_apart_are_refused() {
    assert!(Sequential::new(0.5001, 0.5).is_err_and(|why| why.contains("too close")));
    assert!(Sequential::new(0.7, 0.9).is_err() && Sequential::new(f64::NAN, 0.1).is_err());
}
