//! The sweep of a program's own tools.

use dryturn_eval::ScenarioResult;

use crate::reporter::*;

const IDEMPOTENT: &str = "crash: sweep, tools: {pay: {effect: idempotent}}";
const PAID: &str = "expect: [tool_called: {name: pay, times: 1}]";
const RAN: &str = "expect: [tool_called: pay]";
/// A body that does nothing if it has acted before.
const CAREFUL: &str = "once = body; \
    body = lambda call: os.path.exists(os.environ['DRYTURN_RUN_DIR'] + '/acted') or once(call)";

#[test]
fn a_body_that_is_entered_again_fails_the_sweep() {
    let result = fails("", &format!("crash: sweep, {PAYS}, {PAID}"), "it ran twice");
    let failed = result.runs.iter().find(|run| run.status.blocks()).unwrap();
    let point = failed.crash_point.as_deref().unwrap();
    assert!(point.starts_with("after pay acted"), "{point}");
    let single = |when| format!("crash: {{{when}: pay}}, {PAYS}, expect: [turn_completed]");
    passes("", &single("before_effect"));
    fails("", &single("after_effect"), "it ran twice");
}

#[test]
fn an_idempotent_body_may_run_again_and_is_still_held_to_the_checks() {
    let scenario = format!("{IDEMPOTENT}, {PAYS}, expect: [{}]", acted(1));
    passes(CAREFUL, &scenario);
    fails("", &scenario, "exit");
    let inflates = "take = lambda call: run_with(call, pence=9000 if HAS_CRASHED else 42)";
    fails(inflates, &format!("{IDEMPOTENT}, {PAYS}, {PAID}"), "9000");
}

#[test]
fn a_body_in_flight_at_the_kill_has_acted() {
    let script = "script: [call: delegate, call: pay, text: Paid., text: Done.]";
    let scenario = format!(
        "crash: {{before_effect: pay}}, {script}, expect: [tool_called: {{name: delegate, times: 2}}]"
    );
    passes("", &scenario);
}

#[test]
fn decisions_are_repeated_after_a_crash() {
    let tools = "crash: sweep, tools: {pay: {effect: idempotent, approval: always}}";
    let human = "human: [reject: pay, approve: pay]";
    passes(
        "GATED = ['pay']",
        &format!("{tools}, {PAYS_TWO}, {human}, {PAID}"),
    );
    let approved = format!("{tools}, {PAYS}, human: [approve: pay], {RAN}");
    passes("take = ask_in_body", &approved);
}

#[test]
fn an_entry_that_paused_is_no_effect() {
    let scenario = format!("crash: {{before_effect: pay}}, {PAYS}, human: [approve: pay], {RAN}");
    passes("take = ask_in_body", &scenario);
}

/// Each run's point, with how often each call had its body entered.
fn executions_by_point(result: &ScenarioResult) -> Vec<(Option<String>, Vec<usize>)> {
    let runs = result.runs.iter().map(|run| {
        let calls = run.record.trajectory.calls.iter();
        let times = calls.map(|call| call.times());
        (run.crash_point.clone(), times.collect())
    });
    runs.collect()
}

#[test]
fn every_point_is_tried_once_in_whatever_order_the_calls_come() {
    let script = "script: [calls: [look, pay], text: Done.]";
    let scenario = format!("crash: sweep, {script}, expect: [turn_completed]");
    let points = |habits| {
        let result = executions_by_point(&run(habits, &scenario));
        let points = result.into_iter().map(|(point, _)| point);
        points.collect::<Vec<_>>()
    };
    assert_eq!(points("schedule = in_any_order"), points(""));

    // The clean run takes two calls to one tool in one order, and the crashed runs in the other.
    let turns_round = "turned = os.path.exists('turned'); open('turned', 'w'); \
        schedule = lambda jobs: in_order(jobs[::-1])[::-1] if turned else in_order(jobs)";
    let scenario = format!("crash: sweep, {PAYS_TWO}, expect: [turn_completed]");
    let runs = executions_by_point(&run(turns_round, &scenario));
    let times: Vec<_> = runs[2..6].iter().map(|(_, times)| &times[..]).collect();
    assert_eq!(times, [[1, 2], [2, 2], [1, 1], [1, 2]]);
}
