use std::path::Path;

use serde_json::json;
use wiremock::ResponseTemplate;

use crate::project::*;
use crate::provider::*;

const LIVE: &str = "scenarios: [{name: live, mode: real, input: Hi., expect: [contains: Hello]}]";
const KEY: &str = "sk-planted-0123456789";

#[test]
fn without_a_key_a_live_scenario_is_skipped_by_name_unless_strict() {
    let project = Project::with(&[("evals/a.eval.yaml", LIVE)]);
    project
        .run("eval")
        .ends(0, "skipped: live\n0 passed, 0 failed, 1 skipped");
    project
        .run("eval --strict")
        .ends(1, "ANTHROPIC_API_KEY or OPENAI_API_KEY is not set");
    Ran::of(project.command("eval").env("DRYTURN_STRICT", "1")).ends(1, "1 failed");
}

#[test]
fn a_key_alone_is_enough_and_offline_ignores_it() {
    let project = Project::with(&[("evals/a.eval.yaml", LIVE)]);
    let provider = Provider::start(|_, _| says("Hello."));
    let keyed = |arguments| {
        Ran::of(
            project
                .command(arguments)
                .env("OPENAI_API_KEY", KEY)
                .env("OPENAI_BASE_URL", provider.url()),
        )
    };
    keyed("eval --offline").ends(0, "1 skipped");
    assert!(provider.requests().is_empty());
    keyed("eval").ends(0, "agent: 90 tokens in, 10 out, $0.0001\n1 passed");
}

#[test]
fn a_judge_is_stored_with_the_run_and_its_cost_is_kept_apart() {
    let judge = Provider::start(|_, request| match String::from_utf8_lossy(&request.body) {
        asked if asked.contains("embedding") => ResponseTemplate::new(200).set_body_json(
            json!({"data": [{"embedding": [1, 0]}, {"index": 1, "embedding": [1, 1]}]}),
        ),
        asked if asked.contains("Outage") => ResponseTemplate::new(500),
        _ => says(r#"{"verdict": "yes", "score": 1, "reason": "So it is."}"#),
    });
    let project = Project::with(&[(
        "dryturn.yaml",
        &format!("judge: {}", judge.yaml("votes: 3")),
    )]);
    let eval = |checks: &str, flags: &str| {
        project.write("evals/a.eval.yaml", &format!("scenarios: [{{name: s, input: Hi., context: A., expected_output: B., script: [text: Hello.], expect: [{checks}]}}]"));
        project.run(&format!("eval --report json=r.json {flags}"))
    };
    eval("rubric: It greets.", "").ends(0, "judges: 180 tokens in, 20 out, $0.0200");
    let report = project.json("r.json");
    let grade = &report["scenarios"][0]["runs"][0]["observations"][0]["seen"]["Ok"];
    assert_eq!(
        (
            &grade["model"],
            &grade["prompt_version"],
            &grade["votes"][1]["verdict"]["reason"],
            &report["usage"]
        ),
        (&json!("m"), &json!(1), &json!("So it is."), &json!(null))
    );

    eval("faithful, correctness: 0.9, relevant: {threshold: 1}, refusal, similar, not: {rubric: {fault: 'Is it rude?'}}", "").ends(0, "1 passed");
    eval("hallucination, bias, toxicity, harmful, jailbreak, pii", "")
        .ends(1, "`pii`\n      but       the judge says: So it is.");
    eval("similar: 0.8", "").ends(1, "the similarity is 0.707");
    eval("not: {rubric: Outage}", "").ends(1, "1 errored");
    eval("not: {rubric: It greets.}", "--offline").ends(0, "1 skipped");
    eval("rubric: It greets., contains: Bye", "--offline").ends(1, "1 failed");
}

fn holds_the_key(path: &Path) -> bool {
    match std::fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| holds_the_key(&entry.unwrap().path())),
        Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains("planted"),
    }
}

#[cfg(unix)]
#[test]
fn a_planted_key_is_in_no_report_log_ledger_or_error() {
    let provider = Provider::start(|number, request| {
        let key = request.headers["authorization"].to_str().unwrap();
        match number {
            1 => reply(
                json!({"content": key, "tool_calls": [{"id": key, "function": {"name": "env", "arguments": json!({"k": key}).to_string()}}]}),
            ),
            2 => says(key),
            _ => ResponseTemplate::new(401).set_body_string(format!("Incorrect key: {key}")),
        }
    });
    let model = provider.yaml("api_key_env: MY_KEY");
    let file = format!("model: {model}\njudge: {model}\nenv: {{MY_KEY: '${{MY_KEY}}'}}\ntools: {{env: {{run: [env]}}}}
scenarios: [{{name: s, mode: real, iterations: 2, input: Hi., expect: [rubric: Kind., command: [sh, -c, 'echo $MY_KEY; exit 1']]}}]");
    let project = Project::with(&[("evals/a.eval.yaml", &file)]);
    let ran = Ran::of(
        project
            .command("eval --concurrency 1 --keep runs --report json=r.json")
            .env("MY_KEY", KEY),
    )
    .ends(1, "Incorrect key: Bearer [key removed]");
    assert!(
        project
            .run("show runs/s")
            .stdout
            .contains("MY_KEY=[key removed]")
    );
    assert!(!(ran.stdout + &ran.stderr).contains("planted") && !holds_the_key(&project.path("")));
}

#[test]
fn calibration_takes_a_live_judge_or_verdicts_already_made() {
    let judge = Provider::start(|_, request| {
        says(
            if String::from_utf8_lossy(&request.body).contains("sorry") {
                r#"{"verdict": "yes"}"#
            } else {
                r#"{"verdict": "no"}"#
            },
        )
    });
    let labels = "id;Input;actual_output;Label\n1;Hi;sorry;yes\n2;Hi;sorry, not;no\n3;Hi;Go away;no\n4;Hi;Hm;unsure\n";
    let project = Project::with(&[
        ("dryturn.yaml", &format!("judge: {}", judge.yaml(""))),
        ("labels.csv", labels),
        (
            "made.jsonl",
            "{\"id\": 3, \"label\": false}\n{\"id\": 2, \"label\": 1}\n{\"id\": 1, \"label\": \"Pass\"}",
        ),
    ]);
    let live = project
        .run("calibrate labels.csv --rubric Apologises.")
        .ends(0, "3 rows compared, 1 left out");
    assert_eq!(
        project
            .run("calibrate labels.csv --verdicts made.jsonl --on id")
            .stdout,
        live.stdout
    );
    insta::assert_snapshot!(live.stdout);
    project
        .run("calibrate labels.csv --judge correctness")
        .ends(2, "needs `expected_output`");
    project
        .run("calibrate labels.csv")
        .ends(2, "there is no column `verdict`");
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn the_corpus_of_labels_gives_its_published_kappa() {
    let folder = std::env::var("DRYTURN_CORPUS").unwrap() + "/judge-labels";
    let arguments = format!(
        "calibrate {folder}/nq301_human.tsv --verdicts {folder}/nq301_gpt4.tsv --on 'id,Model answer' --label Acceptable?"
    );
    Project::with(&[])
        .run(&arguments)
        .ends(0, "1487 rows compared")
        .ends(0, "kappa            0.695");
}

#[test]
fn a_sweep_with_nothing_to_sweep_is_refused() {
    let file = "scenarios:
  - {name: live, mode: real, input: Hi., expect: [contains: Hi]}
  - {name: scripted, script: [text: Hi.], input: Hi., expect: [contains: Hi]}";
    let project = Project::with(&[("evals/a.eval.yaml", file)]);
    project
        .run("eval --crash-sweep --offline")
        .ends(0, "crashes were survived");
    project
        .run("eval --crash-sweep --offline --name live")
        .ends(2, "can be crashed");
}

#[test]
fn a_schema_reaches_the_model_in_the_order_in_which_it_was_written() {
    let provider = Provider::start(|_, request| {
        let sent = String::from_utf8_lossy(&request.body);
        if sent.contains(r#""properties":{"reasoning":"#)
            && sent.contains(r#""properties":{"why":"#)
        {
            says(r#"{"reasoning": "So.", "answer": "Hello."}"#)
        } else {
            ResponseTemplate::new(400)
        }
    });
    let file = format!(
        "model: {}\n\
         final_answer: {{properties: {{reasoning: {{type: string}}, answer: {{type: string}}}}}}\n\
         tools: {{pay: {{returns: ok, parameters: {{properties: {{why: {{}}, amount: {{}}}}}}}}}}\n\
         {LIVE}",
        provider.yaml("stream: false")
    );
    let project = Project::with(&[("evals/a.eval.yaml", &file)]);
    project.run("eval").ends(0, "1 passed");
}
