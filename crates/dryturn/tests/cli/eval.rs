use std::process::Stdio;

use crate::project::*;

/// The arguments of the first command that was offered for repeating a scenario.
fn repeat_arguments(ran: &Ran) -> &str {
    let (_, rest) = ran.stdout.split_once("repeat    dryturn ").unwrap();
    rest.lines().next().unwrap()
}

#[test]
fn a_failure_says_what_where_and_how_to_repeat_it() {
    let project = Project::desk();
    let ran = project.run("eval").ends(1, "");
    insta::assert_snapshot!(ran.stdout);
    project
        .run(repeat_arguments(&ran))
        .ends(1, "0 passed, 1 failed");
}

#[test]
fn filters_pick_scenarios_and_one_that_picks_none_cannot_pass() {
    let project = Project::desk();
    assert_eq!(
        project.run("eval --list").stdout,
        "paid\npaid, but it's wrong\n"
    );
    project.run("eval --tag good").ends(0, "1 passed");
    project.run("eval --name paid").ends(0, "1 passed");
    project.run("eval --name pai").ends(1, "1 passed, 1 failed");
    project
        .run("eval --tag good --tag god")
        .ends(2, "did you mean `good`?");
    project
        .run("eval --tag good --name wrong")
        .ends(2, "no scenario is selected");
}

#[test]
fn what_cannot_start_exits_2_and_leaves_an_old_report_alone() {
    let project = Project::with(&[
        ("bad.eval.yaml", "scenario: []"),
        ("old.json", "old"),
        ("empty/notes.txt", ""),
    ]);
    project
        .run("eval bad.eval.yaml --report json=old.json")
        .ends(
            2,
            "bad.eval.yaml:1:1: unknown key `scenario`; did you mean `scenarios`?",
        );
    project.run("eval").ends(2, "evals: No such file");
    project.run("eval empty").ends(2, "no `*.eval.yaml`");
    project
        .run("eval --report jsn=a")
        .ends(2, "did you mean `json`?");
    project.run("eval --concurrency 0").ends(2, "--concurrency");
    assert_eq!(project.read("old.json"), "old");
}

#[test]
fn the_json_report_is_written_on_failure_too() {
    let project = Project::desk();
    project
        .run("eval --report json=out/report.json")
        .ends(1, "");
    let report = project.json("out/report.json");
    assert_eq!(report["summary"]["failed"], 1);
    let mut passed = report["scenarios"][0].clone();
    passed["runs"][0]["duration_ms"].take();
    passed["spend"]["duration_ms"].take();
    passed.sort_all_objects();
    insta::assert_snapshot!(format!("{passed:#}"));
}

#[test]
fn a_passing_run_is_not_kept_and_eval_dir_is_obeyed() {
    let project = Project::with(&[
        ("dryturn.yaml", "eval_dir: gate"),
        ("gate/desk.eval.yaml", DESK),
    ]);
    project.run("eval --tag good").ends(0, "1 passed");
    // A run that was slow has had a journal, so the folder itself may be there.
    assert!(!project.path(".dryturn/runs").exists());
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let project = Project::desk();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Ran::of(
        project
            .command("eval --report json=r.json")
            .stdout(Stdio::from(writer)),
    );
    assert_eq!((ran.code, ran.stderr.as_str()), (1, ""));
    assert_eq!(project.json("r.json")["summary"]["failed"], 1);
}

#[cfg(unix)]
#[test]
fn an_interrupt_still_writes_the_report() {
    let file = "tools: {t: {run: [sh, -c, 'kill -INT $PPID; sleep 60']}}
scenarios: [{name: s, input: Go., script: [call: t], expect: [turn_completed]}]";
    let project = Project::with(&[("evals/a.eval.yaml", file)]);
    project
        .run("eval --report json=r.json")
        .ends(1, "interrupted");
    assert_eq!(project.json("r.json")["summary"]["undecided"], 1);
}

#[test]
fn a_failed_sweep_names_the_point_and_the_command_that_repeats_just_that() {
    let file = "fixtures: {shop: {sql: CREATE TABLE refunds (pence)}}
tools: {issue_refund: {effect: idempotent, sql: INSERT INTO refunds VALUES (1)}}
scenarios: [{name: s, fixture: shop, input: Go., script: [call: issue_refund], expect: [sql: {query: SELECT count(*) FROM refunds, equals: 1}]}]";
    let project = Project::with(&[("evals/a.eval.yaml", file)]);
    project.run("eval").ends(0, "");
    let ran = project.run("eval --crash-sweep").ends(1, "");
    insta::assert_snapshot!(ran.stdout);
    project
        .run(repeat_arguments(&ran))
        .ends(1, "0 of 1 crashes");
    project
        .run("eval --crash-point 99")
        .ends(1, "did not crash as planned");
}

#[test]
fn a_failed_fault_sweep_names_the_fault_and_the_command_that_repeats_just_that() {
    let file = "fixtures: {shop: {sql: CREATE TABLE refunds (pence)}}
tools: {issue_refund: {effect: idempotent, sql: INSERT INTO refunds VALUES (1)}}
scenarios: [{name: s, fixture: shop, input: Go., script: [call: issue_refund], expect: [sql: {query: SELECT count(*) FROM refunds, equals: 1}]}]";
    let project = Project::with(&[("evals/a.eval.yaml", file)]);
    let ran = project.run("eval --fault-sweep").ends(1, "");
    // A folder's number depends on which other runs were under way.
    let lines = ran.stdout.split_inclusive('\n');
    let said: String = lines.filter(|line| !line.contains("kept in")).collect();
    insta::assert_snapshot!(said);
    project.run(repeat_arguments(&ran)).ends(1, "0 of 1 faults");
    project
        .run("eval --fault-point 99")
        .ends(1, "there is no point 99");
    project
        .run("eval --crash-sweep --fault-sweep")
        .ends(1, "crashes were survived; 7 of 8 faults");
    project
        .run("eval --fault-point 1 --keep kept")
        .ends(0, "1 of 1 faults");
}

#[test]
fn json_lines_give_a_test_runner_each_scenario_and_its_text() {
    let project = Project::desk();
    let lines = |ran: Ran| -> Vec<serde_json::Value> {
        let parse = |line| serde_json::from_str(line).unwrap();
        ran.stdout.lines().map(parse).collect()
    };
    let listed = lines(project.run("eval --list --json-lines").ends(0, ""));
    assert_eq!(listed[0]["name"], "paid");
    assert_eq!(listed[0]["tags"], serde_json::json!(["good"]));

    let results = lines(project.run("eval --json-lines").ends(1, ""));
    assert_eq!(results.len(), 2);
    assert_eq!(results[0]["status"], "passed");
    assert_eq!(results[1]["status"], "failed");
    let text = results[1]["text"].as_str().unwrap();
    assert!(text.starts_with("FAIL  paid, but it's wrong\n"), "{text}");
}

#[test]
fn names_come_from_a_file_and_an_empty_list_is_refused() {
    let project = Project::desk();
    for (list, code, said) in [
        (r#"["paid"]"#, 0, "1 passed, 0 failed"),
        (r#"["paid", "gone"]"#, 2, "no scenario has `gone`"),
        ("[]", 2, "the list is empty"),
        ("[1]", 2, "expected a string"),
    ] {
        project.write("names.json", list);
        project.run("eval --names-from names.json").ends(code, said);
    }
}
