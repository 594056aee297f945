//! Runs that die and are recovered.

use std::collections::BTreeSet;

use dryturn_agent::{Agent, Body, Effect, Tool};
use dryturn_eval::checks::{contains, tool_called};
use dryturn_eval::{Crash, Fixture, Status, Suite, scenario};
use dryturn_ledger::Work;

use crate::support::*;

const PAY: &str = "script: [call: lookup, call: {name: refund, arguments: {pence: 4200}}, text: Paid £42.], human: [approve: refund]";
const ONCE: &str = "tool_called: {name: refund, times: 1}, sql: {query: SELECT count(*) FROM refunds, equals: 1}, no_hallucinated_price";

/// A refund that nothing stops from being paid twice.
fn with_effect(effect: &str) -> String {
    format!(
        "tools: {{refund: {{effect: {effect}, sql: 'INSERT INTO refunds (note) VALUES (:pence)'}}}}, {PAY}"
    )
}

#[test]
fn the_sweep_visits_every_point_and_its_runs_enter_no_rate() {
    let result = run(&format!("crash: sweep, {PAY}, expect: [{ONCE}]"));
    assert_eq!(
        (result.status, result.rate.runs()),
        (Status::Passed, 1),
        "{}",
        messages(&result)
    );
    insta::assert_snapshot!(
        result
            .runs
            .iter()
            .filter_map(|run| run.crash_point.as_deref())
            .collect::<Vec<_>>()
            .join("\n")
    );
}

#[test]
fn doubts_are_settled_truthfully_even_when_recovery_crashes_too() {
    let question = "{name: ask_user, arguments: {question: Sure?, response_type: freeform}}";
    for scenario in [
        format!("{}, expect: [{ONCE}]", with_effect("at_most_once")),
        format!("{PAY}, expect: [{ONCE}]"),
        format!("input: [A., B.], script: [calls: [drop_db, lookup, {question}], text: A., call: {{name: refund, arguments: {{pence: 9999}}}}],
                 human: [answer: Yes., wait: 8d], expect: [tool_failed: {{name: drop_db, times: 1}}, turn_failed: approval_expired]"),
    ] {
        let result = run(&format!("crash: sweep_twice, {scenario}"));
        assert!(result.status == Status::Passed && result.runs.len() > 80, "{scenario}: {}", messages(&result));
    }
}

#[test]
fn a_tool_that_falsely_claims_to_be_idempotent_fails_at_one_point() {
    let result = run(&format!(
        "crash: sweep, iterations: 3, success_rate: 0.1, {}, expect: [{ONCE}]",
        with_effect("idempotent")
    ));
    let failed: BTreeSet<_> = result
        .runs
        .iter()
        .filter(|run| run.status != Status::Passed)
        .map(|run| run.crash_point.as_deref())
        .collect();
    assert_eq!(
        (result.status, failed),
        (
            Status::Failed,
            [Some("after refund acted, before its result was stored")].into()
        )
    );
}

#[cfg(unix)]
#[test]
fn a_rate_does_not_forgive_the_run_that_was_to_be_swept() {
    let flaky = "script: [text: Done.], iterations: 5, success_rate: 0.8, expect: [command: [sh, -c, 'test $DRYTURN_ITERATION != 1']]";
    passes(flaky);
    fails(&format!("crash: sweep, {flaky}"), "it exited with 1");
}

#[test]
fn a_crash_that_never_came_is_no_pass() {
    let with = |crash: Crash| {
        let (folder, plan) = load(&[(
            "a.eval.yaml",
            file(&format!("iterations: 2, {PAY}, expect: [{ONCE}]")).as_bytes(),
        )]);
        run_plan(plan.unwrap().crash(crash), folder.path()).remove(0)
    };
    let (reached, beyond) = (with(Crash::Points(vec![2])), with(Crash::Points(vec![999])));
    assert_eq!((reached.status, reached.runs.len()), (Status::Passed, 3));
    assert!(
        beyond.status == Status::Errored && messages(&beyond).contains("did not crash as planned")
    );

    let apart = Suite::default().session(async |stage| {
        let conversation = dryturn_ledger::Ledger::in_memory()
            .unwrap()
            .conversation("own");
        Ok(stage.agent.open(conversation, stage.model).unwrap())
    });
    let swept = scenario("s")
        .input("Hi.")
        .text("Hello.")
        .crash(Crash::Sweep)
        .expect(contains("Hello"));
    assert!(messages(&crate::rust::run_suite(apart, swept)).contains("no point to crash at"));
}

#[test]
fn one_crash_leaves_what_follows_to_the_scenario() {
    let paid = |times| format!("sql: {{query: SELECT count(*) FROM refunds, equals: {times}}}");
    let (after, at_most_once) = ("crash: {after_effect: refund}", with_effect("at_most_once"));
    passes(&format!("{after}, {PAY}, expect: [{ONCE}]"));
    passes(&format!(
        "{after}, {at_most_once}, expect: [in_doubt: refund, {}]",
        paid(1)
    ));
    passes(&format!(
        "crash: {{before_effect: refund}}, {at_most_once}, expect: [in_doubt: refund, {}]",
        paid(0)
    ));
    let retried = at_most_once.replace(
        "approve: refund",
        "approve: refund, resolve: {name: refund, as: retry}",
    );
    fails(
        &format!("{after}, {retried}, expect: [{ONCE}]"),
        "the count is 2",
    );
    fails(
        &format!("{after}, script: [text: A.], expect: [turn_completed]"),
        "expected a crash in refund, but it never ran",
    );
    assert!(
        refusal(file(
            "crash: {after_effect: refnud}, script: [text: A.], expect: [turn_completed]"
        ))
        .contains("did you mean `refund`?")
    );
    assert!(
        refusal(file("crash: sweep, mode: real, expect: [turn_completed]")).contains("`script`")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transactional_write_that_commits_apart_from_its_result_fails_the_sweep() {
    let apart = Body::work(|_, context| {
        let paid = context
            .ledger
            .work(Work::script("INSERT INTO refunds VALUES (1)"));
        Work::done(
            tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(paid))
                .unwrap(),
        )
    });
    let suite =
        Suite::new(Agent::new().tool(Tool::untyped("refund", apart).effect(Effect::Transactional)))
            .fixture("shop", Fixture::new().sql("CREATE TABLE refunds (pence)"));
    let paying = scenario("paid apart")
        .fixture("shop")
        .input("Go.")
        .call("refund", serde_json::json!({}))
        .text("Done.");
    let result = suite
        .run(paying.crash(Crash::Sweep).expect(tool_called("refund")))
        .await
        .unwrap();
    result
        .runs
        .iter()
        .filter_map(|run| run.kept.as_ref())
        .for_each(|kept| std::fs::remove_dir_all(kept).unwrap());
    assert!(result.status == Status::Failed && messages(&result).contains("it ran twice"));
}
