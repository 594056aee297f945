//! What a judge is shown, and what its word comes to.

use std::sync::{Arc, Mutex};

use dryturn_eval::checks::*;
use dryturn_eval::{Check, Status, Stub, Suite, scenario};
use dryturn_judge::{Case, Judge, Verdict};
use serde_json::json;

use crate::rust::run_suite;
use crate::support::*;

fn judged_as(
    verdict: Result<bool, &'static str>,
    check: Check,
    answer: &str,
) -> (Status, Vec<Case>) {
    let shown = Arc::new(Mutex::new(Vec::new()));
    let seen = shown.clone();
    let judge = Judge::from_fn(move |_, case| {
        seen.lock().unwrap().push(case.clone());
        Ok(Verdict::yes_if(verdict?, "So."))
    });
    let first = scenario("s")
        .input("One.")
        .call("t", json!({"n": 1}))
        .text("First.");
    let both = first
        .input("Two.")
        .call("t", json!({"n": 2}))
        .text(answer)
        .context("A source.");
    let scenario = both
        .stub("t", Stub::returns(json!(7)))
        .judge(judge)
        .expect(check);
    let status = run_suite(Suite::default(), scenario).status;
    (status, shown.lock().unwrap().clone())
}

#[test]
fn a_closure_grades_the_last_answer_and_a_rubric_sees_what_led_to_it() {
    let case = Case {
        context: vec!["A source.".to_owned()],
        ..Case::new("Two.", "Second.")
    };
    assert_eq!(
        judged_as(Ok(true), judged_for("faithful"), "Second."),
        (Status::Passed, vec![case.clone()])
    );
    let history = [
        "user: One.",
        r#"call: t {"n":1} (ran): 7"#,
        "assistant: First.",
        r#"call: t {"n":2} (ran): 7"#,
    ];
    let with_history = Case {
        history: history.map(str::to_owned).into(),
        ..case
    };
    assert_eq!(
        judged_as(Ok(false), rubric("It is kind."), "Second."),
        (Status::Failed, vec![with_history])
    );
}

#[test]
fn neither_an_outage_nor_the_lack_of_an_answer_is_inverted() {
    assert_eq!(
        judged_as(Err("down"), not(rubric("It is rude.")), "Second.").0,
        Status::Errored
    );
    assert_eq!(
        judged_as(Ok(false), not(rubric("It is rude.")), " "),
        (Status::Failed, Vec::new())
    );
}

#[test]
fn a_judged_check_without_what_it_needs_is_refused() {
    let with = |keys: &str| file(&format!("script: [text: A.], {keys}"));
    for (keys, saying) in [
        ("expect: [faithful]", "needs `context`"),
        ("expect: [similar]", "needs `expected_output`"),
        ("expected_output: A., expect: [similar: 70]", "from 0 to 1"),
    ] {
        assert!(refusal(with(keys)).contains(saying), "{keys}");
    }
    assert!(
        load(&[(
            "a.eval.yaml",
            with("expected_output: A., expect: [similar: 0.7]").as_bytes()
        )])
        .1
        .is_ok()
    );
}
