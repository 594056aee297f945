//! Real transcripts, which are not part of the repository.

use std::path::PathBuf;

use dryturn_trajectory::{CallStatus, Trajectory, import_file};
use serde_json::{Map, Value, json};

fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("DRYTURN_CORPUS").unwrap()).join(path)
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn every_transcript_gives_its_calls_and_tokens() {
    let expected: Map<String, Value> =
        serde_json::from_slice(&std::fs::read(corpus("transcripts/expected.json")).unwrap())
            .unwrap();
    assert!(!expected.is_empty());
    for (file, expected) in expected {
        let Trajectory { calls, usage, .. } =
            Trajectory::read(corpus("transcripts").join(&file)).unwrap();
        let tokens =
            usage.map(|usage| json!({"input": usage.input_tokens, "output": usage.output_tokens}));
        assert_eq!(
            json!({"tools": calls.iter().map(|call| &call.name).collect::<Vec<_>>(), "tokens": tokens}),
            expected,
            "{file}"
        );
    }
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn the_airline_runs_import_with_all_their_calls() {
    let runs = import_file(corpus("tau-bench/runs.jsonl")).unwrap();
    let calls = runs.iter().flat_map(|run| &run.trajectory.calls);
    assert_eq!(
        (
            runs.len(),
            calls.filter(|call| call.status == CallStatus::Ran).count()
        ),
        (140, 1001)
    );
}

/// Each log from another project, with the `tools` that it calls and whether it `may_refuse`.
pub(crate) fn expected_of_logs() -> Vec<(PathBuf, Value)> {
    let json = std::fs::read(corpus("logs/expected.json")).unwrap();
    let expected: Map<String, Value> = serde_json::from_slice(&json).unwrap();
    assert!(!expected.is_empty());
    let logs = expected.into_iter();
    logs.map(|(file, expected)| (corpus("logs").join(file), expected))
        .collect()
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn every_log_of_the_corpus_gives_its_calls() {
    let mut faults = Vec::new();
    for (path, expected) in expected_of_logs() {
        match import_file(&path) {
            Ok(runs) => {
                let calls = runs.iter().flat_map(|run| &run.trajectory.calls);
                let tools: Value = calls.map(|call| call.name.as_str()).collect();
                if tools != expected["tools"] {
                    faults.push(format!("{}: it gives {tools}", path.display()));
                }
            }
            Err(_) if expected["may_refuse"] == true => {}
            Err(error) => faults.push(error.to_string()),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
