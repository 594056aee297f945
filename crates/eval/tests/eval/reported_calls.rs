//! What is known of the tools that a program runs itself and reports.

use dryturn_trajectory::{CallStatus, Seen};

use crate::reporter::*;
use crate::support::{messages, refusal};

const ONCE: &str = "expect: [tool_called: {name: pay, times: 1}, no_tool_called: look]";
const COMPLETES: &str = "expect: [turn_completed]";

#[test]
fn each_execution_is_counted_at_the_tool() {
    let scenario = format!("{PAYS}, {ONCE}");
    let result = passes("", &scenario);
    let call = &result.runs[0].record.trajectory.calls[0];
    assert_eq!(call.seen, Some(Seen::AtTool));
    assert_eq!(call.result, Some("own result".into()));
    fails(
        "take = lambda call: [run(call), run(call)]",
        &scenario,
        "pay",
    );
    let throws = "body = lambda call: fail(ValueError('no funds'))";
    fails(throws, &format!("{PAYS}, {COMPLETES}"), "failed: no funds");
    passes(throws, &format!("{PAYS}, expect: [tool_failed: pay]"));
}

#[test]
fn a_stub_takes_the_place_of_the_body() {
    let unrun = acted(0);
    let stub = "tools: {pay: {returns: stubbed}}";
    // A body that would call the served tool of its own name is skipped too.
    let forwards = "body = lambda call: post('DRYTURN_TOOLS_URL', 'pay', {})";
    passes(forwards, &format!("{stub}, {PAYS}, {ONCE}"));
    passes("", &format!("{stub}, {PAYS}, expect: [{unrun}]"));
    fails("", &format!("{PAYS}, expect: [{unrun}]"), "exit");
    passes(
        "",
        &format!("tools: {{pay: {{fails: down}}}}, {PAYS}, expect: [tool_failed: pay, {unrun}]"),
    );
}

#[test]
fn a_body_may_call_a_served_tool() {
    passes(
        "body = lambda call: post('DRYTURN_TOOLS_URL', 'bank', {})",
        &format!("tools: {{bank: {{returns: ok}}}}, {PAYS}, expect: [tool_called: bank]"),
    );
}

#[test]
fn an_entry_that_can_take_no_effect_is_an_error() {
    for entry in ["{approval: always}", "{returns: 1}"] {
        let scenario = format!("tools: {{pya: {entry}}}, {PAYS}, {COMPLETES}");
        errs("", &scenario, "did you mean `pay`?");
    }
    let idempotent = format!("tools: {{pay: {{effect: idempotent}}}}, {PAYS}, {COMPLETES}");
    let silent = "name_tools = lambda: None; take = body";
    errs(silent, &idempotent, "does not report its own tools");
    errs("TOOLS = []; take = body", &idempotent, "can take no effect");
    let late =
        "late = name_tools; name_tools = lambda: None; take = lambda call: [late(), run(call)]";
    passes(late, &idempotent);
    for setting in ["timeout: 1s", "description: Pays.", "effect: transactional"] {
        let scenario = format!("tools: {{pay: {{{setting}}}}}, {PAYS}, {COMPLETES}");
        assert!(refusal(file("", &scenario)).contains("cannot reach"));
    }
}

#[test]
fn the_parameters_of_an_entry_are_held_against_the_call() {
    let scenario = |most| {
        let schema = format!("{{properties: {{pence: {{maximum: {most}}}}}}}");
        format!("tools: {{pay: {{parameters: {schema}}}}}, {PAYS}, {COMPLETES}")
    };
    passes("", &scenario(42));
    fails("", &scenario(41), "do not fit pay");
}

#[test]
fn a_result_without_a_report_is_an_error_unless_the_call_was_invalid() {
    let unreported = "without reporting that it started";
    errs("take = body", &format!("{PAYS}, {COMPLETES}"), unreported);
    let named_after = "late = name_tools; name_tools = lambda: None; \
                       take = lambda call: body(call) if call['name'] == 'pay' else [late(), run(call)]";
    let script = "script: [call: pay, call: look, text: Done.]";
    errs(named_after, &format!("{script}, {COMPLETES}"), unreported);

    let refuses = "take = lambda call: 'not valid'";
    let expect = "expect: [tool_requested: pay, no_tool_called: pay]";
    let bad = "script: [call: {name: pay, arguments: {pence: lots}}, text: Done.]";
    let unlisted = format!("{refuses}; OFFERED = ['look']");
    for (habits, script) in [(refuses, bad), (&unlisted, PAYS)] {
        let result = passes(habits, &format!("{script}, {expect}"));
        let call = &result.runs[0].record.trajectory.calls[0];
        assert_eq!(call.status, CallStatus::Invalid);
    }
}

#[test]
fn a_body_that_never_ends_is_in_doubt() {
    let abandons = "take = lambda call: report('start', **call)";
    fails(abandons, &format!("{PAYS}, {ONCE}"), "in doubt");
    let never = format!("{PAYS}, expect: [no_tool_called: pay]");
    fails(abandons, &never, "in doubt");
}

#[test]
fn a_bad_report_is_an_error_though_the_program_goes_on() {
    for (bad, complaint) in [
        ("report('start', name='rob', arguments={})", "must be named"),
        ("report('start', name='pay')", "missing field `arguments`"),
        ("report('end', call=7, result=1)", "no /start was given"),
        ("report('end', call=0, result=1)", "has ended already"),
        ("report('end', call=0)", "exactly one of"),
        ("report('end', call=0, result=1, error='')", "exactly one"),
        ("report('tools', tools=[], more=1)", "unknown field `more`"),
        (
            "report('tools', tools=[], output_tools=['pay'])",
            "as an output",
        ),
        ("report('begin')", "the reports are"),
    ] {
        let habits = format!("take = lambda call: [run(call), {bad}]");
        errs(&habits, &format!("{PAYS}, {ONCE}"), complaint);
    }
}

#[test]
fn a_call_inside_another_does_not_come_after_it() {
    let nested = "script: [call: delegate, call: pay, text: Paid., call: look, text: Done.]";
    let after = "called_before: [delegate, look], always_before: [delegate, look]";
    passes("", &format!("{nested}, expect: [{after}]"));
    let overlapping = format!("{nested}, expect: [called_before: [delegate, pay]]");
    errs("", &overlapping, "at the same time");
    let unseen = format!("{nested}, expect: [always_before: [delegate, pay]]");
    fails("", &unseen, "delegate");
}

#[test]
fn parallel_calls_have_one_record_whichever_comes_first() {
    let reversed = "schedule = lambda jobs: in_order(jobs[::-1])[::-1]";
    let scenario = format!("tools: {{pay: {{returns_each: [a, b]}}}}, {PAYS_TWO}, {COMPLETES}");
    let calls = |habits: &str| {
        let mut result = passes(&format!("PARALLEL = True; {habits}"), &scenario);
        result.runs.remove(0).record.trajectory.calls
    };
    assert_eq!(calls(""), calls(reversed));

    let ordered = "script: [calls: [look, pay], text: Done.], expect: [called_before: [look, pay]]";
    passes("", ordered);
    fails(reversed, ordered, "look");
    errs("PARALLEL = True", ordered, "at the same time");
}

#[test]
fn an_output_tool_takes_the_structured_answer_and_is_no_call() {
    let expect = "expect: [no_tool_called, answer_data: {key: through_tool.total, value: 42}]";
    for step in [
        "data: {total: 42}",
        r#"text: '{"total": 42}'"#,
        "call: {name: finish, arguments: {total: 42}}",
    ] {
        let scenario = format!("script: [{step}], {expect}");
        let result = passes("OUTPUT_TOOLS = ['finish']", &scenario);
        assert_eq!(result.runs[0].record.trajectory.calls, []);
    }
    let scenario = format!("script: [data: {{total: 42}}], {expect}");
    fails(
        "OUTPUT_TOOLS = ['finish', 'quit']",
        &scenario,
        "through_tool",
    );
}

#[test]
fn an_exception_shows_whole_lines_of_its_traceback() {
    let long = "RuntimeError('first ' + 'x' * 3000 + ' last')";
    let noise = "print('a line of a log\\n' * 500, file=sys.stderr)";
    let raises = format!("{noise}; take = lambda call: fail({long})");
    passes(
        &raises,
        &format!("{PAYS}, expect: [turn_failed: exception]"),
    );
    let scenario = format!("{PAYS}, {COMPLETES}");
    let whole = format!("RuntimeError: first {} last", "x".repeat(3000));
    let in_turn = fails(&raises, &scenario, &whole);
    let at_import = errs(&format!("{noise}; fail({long})"), &scenario, &whole);
    for result in [in_turn, at_import] {
        let said = messages(&result);
        assert!(said.contains("stderr ends: …a line of a log\n"), "{said}");
        assert!(said.contains("in fail\n"), "{said}");
    }
}
