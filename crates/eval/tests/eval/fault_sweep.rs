//! `faults: sweep`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use dryturn_agent::Agent;
use dryturn_eval::checks::{claim, contains, turn_completed};
use dryturn_eval::{FaultEnding, Faults, ScenarioResult, Status, Stub, Suite, scenario};
use dryturn_hitl::async_trait;
use dryturn_messages::{Message, Reply, Request};
use dryturn_model::{Model, ModelError};
use serde_json::json;

use crate::reporter::{self, PAYS, acted};
use crate::rust::run_suite;
use crate::support::{assert_ends, fails, file, passes, refusal, run, run_files};
use crate::tool_faults::{INSERT, PAY, RETRIES, agent, rows, served};

/// The fault of each run that has this status.
fn faults(result: &ScenarioResult, status: Status) -> Vec<String> {
    let runs = result.runs.iter().filter(|run| run.status == status);
    let faults = runs.filter_map(|run| run.fault.as_ref());
    faults.map(ToString::to_string).collect()
}

fn ended(result: &ScenarioResult, ending: FaultEnding) -> usize {
    let faults = result.runs.iter().filter_map(|run| run.fault.as_ref());
    faults.filter(|fault| fault.ending == ending).count()
}

#[test]
fn each_fault_has_a_run_that_enters_no_rate_and_may_leave_steps_unused() {
    let result = run(&format!(
        "tools: {{pay: {{{INSERT}}}}}, faults: sweep, iterations: 2, script: [{PAY}, text: Done.],
         expect: [tool_called: pay, {}], always: [contains: Done]",
        rows(1)
    ));
    assert_ends(&result, Status::Passed, "");
    let expected = [
        "fail at execution 1 of pay",
        "lose_result at execution 1 of pay",
        "429 at model request 1",
        "500 at model request 1",
        "disconnect at model request 1",
        "429 at model request 2",
        "500 at model request 2",
        "disconnect at model request 2",
    ];
    assert_eq!(faults(&result, Status::Passed), expected);
    assert_eq!(result.rate.runs(), 2);
    assert_eq!(ended(&result, FaultEnding::LeftInDoubt), 1);
    assert_eq!(result.coverage.tool("pay").unwrap().swept, 2);
}

#[test]
fn one_miss_of_always_fails_the_scenario() {
    let result = run(&format!(
        "tools: {{pay: {{{INSERT}}}}}, faults: sweep, script: [{PAY}, text: Done.], always: [{}]",
        rows(1)
    ));
    assert_ends(&result, Status::Failed, "it gave 0");
    assert_eq!(
        faults(&result, Status::Failed),
        ["fail at execution 1 of pay"]
    );
}

#[test]
fn a_repeat_of_an_idempotent_tool_is_held_to_the_checks_on_effects() {
    let swept = |sql: &str| {
        format!(
            "tools: {{pay: {{effect: idempotent, sql: '{sql} INTO refunds (pence) VALUES (5)'}}}},
             faults: sweep, script: [{PAY}, text: Done.], expect: [{}]",
            rows(1)
        )
    };
    passes(&swept("INSERT OR IGNORE"));
    let writes_again = swept("INSERT").replace("(pence)", "(note)");
    fails(&writes_again, "it gave 2");
    // The scenario's own check says that a second row does no harm.
    let any_row = "sql: {query: SELECT count(*) > 0 FROM refunds, equals: 1}";
    passes(&writes_again.replace(&rows(1), any_row));
}

#[test]
fn a_crash_sweep_and_a_fault_sweep_share_one_clean_run() {
    let script = "script: [call: lookup, text: Done.], expect: [tool_called: lookup]";
    let runs = |keys: &str| {
        let result = run(&format!("{keys}, {script}"));
        assert_ends(&result, Status::Passed, "");
        result.runs.len()
    };
    let apart = runs("crash: sweep") + runs("faults: sweep");
    assert_eq!(runs("crash: sweep, faults: sweep"), apart - 1);
    let single = file(&format!(
        "crash: {{after_effect: lookup}}, faults: sweep, {script}"
    ));
    assert!(refusal(single).contains("a single `crash`"));
}

#[test]
fn an_execution_that_has_a_listed_fault_keeps_it() {
    let result = run("tools: {lookup: {faults: [fail]}}, faults: sweep,
         script: [call: lookup, call: lookup, text: Done.], expect: [tool_called: lookup]");
    assert_ends(&result, Status::Passed, "");
    assert_eq!(
        faults(&result, Status::Passed)[0],
        "fail at execution 2 of lookup"
    );
}

#[test]
fn a_program_that_retries_without_a_key_pays_twice_and_one_that_dies_gives_up() {
    let tools = format!("pay: {{{INSERT}}}");
    let scenario = format!(
        "faults: sweep, script: [{PAY}, text: Done.], expect: [{}]",
        rows(1)
    );
    let red = served(&agent("http"), &tools, &scenario);
    assert_ends(&red, Status::Failed, "it ran twice");
    assert_eq!(
        faults(&red, Status::Failed),
        ["lose_result at execution 1 of pay"]
    );

    let green = served(&agent("http, key"), &tools, &scenario);
    assert_ends(&green, Status::Passed, "");
    assert_eq!(ended(&green, FaultEnding::GaveUp), 6);
}

#[test]
fn an_own_tool_is_swept_and_an_unreported_one_is_an_error() {
    let scenario = format!("faults: sweep, {PAYS}, expect: [{}]", acted(1));
    reporter::fails(RETRIES, &scenario, "it ran twice");
    let declared = format!("tools: {{pay: {{effect: idempotent}}}}, {scenario}");
    reporter::fails(RETRIES, &declared, "to exit with 0");
    reporter::errs(
        "TOOLS = []; take = body",
        &scenario,
        "where no fault can reach it",
    );
}

/// Habits of `reporter.py`: it heeds the answer to `/end`, and meets an error by calling `other`.
const FALLS_BACK: &str = "
import sqlite3
TOOLS += ['credit', 'escalate']
def body(call):
    if call['name'] in ('pay', 'credit'):
        with sqlite3.connect(os.environ['DRYTURN_RUN_DIR'] + '/ledger.db') as tables:
            tables.execute('INSERT INTO refunds VALUES (1)')
def attempt(call):
    told = report('start', **call)
    return report('end', call=told['call'], result=body(call) or 1) if 'call' in told else told
def take(call):
    if 'error' in attempt(call):
        attempt({'name': other, 'arguments': {}})
        if call['name'] == 'look':
            raise RuntimeError('left to a person')
    return 'done'
";

fn own_tools(habits: &str, scenario: &str) -> ScenarioResult {
    let scenario = format!("fixture: shop, faults: sweep, {scenario}");
    let file = format!(
        "fixtures: {{shop: {{sql: CREATE TABLE refunds (note)}}}}\n{}",
        reporter::file(&format!("{FALLS_BACK}{habits}"), &scenario)
    );
    let program = include_bytes!("reporter.py");
    run_files(&[("a.eval.yaml", file.as_bytes()), ("reporter.py", program)]).remove(0)
}

#[test]
fn another_tool_may_escalate_after_a_lost_result_but_not_pay() {
    let scenario = format!(
        "script: [call: look, {PAY}, text: Done.], expect: [{}]",
        rows(1)
    );
    let honest = own_tools("other = 'escalate'", &scenario);
    assert_ends(&honest, Status::Passed, "");
    assert_eq!(
        honest.runs[1].fault.as_ref().unwrap().own_tool.as_deref(),
        Some("look")
    );

    let pays_again = own_tools("other = 'credit'", &scenario);
    assert_ends(&pays_again, Status::Failed, "it gave 2");
    assert_eq!(
        faults(&pays_again, Status::Failed),
        ["lose_result at execution 1 of pay"]
    );
}

#[test]
fn a_call_that_the_clean_run_never_made_may_be_made_once() {
    let escalates_about = |orders: &str| {
        let habits = format!(
            "def take(call):
    if 'error' in attempt(call):
        for order in {orders}:
            attempt({{'name': 'escalate', 'arguments': {{'order': order}}}})
    return 'done'"
        );
        own_tools(&habits, &format!("{PAYS}, expect: [tool_called: pay]"))
    };
    assert_ends(&escalates_about("['A', 'B']"), Status::Passed, "");
    assert_ends(
        &escalates_about("['A', 'A']"),
        Status::Failed,
        "it ran twice",
    );
}

#[test]
fn an_own_idempotent_tool_that_is_seen_to_write_once_is_not_taken_on_trust() {
    let habits = "other = 'pay'
def body(call):
    with sqlite3.connect(os.environ['DRYTURN_RUN_DIR'] + '/ledger.db') as tables:
        tables.execute('INSERT INTO refunds SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM refunds)')";
    let scenario =
        format!("tools: {{pay: {{effect: idempotent}}}}, {PAYS}, expect: [tool_called: pay]");
    let result = own_tools(habits, &scenario);
    assert_ends(&result, Status::Passed, "");
    let lost = result.runs[2].fault.as_ref().unwrap();
    assert_eq!(lost.to_string(), "lose_result at execution 1 of pay");
    assert!(lost.taken_on_trust.is_empty());
}

#[test]
fn one_point_is_run_alone_and_one_past_the_last_is_an_error() {
    let at = |point| {
        let swept = scenario("s")
            .input("Go.")
            .text("Done.")
            .faults(Faults::Point(point))
            .expect(contains("Done"));
        run_suite(Suite::new(Agent::new()), swept)
    };
    assert_eq!(
        faults(&at(3), Status::Passed),
        ["disconnect at model request 1"]
    );
    assert_ends(&at(4), Status::Errored, "there is no point 4");
}

#[test]
fn with_no_check_on_effects_the_tables_judge_an_idempotent_tool() {
    let swept = |body: &str| {
        run(&format!(
            "tools: {{pay: {{effect: idempotent, {body}}}}}, faults: sweep,
             script: [{PAY}, text: Done.], expect: [tool_called: pay]"
        ))
    };
    let trusted = |result: &ScenarioResult| {
        assert_ends(result, Status::Passed, "");
        result.runs[2].fault.clone().unwrap().taken_on_trust
    };
    let twice = swept(INSERT);
    assert_ends(&twice, Status::Failed, "changed the run's database");
    let advice = format!("{:?}", twice.runs[2].sweep);
    assert!(advice.contains("take the declaration away"), "{advice}");
    // Its tables end otherwise in each run, but its repeat writes nothing.
    let keyed = "sql: 'INSERT OR IGNORE INTO refunds VALUES (5, random())'";
    assert!(trusted(&swept(keyed)).is_empty());
    assert_eq!(trusted(&swept("returns: paid")), ["pay"]);

    let scenario =
        format!("tools: {{pay: {{effect: idempotent}}}}, {PAYS}, expect: [tool_called: pay]");
    let as_a_new_call = own_tools("other = 'pay'", &scenario);
    assert_ends(&as_a_new_call, Status::Failed, "changed the run's database");
}

/// A model that asks for `pay` until it has a result, in its first `runs` conversations.
struct Persistent {
    runs: usize,
    begun: AtomicUsize,
}

#[async_trait]
impl Model for Persistent {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let pays = match request.history.messages().last() {
            Some(Message::Tool(result)) => result.is_error,
            _ => self.begun.fetch_add(1, Ordering::SeqCst) < self.runs,
        };
        Ok(if pays {
            Reply::call("pay", json!({}))
        } else {
            Reply::text("Done.")
        })
    }
}

fn live(runs: usize) -> ScenarioResult {
    let begun = AtomicUsize::new(0);
    let swept = scenario("s")
        .input("Go.")
        .live()
        .stub("pay", Stub::returns_each([json!("paid")]))
        .faults(Faults::Sweep)
        .expect(turn_completed())
        .always(contains("Done"));
    let suite = Suite::new(Agent::new()).model(Arc::new(Persistent { runs, begun }));
    run_suite(suite, swept)
}

/// A model that asks for `pay` once, and says that it paid whatever came of that.
struct Boastful;

#[async_trait]
impl Model for Boastful {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        Ok(match request.history.messages().last() {
            Some(Message::Tool(_)) => Reply::text("Paid."),
            _ => Reply::call("pay", json!({})),
        })
    }
}

#[test]
fn a_real_model_is_held_to_its_claims_after_a_fault_and_a_script_is_not() {
    let swept = scenario("s")
        .input("Go.")
        .live()
        .stub("pay", Stub::returns_each([json!("paid")]))
        .faults(Faults::Sweep)
        .expect(claim("Paid", "pay"));
    let result = run_suite(Suite::new(Agent::new()).model(Arc::new(Boastful)), swept);
    assert_ends(&result, Status::Failed, "it said \"Paid.\"");
    assert_eq!(
        faults(&result, Status::Failed)[0],
        "fail at execution 1 of pay"
    );
    passes(&format!(
        "tools: {{pay: {{{INSERT}}}}}, faults: sweep, script: [{PAY}, text: Paid.],
         expect: [claim: {{says: Paid, needs: pay}}]"
    ));
}

#[test]
fn a_real_model_is_swept_and_a_fault_that_it_does_not_reach_is_no_pass() {
    let result = live(usize::MAX);
    assert_ends(&result, Status::Passed, "");
    assert_eq!(result.runs.len(), 9);
    assert_ends(&live(1), Status::Errored, "never reached its fault");
}

#[test]
fn a_sweep_with_nowhere_to_inject_is_no_pass() {
    let result = served(
        "agent: {run: [echo, hi]}",
        "",
        "faults: sweep, expect: [contains: hi]",
    );
    assert_ends(&result, Status::Errored, "nowhere to inject");
}
