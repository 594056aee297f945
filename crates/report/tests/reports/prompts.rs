//! System prompts, tools and agents in reports.

use dryturn_report::{Scope, write_timeline};
use dryturn_results::ScenarioResult;
use serde_json::json;

use crate::samples::*;

fn with_prompts(name: &str) -> ScenarioResult {
    let tools = json!([{"name": "find", "description": "Finds an order.", "parameters": {}}]);
    let mut result = passed(name);
    result.runs[0].record = record(json!({
        "turns": [{"input": "Go.", "steps": [{"index": 1, "text": "Done."}], "state": "completed"}],
        "trajectory": {"calls": [{"name": "find", "arguments": {}, "agent": "desk", "status": "ran", "result": 1}]},
        "instructions": [
            {"turn": 0, "step": 0, "value": "Be kind.\nNever write </script>."},
            {"turn": 0, "step": 1, "value": "You pay."},
        ],
        "offered_tools": [{"turn": 0, "step": 0, "value": tools}],
    }));
    result
}

#[test]
fn a_report_holds_each_prompt_once_and_gives_it_back() {
    let results = [with_prompts("a"), with_prompts("b")];
    for kind in ["json", "html"] {
        let written = report(kind, &results);
        assert_eq!(written.matches("Never write").count(), 1, "{kind}");
        assert_eq!(written.matches("Finds an order.").count(), 1, "{kind}");
    }
    assert!(!report("html", &results).contains("write </script>"));
    let stored = stored(&Scope::default(), &results);
    let read: Vec<_> = stored.results().map(Result::unwrap).collect();
    assert_eq!(read, results);
}

#[test]
fn a_timeline_sums_up_each_change_and_names_the_agent() {
    let mut written = Vec::new();
    write_timeline(&mut written, &with_prompts("a").runs[0].record).unwrap();
    let written = without_colours(&written);
    let words: Vec<_> = written.split_whitespace().collect();
    let expected = "turn 1 system Be kind. … tools find user Go. call find {} agent desk result 1 \
                    system You pay. model Done.";
    assert!(words.join(" ").starts_with(expected), "{written}");
}
