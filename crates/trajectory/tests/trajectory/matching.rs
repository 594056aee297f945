//! The cases on which other matchers go wrong, and what a mismatch says.

use dryturn_trajectory::*;
use serde_json::{Value, json};

pub(crate) fn path(calls: &[(&str, Value)]) -> Trajectory {
    calls
        .iter()
        .map(|(name, arguments)| Call::new(*name, arguments.clone()))
        .collect()
}

fn named(names: &[&str]) -> Trajectory {
    names
        .iter()
        .map(|name| Call::new(*name, json!({})))
        .collect()
}

#[test]
fn a_wildcard_does_not_use_up_the_call_that_another_needs() {
    for orders in [["A", "B"], ["B", "A"]] {
        let actual = path(&orders.map(|order| ("refund", json!({"order": order}))));
        assert_trajectory!(actual, [{"name": "refund"}, {"name": "refund", "arguments": {"order": "A"}}], mode: Mode::Unordered);
        assert_trajectory!(actual, [{"name": "refund", "arguments": {"order": "A"}}, {"name": "refund"}], mode: Mode::Unordered);
    }
}

#[test]
fn a_call_that_is_expected_twice_must_happen_twice() {
    let poll = ("poll", json!({"id": "d1"}));
    let twice = Expected::like(path(&[poll.clone(), poll.clone()]), CallsSeen::Started)
        .mode(Mode::Superset);
    assert_eq!(
        twice
            .compare(&path(std::slice::from_ref(&poll)))
            .unwrap()
            .unwrap()
            .faults,
        [Fault::Missing { expected: 1 }]
    );
    assert_trajectory!(path(&[poll.clone(), poll]), twice);
}

#[test]
fn subset_mode_does_not_turn_the_arguments_around() {
    refute_trajectory!(path(&[("f", json!({"a": 1}))]), [{"name": "f", "arguments": {"a": 1, "b": 2}}], mode: Mode::Subset, args: Args::Subset);
    assert_trajectory!(path(&[("f", json!({"a": 1, "b": 2}))]), [{"name": "f", "arguments": {"a": 1}}], mode: Mode::Subset, args: Args::Subset);
}

#[test]
fn always_before_needs_an_earlier_step_for_every_call() {
    let mut together = named(&["lookup", "refund"]);
    assert!(together.always_before("lookup", "refund"));
    together.calls[1].step = 0;
    assert!(!together.always_before("lookup", "refund"));

    let around = named(&["refund", "lookup", "refund"]);
    assert_called_before!(around, "lookup", "refund");
    assert!(!around.always_before("lookup", "refund"));
    refute_called_before!(around, "lookup", "lookup");
    refute_called_before!(around, "absent", "refund");
}

#[test]
fn each_assertion_can_fail() {
    let actual = named(&["a", "b"]);
    let blind = path(&[("a", json!(null))]);
    let cases: [(&dyn Fn(), &str); 6] = [
        (&|| assert_trajectory!(actual, ["b", "a"]), "out of order"),
        (
            &|| refute_trajectory!(actual, ["a", "b"]),
            "should not: the path was a, b",
        ),
        (
            &|| refute_trajectory!(blind, [{"name": "a", "arguments": {}}]),
            "were not captured",
        ),
        (
            &|| refute_trajectory!(actual, [{"name": "a", "args": {}}]),
            "call 1: unknown key `args`",
        ),
        (
            &|| assert_called_before!(actual, "b", "a"),
            "expected b to be called before a",
        ),
        (
            &|| refute_called_before!(actual, "c", "a", require_both: true),
            "c was never called",
        ),
    ];
    for (case, saying) in cases {
        let said = dryturn_text::panicked(
            &*std::panic::catch_unwind(std::panic::AssertUnwindSafe(case)).unwrap_err(),
        );
        assert!(said.contains(saying), "{said}");
    }
}

#[test]
fn closures_and_overrides_decide_for_their_own_tool() {
    let actual = path(&[
        ("search", json!({"q": "RAIN"})),
        ("log", json!({"at": 9})),
        ("pay", json!({"pence": 5})),
    ]);
    let calls = |pence: i32| {
        let odd = ExpectedCall::new(
            "pay",
            Pattern::from_fn(move |given| given["pence"] == pence),
        );
        let written = [
            json!({"name": "search", "arguments": {"q": "rain"}}),
            json!({"name": "log", "arguments": {}}),
        ];
        Expected::new(
            written
                .iter()
                .map(|call| ExpectedCall::parse(call).unwrap())
                .chain([odd]),
        )
        .args_for("log", Args::Ignore)
    };
    let any_case = |expected: &Value, given: &Value| {
        expected
            .to_string()
            .eq_ignore_ascii_case(&given.to_string())
    };
    assert_trajectory!(actual, calls(5).compare_with("search", any_case));
    refute_trajectory!(actual, calls(6).compare_with("search", any_case));
    refute_trajectory!(actual, calls(5));
}

#[test]
fn slices_go_by_name_and_by_turn() {
    let mut actual = named(&["a", "b", "a"]);
    actual.calls[2].turn = 2;
    assert_eq!(actual.calls_by_name("a").count(), 2);
    assert_eq!(
        actual
            .calls_by_turn()
            .map(|(turn, calls)| (turn, calls.len()))
            .collect::<Vec<_>>(),
        [(0, 2), (2, 1)]
    );
}

#[test]
fn a_long_chain_of_reassignments_needs_no_deep_stack() {
    let n = 20_000;
    let actual: Trajectory = (0..n)
        .map(|i| Call::new("f", json!({"a": i / 2, "b": (i + 1) / 2})))
        .collect();
    let by = |key: &str, i: i32| ExpectedCall::new("f", Pattern::literal(json!({key: i})));
    let chain = (1..n)
        .map(|i| {
            if i % 2 == 1 {
                by("a", i / 2)
            } else {
                by("b", i / 2)
            }
        })
        .chain([by("b", 0)]);
    assert_trajectory!(actual, Expected::new(chain), mode: Mode::Unordered, args: Args::Subset);
}

#[test]
fn a_diff_is_short_and_names_the_field() {
    let diff = |actual: &Trajectory, expected: Value, mode| {
        Expected::parse(&expected)
            .unwrap()
            .mode(mode)
            .compare(actual)
            .unwrap()
            .unwrap()
            .to_string()
    };
    let refund = path(&[
        ("lookup", json!({})),
        ("refund", json!({"pence": 6401, "reason": "leak"})),
        ("refund", json!("{\"a\":")),
    ]);
    let long: Trajectory = (0..1000)
        .map(|n| Call::new("poll", json!({"n": n})))
        .collect();
    let gapped: Vec<_> = (0..1000)
        .filter(|n| *n != 500)
        .map(|n| json!({"name": "poll", "arguments": {"n": n}}))
        .collect();
    let diffs = [
        diff(
            &refund,
            json!(["lookup", {"name": "refund", "arguments": {"pence": 6400, "reason": "$any"}}]),
            Mode::Strict,
        ),
        diff(
            &named(&["a", "c", "b", "x"]),
            json!(["a", "b", "c", "d"]),
            Mode::Strict,
        ),
        diff(
            &named(&["a", "b", "a"]),
            json!(["b", "a", "c"]),
            Mode::InOrder,
        ),
        diff(&named(&[]), json!(["a"]), Mode::Superset),
        diff(&long, gapped.into(), Mode::Unordered),
    ];
    insta::assert_snapshot!(diffs.join("\n\n"));
}
