//! What a release has stored must open whole in every later one. The files in `tests/stored` are
//! never rewritten: a new version of a format gets a new folder.

use crate::project::*;

fn version_1() -> Project {
    let project = Project::with(&[]);
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/1");
    for entry in walkdir::WalkDir::new(stored) {
        let file = entry.unwrap();
        if !file.file_type().is_file() {
            continue;
        }
        let name = file.path().strip_prefix(stored).unwrap().to_str().unwrap();
        project.write(name, "");
        std::fs::copy(file.path(), project.path(name)).unwrap();
    }
    project
}

#[test]
fn a_ledger_and_a_kept_run_open() {
    insta::assert_snapshot!(
        version_1()
            .run("show runs/paid")
            .ends(0, "passed: paid")
            .stdout
    );
}

#[test]
fn a_recording_and_a_golden_still_give_the_stored_report() {
    let project = version_1();
    project
        .run("eval desk.eval.yaml --replay recordings --strict --report json=new.json")
        .ends(0, "1 passed");
    project
        .run("report report.json --report json=again.json")
        .ends(0, "1 passed");
    let [old, again, new] = ["report.json", "again.json", "new.json"]
        .map(|name| project.json(name)["scenarios"].take());
    assert_eq!(old, again);
    for field in ["turns", "trajectory", "decisions"] {
        assert_eq!(old[0]["runs"][0][field], new[0]["runs"][0][field]);
    }
}
