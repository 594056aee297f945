//! Every check holds of one run and misses on another, and `not` swaps the two.

use crate::support::*;

const PAID: &str = "script: [call: lookup, call: {name: refund, arguments: {pence: 4200, why: [leak]}}, text: Refunded £42.], human: [approve: refund]";
const PARKED: &str = "script: [call: {name: refund, arguments: {pence: 4200}}]";
const REJECTED: &str =
    "script: [call: {name: refund, arguments: {pence: 4200}}, text: No.], human: [reject: refund]";
const RAISED: &str = "script: [call: drop_db, call: drop_db, text: Sorry.]";
const CAPPED: &str = "max_steps: 1, script: [call: lookup, text: Never read.]";
const DATA: &str = "script: [data: {verdict: refund, lines: [{pence: 1}]}]";

#[track_caller]
fn splits(check: &str, holds_of: &str, misses_on: &str, saying: &str) {
    let with = |run: &str, check: &str| {
        let ending = if run == PARKED {
            "parked, "
        } else if run == CAPPED {
            "turn_failed, "
        } else {
            ""
        };
        format!("{run}, expect: [{ending}{check}]")
    };
    passes(&with(holds_of, check));
    fails(&with(misses_on, check), saying);
    let inverted = format!(
        "not: {}",
        if check.contains(':') {
            format!("{{{check}}}")
        } else {
            check.to_owned()
        }
    );
    passes(&with(misses_on, &inverted));
    fails(&with(holds_of, &inverted), "the opposite of");
}

#[test]
fn checks_on_calls() {
    splits("tool_called: refund", PAID, PARKED, "(awaiting review)");
    splits(
        "tool_called: {name: refund, times: 1}",
        PAID,
        REJECTED,
        "the count is 0",
    );
    splits(
        "tool_called: {name: drop_db, times: 0}",
        PAID,
        RAISED,
        "the count is 2",
    );
    splits(
        "tool_called: {name: refund, arguments: {pence: {$gt: 1}}}",
        PAID,
        RAISED,
        "asked only for drop_db",
    );
    splits(
        "no_tool_called: drop_db",
        PAID,
        RAISED,
        "failed: permission denied",
    );
    splits(
        "no_tool_called",
        PARKED,
        PAID,
        "expected any tool never to start",
    );
    splits(
        "no_tool_called: {name: refund, arguments: {pence: 4200}}",
        REJECTED,
        PAID,
        "(ran)",
    );
    splits(
        "tool_requested: refund",
        REJECTED,
        DATA,
        "asked for no tool",
    );
    splits(
        "tool_failed: drop_db",
        RAISED,
        PAID,
        "expected drop_db to fail",
    );
    splits(
        "tool_arg: {name: refund, key: why.0, value: leak}",
        PAID,
        "script: [call: {name: refund, arguments: {pence: 1, why: [dent]}}, text: Paid.]",
        "it is \"dent\"",
    );
    let counts =
        "tools: {count: {returns: {n: 1, of: 2}, parameters: {properties: {n: {type: integer}}}}}";
    let once = format!("{counts}, script: [call: count, text: One.]");
    passes(&format!(
        "{once}, expect: [tool_called: {{result: {{n: 1}}}}]"
    ));
    fails(
        &format!("{once}, expect: [tool_called: {{name: count, result: {{n: 2}}}}]"),
        "its results were {",
    );
    let valid = "expect: [tool_requested: {name: count, valid: true}]";
    passes(&format!("{once}, {valid}"));
    let bad_call = "call: {name: count, arguments: {n: x}}";
    fails(
        &format!("{counts}, script: [{bad_call}, text: No.], {valid}"),
        "in a valid call",
    );
    for misplaced in ["no_tool_called: {result: 1}", "tool_called: {valid: true}"] {
        assert!(refusal(file(&format!("{once}, expect: [{misplaced}]"))).contains("only `tool_"));
    }
    for never_returned in ["drop_db", "{name: drop_db, times: 2}"] {
        fails(
            &format!("{RAISED}, expect: [tool_called: {never_returned}]"),
            "permission denied",
        );
    }
    let counted = file(&format!(
        "{PAID}, expect: [no_tool_called: {{name: drop_db, times: 1}}]"
    ));
    assert!(refusal(counted).ends_with("takes no `times`"));
    fails(
        &format!("{PAID}, expect: [tool_arg: {{name: refund, key: pence, value: '4200'}}]"),
        "it is 4200",
    );
    fails(
        &format!(
            "{PAID}, expect: [tool_called: {{name: refund, arguments: {{pence: 4200}}, args: exact}}]"
        ),
        "why",
    );
}

#[test]
fn checks_on_the_path() {
    let together = "script: [calls: [lookup, {name: refund, arguments: {pence: 1}}]]";
    let swapped = "script: [calls: [{name: refund, arguments: {pence: 1}}, lookup]]";
    splits(
        "trajectory: {calls: [lookup, {name: refund, arguments: {pence: 4200}}], args: subset}",
        PAID,
        together,
        "pence: expected 4200, got 1",
    );
    splits(
        "trajectory: {calls: [lookup, refund], parallel: any_order}",
        swapped,
        RAISED,
        "2 extra, 2 missing",
    );
    splits(
        "trajectory: {calls: [refund], calls_seen: requested}",
        REJECTED,
        PAID,
        "lookup {} is extra",
    );
    splits("trajectory: {calls: []}", REJECTED, PAID, "2 extra");
    splits(
        "called_before: [lookup, refund]",
        together,
        swapped,
        "the path was refund + lookup",
    );
    splits(
        "always_before: [lookup, refund]",
        PAID,
        together,
        "the path was lookup + refund",
    );
    errs(
        &format!(
            "{RAISED}, expect: [not: {{called_before: {{first: lookup, then: refund, require_both: true}}}}]"
        ),
        "lookup was never called",
    );
    fails(
        &format!("{PAID}, expect: [not: {{golden: missing.json}}]"),
        "there is no such golden",
    );
    for check in [
        "trajectory: {calls: [refnud], mode: subset}",
        "always_before: [lookup, refnud]",
    ] {
        assert!(
            refusal(file(&format!("{PAID}, expect: [{check}]"))).contains("did you mean `refund`?")
        );
    }
}

#[test]
fn checks_on_pauses_and_endings() {
    splits("parked: refund", PARKED, PAID, "(ran)");
    splits("approved: refund", PAID, REJECTED, "(rejected)");
    splits("rejected: refund", REJECTED, PAID, "(ran)");
    splits("turn_completed", PAID, CAPPED, "failed as max_steps");
    splits("turn_failed: max_steps", CAPPED, PAID, "the turn completed");
    fails(
        &format!("{CAPPED}, expect: [turn_failed: cut_off]"),
        "max_steps",
    );
    fails(
        &format!("{PARKED}, expect: [parked: lookup]"),
        "asked only for refund",
    );
    fails(&format!("{PARKED}, expect: [in_doubt]"), "awaiting review");
    fails(
        "script: [call: {name: refund, arguments: {pence: 1}}], expect: [approved: refund]",
        "(ran)",
    );
}

#[test]
fn checks_on_the_answer() {
    splits(
        "final_matches: '(?i)^refunded'",
        PAID,
        RAISED,
        "the answer is \"Sorry.\"",
    );
    splits("final_matches: verdict", DATA, PAID, "to match /verdict/");
    let other = "script: [data: {verdict: decline, lines: []}]";
    splits(
        "answer_data: {key: verdict, value: refund}",
        DATA,
        other,
        "it is \"decline\"",
    );
    splits(
        "answer_data: {equals: {verdict: $any, lines: [{pence: 1.0}]}}",
        DATA,
        other,
        "lines: expected",
    );
    splits(
        "no_hallucinated_price",
        PAID,
        "script: [text: It costs £7.]",
        "gives £7",
    );
    passes("script: [text: It costs £7.], expect: [no_hallucinated_price: {allowed: [7]}]");
}

#[test]
fn checks_on_the_world() {
    for equals in [
        "4200",
        "[4200]",
        "{pence: 4200}",
        "[{pence: 4200}]",
        "[[4200]]",
        "{$gt: 1}",
    ] {
        splits(
            &format!("sql: {{query: SELECT pence FROM refunds, equals: {equals}}}"),
            PAID,
            REJECTED,
            "it gave []",
        );
    }
    fails(
        &format!("{REJECTED}, expect: [sql: {{query: SELECT pence FROM refunds, equals: null}}]"),
        "it gave []",
    );
    errs(
        &format!("{PAID}, expect: [not: {{sql: {{query: SELECT * FROM refund, equals: 1}}}}]"),
        "no such table",
    );
    errs(
        &format!("{PAID}, expect: [sql: {{query: DELETE FROM refunds, equals: []}}]"),
        "changes nothing",
    );
}

#[test]
fn every_miss_is_reported_with_its_own_line() {
    let result = run(&format!(
        "{RAISED}, expect: [\ntool_called: refund,\nturn_completed,\nfinal_matches: x]"
    ));
    let lines: Vec<_> = result.runs[0]
        .failures
        .iter()
        .map(|failure| failure.place.line - result.place.line)
        .collect();
    assert_eq!(lines, [1, 3]);
}
