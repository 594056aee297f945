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
fn twenty_runs_that_are_too_few_to_be_sure_exit_1() {
    let goal = "iterations: release, success_rate: 0.8, confidence: 0.95";
    live(&flaky(), goal)
        .run("eval --concurrency 1")
        .ends(1, "16/20 = 80% (58% to 92%), 2 errored")
        .ends(1, "the goal is 80% with 95% confidence")
        .ends(1, "500 Internal Server Error")
        .ends(1, "kept in   .dryturn/runs/s.2")
        .ends(1, "1620 tokens in, 180 out, $0.1800")
        .ends(1, "1 undecided");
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
    let file = project.read("evals/a.eval.yaml");
    project.write("evals/a.eval.yaml", &file.replace("Hi.", "Hey."));
    project.run("eval --resume").ends(2, "have changed");
    project.write("evals/a.eval.yaml", &file);
    project
        .run("eval --resume")
        .ends(0, "360 tokens in, 40 out");
    assert_eq!(provider.requests().len(), 4);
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

#[test]
fn a_space_after_each_separator_is_part_of_a_cell_only_if_the_header_has_none() {
    let file = "scenarios: [{name: s, dataset: rows.csv, script: [text: '<{{said}}>'], expect: [equals: <yes>]}]";
    for (rows, code) in [("input, said\nHi., yes", 0), ("input,said\nHi., yes", 1)] {
        Project::with(&[("evals/a.eval.yaml", file), ("evals/rows.csv", rows)])
            .run("eval")
            .ends(code, "s [row 1]");
    }
}
