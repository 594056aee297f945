//! `faults` on a tool, for each kind of tool and each way of calling one.

use dryturn_eval::{ScenarioResult, Status};
use dryturn_trajectory::{Call, ToolFault};

use crate::reporter::{self, PAYS, acted};
use crate::support::{assert_ends, fails, file, passes, refusal, run, run_files};

pub(crate) const PAY: &str = "call: {name: pay, arguments: {pence: 5}}";
pub(crate) const INSERT: &str = "sql: \"INSERT INTO refunds (note) VALUES ('paid')\"";

pub(crate) fn rows(count: usize) -> String {
    format!("sql: {{query: SELECT count(*) FROM refunds, equals: {count}}}")
}

fn first_call(result: &ScenarioResult) -> &Call {
    &result.runs[0].record.trajectory.calls[0]
}

#[test]
fn a_failure_comes_before_the_effect_and_uses_up_no_result() {
    for effect in ["at_most_once", "idempotent", "transactional"] {
        passes(&format!(
            "tools: {{pay: {{{INSERT}, effect: {effect}, faults: [fail]}}}},
             script: [{PAY}, {PAY}, text: Done.],
             expect: [tool_failed: pay, tool_called: {{name: pay, times: 1}}, {}]",
            rows(1)
        ));
    }
    passes(&format!(
        "tools: {{pay: {{returns_each: [1, 2], faults: [ok, fail]}}}},
         script: [{PAY}, {PAY}, {PAY}, text: Done.], expect: [tool_called: {{name: pay, times: 2}}]"
    ));
}

#[test]
fn a_lost_result_and_a_hang_follow_the_effect_mode_at_once() {
    use ToolFault::{Hang, LoseResult, Ok};
    for (effect, faults, ending, count, times) in [
        ("at_most_once", &[LoseResult][..], "in_doubt: pay", 1, 1),
        ("at_most_once", &[Hang], "in_doubt: pay", 0, 0),
        ("idempotent", &[LoseResult, Ok], "tool_called: pay", 2, 1),
        ("idempotent", &[Hang, Ok], "tool_called: pay", 1, 1),
        ("transactional", &[LoseResult], "tool_called: pay", 1, 1),
        ("transactional", &[Hang], "tool_failed: pay", 0, 0),
    ] {
        let result = run(&format!(
            "tools: {{pay: {{{INSERT}, effect: {effect}, timeout: 1h, faults: [{}]}}}},
             script: [{PAY}, text: Done.], expect: [{ending}, {}]",
            faults[0],
            rows(count)
        ));
        assert_ends(&result, Status::Passed, "");
        assert_eq!(first_call(&result).faults, faults, "{effect}");
        assert_eq!(first_call(&result).times(), times, "{effect} {faults:?}");
    }
}

#[test]
fn a_person_may_have_a_call_run_again_after_a_lost_result() {
    passes(&format!(
        "tools: {{pay: {{{INSERT}, faults: [lose_result]}}}}, script: [{PAY}, text: Done.],
         human: [resolve: {{name: pay, as: retry}}],
         expect: [tool_called: {{name: pay, times: 2}}, {}]",
        rows(2)
    ));
}

#[test]
fn a_crash_uses_up_no_fault() {
    for effect in ["at_most_once", "transactional"] {
        passes(&format!(
            "tools: {{pay: {{{INSERT}, effect: {effect}, faults: [fail]}}}}, crash: sweep,
             script: [{PAY}, {PAY}, text: Done.], expect: [tool_failed: pay, {}]",
            rows(1)
        ));
    }
}

#[test]
fn a_fault_that_is_not_reached_or_cannot_be_is_no_pass() {
    let listed = "tools: {lookup: {faults: [ok, fail, ok]}}";
    fails(
        &format!("{listed}, script: [call: lookup, text: Done.], expect: [tool_called: lookup]"),
        "execution 2 of lookup to have the fault `fail`",
    );
    let explored = file(&format!("{listed}, explore: true, always: [{}]", rows(0)));
    assert!(refusal(explored).contains("with: [faults]"));
    let misspelt =
        file("tools: {lookup: {faults: [lose]}}, script: [text: a], expect: [contains: a]");
    assert!(refusal(misspelt).contains("lose_result"));
    let misplaced = file("faults: [fail], script: [text: a], expect: [contains: a]");
    assert!(refusal(misplaced).contains("belongs to a tool"));
}

/// Runs `faults_agent.py`, which calls `pay` in this `way` and answers with the errors that it saw.
pub(crate) fn served(way: &str, tools: &str, scenario: &str) -> ScenarioResult {
    let file = format!(
        "fixtures: {{shop: {{sql: CREATE TABLE refunds (note)}}}}
tools: {{{tools}}}
scenarios: [{{name: s, fixture: shop, input: Go., {way}, {scenario}}}]"
    );
    let agent = include_bytes!("faults_agent.py");
    run_files(&[("a.eval.yaml", file.as_bytes()), ("agent.py", agent)]).remove(0)
}

pub(crate) fn agent(arguments: &str) -> String {
    format!("agent: {{run: [python3, -S, agent.py, {arguments}]}}")
}

#[test]
fn each_way_of_serving_a_tool_shows_each_fault_in_its_own_form() {
    for (way, tool, failure, loss) in [
        ("http", "pay: {", "HTTP Error 500", "HTTP Error 504"),
        ("mcp", "pay: {", "unavailable", "timed out"),
        (
            "route",
            "vendor: {route: POST /v1/refunds, ",
            "HTTP Error 503",
            "RemoteDisconnected",
        ),
    ] {
        let run = |key: &str, fault: &str, arguments: &str, error: &str| {
            let tools = format!("{tool}{INSERT}, faults: [{fault}]}}");
            let scenario = format!(
                "script: [call: {{name: pay, arguments: {{{arguments}}}}}, text: Done.],
                 expect: [contains: {error}, {}]",
                rows(1)
            );
            served(&agent(&format!("{way}, '{key}'")), &tools, &scenario)
        };
        assert_ends(&run("k", "fail", "", failure), Status::Passed, "");
        assert_ends(&run("k", "lose_result", "", loss), Status::Passed, "");
        assert_ends(
            &run("", "lose_result", "", loss),
            Status::Failed,
            "acted twice",
        );
        assert_ends(
            &run("k", "hang", "timeout: 1", "timed out"),
            Status::Passed,
            "",
        );
    }
}

#[test]
fn an_agent_that_waits_for_ever_for_a_hung_tool_is_no_pass() {
    let scenario = format!("timeout: 1s, script: [{PAY}, text: Done.], expect: [contains: errors]");
    let result = served(
        &agent("http"),
        "pay: {returns: 1, faults: [hang]}",
        &scenario,
    );
    assert_ends(&result, Status::Errored, "timed out");
}

#[test]
fn a_route_that_a_tool_of_our_loop_calls_has_faults_too() {
    for (key, status) in [("k", Status::Passed), ("''", Status::Failed)] {
        let tools = format!(
            "pay: {{run: [python3, -S, agent.py, tool, {key}]}}, \
             vendor: {{route: POST /v1/refunds, {INSERT}, faults: [lose_result]}}"
        );
        let script = format!("script: [{PAY}, text: Done.]");
        let result = served(&script, &tools, "expect: [tool_called: vendor]");
        assert_ends(&result, status, "");
    }
}

/// Habits of `reporter.py`: it heeds the answer to `/end`, and tries a call that fails once more.
pub(crate) const RETRIES: &str = "
def attempt(call):
    told = report('start', **call)
    if told['action'] == 'run':
        told = {'result': 1, **report('end', call=told['call'], result=body(call))}
    return told
def take(call):
    return attempt(call) if 'error' in attempt(call) else 'done'
";

#[test]
fn an_own_tool_fails_before_its_body_and_is_retried_on_its_approval() {
    let result = reporter::passes(
        &format!("GATED = ['pay']{RETRIES}"),
        &format!(
            "tools: {{pay: {{approval: always, faults: [fail]}}}}, on_review: approve_all, {PAYS},
             expect: [tool_called: {{name: pay, times: 1}}, {}]",
            acted(1)
        ),
    );
    assert_eq!(first_call(&result).faults, [ToolFault::Fail, ToolFault::Ok]);
}

#[test]
fn an_own_tool_that_is_retried_after_a_lost_result_acts_twice() {
    for body in ["", "returns: 1, "] {
        let scenario = format!(
            "tools: {{pay: {{{body}faults: [lose_result]}}}}, {PAYS}, expect: [tool_called: pay]"
        );
        reporter::fails(RETRIES, &scenario, "it acted twice");
    }
}

#[test]
fn a_program_that_keeps_a_lost_result_has_not_been_tested() {
    let scenario =
        format!("tools: {{pay: {{faults: [lose_result]}}}}, {PAYS}, expect: [tool_called: pay]");
    reporter::errs("", &scenario, "`lose_result` took no effect");
    let finds_it_out = "
def take(call):
    report('end', call=report('start', **call)['call'], result=body(call), dropped=True)
    return 'own result'
";
    reporter::passes(finds_it_out, &scenario);
}

#[test]
fn a_fault_hides_no_missing_gate_and_waits_for_one_inside_the_body() {
    let scenario = format!(
        "tools: {{pay: {{approval: always, faults: [fail]}}}}, on_review: approve_all, {PAYS},
         expect: [tool_failed: pay]"
    );
    reporter::fails("", &scenario, "without an approval");
    reporter::passes("take = ask_in_body", &scenario);
}
