use dryturn_results::{ScenarioResult, Status};
use serde_json::{Value, json};

use crate::samples::*;

/// The data from which the page's script draws.
fn data(results: &[ScenarioResult]) -> Value {
    let page = report("html", results);
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    let (json, _) = rest.split_once("</script>").unwrap();
    serde_json::from_str(json).unwrap()
}

#[test]
fn no_text_ends_a_script_and_all_of_it_arrives() {
    let page = report("html", &one_of_each());
    assert_eq!(page.matches("<script").count(), 2);
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(!page.contains("<!--"));

    let awkward = &data(&one_of_each())[0];
    assert_eq!(awkward["name"], AWKWARD_NAME);
    assert_eq!(awkward["runs"][0]["failures"][0]["happened"], AWKWARD_TEXT);
}

#[test]
fn the_verdict_follows_the_scenarios() {
    let verdict = &data(&one_of_each())[5];
    assert_eq!(verdict["heading"], "Do not ship");
    assert_eq!(
        verdict["tally"],
        "1 passed, 1 failed, 1 errored, 1 undecided, 1 skipped"
    );
    let heading = |result| data(&[result])[1]["heading"].take();
    assert_eq!(heading(passed("s")), "Every scenario passed");
    for status in [Status::Errored, Status::Undecided] {
        assert_eq!(heading(scenario("s", status, Vec::new())), "Do not ship");
    }
    assert_eq!(
        heading(scenario("s", Status::Skipped, Vec::new())),
        "Nothing failed, but not all was checked"
    );
}

#[test]
fn a_headline_has_the_first_failure_unless_the_scenario_passed() {
    let forgiven = scenario("forgiven", Status::Passed, failed("s").runs);
    let data = data(&[failed("s"), forgiven]);
    assert_eq!(data[0]["headline"], "expected a refund, but there was none");
    assert_eq!(data[1]["headline"], "");
}

#[test]
fn a_run_has_its_timeline_and_its_grades() {
    let grade = json!({
        "criterion": "tone",
        "question": "Is it polite?",
        "score": null,
        "passed": true,
        "reason": "Polite.",
        "model": "m",
        "usage": null,
    });
    let mut result = passed("s");
    result.runs[0].record = record(json!({
        "turns": [{"input": "Hi.", "state": "parked"}],
        "observations": [{"probe": "judge: tone", "seen": {"Ok": grade}}],
    }));
    let run = &data(&[result])[0]["runs"][0];
    assert_eq!(run["grades"], json!([grade]));
    assert_eq!(
        run["timeline"][1],
        json!({"depth": 1, "label": "user", "text": "Hi."})
    );
}
