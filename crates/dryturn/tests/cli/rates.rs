use serde_json::Value;
use wiremock::ResponseTemplate;

use crate::project::*;
use crate::provider::*;

fn live(provider: &Provider, rest: &str) -> Project {
    let file = format!(
        "model: {}\nscenarios: [{{name: s, mode: real, input: Hi., expect: [contains: Hello], {rest}}}]",
        provider.yaml("")
    );
    Project::with(&[("evals/a.eval.yaml", &file)])
}

/// Of every ten replies, one is rude, one is an outage, and eight are good.
fn flaky() -> Provider {
    Provider::start(|number, _| match number % 10 {
        3 => says(&format!("Go away {number}.")),
        7 => ResponseTemplate::new(500),
        _ => says("Hello."),
    })
}

#[test]
fn twenty_runs_read_as_a_rate_and_two_causes() {
    let provider = flaky();
    let ran = live(
        &provider,
        "iterations: release, success_rate: 0.8, confidence: 0.95",
    )
    .run("eval --concurrency 1")
    .ends(1, "1 undecided");
    let steady: Vec<_> = ran
        .stdout
        .lines()
        .filter(|line| !line.contains(" ms"))
        .collect();
    insta::assert_snapshot!(steady.join("\n").replace(&provider.url(), "URL"));
}

#[test]
fn a_rate_forgives_what_always_does_not() {
    live(&flaky(), "iterations: 10, success_rate: 0.8")
        .run("eval")
        .ends(0, "8/10");
    live(&flaky(), "iterations: 10, success_rate: 0.81")
        .run("eval")
        .ends(1, "1 failed");
    live(&flaky(), "success_rate: 0.5, always: [not_contains: away]")
        .run("eval --iterations quick")
        .ends(1, "1 failed");
    live(
        &flaky(),
        "iterations: 10, success_rate: 0.5, always: [max_total_tokens: 100]",
    )
    .run("eval")
    .ends(1, "1 errored");
}

#[test]
fn until_sure_stops_at_the_deciding_run() {
    for (text, code, runs) in [("Hello.", 0, 12), ("No.", 1, 3)] {
        let provider = Provider::start(move |_, _| says(text));
        live(&provider, "until_sure: {good: 0.9, bad: 0.7}")
            .run("eval --concurrency 50")
            .ends(code, &format!("/{runs} = "));
        assert_eq!(provider.requests().len(), runs);
    }
}

#[test]
fn a_cost_cap_stops_cleanly_and_a_resume_pays_only_for_the_rest() {
    let provider = Provider::start(|_, _| says("Hello."));
    let project = live(&provider, "iterations: 4");
    project
        .run("eval --concurrency 1 --max-cost 0.025")
        .ends(1, "the cost cap of $0.025 is reached")
        .ends(1, "3/3");
    let journal = std::fs::read_dir(project.path(".dryturn/journals"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.extension().is_some())
        .unwrap();
    std::fs::write(
        &journal,
        std::fs::read_to_string(&journal).unwrap() + "[[0,4],[{\"status\":\"pas",
    )
    .unwrap();
    for _ in 0..2 {
        project
            .run("eval --resume")
            .ends(0, "360 tokens in, 40 out");
        assert_eq!(provider.requests().len(), 4);
    }
    project.write(
        "evals/a.eval.yaml",
        &project.read("evals/a.eval.yaml").replace("Hi.", "Hey."),
    );
    project.run("eval --resume").ends(2, "have changed");
}

#[cfg(unix)]
#[test]
fn after_sigkill_no_finished_run_is_made_again() {
    let tool = "echo $DRYTURN_ITERATION >> ran; if [ $DRYTURN_ITERATION = 3 ] && mkdir killed; then kill -9 $PPID; fi";
    let file = format!(
        "tools: {{t: {{run: [sh, -c, '{tool}']}}}}\nscenarios: [{{name: s, iterations: 4, input: Go., script: [call: t], expect: [tool_called: t]}}]"
    );
    let project = Project::with(&[("evals/a.eval.yaml", &file)]);
    assert_eq!(
        project
            .command("eval --concurrency 1")
            .output()
            .unwrap()
            .status
            .code(),
        None
    );
    project.run("eval --concurrency 1 --resume").ends(0, "4/4");
    assert_eq!(project.read("evals/ran"), "1\n2\n3\n3\n4\n");
}

/// Fifty cases, of which the first `passing` pass.
fn fifty(project: &Project, passing: usize) {
    project.write(
        "evals/rows.csv",
        &(0..50).fold("input,reply\n".to_owned(), |rows, n| {
            rows + &format!("Hi {n},{}\n", if n < passing { "yes" } else { "no" })
        }),
    );
    project.write("evals/a.eval.yaml", "scenarios: [{name: case, dataset: rows.csv, script: [text: '{{reply}}'], expect: [equals: 'yes']}]");
}

#[test]
fn compare_lists_what_got_worse_and_names_what_is_missing() {
    let project = Project::with(&[]);
    for (passing, report) in [(45, "base"), (37, "new")] {
        fifty(&project, passing);
        project
            .run(&format!("eval --report json={report}.json"))
            .ends(1, "");
    }
    let ran = project
        .run("compare base.json new.json")
        .ends(1, "worse: 50 scenarios paired, p = 0.0078");
    assert_eq!(ran.stdout.matches("1/1 -> 0/1").count(), 8);
    project.run("compare new.json base.json").ends(0, "better");
    project
        .run("eval --name 'row 1' --report json=few.json")
        .ends(0, "");
    project
        .run("compare base.json few.json")
        .ends(0, "not distinguishable")
        .ends(0, "missing from NEW, or without runs there: case [row 50]");
    project
        .run("compare base.json evals/rows.csv")
        .ends(2, "rows.csv cannot be read as a report");
}

fn without_times(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| key != "duration_ms" && key != "kept");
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
            .ends(1, "15 passed");
    }
    project
        .run("report 3.json 1.json 2.json --report json=merged.json")
        .ends(1, "45 passed, 5 failed");
    let [mut whole, mut merged] = ["whole.json", "merged.json"].map(|name| project.json(name));
    [&mut whole, &mut merged]
        .into_iter()
        .for_each(without_times);
    assert_eq!(whole, merged);

    project
        .run("report 1.json 3.json")
        .ends(2, "shards are missing: 2/3");
    project
        .run("report 1.json 2.json 2.json 3.json")
        .ends(2, "shard 2/3 is given twice");
    project
        .run("report whole.json merged.json")
        .ends(2, "is there twice");
    fifty(&project, 44);
    project.run("eval --shard 3/3 --report json=3.json");
    project
        .run("report 1.json 2.json 3.json")
        .ends(2, "not shards of one run");
}

#[test]
fn a_space_after_each_separator_is_part_of_a_cell_only_if_the_header_has_none() {
    let file = "scenarios: [{name: s, dataset: rows.csv, script: [text: '<{{said}}>'], expect: [equals: <yes>]}]";
    for (rows, code) in [("input, said\nHi., yes", 0), ("input,said\nHi., yes", 1)] {
        Project::with(&[("evals/a.eval.yaml", file), ("evals/rows.csv", rows)])
            .run("eval")
            .ends(code, "s [row 1]");
    }
}
