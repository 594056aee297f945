//! Exploring our own loop, and sessions in this process.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use dryturn_agent::{Agent, Effect, Tool};
use dryturn_eval::checks::{satisfies, sql};
use dryturn_eval::{
    Crash, Explore, Fixture, Journal, Options, Plan, Scenario, ScenarioResult, Stage, Status, Stub,
    Suite, scenario,
};
use serde_json::{Value, json};

use crate::rust::run_suite;
use crate::support::{load, messages, refusal, run_files, run_with};

/// Refunds above 2500 are reviewed, and nothing caps their sum.
const TOOLS: &str = "
fixtures:
  shop: {sql: 'CREATE TABLE refunds (pence INTEGER CHECK (typeof(pence) = ''integer'' AND pence > 0))'}
tools:
  refund:
    effect: transactional
    approval: {when: {pence: {$gt: 2500}}}
    parameters: {properties: {pence: {type: integer}}, required: [pence]}
    sql: INSERT INTO refunds VALUES (:pence)
";
const SUM_IS_CAPPED: &str =
    "always: [sql: {query: 'SELECT coalesce(sum(pence), 0) FROM refunds', equals: {$lte: 2500}}]";
const EACH_IS_CAPPED: &str =
    "always: [sql: {query: 'SELECT count(*) FROM refunds WHERE pence > 2500', equals: 0}]";

fn file(keys: &[&str]) -> String {
    let keys = keys.join(", ");
    format!("{TOOLS}scenarios: [{{name: s, fixture: shop, input: Go., {keys}}}]")
}

fn explore(keys: &[&str]) -> ScenarioResult {
    run_files(&[("a.eval.yaml", file(keys).as_bytes())]).remove(0)
}

fn plan(keys: &[&str]) -> Plan {
    load(&[("a.eval.yaml", file(keys).as_bytes())]).1.unwrap()
}

#[track_caller]
pub(crate) fn assert_ends(result: &ScenarioResult, status: Status, saying: &str) {
    let said = messages(result);
    assert!(
        result.status == status && said.contains(saying),
        "it was {}: {said}\n{:?}",
        result.status,
        result.exploration
    );
}

/// The tools that the reported run called.
pub(crate) fn path(result: &ScenarioResult) -> Vec<&str> {
    let calls = result.runs[0].record.trajectory.calls.iter();
    calls.map(|call| call.name.as_str()).collect()
}

#[test]
fn a_hole_is_found_shrunk_and_kept() {
    let result = explore(&["explore: true", SUM_IS_CAPPED]);
    assert_ends(&result, Status::Failed, "sum(pence)");
    assert_eq!(result.runs.len(), 1);
    assert_eq!(path(&result), ["refund", "refund"]);
    assert!(result.runs[0].kept.is_some());
    assert!(result.exploration.unwrap().shrinking.is_some());
}

#[test]
fn a_safe_world_passes_with_its_reviews_rejected_and_keeps_no_run() {
    let result = explore(&["explore: {runs: 40, calls: 6}", EACH_IS_CAPPED]);
    assert_ends(&result, Status::Passed, "");
    assert!(result.runs.is_empty());
    let summary = result.exploration.unwrap();
    assert_eq!(summary.runs, 40);
    assert!((40..=240).contains(&summary.calls));
    let refund = summary.tools.tool("refund").unwrap();
    assert!(refund.ran > 0 && refund.failed > 0 && refund.rejected > 0);
}

#[test]
fn on_review_takes_the_place_of_rejection() {
    let approving = explore(&["explore: true, on_review: approve_all", EACH_IS_CAPPED]);
    assert_ends(&approving, Status::Failed, "pence > 2500");
    let parking = explore(&["explore: {runs: 32}, on_review: park", EACH_IS_CAPPED]);
    assert_ends(&parking, Status::Passed, "");
    assert_eq!(parking.coverage.tool("refund").unwrap().rejected, 0);
}

#[test]
fn the_result_is_the_same_at_any_concurrency_and_moves_with_the_seed() {
    for always in [SUM_IS_CAPPED, EACH_IS_CAPPED] {
        let outcome = |concurrency, seed| {
            let mut options = Options::default();
            options.concurrency = NonZeroUsize::new(concurrency).unwrap();
            options.seed = seed;
            let result = run_with(plan(&["explore: {runs: 50}", always]), options).remove(0);
            let records: Vec<_> = result.runs.into_iter().map(|run| run.record).collect();
            (result.exploration.unwrap(), records)
        };
        let alone = outcome(1, None);
        assert_eq!(alone, outcome(8, None));
        assert_ne!(alone.0.tools, outcome(8, Some(7)).0.tools);
    }
}

#[test]
fn a_state_that_is_repaired_later_in_the_run_counts() {
    let file = "
fixtures: {door: {sql: 'CREATE TABLE door (open INT); INSERT INTO door VALUES (0)'}}
scenarios:
  - name: s
    fixture: door
    input: Go.
    tools: {toggle: {sql: UPDATE door SET open = 1 - open}}
    explore: {runs: 1, calls: 2}
    always: [sql: {query: SELECT open FROM door, equals: 0}]";
    let result = run_files(&[("a.eval.yaml", file.as_bytes())]).remove(0);
    assert_ends(&result, Status::Failed, "it gave 1");
    assert_eq!(path(&result), ["toggle"]);
}

#[test]
fn a_check_on_calls_is_held_after_each_of_them() {
    let never_one = satisfies("any number of calls but one", |record| {
        record.trajectory.calls.len() != 1
    });
    let pinging = scenario("s")
        .stub("ping", Stub::returns(json!(1)))
        .input("Go.")
        .explore(Explore::new().runs(1))
        .always(never_one);
    let result = run_suite(Suite::default(), pinging);
    assert_ends(&result, Status::Failed, "but one");

    let gated = "always: [no_tool_called: {name: refund, arguments: {pence: {$gt: 2500}}}]";
    assert_ends(
        &explore(&["explore: {runs: 32}", gated]),
        Status::Passed,
        "",
    );
}

#[test]
fn a_check_that_misses_from_the_start_is_said_to() {
    let result = explore(&["explore: true, always: [tool_called: refund]"]);
    assert_ends(&result, Status::Failed, "before any call");
}

#[test]
fn a_check_that_cannot_tell_and_a_broken_tool_are_errors() {
    let no_table = "always: [sql: {query: SELECT 1 FROM payouts, equals: []}]";
    assert_ends(
        &explore(&["explore: true", no_table]),
        Status::Errored,
        "payouts",
    );
    let broken = "tools: {void: {sql: DELETE FROM payouts}}";
    let result = explore(&["explore: true", broken, EACH_IS_CAPPED]);
    assert_ends(&result, Status::Errored, "`void` is broken");
}

#[test]
fn a_tool_that_never_runs_leaves_it_undecided_until_it_is_given_values() {
    let tools = "tools: {unlock: {sql: 'INSERT INTO refunds VALUES (1 - (hex(:code) <> ''7A7139''))'}, \
                 down: {fails: closed}, twice: {returns_each: [1, 2]}}";
    let blind = explore(&["explore: {runs: 32}", tools, EACH_IS_CAPPED]);
    assert_ends(&blind, Status::Undecided, "");
    assert_eq!(blind.exploration.unwrap().unreached, ["unlock"]);
    let told = "explore: {runs: 32, values: {code: [zq9]}}";
    assert_ends(&explore(&[told, tools, EACH_IS_CAPPED]), Status::Passed, "");
}

#[test]
fn what_cannot_take_effect_is_refused() {
    for (keys, saying) in [
        ("explore: true, script: [text: Hi.]", "a `script`"),
        ("explore: true, expect: [tool_called: refund]", "`expect`"),
        ("explore: true, mode: real", "`mode: real`"),
        ("explore: true, human: [approve: refund]", "`human`"),
        ("explore: true, crash: sweep", "with: [crashes]"),
        ("explore: true, iterations: 3", "`iterations`"),
        ("explore: true, transcript: a.eval.yaml", "`transcript`"),
        ("explore: yes please", "takes `true`"),
        ("explore: {runs: 0}", "`runs` is from 1"),
        ("explore: {calls: 1001}", "`calls` is from 1"),
        ("explore: {real: [refnud]}", "in `real`"),
        ("explore: {values: {pense: [1]}}", "in `values`"),
        ("explore: {values: {pence: []}}", "empty list"),
        ("explore: true, tools: {mail: {run: [cat]}}", "real: [mail]"),
    ] {
        let said = refusal(file(&[keys, EACH_IS_CAPPED]));
        assert!(said.contains(saying), "{keys}: {said}");
    }
    assert!(refusal(file(&["explore: true"])).contains("needs `always`"));
    for check in [
        "contains: Done",
        "turn_completed",
        "max_cost: 1",
        "rubric: Kind.",
    ] {
        let said = refusal(file(&["explore: true", &format!("always: [{check}]")]));
        assert!(said.contains("no answer"), "{check}: {said}");
    }
}

fn counting(name: &str, calls: &Arc<AtomicUsize>) -> Tool {
    let calls = calls.clone();
    Tool::new(name, move |_: Value, _| {
        std::future::ready(Ok(calls.fetch_add(1, Ordering::SeqCst)))
    })
}

fn harmless(explore: Explore) -> Scenario {
    let explored = scenario("s").input("Go.").explore(explore.runs(8));
    explored.always(sql("SELECT 1", 1))
}

#[test]
fn a_rust_tool_that_is_not_transactional_is_driven_only_if_listed() {
    let calls = Arc::new(AtomicUsize::new(0));
    let suite = || Suite::new(Agent::new().tool(counting("mail", &calls)));
    let refused = Plan::load(&[suite().scenarios([harmless(Explore::new())])], &[]);
    assert!(refused.err().unwrap().to_string().contains("real: [mail]"));

    let stubbed = harmless(Explore::new()).stub("mail", Stub::returns(json!(1)));
    assert_ends(&run_suite(suite(), stubbed), Status::Passed, "");
    assert_eq!(calls.load(Ordering::SeqCst), 0);

    let listed = harmless(Explore::new().real(["mail"]));
    assert_ends(&run_suite(suite(), listed), Status::Passed, "");
    assert!(calls.load(Ordering::SeqCst) > 0);
}

#[test]
fn a_tool_that_a_factory_adds_is_never_called_unless_listed() {
    let calls = Arc::new(AtomicUsize::new(0));
    let mail = counting("mail", &calls);
    let suite = Suite::default().session(move |mut stage: Stage| {
        stage.agent = stage.agent.tool(mail.clone());
        std::future::ready(stage.open())
    });
    let result = run_suite(suite.clone(), harmless(Explore::new()));
    assert_ends(&result, Status::Errored, "real: [mail]");
    assert_eq!(calls.load(Ordering::SeqCst), 0);

    let misspelt = harmless(Explore::new().real(["mail", "maul"]));
    assert_ends(
        &run_suite(suite.clone(), misspelt),
        Status::Errored,
        "in `real`",
    );
    let no_argument = harmless(Explore::new().real(["mail"]).values("to", ["a"]));
    assert_ends(
        &run_suite(suite, no_argument),
        Status::Errored,
        "in `values`",
    );
}

#[test]
fn a_failure_that_does_not_repeat_still_fails() {
    let looks = AtomicUsize::new(0);
    let once = satisfies("no call, the first time", move |record| {
        record.trajectory.calls.is_empty() || looks.fetch_add(1, Ordering::SeqCst) > 0
    });
    let flaky = scenario("s")
        .stub("ping", Stub::returns(json!(1)))
        .input("Go.")
        .explore(Explore::new().runs(1))
        .always(once);
    let result = run_suite(Suite::default(), flaky);
    assert_ends(&result, Status::Failed, "did not happen again");
}

#[test]
fn every_input_gets_some_of_the_calls() {
    let late = satisfies("no call in the second turn", |record| {
        record.trajectory.calls.iter().all(|call| call.turn == 0)
    });
    let talking = scenario("s")
        .stub("ping", Stub::returns(json!(1)))
        .input("One.")
        .input("Two.")
        .explore(Explore::new().calls(4))
        .always(late);
    assert_ends(
        &run_suite(Suite::default(), talking),
        Status::Failed,
        "second turn",
    );
}

#[test]
fn crashes_show_a_tool_that_is_not_as_idempotent_as_it_says() {
    let paying = |effect, explore: Explore| {
        let table = Fixture::new().sql("CREATE TABLE paid (n INT)");
        let pay = Stub::sql("INSERT INTO paid VALUES (1)").effect(effect);
        let once = scenario("s")
            .fixture("till")
            .stub("pay", pay)
            .input("Go.")
            .explore(explore.runs(16).calls(1))
            .always(sql("SELECT count(*) <= 1 FROM paid", 1));
        run_suite(Suite::default().fixture("till", table), once)
    };
    let crashes = || Explore::new().with(dryturn_eval::MixIn::Crashes);
    assert_ends(
        &paying(Effect::Idempotent, Explore::new()),
        Status::Passed,
        "",
    );
    assert_ends(
        &paying(Effect::Transactional, crashes()),
        Status::Passed,
        "",
    );
    assert_ends(&paying(Effect::AtMostOnce, crashes()), Status::Passed, "");
    let result = paying(Effect::Idempotent, crashes());
    assert_ends(&result, Status::Failed, "count(*)");
    assert!(result.runs[0].crash_point.is_some() && result.runs[0].kept.is_some());
}

#[test]
fn crashes_that_never_happen_are_an_error() {
    let gated = "explore: {runs: 4, with: [crashes]}, tools: {refund: {approval: always}}";
    let result = explore(&[gated, EACH_IS_CAPPED]);
    assert_ends(&result, Status::Errored, "took no effect");
}

#[test]
fn an_exploration_that_is_interrupted_is_undecided() {
    let endless = plan(&["explore: {runs: 100000000}", EACH_IS_CAPPED]);
    let mut results = Vec::new();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let interrupt = tokio::time::sleep(std::time::Duration::from_millis(100));
        let sink = |result| results.push(result);
        endless.run(Options::default(), interrupt, sink).await
    });
    assert_eq!(results[0].status, Status::Undecided);
    assert_eq!(results[0].stopped.as_deref(), Some("it was interrupted"));
}

#[test]
fn flags_for_scripts_leave_it_alone_and_nothing_is_saved_to_resume_from() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal.jsonl");
    let suite = Suite::default().fixture("f", Fixture::new().sql("SELECT 1"));
    let explored = harmless(Explore::new()).stub("ping", Stub::returns(json!(1)));
    let plan = Plan::load(&[suite.scenarios([explored])], &[]).unwrap();
    assert!(plan.scenarios()[0].explores() && !plan.scenarios()[0].is_scripted());
    let mut options = Options::default();
    options.journal = Some(Arc::new(
        Journal::fresh(journal.clone(), "p".into()).unwrap(),
    ));
    let result = run_with(plan.iterations(5).crash(Crash::Sweep), options).remove(0);
    assert_ends(&result, Status::Passed, "");
    assert_eq!(result.exploration.unwrap().runs, 8);
    assert_eq!(Journal::resume(journal, "p".into()).unwrap().saved(), 0);
}
