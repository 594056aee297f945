//! Patterns, goldens and transcripts, on values that are easy to take for one another.

use dryturn_trajectory::{
    Args, Arguments, Call, CallsSeen, Expected, ExpectedCall, Golden, Mode, Pattern, Rules,
    Trajectory, import, same_value,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn value() -> impl Strategy<Value = Value> {
    let alike = json!([
        null,
        true,
        false,
        0,
        1,
        1.0,
        1.5,
        2.5,
        u64::MAX,
        u64::MAX - 1,
        "",
        "1",
        "a",
        "n",
        "\"",
        "$any",
        "é"
    ]);
    prop::sample::select(alike.as_array().unwrap().clone()).prop_recursive(2, 4, 2, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec(("a|b|\\$gt", inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn run_of(values: &[Value]) -> Trajectory {
    values
        .iter()
        .map(|value| Call::new("f", json!({"v": value})))
        .collect()
}

/// How many of `expected` find a call of their own in `actual`, which is too long to be tried one by one.
fn paired(expected: Vec<ExpectedCall>, actual: &Trajectory, args: Args) -> usize {
    let expected = Expected::new(expected.into_iter().chain([ExpectedCall::any("absent")]));
    expected
        .mode(Mode::Superset)
        .args(args)
        .compare(actual)
        .unwrap()
        .unwrap()
        .pairs
        .len()
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Config::default() })]

    #[test]
    fn long_lists_pair_just_the_values_that_are_the_same(wanted in prop::collection::vec(value(), 40), given in prop::collection::vec(value(), 40)) {
        let mut free = given.clone();
        let same = wanted.iter().filter(|one| free.iter().position(|other| same_value(one, other)).map(|at| free.remove(at)).is_some()).count();
        let written = |pattern: fn(&Value) -> Value| wanted.iter().map(|value| ExpectedCall::new("f", Pattern::parse(&pattern(value)).unwrap())).collect();
        let patterns: [fn(&Value) -> Value; 3] = [
            |value| json!({"$literal": {"v": value}}),
            |value| json!({"v": {"$literal": value}, "w": "$absent"}),
            |value| json!({"v": {"$one_of": [{"$literal": value}]}}),
        ];
        for pattern in patterns {
            prop_assert_eq!(paired(written(pattern), &run_of(&given), Args::Exact), same);
        }
    }

    #[test]
    fn a_pattern_has_differences_just_where_it_does_not_match(written in value(), given in value(), subset: bool) {
        if let Ok(pattern) = Pattern::parse(&written) {
            let args = if subset { Args::Subset } else { Args::Exact };
            prop_assert_eq!(pattern.matches(&given, args), pattern.differences(&given, args).is_empty());
            prop_assert_eq!(pattern.to_string(), written.to_string());
        }
    }

    #[test]
    fn a_golden_reads_back_and_matches_no_other_run(values in prop::collection::vec(value(), 1..4), other in value()) {
        let text = serde_json::to_string(&Golden::record(&run_of(&values), Rules::default(), Vec::new())).unwrap();
        let expected = Expected::from_json(&text, CallsSeen::Started).unwrap();
        prop_assert_eq!(expected.matches(&run_of(&values)), Ok(true));
        let changed = [std::slice::from_ref(&other), &values[1..]].concat();
        prop_assert_eq!(expected.matches(&run_of(&changed)), Ok(same_value(&other, &values[0])));
    }

    #[test]
    fn every_way_to_write_a_transcript_keeps_its_calls(values in prop::collection::vec(value(), 1..4), name in "\\PC{1,6}") {
        let arguments: Vec<_> = values.iter().map(|value| json!({"v": value})).collect();
        let each = |entry: &dyn Fn(&Value) -> Value| arguments.iter().map(entry).collect::<Vec<_>>();
        let chat = each(&|given| json!({"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": given.to_string()}}]}));
        let span = |given: &Value| json!({"name": format!("execute_tool {name}"), "attributes": [{"key": "gen_ai.tool.call.arguments", "value": {"stringValue": given.to_string()}}]});
        for text in [
            format!("{:#}", json!(chat)),
            json!({"messages": chat}).to_string(),
            chat.iter().map(|message| format!("{message}\r\n")).collect(),
            json!(each(&|given| json!({"type": "function_call", "name": name, "arguments": given.to_string()}))).to_string(),
            json!(each(&|given| json!({"role": "assistant", "content": [{"type": "tool_use", "name": name, "input": given}]}))).to_string(),
            json!(each(&|given| json!({"type": "ai", "data": {"tool_calls": [{"name": name, "args": given}]}}))).to_string(),
            json!({"schema_version": "ATIF-v1", "steps": each(&|given| json!({"source": "agent", "tool_calls": [{"function_name": name, "arguments": given}]}))}).to_string(),
            json!({"resourceSpans": [{"scopeSpans": [{"spans": each(&span)}]}]}).to_string(),
        ] {
            let calls = import(&text).unwrap().remove(0).trajectory.calls;
            let read: Vec<_> = calls.into_iter().map(|call| (call.name, call.arguments)).collect();
            let written: Vec<_> = arguments.iter().map(|given| (name.clone(), Arguments::from(given.clone()))).collect();
            prop_assert_eq!(read, written, "{}", text);
        }
    }
}
