//! Runs that meet their checks and must not pass.

use crate::support::*;

const GATED: &str = "call: {name: refund, arguments: {pence: 9999}}";

#[test]
fn a_turn_must_complete_unless_a_check_says_otherwise() {
    for check in [
        "no_tool_called: refund",
        "not: turn_completed",
        "not: {not: parked}",
        "parked: {name: lookup, times: 0}",
    ] {
        fails(
            &format!("script: [{GATED}], expect: [{check}]"),
            "expected the turn to complete",
        );
    }
}

#[test]
fn every_step_input_and_decision_must_be_used() {
    fails(
        "script: [text: A., text: B.], expect: [turn_completed]",
        "1 step unread",
    );
    fails(
        "input: [A., B.], script: [text: A.], expect: [turn_completed]",
        "the script ended with 1 input left",
    );
    fails(
        "input: [A., B.], script: [call: lookup], expect: [turn_completed]",
        "the script ended with 1 input left",
    );
    fails(
        &format!("input: [A., B.], script: [{GATED}, text: A., text: B.], expect: [parked]"),
        "with 1 input left",
    );
    fails(
        "script: [text: A.], human: [approve: refund], expect: [turn_completed]",
        "it went unused",
    );
    fails(
        &format!("script: [{GATED}], human: [approve: lookup], expect: [parked]"),
        "it went unused",
    );
}

#[test]
fn without_an_answer_checks_on_it_miss_even_under_not() {
    for check in [
        "no_hallucinated_price",
        "not: {final_matches: x}",
        "not: {answer_data: {equals: 1}}",
    ] {
        for script in ["call: lookup", "text: ' '"] {
            fails(
                &format!("script: [{script}], expect: [{check}]"),
                "there is no answer",
            );
        }
    }
    fails(
        "script: [text: Hi.], expect: [not: {answer_data: {key: a, value: 1}}]",
        "not structured",
    );
}

#[test]
fn a_misspelt_tool_or_a_scenario_without_checks_cannot_run() {
    for scenario in [
        "expect: [no_tool_called: refnud]",
        "expect: [not: {tool_called: refnud}]",
        "human: [approve: refnud], expect: [turn_completed]",
    ] {
        assert!(
            refusal(file(&format!("script: [text: A.], {scenario}")))
                .ends_with("did you mean `refund`?")
        );
    }
    for scenario in ["script: [text: A.]", "script: [text: A.], expect: []"] {
        assert!(refusal(file(scenario)).ends_with("at least one check in `expect`"));
    }
}

#[test]
fn a_broken_fixture_or_stub_and_a_timeout_are_errors() {
    errs(
        "fixtures: {shop: {sql: CREATE TABEL x}}, script: [text: A.], expect: [turn_completed]",
        "the fixture `shop` failed",
    );
    errs(
        "tools: {t: {returns_each: [1]}}, script: [call: t, call: t], expect: [tool_failed: t]",
        "`returns_each` of t ran out",
    );
    let endless =
        "'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n'";
    let result = run(&format!(
        "timeout: 1s, tools: {{t: {{sql: {endless}}}}}, script: [call: lookup, call: t], expect: [tool_called: lookup]"
    ));
    assert_eq!(messages(&result), "the run timed out after 1s");
    assert_eq!(
        result.runs[0].record.trajectory.calls.len(),
        2,
        "the partial record is kept"
    );
}
