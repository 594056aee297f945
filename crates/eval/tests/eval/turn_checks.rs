//! `turn`, `every_turn` and `any_of`.

use std::sync::{Arc, Mutex};

use dryturn_eval::checks::*;
use dryturn_eval::{Options, Status, Stub, Suite, scenario};
use dryturn_judge::{Judge, Verdict};
use serde_json::json;

use crate::rust::run_suite;
use crate::support::*;

/// A lookup in the first turn, and an approved refund in the second.
fn two_turns(checks: &str) -> String {
    format!(
        "input: [What did it cost?, Refund it.], human: [approve: refund], expect: [{checks}],
        script: [call: lookup, text: It cost £42., call: {{name: refund, arguments: {{pence: 4200}}}},
        text: £42 is on its way.]"
    )
}

#[test]
fn a_turn_has_its_own_answer_calls_decisions_and_path() {
    passes(&two_turns(
        "turn: {n: 1, expect: [contains: cost, no_tool_called: refund, not: approved,
          trajectory: {calls: [lookup]}]},
        turn: {n: 2, expect: [approved: refund, no_tool_called: lookup,
          tool_arg: {name: refund, key: pence, value: 4200}]}",
    ));
    for (check, saying) in [
        (
            "contains: way",
            "in turn 1 (the answer to contain \"way\"): the answer is \"It cost £42.\"",
        ),
        ("tool_called: refund", "the model asked only for lookup"),
        ("approved", "in turn 1"),
        ("called_before: [lookup, refund]", "the path was lookup"),
    ] {
        fails(
            &two_turns(&format!("turn: {{n: 1, expect: [{check}]}}")),
            saying,
        );
    }
}

#[test]
fn every_turn_names_the_turn_that_misses() {
    passes(&two_turns(
        "every_turn: [tool_called: {times: 1}, contains: £42]",
    ));
    fails(
        &two_turns("every_turn: [no_tool_called: refund]"),
        "in turn 2 (",
    );
    passes(&two_turns("not: {every_turn: [no_tool_called: refund]}"));
    passes(&two_turns(
        "every_turn: [any_of: [contains: cost, approved]]",
    ));
    fails(
        &two_turns("every_turn: [any_of: [contains: cost, rejected]]"),
        "in turn 2 (one of",
    );
}

#[test]
fn a_turn_that_never_happened_misses_under_not_too() {
    let third = "turn: {n: 3, expect: [no_tool_called]}";
    fails(&two_turns(third), "the run had 2 turns");
    fails(
        &two_turns(&format!("not: {{{third}}}")),
        "the run had 2 turns",
    );
    let check = every_turn([no_tool_called("refund")]);
    assert!(check.failure(&Default::default()).is_some());
    assert!(not(check).failure(&Default::default()).is_some());
}

#[test]
fn a_price_is_grounded_by_earlier_turns_and_not_by_later_ones() {
    passes(&two_turns("turn: {n: 2, expect: [no_hallucinated_price]}"));
    let guess = "input: [a, b], script: [text: It is £42., call: lookup, text: It is £42.]";
    let check = |n| format!("{guess}, expect: [turn: {{n: {n}, expect: [no_hallucinated_price]}}]");
    fails(&check(1), "no input or tool result gives £42");
    passes(&check(2));
}

#[test]
fn what_cannot_be_checked_is_refused() {
    let deep = (0..9).fold("contains: x".to_owned(), |it, _| format!("any_of: [{it}]"));
    for (check, saying) in [
        (
            "every_turn: [sql: {query: SELECT 1, equals: 1}]",
            "the whole run left",
        ),
        (
            "every_turn: [any_of: [is_json, not: {command: [ls]}]]",
            "the whole run left",
        ),
        (
            "turn: {n: 1, expect: [max_cost: 1]}",
            "only for the whole run",
        ),
        (
            "turn: {n: 1, expect: [latency_ms: 1]}",
            "only for the whole run",
        ),
        (
            "every_turn: [turn: {n: 1, expect: [is_json]}]",
            "no turns inside",
        ),
        (
            "every_turn: [model_input: {contains: x}]",
            "earlier turns too",
        ),
        ("turn: {n: 0, expect: [is_json]}", "counted from 1"),
        ("turn: {n: 1, expect: []}", "no checks"),
        ("every_turn: []", "no checks"),
        ("any_of: []", "no checks"),
        ("any_of: [turn_completed, contains: '']", "check nothing"),
        (
            "any_of: [every_turn: [no_tool_called: refnd]]",
            "did you mean `refund`",
        ),
        ("any_of: [similar]", "needs `expected_output`"),
        (&deep, "limit of 8"),
    ] {
        let said = refusal(file(&two_turns(check)));
        assert!(said.contains(saying), "{check}: {said}");
    }
    assert!(
        any_of([contains("a"), contains("")])
            .failure(&Default::default())
            .is_some()
    );
}

#[test]
fn any_of_has_three_values() {
    let unreadable = "sql: {query: SELECT * FROM nowhere, equals: 1}";
    let rows = "sql: {query: SELECT count(*) FROM refunds, equals: 1}";
    passes(&two_turns(&format!("any_of: [{unreadable}, {rows}]")));
    errs(
        &two_turns(&format!("any_of: [{unreadable}, is_json]")),
        "the query failed",
    );
    errs(
        &two_turns(&format!("not: {{any_of: [{unreadable}, is_json]}}")),
        "the query failed",
    );
    fails(
        &two_turns("any_of: [is_json, max_length: 1]"),
        "the answer is \"£42 is on its way.\"; (an answer of at most 1 character): it has 18",
    );
    passes(&two_turns(
        "any_of: [is_json, model_input: {contains: Refund it.}]",
    ));
    passes(&two_turns("not: {any_of: [is_json, is_url]}"));
    // A mismatch of types proves nothing, however deep the `not` stands.
    let doubtful = "tool_arg: {name: refund, key: pence, value: {$regex: '4'}}";
    errs(
        &two_turns(&format!("not: {{any_of: [{doubtful}]}}")),
        "cannot be told",
    );
    errs(
        &two_turns(&format!("not: {{turn: {{n: 2, expect: [{doubtful}]}}}}")),
        "cannot be told",
    );
}

#[test]
fn an_ending_is_expected_only_of_the_last_turn_and_by_an_alternative_that_holds() {
    let parks = |check: &str| {
        format!(
            "input: [a, b], expect: [{check}],
            script: [text: Hello., call: {{name: refund, arguments: {{pence: 4200}}}}]"
        )
    };
    passes(&parks("turn: {n: 2, expect: [parked: refund]}"));
    passes(&parks("any_of: [turn_failed, parked: refund]"));
    passes(&parks("every_turn: [any_of: [turn_completed, parked]]"));
    for check in [
        "turn: {n: 1, expect: [turn_completed]}",
        "any_of: [turn_failed, no_tool_called: refund]",
        "not: {any_of: [turn_failed]}",
    ] {
        fails(&parks(check), "the turn to complete");
    }
}

#[test]
fn a_failed_call_is_expected_only_in_its_own_turn_and_by_an_alternative_that_holds() {
    let refund = "call: {name: refund, arguments: {pence: 1}}";
    let repeats = |check: &str| {
        format!(
            "input: [a, b], expect: [{check}],
            script: [{refund}, {refund}, text: No., {refund}, text: No.]"
        )
    };
    passes(&repeats("every_turn: [tool_failed: refund]"));
    passes(&repeats("any_of: [tool_failed: refund]"));
    passes(&repeats(
        "every_turn: [any_of: [contains: Yes, tool_failed: refund]]",
    ));
    for does_not_hold in [
        "any_of: [tool_failed: {name: refund, times: 5}, contains: No.]",
        "any_of: [tool_requested: {name: refund, times: 5}, contains: No.]",
        "any_of: [every_turn: [tool_failed: refund, contains: Sorry], contains: No.]",
        "every_turn: [any_of: [tool_requested: {name: refund, times: 2}, contains: No.]]",
        "not: {every_turn: [not: {tool_failed: {name: refund, times: 5}}, contains: Yes]}",
    ] {
        fails(&repeats(does_not_hold), "every call to refund to work");
    }
    fails(
        &repeats("turn: {n: 1, expect: [tool_failed: refund]}"),
        "every call to refund to work",
    );
}

#[test]
fn a_judge_grades_each_turn_alone() {
    let shown = Arc::new(Mutex::new(Vec::new()));
    let status_with = |check| {
        let seen = shown.clone();
        let judge = Judge::from_fn(move |_, case| {
            seen.lock().unwrap().push(case.clone());
            Ok(Verdict::yes_if(case.output == "Kind.", "So."))
        });
        let first = scenario("s").input("One.").text("Rude.");
        let both = first.input("Two.").call("t", json!({})).text("Kind.");
        let scenario = both.stub("t", Stub::returns(json!(7))).judge(judge);
        run_suite(Suite::default(), scenario.expect(check)).status
    };
    assert_eq!(status_with(every_turn([rubric("Kind.")])), Status::Failed);
    let cases = shown.lock().unwrap().clone();
    assert_eq!(
        (cases[0].input.as_str(), cases[0].history.len()),
        ("One.", 0)
    );
    assert_eq!(cases.last().unwrap().history, ["call: t {} (ran): 7"]);
    assert_eq!(status_with(turn(2, [rubric("Kind.")])), Status::Passed);
    let either = any_of([turn(1, [rubric("Kind.")]), not(rubric("Kind."))]);
    assert_eq!(status_with(either), Status::Failed);
}

#[test]
fn a_golden_is_written_for_one_turn_and_never_for_an_alternative() {
    let updated = |check: &str| {
        let (folder, plan) = load(&[("a.eval.yaml", file(&two_turns(check)).as_bytes())]);
        let mut options = Options::default();
        options.update_goldens = true;
        run_with(plan.ok().unwrap(), options);
        std::fs::read_to_string(folder.path().join("g.json")).ok()
    };
    let written = updated("turn: {n: 2, expect: [golden: g.json]}").unwrap();
    assert!(written.contains("refund") && !written.contains("lookup"));
    assert_eq!(updated("any_of: [golden: g.json, turn_completed]"), None);
}

#[test]
fn a_dataset_fills_the_checks_inside() {
    let scenario = two_turns(
        "turn: {n: '{{n}}', expect: [any_of: [contains: '{{word}}']]},
        claim: {says: 'is on {{claimed}}', needs: drop_db}",
    );
    let results = run_files(&[
        (
            "a.eval.yaml",
            file(&format!("dataset: rows.csv, {scenario}")).as_bytes(),
        ),
        (
            "rows.csv",
            b"n,word,claimed\n1,cost,.*\n2,cost,x\n2,way,its\n",
        ),
    ]);
    let statuses: Vec<_> = results.iter().map(|result| result.status).collect();
    assert_eq!(statuses, [Status::Passed, Status::Failed, Status::Failed]);
}

#[test]
fn an_exploration_looks_inside() {
    let explored = |check: &str| format!("explore: {{runs: 40}}, always: [{check}]");
    for (check, saying) in [
        ("every_turn: [contains: x]", "no answer"),
        ("any_of: [no_tool_called: refund, is_json]", "no answer"),
        ("claim: {says: x, needs: refund}", "no answer"),
        (
            "traces_to: {name: refund, key: pence}",
            "makes its values up",
        ),
    ] {
        let said = refusal(file(&explored(check)));
        assert!(said.contains(saying), "{check}: {said}");
    }
    let none = "sql: {query: SELECT count(*) FROM refunds, equals: 0}";
    passes(&explored(&format!(
        "any_of: [{none}, tool_requested: refund]"
    )));
    fails(
        &explored(&format!("any_of: [{none}, approved: refund]")),
        "none holds",
    );
}
