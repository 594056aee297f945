use crate::samples::*;

#[test]
fn failures_errors_and_skips_stay_apart_and_undecided_is_a_failure() {
    let xml = report("junit", &one_of_each());
    for (tag, count) in [
        ("<testcase ", 5),
        ("<failure ", 2),
        ("<error ", 1),
        ("<skipped ", 1),
    ] {
        assert_eq!(xml.matches(tag).count(), count, "{tag} in {xml}");
    }
    assert!(xml.contains(r#"type="undecided""#), "{xml}");
    assert!(xml.contains(r#"message="the query failed""#), "{xml}");
}

#[test]
fn text_is_never_markup_or_illegal() {
    let xml = report("junit", &one_of_each());
    for text in ["\u{ffff}", "</script>", "<!--", "]]>"] {
        assert!(!xml.contains(text), "{text} in {xml}");
    }
}

#[test]
fn each_file_is_a_suite_and_a_case_takes_as_long_as_its_runs() {
    let mut elsewhere = passed("c");
    elsewhere.place.file = "other.eval.yaml".into();
    elsewhere.runs[0].duration_ms = 750.0;
    elsewhere.runs.push(elsewhere.runs[0].clone());
    let xml = report("junit", &[passed("a"), passed("b"), elsewhere]);
    for text in [
        r#"<testsuite name="evals/a.eval.yaml" tests="2""#,
        r#"<testsuite name="other.eval.yaml" tests="1""#,
        r#"name="c" classname="other.eval.yaml" time="1.500""#,
    ] {
        assert!(xml.contains(text), "{text} in {xml}");
    }
}
