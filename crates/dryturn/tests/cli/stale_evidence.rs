//! What is saved, recorded or kept neither hides a failure nor outlives what it rests on.

use serde_json::json;
use wiremock::ResponseTemplate;

use crate::project::*;
use crate::provider::*;

/// It pays for one reply.
const CAPPED: &str = "eval --max-cost 0.005 --concurrency 1";
const SECOND: &str = "{name: two, mode: real, input: Hi., expect: [contains: Hello]}";

fn project(provider: &Provider, scenarios: &str) -> Project {
    let model = provider.yaml("");
    let file = format!(
        "model: {model}\njudge: {model}\ntools: {{t: {{returns: 1}}}}\nscenarios: [{scenarios}]"
    );
    Project::with(&[("evals/a.eval.yaml", &file)])
}

fn run_with(project: &Project, arguments: &str, name: &str, value: &str) -> Ran {
    Ran::of(project.command(arguments).env(name, value))
}

#[test]
fn a_broken_always_fails_though_the_cap_stops_the_judge_and_resuming_keeps_it() {
    let scenario =
        "{name: s, mode: real, input: Hi., always: [contains: Hello], expect: [rubric: polite]}";
    let provider = Provider::start(|number, _| says(if number == 1 { "No." } else { "Hello." }));
    let project = project(&provider, scenario);
    project.run(CAPPED).ends(1, "1 failed");
    project.run("eval --resume").ends(1, "1 of 1 run resumed");
    project.run(CAPPED).ends(1, "1 undecided");
}

#[test]
fn an_agent_that_the_cap_cuts_short_answers_only_for_what_it_did() {
    let call = json!({"id": "1", "type": "function", "function": {"name": "t", "arguments": "{}"}});
    let provider = Provider::start(move |_, _| reply(json!({"tool_calls": [call]})));
    for (always, saying) in [
        ("no_tool_called: t", "1 failed"),
        ("contains: Hello", "1 undecided"),
    ] {
        let scenario = format!("{{name: s, mode: real, input: Hi., always: [{always}]}}");
        project(&provider, &scenario).run(CAPPED).ends(1, saying);
    }
}

#[test]
fn a_changed_golden_or_transcript_is_graded_afresh() {
    let provider = Provider::start(|_, _| says("Hello."));
    let scripted = "{name: one, input: Hi., script: [call: {name: t, arguments: {a: good}}, text: A.], expect: [golden: it.json, command: ['true']]}";
    let logged = "{name: one, transcript: it.json, expect: [contains: good, command: ['true']]}";
    let log = r#"[{"role":"user","content":"Hi."},{"role":"assistant","content":"good"}]"#;
    for first in [scripted, logged] {
        for (word, code, saying) in [("good", 0, "run resumed"), ("evil", 1, "1 failed")] {
            let project = project(
                &provider,
                &format!("{first}, {SECOND}, {}", SECOND.replace("two", "three")),
            );
            if first == logged {
                project.write("evals/it.json", log);
            }
            project.run("eval --update-goldens").ends(0, "3 passed");
            project.run(CAPPED).ends(1, "1 undecided");
            project.write(
                "evals/it.json",
                &project.read("evals/it.json").replace("good", word),
            );
            project.run("eval --resume").ends(code, saying);
        }
    }
}

#[test]
fn a_changed_variable_runs_afresh_unless_it_is_a_secret() {
    for (name, then, now, requests) in [
        ("MODE", "good", "good", 2),
        ("MODE", "good", "bad", 3),
        (
            "OPENAI_BASE_URL",
            "http://localhost/a",
            "http://localhost/b",
            3,
        ),
        ("SHOP_TOKEN", "first", "second", 2),
    ] {
        let provider = Provider::start(|_, _| says("Hello."));
        let env = if name.ends_with("URL") {
            String::new()
        } else {
            format!("env: {{A: '${{{name}}}'}},")
        };
        let scenario = format!(
            "{{name: s, mode: real, iterations: 2, input: Hi., {env} expect: [command: ['true']]}}"
        );
        let project = project(&provider, &scenario);
        run_with(&project, CAPPED, name, then).ends(1, "1 undecided");
        run_with(&project, "eval --resume", name, now).ends(0, "2/2");
        assert_eq!(provider.requests().len(), requests, "{name}={now}");
    }
}

#[test]
fn resuming_without_the_key_keeps_the_paid_runs() {
    let provider = Provider::start(|_, _| says("Hello."));
    let model = provider.yaml("api_key_env: MY_KEY");
    let file = format!(
        "model: {model}\nscenarios: [{}, {SECOND}]",
        SECOND.replace("two", "one")
    );
    let project = Project::with(&[("evals/a.eval.yaml", &file)]);
    let with_key = |arguments| run_with(&project, arguments, "MY_KEY", "made-up-key-1");
    with_key(CAPPED).ends(1, "1 undecided");
    project.run("eval --resume").ends(0, "1 skipped");
    with_key("eval --resume").ends(0, "resuming with 1 finished run");
    with_key("eval --resume").ends(0, "resuming with 0 finished runs");
}

#[test]
fn a_recording_is_replaced_whole_or_not_at_all() {
    let provider = Provider::start(|number, _| match number {
        4..=6 => ResponseTemplate::new(500),
        _ => says("Hello."),
    });
    let project = project(&provider, &SECOND.replace("mode", "iterations: 3, mode"));
    let replay = || project.run("eval --replay rec");
    project.run("eval --record rec").ends(0, "3/3");
    project.run("eval --record rec").ends(1, "1 errored");
    replay().ends(0, "3/3");

    project
        .run(&format!("{CAPPED} --record rec"))
        .ends(1, "1 undecided");
    replay().ends(1, "its latest recording was cut short");
    project
        .run("eval --record rec --resume")
        .ends(0, "1 of 3 runs resumed");
    replay().ends(0, "3/3");

    project
        .run("eval --record rec --iterations 2")
        .ends(0, "2/2");
    replay().ends(1, "this run was not recorded");
}

#[test]
fn a_key_under_env_is_in_no_kept_link_and_is_promoted_as_a_variable() {
    const KEY: &str = "sk_test_madeup12345";
    let file = format!(
        "env: {{PAY_API_KEY: {KEY}, MODE: test}}
tools: {{t: {{run: [sh, -c, 'cd $DRYTURN_RUN_DIR && ln -s /$PAY_API_KEY key && ln -s /$MODE mode']}}}}
scenarios: [{{name: s, input: Go., script: [call: t, text: A.], expect: [tool_called: t]}}]"
    );
    let project = Project::with(&[("evals/a.eval.yaml", &file)]);
    project.run("eval --keep kept").ends(0, "1 passed");
    assert!(project.path("kept/s/mode").is_symlink());
    assert!(!project.path("kept/s/key").is_symlink());
    assert!(!project.read("kept/s/key.removed").contains(KEY));

    project.write(
        "p.eval.yaml",
        &project.run("promote kept/s").ends(0, "\"test\"").stdout,
    );
    project
        .run("eval p.eval.yaml")
        .ends(2, "needs `${PAY_API_KEY}`");
    run_with(&project, "eval p.eval.yaml", "PAY_API_KEY", KEY).ends(0, "1 passed");
}
