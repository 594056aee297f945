//! Checks on text and on what a run spent.

use dryturn_eval::checks::*;

use crate::support::*;

#[test]
fn each_text_check_takes_one_answer_and_refuses_another() {
    for (check, taken, refused) in [
        ("contains: 64.00", "£64.00", "£64"),
        ("contains: [a, b]", "b a", "a B"),
        ("contains_all: {values: [a, b]}", "ab", "b"),
        ("contains_any: [a, b]", "b", "c"),
        ("not_contains: [a, b]", "c", "b"),
        (r"regex: {pattern: '\d{2}:\d{2}'}", "at 21:15", "at 9:15"),
        ("is_json", "[1]", "```[1]```"),
        ("is_json: false", "{", "1"),
        ("max_tokens: 4", " one two three ", "one two three four"),
        ("max_tokens: {max: 4}", "你好", "你好吗朋友"),
        ("starts_with: Hi", "Hi you", " Hi"),
        ("ends_with: {value: you}", "Hi you", "you."),
        ("equals: 007", "007", "7"),
        ("min_length: 2", "ab", "e\u{301}"),
        ("max_length: {max: 1}", "e\u{301}", "ab"),
        ("word_count: {min: 2, max: 3}", "a  b c", "a"),
        ("word_count: 2", "a b", "a b c"),
        ("is_url", " https://example.com/a?b ", "http://[oops"),
        ("is_email", "a.b+c@example.com", "a..b@example.com"),
        ("is_email", "a@b.co", "a@b.c"),
        ("is_email", "a@b.co", "a@b.c0"),
        (
            "levenshtein: {value: kitten, max_distance: 2}",
            "sittin",
            "sitting",
        ),
        ("levenshtein: kitten", "sitting", "a much longer answer"),
    ] {
        let answering = |text: &str| {
            format!(
                "script: [text: {}], expect: [{check}]",
                serde_json::json!(text)
            )
        };
        passes(&answering(taken));
        fails(&answering(refused), "expected");
    }
}

#[test]
fn a_check_that_could_not_miss_is_refused() {
    for check in [
        "contains: []",
        "contains: ''",
        "not_contains: []",
        "word_count: {}",
        "min_length: 0",
        "max_length: 1.5",
        "max_length: [10, 20]",
        "word_count: [5, 10]",
        "latency_ms: [100, 200]",
        "latency_ms: {value: 1000, max: 10}",
        "max_tokens: {value: 1000, max: 10}",
        "word_count: {min: 3, max: 2}",
        "rubric: ''",
        "faithful",
        "similar",
        "relevant: 7",
    ] {
        assert!(
            refusal(file(&format!("script: [text: A.], expect: [{check}]")))
                .starts_with("a.eval.yaml:12:"),
            "{check}"
        );
    }
}

#[test]
fn a_cost_that_is_not_known_is_an_error() {
    let costing = |cost: &str, check| {
        format!(
            "script: [{{text: A., usage: {{input_tokens: 9, output_tokens: 1, cost: {cost}}}}}], expect: [{check}]"
        )
    };
    passes(&costing(
        "0.02",
        "max_cost: 0.10, max_total_tokens: 10, latency_ms: 600000",
    ));
    passes(&costing("0.30000000000000004", "max_cost: 0.3"));
    fails(&costing("0.50", "max_cost: 0.10"), "it was $0.5");
    errs(&costing("null", "max_cost: 0.10"), "not known");
    fails(&costing("0", "max_total_tokens: 9"), "there were 10");
    fails(&costing("0", "latency_ms: 0"), "it was");
    fails(
        &costing("0", "latency_ms: {max: 100, actual: 101}"),
        "it was 101.0 ms",
    );
    errs(
        "script: [text: A.], expect: [max_total_tokens: 10]",
        "not known",
    );
}

#[cfg(unix)]
#[test]
fn a_command_can_be_the_judge() {
    let judging = |script: &str| {
        format!(
            "judge: {{run: [sh, -c, {script:?}]}}, script: [call: lookup, text: Hello.], expect: [rubric: It greets.]"
        )
    };
    passes(&judging(
        r#"grep -q 'total_pence.*It greets\|It greets.*total_pence' && echo '{"verdict": "yes"}'"#,
    ));
    fails(
        &judging(r#"echo '{"verdict": "no", "reason": "Curt."}'"#),
        "Curt.",
    );
    errs(
        &judging(r#"echo '{"verdict": "yes"}'; exit 1"#),
        "exited with 1",
    );
    errs(&judging("true"), "no verdict");
}

#[test]
fn an_accent_is_the_same_however_it_is_spelt() {
    for (written, answer) in [("café", "cafe\u{301}"), ("cafe\u{301}", "café")] {
        for check in [
            not(not_contains([written])),
            equals(written),
            regex(written),
            levenshtein(written, 0),
        ] {
            check.assert_text(answer);
        }
    }
}

#[test]
fn checks_serve_as_assertions() {
    word_count(1..3).assert_text("Edge failed.");
    let said =
        dryturn_runner::quietly(|| contains("Core").assert_text("Edge failed.")).unwrap_err();
    assert_eq!(
        said,
        "expected the answer to contain \"Core\", but the answer is \"Edge failed.\""
    );
}
