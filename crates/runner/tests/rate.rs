//! Estimates agree with their closed forms.

use dryturn_runner::Rate;

#[test]
fn pass_hat_k_draws_without_replacement() {
    let rate = Rate { passed: 8, failed: 1, errored: 1 };
    assert!((rate.pass_hat_k(3).unwrap() - 56.0 / 120.0).abs() < 1e-12);
    assert_eq!(rate.pass_hat_k(9), Some(0.0));
    assert_eq!(rate.pass_hat_k(11), None);
}

#[test]
fn one_pass_proves_little_and_no_runs_prove_nothing() {
    let (low, high) = Rate { passed: 1, ..Rate::default() }.interval().unwrap();
    assert_eq!(format!("{low:.4} {high:.4}"), "0.2065 1.0000");
    assert_eq!(Rate::default().value(), None);
    assert_eq!(Rate::default().interval(), None);
}
