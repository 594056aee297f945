use crate::project::*;

const AWKWARD: &str = r#"scenarios:
  - {name: "a, b: `c` 100%\n::error::", input: Hi., script: [text: "</script>\e[2J\n::error::x ``` ]]> \uffff"], expect: [equals: Hello.]}
  - {name: good, input: Hi., script: [text: Hello.], expect: [equals: Hello.]}
  - {name: broken, input: Hi., script: [text: Hello.], expect: [sql: {query: SELECT nothing, equals: 1}]}
  - {name: live, mode: real, input: Hi., expect: [equals: Hello.]}
  - {name: few, iterations: 2, success_rate: 0.8, confidence: 0.95, input: Hi., script: [text: Hello.], expect: [equals: Hello.]}
"#;

fn report(kind: &str) -> String {
    let project = Project::with(&[("evals/a.eval.yaml", AWKWARD)]);
    project
        .run(&format!("eval --report {kind}=out"))
        .ends(1, "1 passed, 1 failed, 1 errored, 1 undecided, 1 skipped");
    let written = project.read("out");
    assert!(!written.contains('\u{1b}'));
    written
}

#[test]
fn junit_keeps_failures_errors_and_skips_apart() {
    let xml = report("junit");
    let count = |tag| xml.matches(tag).count();
    assert_eq!(
        [
            count("<testcase "),
            count("<failure "),
            count("<error "),
            count("<skipped ")
        ],
        [5, 2, 1, 1],
        "{xml}"
    );
    assert!(!xml.contains(['\u{ffff}']) && !xml.contains("</script>"));
}

#[test]
fn markdown_has_the_verdict_first_and_text_stays_in_code() {
    insta::assert_snapshot!(report("markdown"));
}

#[test]
fn an_annotation_is_one_line_on_its_scenario() {
    insta::assert_snapshot!(report("github"));
}

#[test]
fn no_text_ends_a_script_in_the_page() {
    let page = report("html");
    assert_eq!(
        (
            page.matches("<script").count(),
            page.matches("</script>").count()
        ),
        (2, 2)
    );
}

#[test]
fn a_report_on_standard_output_has_it_to_itself() {
    let ran = Project::desk()
        .run("eval --report json=-")
        .ends(1, "1 passed, 1 failed");
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap()["summary"]["failed"],
        1
    );
}
