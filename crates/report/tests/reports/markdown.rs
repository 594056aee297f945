use crate::samples::*;

#[test]
fn the_verdict_is_first_and_text_stays_in_code() {
    insta::assert_snapshot!(report("markdown", &one_of_each()));
}

#[test]
fn a_pass_is_ticked_and_says_what_it_cost() {
    let mut result = passed("s");
    result.runs[0].record.trajectory.usage = usage(90, Some(0.5));
    let written = report("markdown", &[result]);
    let start = "## ✅ dryturn: 1 passed, 0 failed\n\n` agent: 90 tokens in, 10 out, $0.5000 `\n";
    assert!(written.starts_with(start), "{written}");
}

#[test]
fn passes_that_do_not_fit_are_counted_and_crowd_out_no_failure() {
    let mut results = vec![passed(&"x".repeat(150_000)); 8];
    results.push(failed("last"));
    let written = report("markdown", &results);
    assert!(written.len() < 1024 * 1024);
    assert!(written.contains("### failed: ` last `"));
    assert!(written.ends_with("There is no room here for 6 more.\n"));
}
