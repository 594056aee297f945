//! Each operator has values that it takes and values that it refuses.

use dryturn_trajectory::{Args, Pattern};
use serde_json::{Value, json};

fn matches(pattern: &Value, actual: &Value) -> bool {
    let pattern = Pattern::parse(pattern).unwrap();
    let matched = pattern.matches(actual, Args::Exact);
    assert_eq!(pattern.differences(actual, Args::Exact).is_empty(), matched);
    matched
}

#[test]
fn each_pattern_takes_one_value_and_refuses_another() {
    for (pattern, taken, refused) in [
        (json!(1), json!(1.0), json!(true)),
        (json!(1), json!(1), json!("1")),
        (json!(0), json!(-0.0), json!(false)),
        (
            json!(9007199254740993_u64),
            json!(9007199254740993_u64),
            json!(9007199254740992.0),
        ),
        (json!(u64::MAX), json!(u64::MAX), json!(u64::MAX - 1)),
        (json!({"a": null}), json!({"a": null}), json!({})),
        (json!({"a": "$any"}), json!({"a": null}), json!({})),
        (
            json!({"a": {"$any": true}}),
            json!({"a": 1}),
            json!({"a": 1, "b": 2}),
        ),
        (json!({"a": "$absent"}), json!({}), json!({"a": null})),
        (json!({"a": "$absent"}), json!({}), json!({"b": 1})),
        (json!({"a": {"$absent": true}}), json!({}), json!({"a": 1})),
        (
            json!({"$approx": {"value": 0.1, "tolerance": 0.3}}),
            json!(0.4),
            json!(0.400_000_000_001),
        ),
        (json!("$5"), json!("$5"), json!("$6")),
        (json!({"$regex": "^A-\\d+$"}), json!("A-17"), json!("B-17")),
        (
            json!({"$contains": "eak"}),
            json!("it leaks"),
            json!("it works"),
        ),
        (
            json!({"$contains": {"$gt": 2}}),
            json!([1, 3]),
            json!([1, 2]),
        ),
        (json!({"$gt": 5}), json!(5.5), json!(5)),
        (
            json!({"$gt": 9007199254740992_u64}),
            json!(9007199254740993_u64),
            json!("9"),
        ),
        (json!({"$gte": 5, "$lt": 7}), json!(5), json!(7)),
        (json!({"$lte": -1}), json!(-1), json!(-0.5)),
        (json!({"$approx": 0.3}), json!(0.1 + 0.2), json!(0.301)),
        (
            json!({"$approx": {"value": 1, "tolerance": 0.1}}),
            json!(1.1),
            json!(1.11),
        ),
        (
            json!({"a": {"$one_of": [1, "$absent"]}}),
            json!({}),
            json!({"a": 2}),
        ),
        (
            json!({"$unordered": ["$any", 1]}),
            json!([1, 2]),
            json!([2, 2]),
        ),
        (json!({"$unordered": [1]}), json!([1]), json!([1, 1])),
        (json!([{"$gt": 1}, 2]), json!([3, 2]), json!([3, 2, 1])),
        (json!({"$literal": {"$gt": 1}}), json!({"$gt": 1}), json!(2)),
    ] {
        assert!(matches(&pattern, &taken), "{pattern} should take {taken}");
        assert!(
            !matches(&pattern, &refused),
            "{pattern} should refuse {refused}"
        );
    }
}

#[test]
fn a_subset_frees_keys_at_any_depth_but_not_array_items() {
    let pattern = Pattern::parse(&json!({"a": [{"b": 1}]})).unwrap();
    assert!(pattern.matches(&json!({"a": [{"b": 1, "c": 2}], "d": 3}), Args::Subset));
    assert!(!pattern.matches(&json!({"a": [{"b": 1}, {"b": 1}]}), Args::Subset));
}

#[test]
fn a_difference_names_the_field_and_both_values() {
    let pattern = Pattern::parse(&json!({"items": [{"pence": 6400}], "reason": "$any"})).unwrap();
    let found = pattern.differences(
        &json!({"items": [{"pence": 6401}], "reason": "x", "z": 1}),
        Args::Exact,
    );
    let found: Vec<_> = found.iter().map(ToString::to_string).collect();
    assert_eq!(
        found,
        [
            "items[0].pence: expected 6400, got 6401",
            "z: expected nothing, got 1"
        ]
    );
}

#[test]
fn a_missing_or_mistyped_field_cannot_be_read() {
    let pattern = Pattern::parse(&json!({"amount": {"$gt": 25}, "currency": "GBP"})).unwrap();
    assert!(pattern.can_read(&json!({"amount": 1, "currency": "USD"})));
    for unreadable in [
        json!({"amount": "9999", "currency": "GBP"}),
        json!({"amount": null, "currency": "GBP"}),
        json!({"currency": "USD"}),
        json!({"amount": 9999, "currency": 826}),
    ] {
        assert!(!pattern.can_read(&unreadable), "{unreadable}");
    }
}

#[test]
fn each_operator_reads_its_own_type_and_no_other() {
    for (pattern, readable, unreadable) in [
        (json!([{"$gt": 5}]), json!([1]), json!(["9"])),
        (
            json!({"a": "$any", "b": "$absent"}),
            json!({"a": 1, "b": 1}),
            json!({}),
        ),
        (json!({"$one_of": ["a", 5]}), json!(1), json!(true)),
        (
            json!({"$contains": {"$gt": 5}}),
            json!([1]),
            json!([1, "9"]),
        ),
        (json!({"$unordered": [1, "a"]}), json!(["b"]), json!([null])),
    ] {
        let pattern = Pattern::parse(&pattern).unwrap();
        assert!(
            pattern.can_read(&readable) && !pattern.can_read(&unreadable),
            "{pattern:?}"
        );
    }
}

#[test]
fn a_bad_pattern_says_what_is_wrong() {
    for (pattern, cause) in [
        (json!({"a": {"$regx": "x"}}), "did you mean `$regex`?"),
        (json!({"$gt": "5"}), "takes a number"),
        (json!({"$regex": "("}), "unclosed group"),
        (json!({"$gt": 1, "a": 2}), "cannot stand beside an operator"),
        (json!({"$one_of": []}), "at least one"),
        (json!({"$absent": false}), "takes `true`"),
        (json!({"$literal": 1, "$gt": 5}), "must stand alone"),
        (
            json!({"$approx": {"value": 1, "tolerance": 1, "relative": true}}),
            "takes a number, or",
        ),
        (json!({"$unordered": vec![1; 1001]}), "past the limit"),
    ] {
        let error = Pattern::parse(&pattern).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_difference_that_cannot_be_seen_is_spelt_out() {
    let found =
        Pattern::literal(json!("café 1")).differences(&json!("cafe\u{301}\u{a0}1"), Args::Exact);
    assert_eq!(
        found[0].to_string(),
        r#"expected "café 1", got "cafe\u0301\u00a01""#
    );
}
