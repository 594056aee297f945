//! `dryturn report` and `dryturn compare`, on the reports of real runs.

use serde_json::Value;

use crate::project::*;

/// Fifty cases, of which the first `passing` pass.
fn fifty(project: &Project, passing: usize) {
    let mut rows = "input,reply\n".to_owned();
    for number in 0..50 {
        let reply = if number < passing { "yes" } else { "no" };
        rows += &format!("Hi {number},{reply}\n");
    }
    project.write("evals/rows.csv", &rows);
    project.write("evals/a.eval.yaml", "scenarios: [{name: case, dataset: rows.csv, script: [text: '{{reply}}'], expect: [equals: 'yes']}]");
}

#[test]
fn compare_exits_1_for_worse_and_for_missing_scenarios() {
    let project = Project::with(&[]);
    for (passing, report) in [(45, "base"), (37, "new")] {
        fifty(&project, passing);
        project
            .run(&format!("eval --report json={report}.json"))
            .ends(1, "");
    }
    project.run("compare base.json new.json").ends(
        1,
        "worse: 50 scenarios paired, 8 scripted and newly failing; for the rates, p = 0.0078",
    );
    project
        .run("compare base.json new.json --markdown")
        .ends(1, "### got worse (8)");
    project.run("compare new.json base.json").ends(0, "better");
    project
        .run("eval --name 'row 1' --report json=few.json")
        .ends(0, "");
    project
        .run("compare base.json few.json")
        .ends(1, "case [row 2]: NEW lacks it; `--common`");
    project
        .run("compare base.json few.json --common")
        .ends(0, "not distinguishable");
    project
        .run("compare base.json evals/rows.csv")
        .ends(2, "rows.csv cannot be read as a report");
}

fn without_times(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| !["duration_ms", "kept", "invocations"].contains(&key.as_str()));
            fields.values_mut().for_each(without_times);
        }
        Value::Array(items) => items.iter_mut().for_each(without_times),
        _ => {}
    }
}

#[test]
fn three_shards_merge_to_the_report_of_one_whole_run() {
    let project = Project::with(&[]);
    fifty(&project, 45);
    project
        .run("eval --report json=whole.json")
        .ends(1, "45 passed, 5 failed");
    for shard in 1..=3 {
        project
            .run(&format!(
                "eval --shard {shard}/3 --report json={shard}.json"
            ))
            .ends(1, "15 passed")
            .ends(1, &format!("scenarios in shards other than {shard}/3"));
    }
    project
        .run("report 3.json 1.json 2.json --report json=merged.json")
        .ends(1, "45 passed, 5 failed");
    let mut whole = project.json("whole.json");
    let mut merged = project.json("merged.json");
    without_times(&mut whole);
    without_times(&mut merged);
    assert_eq!(whole, merged);

    project
        .run("report 1.json 3.json")
        .ends(2, "shards are missing: 2/3");
    fifty(&project, 44);
    project.run("eval --shard 3/3 --report json=3.json");
    project
        .run("report 1.json 2.json 3.json")
        .ends(2, "not shards of one run");
}

#[test]
fn a_scenario_that_passes_on_fewer_runs_is_no_better() {
    let project = Project::with(&[]);
    for (reply, iterations, report) in [
        ("Bye", 3, "base"),
        ("Hello", 1, "less"),
        ("Hello", 3, "same"),
    ] {
        let scenario =
            format!("{{name: s, input: Hi, script: [text: {reply}], expect: [equals: Hello]}}");
        project.write("evals/a.eval.yaml", &format!("scenarios: [{scenario}]"));
        project.run(&format!(
            "eval --iterations {iterations} --report json={report}.json"
        ));
    }
    let less = project
        .run("compare base.json less.json")
        .ends(1, "which tried less");
    assert!(!less.stdout.contains("got better"));
    project
        .run("compare base.json same.json")
        .ends(0, "got better");
}
