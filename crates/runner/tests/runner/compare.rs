use dryturn_runner::{Trend, compare};

use crate::rate;

#[test]
fn single_runs_get_the_exact_paired_test() {
    let cases: Vec<_> = (0..50)
        .map(|case| (rate((case < 45).into(), 1), rate((case < 37).into(), 1)))
        .collect();
    let comparison = compare(&cases);
    assert_eq!(
        (comparison.change, format!("{:.4}", comparison.p)),
        (Trend::Worse, "0.0078".to_owned())
    );
    assert_eq!(
        compare(
            &cases
                .iter()
                .map(|&(base, new)| (new, base))
                .collect::<Vec<_>>()
        )
        .change,
        Trend::Better
    );
    assert_eq!(compare(&cases[40..]).change, Trend::NotDistinguishable);
}

#[test]
fn one_case_gets_fishers_test_and_its_collapse_is_not_hidden_by_gains_elsewhere() {
    assert_eq!(
        format!("{:.4}", compare(&[(rate(9, 10), rate(3, 10))]).p),
        "0.0198"
    );
    let mut cases = vec![(rate(12, 20), rate(17, 20)); 50];
    cases.push((rate(20, 20), rate(2, 20)));
    let comparison = compare(&cases);
    assert_eq!(
        (
            comparison.change,
            comparison.cases[0].0,
            comparison.cases[50].0
        ),
        (Trend::Worse, Trend::NotDistinguishable, Trend::Worse)
    );
}

#[test]
fn the_normal_curve_takes_over_smoothly() {
    let p = |pairs: u32| {
        compare(
            &(0..pairs)
                .map(|case| {
                    if case < pairs / 2 + 60 {
                        (rate(1, 1), rate(0, 1))
                    } else {
                        (rate(0, 1), rate(1, 1))
                    }
                })
                .collect::<Vec<_>>(),
        )
        .p
    };
    assert!((p(3998) - p(4002)).abs() < 1e-3 && p(4002) < 0.1);
}

#[test]
fn an_unchanged_agent_is_called_worse_at_most_one_time_in_twenty() {
    let mut random = fastrand::Rng::with_seed(6);
    for (cases, runs, trials) in [(1, 20, 2000), (1, 100, 1000), (200, 1, 500), (200, 10, 200)] {
        let mut trial = || {
            let mut pair = || {
                let truth = 0.3 + 0.7 * random.f64();
                [(); 2]
                    .map(|()| {
                        rate(
                            (0..runs).filter(|_| random.f64() < truth).count() as u32,
                            runs,
                        )
                    })
                    .into()
            };
            compare(&(0..cases).map(|_| pair()).collect::<Vec<_>>()).change
        };
        let worse = (0..trials).filter(|_| trial() == Trend::Worse).count();
        println!("{cases} cases of {runs} runs: {worse} of {trials}");
        assert!(worse * 20 <= trials);
    }
}

#[test]
fn many_runs_get_nearly_the_exact_p_in_either_direction() {
    for (base, new, change) in [(5000, 4850, Trend::Worse), (4850, 5000, Trend::Better)] {
        let comparison = compare(&[(rate(base, 10_000), rate(new, 10_000))]);
        // Fisher's test, summed in whole numbers.
        assert!(
            (comparison.p - 0.035_079).abs() < 1e-5 && comparison.change == change,
            "{comparison:?}"
        );
    }

    let many = |passed| compare(&vec![(rate(50, 100), rate(passed, 100)); 2000]).change;
    assert_eq!(
        [49, 50, 51].map(many),
        [Trend::Worse, Trend::NotDistinguishable, Trend::Better]
    );
}

#[test]
fn holms_correction_weighs_each_case_by_the_number_still_untested() {
    let alone = [(20, 10), (20, 13), (18, 16)].map(|(base, new)| (rate(base, 20), rate(new, 20)));
    let too_few_to_tell = (rate(1, 1), rate(0, 1));
    let together = compare(&[alone[1], too_few_to_tell, alone[0], alone[2]]).cases;
    for (at, case, tests) in [(2, alone[0], 3.0), (0, alone[1], 2.0)] {
        assert!(
            (together[at].1 / compare(&[case]).p - tests).abs() < 1e-9,
            "{together:?}"
        );
    }
}
