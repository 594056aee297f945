//! A promoted run expects the calls that went wrong in it.

use dryturn_eval::{Status, promote};

use crate::support::*;

fn promoted(scenario: &str) -> String {
    let (folder, plan) = load(&[("a.eval.yaml", file(scenario).as_bytes())]);
    let result = run_plan(plan.unwrap(), folder.path()).remove(0);
    promote(result.runs[0].kept.as_ref().unwrap()).unwrap()
}

#[test]
fn a_failed_or_invalid_call_gets_its_check_once() {
    let script =
        "script: [call: drop_db, call: drop_db, call: {name: lookup, arguments: '{'}, text: No.]";
    for checks in ["contains: No", "tool_failed: drop_db"] {
        let yaml = promoted(&format!("{script}, expect: [{checks}]"));
        assert_eq!(
            yaml.matches("tool_failed: \"drop_db\"").count(),
            1,
            "{yaml}"
        );
        assert_eq!(
            yaml.matches("tool_requested: \"lookup\"").count(),
            1,
            "{yaml}"
        );
        let again = run_files(&[("b.eval.yaml", yaml.as_bytes())]).remove(0);
        assert_eq!(again.status, Status::Passed, "{}", messages(&again));
    }
}

#[test]
fn a_call_that_ran_gets_none() {
    let yaml = promoted("script: [call: lookup, text: No.], expect: [contains: No]");
    assert!(!yaml.contains("tool_"), "{yaml}");
}
