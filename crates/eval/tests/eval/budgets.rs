//! Turns that park for their budget, and turns that are resumed after an outage.

use dryturn_eval::Status;

use crate::support::*;

/// Each reply takes 100 tokens, ten cents and ten seconds.
fn spending(budget: &str, rest: &str) -> String {
    let each = "usage: {input_tokens: 90, output_tokens: 10, cost: 0.1}, delay: 10s";
    format!(
        "budget: {budget}, {rest}, script: [{{call: lookup, {each}}}, \
         {{call: {{name: refund, arguments: {{pence: 5}}}}, {each}}}, {{text: Paid., {each}}}]"
    )
}

const PAID_ONCE: &str = "expect: [contains: Paid, tool_called: {name: refund, times: 1}, \
                         sql: {query: SELECT count(*) FROM refunds, equals: 1}]";

#[test]
fn a_scenario_can_expect_each_limit_and_raise_it() {
    for (limit, low, high) in [
        ("tokens", "200", "900"),
        ("cost", "0.2", "1"),
        ("time", "15s", "1m"),
    ] {
        let budget = format!("{{{limit}: {low}}}");
        passes(&spending(
            &budget,
            &format!("expect: [over_budget: {limit}]"),
        ));
        fails(
            &spending(&budget, "expect: [tool_called: refund]"),
            "the turn is parked with",
        );

        let raising = format!("human: [wait: 30d, raise_budget: {{{limit}: {high}}}], {PAID_ONCE}");
        let result = run(&spending(&budget, &format!("crash: sweep, {raising}")));
        assert_ends(&result, Status::Passed, "");
        assert_crashed(&result, "before the turn parked");
        assert_crashed(
            &result,
            "after it was stored that the turn was given a budget",
        );
    }
}

#[test]
fn a_pause_that_does_not_come_and_a_raise_that_is_too_small_fail() {
    let ample = "{tokens: 900}";
    fails(
        &spending(ample, "expect: [over_budget]"),
        "the turn completed",
    );
    let raising = |to| format!("human: [raise_budget: {{tokens: {to}}}], {PAID_ONCE}");
    fails(&spending(ample, &raising(1000)), "it went unused");
    fails(
        &spending("{tokens: 150}", &raising(160)),
        "would still have 200 tokens spent",
    );
    fails(
        &spending("{tokens: 150, cost: 9}", "expect: [over_budget: cost]"),
        "parked with 200 tokens spent of 150 tokens",
    );
}

#[test]
fn a_budget_that_cannot_be_kept_is_an_error() {
    errs(
        "budget: {cost: 1}, script: [text: Hi.], expect: [turn_failed]",
        "cost is not known",
    );
    errs(
        "budget: {tokens: 9}, script: [text: Hi.], expect: [contains: Hi]",
        "tokens are not known",
    );
    for (budget, why) in [
        ("{cost: -1}", "from 0 up"),
        ("{token: 1}", "token"),
        ("{time: soon}", "not a duration"),
    ] {
        let said = refusal(file(&spending(budget, "expect: [over_budget]")));
        assert!(said.contains(why), "{said}");
    }
    let outside = "agent: {run: [echo, Hi]}, expect: [contains: Hi]";
    let said = refusal(format!("budget: {{tokens: 9}}\n{}", file(outside)));
    assert!(said.contains("only the built-in loop"), "{said}");
}

const OUTAGE: &str =
    "script: [call: {name: refund, arguments: {pence: 5}}, error: 400, text: Paid.]";

#[test]
fn a_resumed_turn_passes_the_crash_sweep() {
    let result = run(&format!(
        "crash: sweep, {OUTAGE}, human: [resume], {PAID_ONCE}"
    ));
    assert_ends(&result, Status::Passed, "");
    assert_crashed(&result, "before it was stored that the turn was resumed");
    assert_crashed(&result, "after it was stored that the turn was resumed");
    fails(&format!("{OUTAGE}, {PAID_ONCE}"), "failed as model_error");
}

#[test]
fn only_an_outage_can_be_resumed() {
    let unused = "`resume` to be used";
    fails(
        "script: [text: Hi.], human: [resume], expect: [contains: Hi]",
        unused,
    );
    fails(
        "script: [{text: Hi, stop: cut_off}], human: [resume], expect: [turn_failed]",
        unused,
    );
    passes("script: [error: 400], human: [resume], expect: [turn_failed: model_error]");
}

#[test]
fn a_check_on_a_limit_that_is_not_set_is_refused() {
    for (budget, check) in [
        ("{}", "over_budget"),
        ("{tokens: 9}", "{over_budget: cost}"),
    ] {
        let said = refusal(file(&spending(budget, &format!("expect: [not: {check}]"))));
        assert!(said.contains("needs a `budget`"), "{said}");
    }
}

#[test]
fn a_nearer_budget_keeps_the_limits_that_it_does_not_name() {
    for (budget, check) in [
        ("{time: 1h}", "over_budget: tokens"),
        ("{}", "contains: Paid"),
    ] {
        let scenario = file(&spending(budget, &format!("expect: [{check}]")));
        let text = format!("budget: {{tokens: 150}}\n{scenario}");
        let results = run_files(&[("a.eval.yaml", text.as_bytes())]);
        assert_ends(&results[0], Status::Passed, "");
    }
}
