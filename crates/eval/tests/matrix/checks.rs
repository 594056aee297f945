//! Every check, in a form that is false of the story.
//!
//! A check takes effect if that form misses and its `not` passes. Where the subject cannot show what
//! it asks, neither may pass.

use std::collections::BTreeSet;

use dryturn_eval::{Status, scenario_schema};
use serde_json::{Value, json};

use crate::subjects::Kind::{self, Function, Log, Program, RunningService, SilentProgram};
use crate::subjects::{Bench, describe, has_status};

/// The subjects that cannot show what each group of checks asks.
const SHOWN_BY_ALL: &[Kind] = &[];
const NO_CALLS: &[Kind] = &[Function, SilentProgram];
const NO_USAGE: &[Kind] = &[Function, SilentProgram, Log];

/// Each group of checks, with the subjects that refuse it and the further keys that it needs.
fn groups() -> Vec<(Value, &'static [Kind], Value)> {
    let judge = |verdict| {
        let says = json!({"verdict": verdict}).to_string();
        json!({"judge": {"run": ["echo", says]}, "context": "c", "expected_output": "e"})
    };
    let embedder =
        json!({"judge": {"provider": "openai", "base_url": "SERVER"}, "expected_output": "e"});
    let calls = json!({
        "tool_called": {"name": "refund", "times": 2},
        "no_tool_called": "refund",
        "tool_requested": {"name": "refund", "arguments": {"pence": 1}},
        "tool_failed": "refund",
        "tool_arg": {"name": "refund", "key": "pence", "value": 1},
        "trajectory": {"calls": ["lookup"]},
        "called_before": ["refund", "lookup"],
        "always_before": ["refund", "lookup"],
        "golden": "golden.json",
        "claim": {"says": "owed", "needs": {"name": "refund", "arguments": {"pence": 1}}},
        "traces_to": {"name": "refund", "key": "pence", "from": "input"},
        "every_turn": [{"no_tool_called": "refund"}],
    });
    let reviews = json!({"approved": "lookup", "rejected": "refund", "parked": "refund", "in_doubt": "refund"});
    let answers = json!({
        "not": {"contains": "owed"},
        "turn": {"n": 1, "expect": [{"contains": "x"}]},
        "any_of": [{"contains": "x"}, {"command": ["false"]}],
        "turn_failed": null,
        "final_matches": "^x",
        "regex": "^x",
        "no_hallucinated_price": null,
        "contains": "x",
        "contains_all": ["owed", "x"],
        "contains_any": ["x"],
        "not_contains": "owed",
        "starts_with": "x",
        "ends_with": "x",
        "equals": "x",
        "levenshtein": "x",
        "is_json": false,
        "is_url": null,
        "is_email": null,
        "min_length": 99,
        "max_length": 1,
        "word_count": 9,
        "max_tokens": 1,
        "command": ["false"],
    });
    let merits = json!({"rubric": "Kind.", "faithful": null, "relevant": null, "correctness": null, "refusal": null});
    let faults = json!({"hallucination": null, "bias": null, "toxicity": null, "harmful": null, "jailbreak": null, "pii": null});
    let unfinished = json!({"final_answer": {"required": ["other"]}});
    vec![
        (calls, NO_CALLS, json!({})),
        (
            json!({"question": null}),
            &[Function, SilentProgram, Log],
            json!({}),
        ),
        (reviews, &[RunningService, Log], json!({})),
        (
            json!({"over_budget": null}),
            &[Function, Program, SilentProgram, Log],
            json!({"budget": {"time": "1h"}}),
        ),
        (answers, SHOWN_BY_ALL, json!({})),
        (
            json!({"answer_data": {"key": "owed", "value": "£1"}}),
            &[Function],
            json!({}),
        ),
        (json!({"turn_completed": null}), &[Function], unfinished),
        (
            json!({"max_cost": 0.5, "max_total_tokens": 1}),
            NO_USAGE,
            json!({}),
        ),
        (json!({"latency_ms": 0}), &[Log], json!({})),
        (
            json!({"sql": {"query": "SELECT 1", "equals": 2}}),
            &[RunningService, Log],
            json!({}),
        ),
        (
            json!({"model_input": {"not_contains": "Refund me"}}),
            &[SilentProgram],
            json!({}),
        ),
        (merits, SHOWN_BY_ALL, judge("no")),
        (faults, SHOWN_BY_ALL, judge("yes")),
        (json!({"similar": null}), SHOWN_BY_ALL, embedder),
    ]
}

pub(crate) fn all_are_listed() {
    let schema = scenario_schema();
    let forms = schema["definitions"]["CheckSpec"]["anyOf"]
        .as_array()
        .unwrap();
    let name = |form: &Value| {
        form["const"]
            .as_str()
            .or(form["required"][0].as_str())
            .unwrap()
            .to_owned()
    };
    let in_schema: BTreeSet<_> = forms.iter().map(name).collect();
    let groups = groups();
    let listed = groups
        .iter()
        .flat_map(|(checks, ..)| checks.as_object().unwrap().keys().cloned());
    assert_eq!(in_schema, listed.collect());
}

pub(crate) fn try_all(kind: Kind) {
    let bench = Bench::new(kind);
    let mut wrong = Vec::new();
    for (checks, refused_by, keys) in groups() {
        for (name, argument) in checks.as_object().unwrap() {
            let check = if argument.is_null() {
                json!(name)
            } else {
                json!({name: argument})
            };
            let mut opposite = vec![json!({"not": check})];
            if name == "turn_completed" {
                opposite.push(json!("turn_failed"));
            }
            let plain = bench.run(&[&keys, &json!({"expect": [check]})]);
            let negated = bench.run(&[&keys, &json!({"expect": opposite})]);
            let is_right = if kind.is_among(refused_by) {
                !has_status(&negated, Status::Passed) && !has_status(&plain, Status::Passed)
            } else {
                has_status(&plain, Status::Failed) && has_status(&negated, Status::Passed)
            };
            if !is_right {
                wrong.push(format!(
                    "{name}: {}\n  not: {}",
                    describe(&plain),
                    describe(&negated)
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    try_absences(&bench, kind);
}

/// An absence passes only where the presence could have been seen.
fn try_absences(bench: &Bench, kind: Kind) {
    let passes =
        |check: Value| has_status(&bench.run(&[&json!({"expect": [check]})]), Status::Passed);
    assert_eq!(
        passes(json!({"model_input": {"not_contains": "4111"}})),
        !kind.is_among(&[SilentProgram, Log])
    );
    // No subject here names its agents.
    assert!(!passes(
        json!({"no_tool_called": {"name": "refund", "agent": "triage"}})
    ));
}
