use dryturn::prelude::Connection;

use crate::project::*;

#[test]
fn a_kept_run_reads_as_a_timeline_and_is_never_written_over() {
    let project = Project::desk();
    for _ in 0..2 {
        project.run("eval --keep runs").ends(1, "");
    }
    insta::assert_snapshot!(
        project.run("show runs/paid").stdout
            + &project.run("show runs/paid-but-it-s-wrong.2").stdout
    );
}

#[test]
fn other_files_and_newer_ledgers_are_refused_untouched() {
    let project = Project::desk();
    project.run("eval --keep runs").ends(1, "");
    project.write(
        "fake/ledger.db",
        "These are somebody's notes, and not a database.",
    );
    Connection::open(project.path("runs/paid/ledger.db"))
        .unwrap()
        .execute("UPDATE dryturn_schema SET version = 7", [])
        .unwrap();
    Connection::open(project.path("other.db"))
        .unwrap()
        .execute("CREATE TABLE t (a)", [])
        .unwrap();
    for (file, cause) in [
        ("fake/ledger.db", "not a database"),
        ("runs/paid/ledger.db", "version 7"),
        ("other.db", "no dryturn tables"),
    ] {
        let before = std::fs::read(project.path(file)).unwrap();
        project
            .run(&format!("show {}", file.trim_end_matches("/ledger.db")))
            .ends(2, cause);
        assert_eq!(std::fs::read(project.path(file)).unwrap(), before);
    }
    project.run("show evals").ends(2, "is not a run's folder");
}

#[test]
fn each_kill_stands_in_its_place_with_its_recovery_and_any_repeated_effect() {
    let file = "tools:
  lookup: {effect: transactional, sql: SELECT 1}
  refund: {effect: idempotent, approval: always, returns: paid}
scenarios:
  - name: s
    input: Go.
    script: [call: {name: lookup}, call: {name: refund}, text: Done.]
    human: [approve: refund]
    expect: [equals: Done.]";
    let project = Project::with(&[("evals/a.eval.yaml", file)]);
    let outline = |points: &str| {
        let folder = format!("runs-{points}");
        project
            .run(&format!("eval --crash-point {points} --keep {folder}"))
            .ends(0, "left out: every run of a sweep but");
        let shown = project.run(&format!("show {folder}/s.2")).stdout;
        let lines = shown.lines().filter(|line| line.starts_with(' '));
        let labels: Vec<_> = lines
            .filter_map(|it| it.split_whitespace().next())
            .collect();
        let (_, point) = shown.rsplit_once("\nkilled ").unwrap();
        format!("{point}  {}\n", labels.join(" "))
    };
    let mut outlines: String = (1..=15).map(|point| outline(&point.to_string())).collect();
    outlines += &outline("12,16");
    insta::assert_snapshot!(outlines);
}
