//! `human`, `on_review` and the checks on pauses.

use crate::support::*;

const GATED: &str = "call: {name: refund, arguments: {pence: 9999}}";
const ASK: &str = "{name: ask_user, arguments: {question: Which?, response_type: multi_select, options: [a, 2], allow_other: true}}";

fn paid(pence: &str) -> String {
    format!("sql: {{query: SELECT pence FROM refunds, equals: [{pence}]}}")
}

fn ask() -> String {
    format!("call: {}", ASK.replace('2', "'2'"))
}

#[test]
fn decisions_pick_calls_by_name_and_arguments() {
    let script = "script: [calls: [{name: refund, arguments: {pence: 3001}}, {name: refund, arguments: {pence: 3002}}, {name: refund, arguments: {pence: 3003}}]]";
    let human = "human: [approve: {name: refund, arguments: {pence: 3003}}, reject: {name: refund, reason: no}, edit: {name: refund, with: {pence: 7}}]";
    passes(&format!(
        "{script}, {human}, expect: [{}, tool_requested: {{name: refund, times: 3}}, rejected: {{name: refund, times: 1}}]",
        paid("7, 3003")
    ));
}

#[test]
fn on_review_decides_what_human_leaves_open() {
    let script = format!(
        "script: [{GATED}, call: {{name: refund, arguments: {{pence: 5000}}}}], human: [approve: {{name: refund, arguments: {{pence: 5000}}}}]"
    );
    passes(&format!(
        "{script}, on_review: reject_all, expect: [{}]",
        paid("5000")
    ));
    passes(&format!(
        "{script}, on_review: approve_all, expect: [{}]",
        paid("5000, 9999")
    ));
    fails(
        &format!(
            "script: [{}], on_review: approve_all, expect: [tool_requested: ask_user]",
            ask()
        ),
        "awaiting an answer",
    );
}

#[test]
fn a_bad_decision_says_what_was_on_offer_and_leaves_the_pause_open() {
    let strict = "tools: {refund: {allowed_decisions: [reject], parameters: {required: [pence]}}}";
    let result = run(&format!(
        "{strict}, script: [{GATED}], human: [approve: refund], expect: [parked: refund]"
    ));
    assert_eq!(
        messages(&result),
        "expected `approve` for refund to be used, but refund: `approve` is not allowed here; on offer: reject"
    );
    let typed = "tools: {refund: {parameters: {required: [pence]}}}";
    fails(
        &format!(
            "{typed}, script: [{GATED}], human: [edit: {{name: refund, with: {{}}}}], expect: [parked]"
        ),
        "\"pence\" is a required property",
    );
    fails(
        &format!("script: [{}], human: [answer: c], expect: [parked]", ask()),
        "(multi_select: a, 2)",
    );
}

#[test]
fn questions_are_answered_in_each_way_and_their_siblings_run_once() {
    for human in [
        "answer: 2",
        "answer: [a, 2]",
        "answer_other: Neither.",
        "cancel",
    ] {
        let step = format!(
            "calls: [{{name: refund, arguments: {{pence: 1}}}}, {}]",
            &ask()[6..]
        );
        passes(&format!(
            "script: [{step}, text: Thanks.], human: [{human}], expect: [question, tool_called: {{name: refund, times: 1}}]"
        ));
    }
}

#[test]
fn the_question_check_reads_the_shape() {
    let script = format!("script: [{}]", ask());
    passes(&format!(
        "{script}, expect: [question: {{response_type: multi_select, options: [2, a], allow_other: true, allow_cancel: true}}]"
    ));
    for wrong in [
        "response_type: freeform",
        "options: [a]",
        "allow_other: false",
        "allow_cancel: false",
    ] {
        fails(
            &format!("{script}, expect: [question: {{{wrong}}}]"),
            "there was a question with",
        );
    }
    fails(
        &format!("script: [call: {ASK}, text: Hm.], expect: [question]"),
        "no question was asked",
    );
    fails(
        &format!(
            "script: [{}, {GATED}], human: [cancel], expect: [question]",
            ask()
        ),
        "expected the turn to complete",
    );
}

#[test]
fn waiting_past_the_deadline_fails_the_turn() {
    passes(&format!(
        "script: [{GATED}], human: [wait: 6d, approve: refund], expect: [{}]",
        paid("9999")
    ));
    passes(&format!(
        "script: [{GATED}], human: [wait: 8d], expect: [turn_failed: approval_expired, {}]",
        paid("")
    ));
    fails(
        &format!("script: [{GATED}], human: [wait: 8d, approve: refund], expect: [turn_failed]"),
        "it went unused",
    );
}

#[cfg(unix)]
#[test]
fn a_call_in_doubt_is_settled_in_each_way() {
    let dies_once = "tools: {t: {run: [sh, -c, 'mkdir $DRYTURN_RUN_DIR/once && kill -9 $$; echo ok']}}, script: [call: t, text: Paid £7.]";
    passes(&format!(
        "{dies_once}, human: [resolve: {{name: t, as: ran, result: {{pence: 700}}}}], expect: [tool_called: {{name: t, times: 1}}, no_hallucinated_price]"
    ));
    passes(&format!(
        "{dies_once}, human: [resolve: {{name: t, as: retry}}], expect: [tool_called: {{name: t, times: 2}}]"
    ));
    passes(&format!(
        "{dies_once}, human: [resolve: {{name: t, as: abandon}}], expect: [not: {{no_tool_called: t}}]"
    ));
}
