//! Long lists are paired through groups and an index, which must change no verdict.

use dryturn_trajectory::*;
use serde_json::{Value, json};

/// `actual` against `expected` in any order, with so many further calls on both sides.
fn matches(
    expected: Vec<ExpectedCall>,
    actual: &[Value],
    padding: usize,
    tune: fn(Expected) -> Expected,
) -> bool {
    let pads = std::iter::repeat_n("pad", padding);
    let calls = actual
        .iter()
        .map(|arguments| Call::new("f", arguments.clone()));
    let actual: Trajectory = calls
        .chain(pads.clone().map(|pad| Call::new(pad, json!({}))))
        .collect();
    let expected = Expected::new(expected.into_iter().chain(pads.map(ExpectedCall::any)));
    tune(
        expected
            .mode(Mode::Unordered)
            .calls_seen(CallsSeen::Requested),
    )
    .matches(&actual)
    .unwrap()
}

#[test]
fn closures_and_wildcards_pair_as_in_a_short_list() {
    let n = |n: i32| json!({"n": n});
    let is =
        |wanted: i32| ExpectedCall::new("f", Pattern::from_fn(move |given| given["n"] == wanted));
    let literal = |value| ExpectedCall::new("f", Pattern::literal(n(value)));
    let by_parity = |expected: Expected| {
        expected.compare_with("f", |a, b| {
            a["n"].as_i64().map(|n| n % 2) == b["n"].as_i64().map(|n| n % 2)
        })
    };
    for padding in [0, 40] {
        assert!(matches(
            vec![is(1), is(2)],
            &[n(2), n(1)],
            padding,
            |same| same
        ));
        assert!(!matches(
            vec![is(1), is(2)],
            &[n(1), n(1)],
            padding,
            |same| same
        ));
        assert!(matches(
            vec![ExpectedCall::any("f"), literal(1)],
            &[n(1), n(2)],
            padding,
            |same| same
        ));
        assert!(matches(
            vec![literal(1), literal(2)],
            &[n(4), n(3)],
            padding,
            by_parity
        ));
        assert!(!matches(vec![literal(1)], &[n(1)], padding, |it| it
            .compare_with("f", |_, _| false)));
    }
}

#[test]
fn unreadable_arguments_match_only_the_same_text() {
    for (length, mode) in [(1, Mode::Strict), (40, Mode::Unordered)] {
        let run = |text: &str| {
            (0..length)
                .map(|_| Call::new("f", json!(text)))
                .collect::<Trajectory>()
        };
        let expected = Expected::like(run("{a"), CallsSeen::Requested).mode(mode);
        assert_eq!(
            [run("{a"), run("{b")].map(|actual| expected.matches(&actual)),
            [Ok(true), Ok(false)]
        );
    }
}

#[test]
fn one_pattern_many_times_takes_calls_of_every_kind() {
    let positive =
        ExpectedCall::parse(&json!({"name": "f", "arguments": {"n": {"$gt": 0}}})).unwrap();
    for (least, verdict) in [(1, true), (0, false)] {
        let actual: Vec<_> = (0..40).map(|n| json!({"n": least + n % 2})).collect();
        assert_eq!(
            matches(vec![positive.clone(); 40], &actual, 0, |same| same),
            verdict
        );
    }
}

#[test]
fn too_many_possible_pairs_are_no_verdict() {
    let below = |n: u32| json!({"name": "f", "arguments": {"n": {"$lt": 9000 + n}}});
    let expected = Expected::parse(&(0..1500).map(below).collect())
        .unwrap()
        .mode(Mode::Unordered);
    let actual: Trajectory = (0..1500).map(|n| Call::new("f", json!({"n": n}))).collect();
    assert!(
        expected
            .matches(&actual)
            .is_err_and(|why| why.to_string().contains("past the limit"))
    );
}
