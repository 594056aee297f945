//! Which agent made each call of a log.

use dryturn_trajectory::{Record, import, import_file};
use serde_json::{Value, json};

fn callers(record: &Record) -> Vec<&str> {
    let calls = record.trajectory.calls.iter();
    calls
        .map(|call| call.agent.as_deref().unwrap_or("?"))
        .collect()
}

#[track_caller]
fn has_callers(log: &Value, expected: &[&str]) {
    assert_eq!(callers(&import(&log.to_string()).unwrap()[0]), expected);
}

#[test]
fn adk_and_agent_framework_name_the_author() {
    let event = |author| {
        let parts = json!([{"functionCall": {"name": "look", "args": {}}}]);
        json!({"author": author, "invocationId": "i", "content": {"role": "model", "parts": parts}})
    };
    has_callers(
        &json!([event("desk"), event("billing")]),
        &["desk", "billing"],
    );
    let message = |author: Value| {
        let call = json!({"type": "function_call", "name": "look"});
        json!({"role": "assistant", "author_name": author, "contents": [call]})
    };
    has_callers(
        &json!([message("desk".into()), message(Value::Null)]),
        &["desk", "?"],
    );
}

#[test]
fn atif_names_each_trajectorys_agent() {
    let step = json!({"source": "agent", "message": "", "tool_calls": [{"function_name": "look", "arguments": {}}]});
    let log = json!({
        "schema_version": "ATIF-v1.7",
        "agent": {"name": "desk"},
        "steps": [step, step],
        "subagent_trajectories": [{"agent": {"name": "billing"}, "steps": [step]}, {"steps": [step]}],
    });
    has_callers(&log, &["desk", "billing", "?", "desk"]);
}

#[test]
fn a_sub_agent_of_claude_code_goes_by_its_type() {
    let line = |id: &str, key: &str, value: Value| {
        let call = json!({"type": "tool_use", "id": id, "name": "Task", "input": {"subagent_type": "Plan"}});
        let message = json!({"id": id, "role": "assistant", "content": [call]});
        json!({"type": "assistant", "uuid": id, "isSidechain": id != "1", "message": message, key: value})
    };
    let log = json!([
        line("1", "agentId", Value::Null),
        line("2", "attributionAgent", "Explore".into()),
        line("3", "parent_tool_use_id", "1".into()),
        line("4", "agentId", "a9".into()),
    ]);
    has_callers(&log, &["main", "Explore", "Plan", "?"]);
}

#[test]
fn a_span_inside_a_tool_does_not_inherit_its_agent() {
    let span = |id: u32, parent: u32, name: &str, kind: &str| {
        json!({"name": name, "trace_id": "t", "span_id": id, "parent_id": parent, "start_time": id,
               "end_time": 9, "attributes": {"openinference.span.kind": kind}})
    };
    let trace = json!([
        span(1, 0, "desk", "AGENT"),
        span(2, 1, "delegate", "TOOL"),
        span(3, 2, "billing", "AGENT"),
        span(4, 3, "pay", "TOOL"),
        span(5, 2, "look", "TOOL"),
    ]);
    has_callers(&trace, &["desk", "billing", "?"]);
}

#[test]
fn langsmith_has_the_name_in_its_metadata() {
    let run = |name: &str, agent: &str, children: Value| {
        json!({"id": name, "name": name, "run_type": "tool", "outputs": {"output": "ok"},
               "extra": {"metadata": {"lc_agent_name": agent}}, "child_runs": children})
    };
    let inner = json!([
        run("pay", "billing", json!([])),
        run("look", "desk", json!([]))
    ]);
    has_callers(&run("delegate", "desk", inner), &["desk", "billing", "?"]);
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn corpus_traces_show_their_agents_and_prompts() {
    let corpus = std::path::PathBuf::from(std::env::var("DRYTURN_CORPUS").unwrap());
    let math = "math_specialist";
    for (file, expected) in [
        (
            "transcripts/otel/adk_v2_subagent.json",
            vec!["coordinator", "billing_agent"],
        ),
        (
            "logs/openinference/strands_openai_agents_spans.json",
            vec!["coordinator", math, math, math],
        ),
    ] {
        let record = import_file(corpus.join(file)).unwrap().remove(0);
        assert_eq!(callers(&record), expected);
        assert!(record.instructions.is_seen_up_to(99), "{file}");
        assert!(record.offered_tools.is_seen_up_to(99), "{file}");
        assert!(record.instructions.len() > 1);
    }
}
