//! What a release has stored must open whole in every later one. The files in `tests/stored` are
//! never rewritten: a new version of a format gets a new folder.

use crate::project::*;

fn version(number: u32) -> Project {
    let project = Project::with(&[]);
    let stored = &format!("{}/tests/stored/{number}", env!("CARGO_MANIFEST_DIR"));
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
        version(1)
            .run("show runs/paid")
            .ends(0, "passed: paid")
            .stdout
    );
}

#[test]
fn a_recording_and_a_golden_still_give_the_stored_report() {
    let project = version(1);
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

#[test]
fn a_journal_still_resumes() {
    const JOURNAL: &str = "journals/ccf55b6c3fba55efb1b2ce7ffe34f24c.jsonl";
    let project = version(1);
    project.write("evals/a.eval.yaml", &project.read("resume/a.eval.yaml"));
    project.write(
        &format!(".dryturn/{JOURNAL}"),
        &project.read(&format!("resume/{JOURNAL}")),
    );
    project.run("eval --resume").ends(0, "1 of 1 run resumed");
}

#[test]
fn a_recording_of_version_2_replays_apart_from_what_may_vary() {
    let project = version(2);
    let file = project.read("desk.eval.yaml");
    for (old, new, code, saying) in [
        ("first", "second", 0, "1 passed"),
        ("4200", "4300", 1, "refund:paid_pence"),
        ("name: j", "name: k", 1, "another model was recorded"),
    ] {
        project.write("desk.eval.yaml", &file.replace(old, new));
        project
            .run("eval desk.eval.yaml --replay recordings --strict")
            .ends(code, saying);
    }
}
