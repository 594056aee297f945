//! `--resume` and `--replay` never pass on runs that no longer show anything.

use wiremock::ResponseTemplate;

use crate::project::*;
use crate::provider::*;

fn live(provider: &Provider) -> Project {
    let scenarios =
        "scenarios: [{name: s, mode: real, iterations: 3, input: Hi., expect: [contains: Hello]}]";
    Project::with(&[
        (
            "dryturn.yaml",
            &format!("model: {}", provider.yaml("params: {temperature: 0}")),
        ),
        ("evals/a.eval.yaml", scenarios),
    ])
}

#[test]
fn a_command_that_completed_leaves_nothing_to_resume() {
    let provider =
        Provider::start(|number, _| says(if number <= 3 { "Hello." } else { "Go away." }));
    let project = live(&provider);
    project.run("eval").ends(0, "3/3");
    project
        .run("eval --resume")
        .ends(1, "resuming with 0 finished runs")
        .ends(1, "0/3");
}

#[test]
fn after_an_outage_and_an_offline_run_only_the_errors_are_made_again() {
    let provider = Provider::start(|number, _| match number {
        2 => ResponseTemplate::new(500),
        _ => says("Hello."),
    });
    let project = live(&provider);
    project.run("eval").ends(1, "1 errored");
    project.run("eval --offline").ends(0, "1 skipped");
    project
        .run("eval --resume")
        .ends(0, "2 of 3 runs resumed")
        .ends(0, "3/3");
    assert_eq!(provider.requests().len(), 4);
}

#[test]
fn a_replay_misses_once_the_models_name_or_params_have_changed() {
    let provider = Provider::start(|_, _| says("Hello."));
    let project = live(&provider);
    project.run("eval --record recordings").ends(0, "3/3");
    let settings = project.read("dryturn.yaml");
    for (old, new, code, saying) in [
        (
            "name: m",
            "name: other",
            1,
            r#"`model.name` was "m", and is now "other""#,
        ),
        (
            "temperature: 0",
            "temperature: 1",
            1,
            "`model.params.temperature` was 0",
        ),
        ("retries: 0", "retries: 1", 0, "3/3"),
    ] {
        project.write("dryturn.yaml", &settings.replace(old, new));
        project.run("eval --replay recordings").ends(code, saying);
    }
    assert_eq!(provider.requests().len(), 3);
}
