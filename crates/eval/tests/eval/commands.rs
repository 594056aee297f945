//! Tools, fixtures and checks that are programs.

use serde_json::json;

use crate::support::*;

fn tool(script: &str, more: &str) -> String {
    format!(
        "tools: {{t: {{run: [sh, -c, {script:?}], {more}}}}}, script: [call: {{name: t, arguments: {{a: '$(x)'}}}}]"
    )
}

#[test]
fn a_tool_gets_its_arguments_on_stdin_and_its_run_in_the_environment() {
    let result = |script| {
        run(&format!("{}, expect: [tool_called: t]", tool(script, ""))).runs[0]
            .record
            .trajectory
            .calls[0]
            .result
            .clone()
    };
    assert_eq!(result("cat"), Some(json!({"a": "$(x)"})));
    let script = "test -f a.eval.yaml -a -f $DRYTURN_RUN_DIR/ledger.db && echo $DRYTURN_SCENARIO $DRYTURN_ITERATION";
    assert_eq!(result(script), Some(json!("s 1")));
}

#[test]
fn an_exit_code_is_a_failure_and_a_signal_or_a_timeout_is_a_doubt() {
    fails(
        &format!(
            "{}, expect: [tool_called: t]",
            tool("echo no stock >&2; exit 3", "")
        ),
        "exited with 3: no stock",
    );
    passes(&format!(
        "{}, expect: [in_doubt: t]",
        tool("kill -9 $$", "")
    ));
    passes(&format!(
        "{}, expect: [in_doubt: t]",
        tool("sleep 60", "timeout: 50ms")
    ));
    errs(
        &format!("{}, expect: [in_doubt: t]", tool("yes", "")),
        "more than the limit",
    );
}

#[test]
fn an_idempotent_tool_is_run_again_with_its_key() {
    let script = "cd $DRYTURN_RUN_DIR; echo $DRYTURN_IDEMPOTENCY_KEY >> keys; test $(wc -l < keys) = 2 || kill -9 $$";
    let same_key = "command: [sh, -c, 'test $(sort -u $DRYTURN_RUN_DIR/keys | grep -c .) = 1']";
    passes(&format!(
        "{}, expect: [tool_called: {{name: t, times: 1}}, {same_key}]",
        tool(script, "effect: idempotent")
    ));
}

#[test]
fn a_program_that_is_missing_is_an_error_and_never_the_expected_failure() {
    errs(
        "tools: {t: {run: [./nope]}}, script: [call: t], expect: [tool_failed: t]",
        "could not be run",
    );
    errs(
        "script: [text: A.], expect: [not: {command: [./nope]}]",
        "could not be run",
    );
    errs(
        "script: [text: A.], expect: [not: {command: [sh, -c, ./nope]}]",
        "exited with 127",
    );
}

#[test]
fn a_command_check_sees_the_fixture_and_the_record() {
    let fixture = "fixtures: {shop: {run: [sh, -c, 'touch $DRYTURN_RUN_DIR/made; sleep 60 &']}}, script: [text: Hello.]";
    passes(&format!(
        "{fixture}, expect: [command: [sh, -c, 'test -f $DRYTURN_RUN_DIR/made && grep -q Hello']]"
    ));
    fails(
        &format!("{fixture}, expect: [command: [grep, Goodbye]]"),
        "it exited with 1",
    );
    errs(
        "fixtures: {shop: {run: ['false']}}, script: [text: A.], expect: [turn_completed]",
        "the fixture `shop` failed",
    );
}
