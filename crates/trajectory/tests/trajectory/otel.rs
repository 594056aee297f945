//! Traces in which the same thing is told twice, or not at all.

use dryturn_trajectory::{Arguments, CallStatus, Expected, assert_trajectory};
use serde_json::{Value, json};

use crate::import::one;

/// A trace of (parent, attributes). A span's id and its start are its position.
fn trace(spans: &[(Option<usize>, Value)]) -> Value {
    let span = |(id, (parent, attributes)): (usize, &(Option<usize>, Value))| {
        let attribute = |(key, value): (&String, &Value)| match value {
            Value::Number(_) => json!({"key": key, "value": {"intValue": value.to_string()}}),
            _ => {
                json!({"key": key, "value": {"stringValue": value.as_str().map_or(value.to_string(), str::to_owned)}})
            }
        };
        let attributes: Vec<_> = attributes
            .as_object()
            .unwrap()
            .iter()
            .map(attribute)
            .collect();
        json!({"traceId": "t", "spanId": id.to_string(), "parentSpanId": parent.map(|id| id.to_string()), "name": "span",
               "startTimeUnixNano": id.to_string(), "endTimeUnixNano": id.to_string(), "attributes": attributes})
    };
    json!({"resourceSpans": [{"scopeSpans": [{"spans": spans.iter().enumerate().rev().map(span).collect::<Vec<_>>()}]}]})
}

fn with(operation: &str, mut attributes: Value) -> Value {
    attributes["gen_ai.operation.name"] = operation.into();
    attributes
}

fn tokens(input: u32) -> Value {
    json!({"gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": 1})
}

#[test]
fn a_call_that_is_defined_requested_and_run_is_one_call() {
    let output = json!([{"role": "assistant", "parts": [{"type": "tool_call", "id": "x", "name": "pay", "arguments": {"pence": 5}}]}]);
    let run = one(&trace(&[
        (
            None,
            with(
                "chat",
                json!({"gen_ai.tool.definitions": [{"name": "pay"}, {"name": "other"}], "gen_ai.output.messages": output}),
            ),
        ),
        (
            None,
            with(
                "execute_tool",
                json!({"gen_ai.tool.name": "pay", "gen_ai.tool.call.id": "y"}),
            ),
        ),
        (
            Some(1),
            with(
                "execute_tool",
                json!({"gen_ai.tool.name": "pay", "error.type": "Timeout"}),
            ),
        ),
    ]));
    assert_trajectory!(run.trajectory, [{"name": "pay", "arguments": {"pence": 5}}]);
    assert_eq!(run.trajectory.calls[0].status, CallStatus::Failed);
}

#[test]
fn usage_on_outer_and_inner_spans_counts_once() {
    let run = one(&trace(&[
        (None, with("invoke_agent", tokens(30))),
        (Some(0), with("chat", tokens(10))),
        (
            Some(1),
            with("execute_tool", json!({"gen_ai.tool.name": "delegate"})),
        ),
        (Some(2), tokens(20)),
        (Some(3), with("chat", tokens(20))),
    ]));
    assert_eq!(run.trajectory.usage.unwrap().input_tokens, 30);
}

#[test]
fn arguments_that_were_not_captured_are_never_an_empty_object() {
    let blanked = json!({"gen_ai.tool.name": "pay", "gcp.vertex.agent.tool_call_args": "{}", "gcp.vertex.agent.tool_response": "{}"});
    for attributes in [json!({"gen_ai.tool.name": "pay"}), blanked] {
        let trajectory = one(&trace(&[(None, with("execute_tool", attributes))])).trajectory;
        assert_eq!(trajectory.calls[0].arguments, Arguments::NotCaptured);
        assert!(
            Expected::parse(&json!([{"name": "pay", "arguments": {}}]))
                .unwrap()
                .matches(&trajectory)
                .is_err()
        );
        assert_trajectory!(trajectory, ["pay"]);
    }
}

#[test]
fn a_span_is_dropped_for_its_id_only_if_it_is_a_copy() {
    let with_one_id = |tools: [&str; 2]| {
        let run = |tool| {
            (
                None,
                with("execute_tool", json!({"gen_ai.tool.name": tool})),
            )
        };
        let text = trace(&tools.map(run)).to_string();
        dryturn_trajectory::import(&text.replace(r#""spanId":"1""#, r#""spanId":"0""#))
    };
    let copied = with_one_id(["pay", "pay"]).unwrap();
    assert_eq!(copied[0].trajectory.calls.len(), 1);
    let refusal = with_one_id(["lookup", "pay"]).unwrap_err().to_string();
    assert!(refusal.contains("two different spans"), "{refusal}");
}
