use dryturn_report::{Commands, Scope, Stored, Terminal};
use dryturn_results::ScenarioResult;
use serde_json::json;

use crate::samples::*;

fn covering(name: &str) -> ScenarioResult {
    let mut result = passed(name);
    result.coverage = serde_json::from_value(json!({
        "refund": {"ran": 600, "parked": 2, "approved": 1, "rejected": 1, "swept": 3},
        "lookup": {"stub_ran": 4, "stub_failed": 1},
        "never\ncalled": {},
    }))
    .unwrap();
    result
}

#[test]
fn the_table_has_every_tool_with_its_sums() {
    let mut written = Vec::new();
    let mut terminal = Terminal::new(&mut written, Commands::default()).with_coverage();
    feed(&mut terminal, &[covering("a"), covering("b")]);
    insta::assert_snapshot!(without_colours(&written));
}

#[test]
fn merged_reports_add_up_unless_one_has_no_coverage() {
    let part = |name| stored(&Scope::default(), &[covering(name)]);
    let merged = Stored::merge(vec![part("a"), part("b")]).unwrap();
    assert_eq!(merged.coverage.unwrap().tool("refund").unwrap().ran, 1200);

    let mut older = part("b");
    older.coverage = None;
    let merged = Stored::merge(vec![older, part("a")]).unwrap();
    assert_eq!(merged.coverage, None);
}
