//! The recorded users of real conversations, spoken by a server that stands in for their model.

use std::collections::BTreeMap;
use std::path::PathBuf;

use dryturn_eval::Status;
use serde_json::{Value, json};
use wiremock::matchers::method;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use crate::support::*;
use crate::user_rules::inputs;

const STOP: &str = "###STOP###";

/// What the user wrote in each conversation, by the name of its scenario.
type Lines = BTreeMap<String, Vec<String>>;

fn recorded_lines(runs: &str) -> Lines {
    let mut lines = Lines::new();
    for run in runs.lines() {
        let run: Value = serde_json::from_str(run).unwrap();
        let messages = run["messages"].as_array().unwrap().iter();
        let own = messages.filter(|message| message["role"] == "user");
        let texts = own.map(|message| message["content"].as_str().unwrap().to_owned());
        let name = format!("task {} trial {}", run["task"], run["trial"]);
        lines.insert(name, texts.collect());
    }
    lines
}

/// The next line of the conversation that the goal names. A recording that breaks off then stops.
fn speak(lines: &Lines, request: &Request) -> ResponseTemplate {
    let request: Value = request.body_json().unwrap();
    let messages = request["messages"].as_array().unwrap();
    let instructions = messages[0]["content"].as_str().unwrap();
    let name = instructions.split(['<', '>']).nth(1).unwrap();
    let said = messages.iter().filter(|it| it["role"] == "assistant");
    let line = lines[name].get(said.count()).map_or(STOP, String::as_str);
    ResponseTemplate::new(200).set_body_json(json!({"choices": [{"message": {"content": line}}]}))
}

/// The lines as the agent must get them.
fn words(lines: &[String]) -> Vec<String> {
    let without_marker = |line: &String| line.replace(STOP, "").trim().to_owned();
    let words = lines.iter().map(without_marker);
    words.filter(|line| !line.is_empty()).collect()
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn every_line_of_the_airline_users_is_delivered() {
    let folder = PathBuf::from(std::env::var_os("DRYTURN_CORPUS").unwrap()).join("tau-bench");
    let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
    let lines = recorded_lines(&read("runs.jsonl"));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let server = runtime.block_on(MockServer::start());
    let spoken = lines.clone();
    let mock = Mock::given(method("POST")).respond_with(move |it: &Request| speak(&spoken, it));
    runtime.block_on(mock.mount(&server));

    let mut file: Value = serde_saphyr::from_str(&read("airline.eval.yaml")).unwrap();
    let mut closing_turns = 0;
    for scenario in file["scenarios"].as_array_mut().unwrap() {
        let name = scenario["name"].as_str().unwrap().to_owned();
        let listed = scenario.as_object_mut().unwrap().remove("input").unwrap();
        let model = json!({"provider": "openai", "name": "m", "base_url": server.uri()});
        scenario["user"] = json!({"goal": format!("<{name}>"), "model": model, "max_turns": 30});
        // The recorded agent was never sent these last words, so its script has no reply to them.
        if words(&lines[&name]).len() > listed.as_array().unwrap().len() {
            let script = scenario["script"].as_array_mut().unwrap();
            script.push(json!({"text": "Goodbye."}));
            closing_turns += 1;
        }
    }

    let results = run_files(&[("a.eval.yaml", file.to_string().as_bytes())]);
    let mut delivered = 0;
    for result in &results {
        assert_eq!(result.status, Status::Passed, "{}", messages(result));
        assert_eq!(inputs(result), words(&lines[&result.name]));
        delivered += inputs(result).len();
    }
    assert_eq!((results.len(), delivered, closing_turns), (140, 1140, 94));
}
