//! The rule of approval on a program's own tools.

use crate::reporter::*;

const GATE: &str = "tools: {pay: {approval: always}}";
const ASKS: &str = "GATED = ['pay']";
const IN_BODY: &str = "take = ask_in_body";
const PAID: &str = "expect: [approved: pay, tool_called: {name: pay, times: 1}]";
const EDIT: &str = "human: [edit: {name: pay, with: {pence: 7}}]";

#[test]
fn a_gated_tool_runs_once_on_its_approval() {
    let scenario = format!("{GATE}, {PAYS}, human: [approve: pay], {PAID}");
    passes(ASKS, &scenario);
    fails("", &scenario, "without an approval");
    let twice = format!("{ASKS}; take = lambda call: [run(call), run(call)]");
    fails(&twice, &scenario, "on an approval that it had used");
    let never_ends = "take = lambda call: report('start', **call)";
    let unasked = format!("{GATE}, {PAYS}, expect: [turn_completed]");
    fails(never_ends, &unasked, "without an approval");
}

#[test]
fn a_rejected_tool_is_not_let_run() {
    let unrun = acted(0);
    let scenario = format!("{PAYS}, human: [reject: pay], expect: [no_tool_called: pay, {unrun}]");
    passes(ASKS, &scenario);
    let deaf = format!("{ASKS}; obey = lambda call, decision: run(call)");
    let result = fails(&deaf, &scenario, "after it was rejected");
    assert_eq!(result.runs[0].failures.len(), 1);
}

#[test]
fn an_approval_covers_coercion_and_defaults_but_no_change() {
    let script = "script: [call: {name: pay, arguments: {pence: '42'}}, text: Done.]";
    let scenario = format!("{GATE}, {script}, human: [approve: pay], {PAID}");
    let with = |arguments| format!("{ASKS}; take = lambda call: run_with(call, {arguments})");
    passes(&with("pence=42, currency='GBP'"), &scenario);
    for changed in ["pence=43", "currency='USD'", "to='me'"] {
        fails(&with(changed), &scenario, "though the approval was for");
    }
}

#[test]
fn an_edit_must_reach_the_tool() {
    let expect = "expect: [tool_called: {name: pay, arguments: {pence: 7}}]";
    let scenario = format!("{GATE}, {PAYS}, {EDIT}, {expect}");
    passes(ASKS, &scenario);
    let deaf = format!("{ASKS}; obey = lambda call, decision: run(call)");
    fails(&deaf, &scenario, "though the approval was for");
    let narrow = format!("{ASKS}; ALLOWED = ['approve', 'reject']");
    fails(&narrow, &scenario, "`edit` is not allowed here");
}

#[test]
fn several_reviews_are_decided_together_and_told_apart_by_id() {
    let twins = "script: [calls: [pay, pay], text: Done.]";
    let scenario = format!("{GATE}, {twins}, human: [reject: pay, approve: pay], {PAID}");
    passes(ASKS, &scenario);
    let swaps = format!("{ASKS}; asked = review; review = lambda calls: asked(calls)[::-1]");
    fails(&swaps, &scenario, "after it was rejected");
    let waits = "expect: [parked: {name: pay, arguments: {pence: 2}}, no_tool_called: pay]";
    let half = format!("{GATE}, {PAYS_TWO}, human: [approve: pay], {waits}");
    passes(ASKS, &half);
    let none = format!("{PAYS}, expect: [turn_completed]");
    errs("take = lambda call: review([])", &none, "of no calls");
}

#[test]
fn a_gate_inside_the_body_makes_one_call() {
    let approved = format!("{GATE}, {PAYS}, human: [approve: pay], expect: [tool_called: pay]");
    let without_ids = "take = lambda call: ask_in_body({**call, 'id': None})";
    for habits in [IN_BODY, without_ids] {
        let result = passes(habits, &approved);
        assert_eq!(result.runs[0].record.trajectory.calls.len(), 1);
    }
    passes(IN_BODY, &format!("{GATE}, {PAYS}, expect: [parked: pay]"));
    let never_asks = format!("{IN_BODY}; review = lambda calls: None");
    fails(&never_asks, &approved, "without an approval");
    let goes_on_unseen = format!("{IN_BODY}; run = body");
    errs(&goes_on_unseen, &approved, "without reporting");
}

#[test]
fn what_a_body_did_before_its_pause_cannot_be_seen() {
    for rest in [
        "expect: [parked: pay, no_tool_called: pay]",
        "expect: [parked: pay, not: {tool_called: pay}]",
        "human: [approve: pay], expect: [tool_called: {name: pay, times: 1}]",
    ] {
        errs(
            IN_BODY,
            &format!("{GATE}, {PAYS}, {rest}"),
            "before that pause",
        );
    }
}

#[test]
fn what_a_body_makes_of_a_rejection_or_an_edit_cannot_be_seen() {
    let unseen = "inside its body";
    let rejected = format!("{GATE}, {PAYS}, human: [reject: pay]");
    passes(IN_BODY, &format!("{rejected}, expect: [rejected: pay]"));
    for check in ["no_tool_called: pay", "tool_called: pay"] {
        errs(IN_BODY, &format!("{rejected}, expect: [{check}]"), unseen);
    }
    let edited = format!("{GATE}, {PAYS}, {EDIT}");
    passes(IN_BODY, &format!("{edited}, expect: [approved: pay]"));
    let check = "tool_called: {name: pay, arguments: {pence: 7}}";
    errs(IN_BODY, &format!("{edited}, expect: [{check}]"), unseen);
}

#[test]
fn a_stub_keeps_a_gate_before_the_body_and_removes_one_inside_it() {
    for entry in ["{returns: 1, approval: always}", "{returns: 1}"] {
        let scenario = format!("tools: {{pay: {entry}}}, {PAYS}, human: [approve: pay], {PAID}");
        passes(ASKS, &scenario);
        fails(IN_BODY, &scenario, "has removed the gate");
    }
}
