//! When a golden is written, and what it then holds a run to.

use dryturn_eval::{Options, Plan, Status, Suite};

use crate::support::*;

#[test]
fn only_a_run_that_is_good_in_all_else_writes_a_golden() {
    let folder = tempfile::tempdir().unwrap();
    let (dataset, golden) = (
        folder.path().join("rows.yaml"),
        folder.path().join("g.json"),
    );
    // A row's own checks all stand at one place.
    let run = |note: &str, checks: &str, update_goldens| {
        let script = "[call: {name: t, arguments: {note: '{{input}}'}}, text: Done.]";
        let file = format!(
            "tools: {{t: {{returns: 1}}}}\nscenarios: [{{name: s, dataset: rows.yaml, script: {script}}}]"
        );
        std::fs::write(folder.path().join("a.eval.yaml"), file).unwrap();
        std::fs::write(
            &dataset,
            format!("[{{input: {note}, expected: [{checks}]}}]"),
        )
        .unwrap();
        let plan = Plan::load(&[Suite::default()], &[folder.path().to_owned()]).unwrap();
        let mut options = Options::default();
        options.update_goldens = update_goldens;
        options.offline = true;
        let status = run_with(plan, options)[0].status;
        (
            status,
            std::fs::read_to_string(&golden)
                .unwrap_or_default()
                .contains(&format!("\"{note}\"")),
        )
    };
    assert_eq!(run("a", "golden: g.json", false), (Status::Failed, false));
    assert_eq!(
        run("a", "golden: g.json, contains: Sorry", true),
        (Status::Failed, false)
    );
    assert_eq!(
        run("a", "not: {golden: g.json}", true),
        (Status::Failed, false)
    );
    assert_eq!(
        run("a", "golden: g.json, rubric: It is kind.", true),
        (Status::Skipped, true)
    );
    assert_eq!(run("a", "golden: g.json", false), (Status::Passed, true));
    assert_eq!(run("b", "golden: g.json", false), (Status::Failed, false));
    assert_eq!(
        run("b", "golden: {file: g.json, vary: [note]}", false),
        (Status::Passed, false)
    );
    assert_eq!(run("b", "golden: g.json", true), (Status::Passed, true));
}
