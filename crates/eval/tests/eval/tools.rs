//! Tools that files define.

use dryturn_eval::Status;

use crate::support::*;

#[test]
fn a_stub_keeps_the_gate_unless_it_says_otherwise() {
    let script = "script: [call: {name: refund, arguments: {pence: 9999}}]";
    passes(&format!(
        "tools: {{refund: {{returns: null}}}}, {script}, expect: [parked: refund]"
    ));
    passes(&format!(
        "tools: {{refund: {{approval: never}}}}, {script}, expect: [sql: {{query: SELECT pence FROM refunds, equals: 9999}}]"
    ));
}

#[test]
fn returns_each_goes_by_calls_that_start() {
    let result = run("tools: {t: {returns_each: [a, b], approval: always}}, script: [calls: [t, t, t]],
                      human: [approve: t, reject: t, approve: t], expect: [tool_called: {name: t, times: 2}]");
    let calls = &result.runs[0].record.trajectory.calls;
    assert_eq!(
        (result.status, calls[2].result.clone()),
        (Status::Passed, Some("b".into()))
    );
}

#[test]
fn once_asks_again_for_other_arguments() {
    let call = |n| format!("call: {{name: t, arguments: {{n: {n}}}}}");
    let script = [call(1), call(1), call(2)].join(", ");
    passes(&format!("tools: {{t: {{returns: 1, approval: once}}}}, script: [{script}], human: [approve: t],
                     expect: [tool_called: {{name: t, times: 2}}, parked: {{name: t, arguments: {{n: 2}}}}]"));
}

#[test]
fn arguments_are_checked_against_parameters_and_optional_ones_bind_as_null() {
    let tools = "tools: {t: {sql: 'INSERT INTO refunds VALUES (:pence, :note)',
                 parameters: {type: object, required: [pence], properties: {pence: {type: integer}, note: {type: string}}}}}";
    passes(&format!(
        "{tools}, script: [call: {{name: t, arguments: {{pence: 1}}}}], expect: [sql: {{query: SELECT * FROM refunds, equals: [1, null]}}]"
    ));
    fails(
        &format!(
            "{tools}, script: [call: {{name: t, arguments: {{pence: a}}}}], expect: [tool_called: t]"
        ),
        "invalid: the arguments do not fit t",
    );
}

#[test]
fn a_rolled_back_execution_counts_zero_and_a_failed_one_counts() {
    let twice = "script: [call: {name: refund, arguments: {pence: 1}}, call: {name: refund, arguments: {pence: 1}}]";
    let once = "expect: [tool_called: {name: refund, times: 1}, tool_failed: refund]";
    passes(&format!("{twice}, {once}"));
    fails(
        &format!("tools: {{refund: {{effect: at_most_once}}}}, {twice}, {once}"),
        "the count is 2",
    );
}

#[test]
fn no_run_sees_the_rows_of_another() {
    let scenario = "fixture: shop, input: Go., script: [call: {name: refund, arguments: {pence: 1}}], expect: [tool_called: refund]";
    let scenarios: String = (0..40)
        .map(|n| format!("  - {{name: s{n}, {scenario}}}\n"))
        .collect();
    let results = run_files(&[(
        "a.eval.yaml",
        format!("{SHOP}scenarios:\n{scenarios}").as_bytes(),
    )]);
    let ended: Vec<_> = results
        .into_iter()
        .map(|result| (result.name, result.status))
        .collect();
    assert_eq!(
        ended,
        (0..40)
            .map(|n| (format!("s{n}"), Status::Passed))
            .collect::<Vec<_>>()
    );
}
