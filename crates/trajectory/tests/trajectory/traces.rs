//! Traces from each source of spans: what is read, and what is refused.

use dryturn_trajectory::{
    Arguments, CallStatus, Record, TurnFailure, TurnState, assert_trajectory, import, import_file,
};
use serde_json::{Value, json};

use crate::import::one;

/// Spans as Python's SDK dumps them, one after the other. A span's id is its position.
fn dump(attributes: &[Value]) -> Value {
    let span = |(at, attributes): (usize, &Value)| {
        json!({"name": "span", "context": {"trace_id": "t", "span_id": at.to_string()},
               "start_time": 2 * at + 1, "end_time": 2 * at + 2, "attributes": attributes})
    };
    attributes.iter().enumerate().map(span).collect()
}

/// OpenInference's span of a reply that calls these tools, or else answers.
fn reply(tools: &[&str]) -> Value {
    let mut span = json!({"openinference.span.kind": "LLM",
                          "llm.output_messages.0.message.role": "assistant",
                          "llm.output_messages.0.message.content": "Done."});
    for (at, tool) in tools.iter().enumerate() {
        let call = format!("llm.output_messages.0.message.tool_calls.{at}.tool_call");
        span[format!("{call}.id")] = format!("id_{tool}").into();
        span[format!("{call}.function.name")] = (*tool).into();
        span[format!("{call}.function.arguments")] = r#"{"order": 7}"#.into();
    }
    span
}

fn tool(name: &str) -> Value {
    json!({"openinference.span.kind": "TOOL", "tool.name": name, "output.value": "ok"})
}

fn refusal(trace: &Value) -> String {
    import(&trace.to_string()).unwrap_err().to_string()
}

fn failure(run: &Record) -> Option<&str> {
    match run.state().unwrap() {
        TurnState::Failed(failure) => Some(&failure.reason),
        _ => None,
    }
}

fn statuses(run: &Record) -> Vec<CallStatus> {
    run.trajectory
        .calls
        .iter()
        .map(|call| call.status)
        .collect()
}

#[test]
fn each_source_gives_the_whole_run() {
    for file in [
        "openinference.json",
        "phoenix.json",
        "otel-sdk.jsonl",
        "langfuse.json",
        "langsmith.jsonl",
    ] {
        let runs =
            import_file(format!("{}/tests/logs/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let run = &runs[0];
        assert_trajectory!(run.trajectory, [
            {"name": "lookup", "arguments": {"order": 7}},
            {"name": "refund", "arguments": {"order": 7, "pounds": 20}}
        ]);
        assert_eq!(statuses(run), [CallStatus::Ran; 2], "{file}");
        assert_eq!(run.turns.len(), 1, "{file}");
        assert_eq!(run.turns[0].input, "Refund order 7.", "{file}");
        assert_eq!(run.text(), "Order 7 is refunded.", "{file}");
        assert_eq!(run.trajectory.usage.unwrap().input_tokens, 30, "{file}");
    }
}

#[test]
fn a_last_model_call_that_failed_or_was_cut_off_fails_the_turn() {
    let mut trace = dump(&[reply(&[]), reply(&[])]);
    trace[0]["status"] = json!({"status_code": "ERROR"});
    assert_eq!(failure(&one(&trace)), None, "a retry went well");
    trace[1]["status"] = json!({"status_code": "ERROR"});
    assert_eq!(failure(&one(&trace)), Some(TurnFailure::MODEL_ERROR));

    for (reason, expected) in [("stop", None), ("length", Some(TurnFailure::CUT_OFF))] {
        let mut span = reply(&[]);
        span["gen_ai.response.finish_reasons"] = json!([reason]);
        assert_eq!(failure(&one(&dump(&[span]))), expected);
    }
}

#[test]
fn an_agent_that_broke_off_fails_the_turn() {
    let mut trace = dump(&[
        json!({"openinference.span.kind": "AGENT"}),
        reply(&["refund"]),
    ]);
    trace[1]["parent_id"] = "0".into();
    assert_eq!(failure(&one(&trace)), None);
    trace[0]["status"] = json!({"status_code": "ERROR", "description": "too many turns"});
    assert_eq!(failure(&one(&trace)), Some("error"));
}

#[test]
fn calls_from_one_reply_are_one_step_though_they_ran_in_turn() {
    let steps = |spans: &[Value]| -> Vec<usize> {
        let calls = one(&dump(spans)).trajectory.calls;
        calls.iter().map(|call| call.step).collect()
    };
    assert_eq!(
        steps(&[reply(&["lookup", "refund"]), tool("lookup"), tool("refund")]),
        [0, 0]
    );
    assert_eq!(
        steps(&[
            reply(&["lookup"]),
            tool("lookup"),
            reply(&["refund"]),
            tool("refund")
        ]),
        [0, 1]
    );
}

#[test]
fn a_call_counts_once_whether_a_reply_or_a_span_or_both_show_it() {
    let run = one(&dump(&[
        reply(&["both", "asked"]),
        tool("both"),
        tool("ran"),
    ]));
    assert_trajectory!(run.trajectory, ["both", "asked", "ran"]);
    assert_eq!(
        statuses(&run),
        [CallStatus::Ran, CallStatus::Unknown, CallStatus::Ran]
    );
}

#[test]
fn a_result_in_a_prompt_needs_its_call() {
    let mut last = reply(&[]);
    last["llm.input_messages.1.message.role"] = "tool".into();
    last["llm.input_messages.1.message.tool_call_id"] = "id_refund".into();
    last["llm.input_messages.1.message.content"] = "ok".into();
    assert_eq!(
        statuses(&one(&dump(&[reply(&["refund"]), last.clone()]))),
        [CallStatus::Ran]
    );
    let late_span = dump(&[reply(&["refund"]), last.clone(), tool("refund")]);
    assert_eq!(statuses(&one(&late_span)), [CallStatus::Ran]);
    assert!(refusal(&dump(&[reply(&[]), last.clone()])).contains("pairs with no call"));

    last["llm.input_messages.0.message.tool_calls.0.tool_call.id"] = "id_refund".into();
    last["llm.input_messages.0.message.tool_calls.0.tool_call.function.name"] = "refund".into();
    assert_trajectory!(one(&dump(&[last])).trajectory, ["refund"]);
}

#[test]
fn a_trace_without_content_is_refused_unless_it_has_tool_spans() {
    let redacted = json!({"openinference.span.kind": "LLM", "output.value": "__REDACTED__"});
    for trace in [
        dump(&[json!({"gen_ai.operation.name": "chat"})]),
        dump(std::slice::from_ref(&redacted)),
        json!([{"id": "1", "run_type": "llm", "end_time": 1, "inputs": {}, "outputs": {}}]),
        json!([{"id": "1", "type": "GENERATION", "startTime": 1, "endTime": 2, "output": "<masked>"}]),
    ] {
        assert!(refusal(&trace).contains("not captured"), "{trace}");
    }
    assert_trajectory!(
        one(&dump(&[redacted, tool("refund")])).trajectory,
        ["refund"]
    );
}

#[test]
fn a_reply_that_stopped_for_a_call_that_is_not_shown_is_refused() {
    let mut span = reply(&[]);
    span["llm.finish_reason"] = "tool_calls".into();
    assert!(refusal(&dump(&[span.clone()])).contains("does not show the call"));
    assert_trajectory!(one(&dump(&[span, tool("refund")])).trajectory, ["refund"]);
}

#[test]
fn vercels_and_traceloops_tool_spans_are_read() {
    for span in [
        json!({"ai.operationId": "ai.toolCall", "ai.toolCall.name": "refund", "ai.toolCall.args": r#"{"order": 7}"#}),
        json!({"ai.operationId": "ai.generateText.doGenerate",
               "ai.response.toolCalls": r#"[{"toolCallId": "1", "toolName": "refund", "input": "{\"order\": 7}"}]"#}),
        json!({"traceloop.span.kind": "tool", "traceloop.entity.name": "refund",
               "traceloop.entity.input": r#"{"args": [], "kwargs": {"order": 7}}"#}),
    ] {
        let run = one(&dump(&[reply(&[]), span]));
        assert_trajectory!(run.trajectory, [{"name": "refund", "arguments": {"order": 7}}]);
    }
}

#[test]
fn a_call_under_an_unknown_convention_is_refused() {
    let unknown = json!({"acme.tool_name": "refund"});
    assert!(refusal(&dump(&[reply(&[]), unknown.clone()])).contains("acme.tool_name"));
    assert_trajectory!(
        one(&dump(&[reply(&["refund"]), unknown])).trajectory,
        ["refund"]
    );
    assert!(
        one(&dump(&[reply(&[]), json!({"http.route": "/refund"})]))
            .trajectory
            .calls
            .is_empty()
    );

    let call = json!({"role": "assistant", "tool_calls": [{"name": "refund", "args": {}}]});
    let chain = json!({"openinference.span.kind": "CHAIN", "output.value": {"messages": [call]}});
    assert!(refusal(&dump(&[reply(&[]), chain])).contains("a call to `refund`"));
}

#[test]
fn a_sub_agent_neither_begins_a_turn_nor_answers_it() {
    let mut inner = reply(&[]);
    inner["llm.input_messages.0.message.role"] = "user".into();
    inner["llm.input_messages.0.message.content"] = "Look into it.".into();
    let mut trace = dump(&[reply(&["delegate"]), tool("delegate"), inner]);
    trace[2]["parent_id"] = "1".into();
    let run = one(&trace);
    assert_eq!(run.turns.len(), 1);
    assert_eq!(run.answer(), None);
}

#[test]
fn spans_that_are_their_own_ancestors_are_refused() {
    let mut trace = dump(&[reply(&["refund"])]);
    trace[0]["parent_id"] = "0".into();
    assert!(refusal(&trace).contains("loop"));
}

#[test]
fn the_console_exporters_output_and_javascripts_spans_are_read() {
    let spans = dump(&[reply(&["refund"]), tool("refund")]);
    let printed = format!("{:#}\n{:#}\n", spans[0], spans[1]);
    assert_eq!(statuses(&import(&printed).unwrap()[0]), [CallStatus::Ran]);

    let run = one(&json!([
        {"name": "b", "_spanContext": {"traceId": "t", "spanId": "b"}, "startTime": [2, 0], "endTime": [3, 0],
         "status": {"code": 2}, "attributes": tool("refund")},
        {"name": "a", "_spanContext": {"traceId": "t", "spanId": "a"}, "startTime": [1, 9], "endTime": [1, 10],
         "status": {"code": 0}, "attributes": reply(&["refund"])},
    ]));
    assert_eq!(statuses(&run), [CallStatus::Failed]);
}

#[test]
fn the_rows_of_a_phoenix_data_frame_are_read() {
    let call = json!({"tool_call.function.name": "refund", "tool_call.function.arguments": r#"{"order": 7}"#});
    let run = one(&json!([{
        "name": "chat", "span_kind": "LLM", "context.span_id": "1", "start_time": 1, "end_time": 2,
        "attributes.llm.output_messages": [{"message.role": "assistant", "message.tool_calls": [call]}],
        "attributes.llm.token_count.prompt": 10.0, "attributes.llm.token_count.completion": 2.0,
        "attributes.tool.name": null,
    }]));
    assert_trajectory!(run.trajectory, [{"name": "refund", "arguments": {"order": 7}}]);
    assert_eq!(run.trajectory.usage.unwrap().input_tokens, 10);
}

#[test]
fn a_tree_of_langsmith_runs_is_read_and_needs_its_children() {
    let call = json!({"id": "c", "name": "refund", "args": {"order": 7}});
    let message = json!({"type": "ai", "content": "", "tool_calls": [call]});
    let result = json!({"type": "tool", "tool_call_id": "c", "status": "error", "content": "no"});
    let mut root = json!({"id": "0", "run_type": "chain", "child_run_ids": ["1", "2"], "child_runs": [
        {"id": "1", "run_type": "llm", "outputs": {"generations": [[{"message": message}]]}},
        {"id": "2", "run_type": "tool", "name": "refund", "inputs": {"input": "{'order': 7}"}, "outputs": {"output": result}},
        {"id": "3", "run_type": "tool", "name": "notify", "inputs": {}},
    ]});
    let run = one(&root);
    assert_trajectory!(run.trajectory, [{"name": "refund", "arguments": {"order": 7}}, "notify"]);
    assert_eq!(statuses(&run), [CallStatus::Failed, CallStatus::Unknown]);
    assert_eq!(run.trajectory.calls[1].arguments, Arguments::NotCaptured);

    root["child_runs"].as_array_mut().unwrap().remove(1);
    assert!(refusal(&root).contains("`2` is not in the file"));
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn each_trace_in_the_corpus_gives_its_calls_and_their_results() {
    let logs = std::path::PathBuf::from(std::env::var_os("DRYTURN_CORPUS").unwrap()).join("logs");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(logs.join("expected.json")).unwrap()).unwrap();
    for folder in ["langfuse", "langsmith", "openinference", "otel-sdk-spans"] {
        for file in std::fs::read_dir(logs.join(folder)).unwrap() {
            let file = format!("{folder}/{}", file.unwrap().file_name().display());
            let run = import_file(logs.join(&file)).unwrap().remove(0);
            let calls = &run.trajectory.calls;
            let names: Value = calls.iter().map(|call| call.name.as_str()).collect();
            assert_eq!(names, expected[&file]["tools"], "{file}");
            assert!(run.trajectory.usage.is_some(), "{file}");
            assert!(!run.turns[0].input.is_empty(), "{file}");
            for call in calls.iter().filter(|call| call.name != "final_result") {
                assert_eq!(call.status, CallStatus::Ran, "{file}: {call}");
                assert!(
                    matches!(call.arguments, Arguments::Object(_)),
                    "{file}: {call}"
                );
            }
        }
    }
}

/// A web request, the agent's span inside it, and these spans inside that.
fn under_an_agent(inner: &[Value]) -> Value {
    let mut spans = vec![json!({}), json!({"openinference.span.kind": "AGENT"})];
    spans.extend_from_slice(inner);
    let mut trace = dump(&spans);
    for at in 1..spans.len() {
        trace[at]["parent_id"] = if at == 1 { "0" } else { "1" }.into();
    }
    trace
}

#[test]
fn the_agents_own_span_ends_the_turn_even_inside_other_work() {
    let trace = under_an_agent(&[reply(&["refund"])]);
    assert_eq!(failure(&one(&trace)), None);
    let mut failed = trace.clone();
    failed[1]["status"] = json!({"status_code": "ERROR"});
    assert_eq!(failure(&one(&failed)), Some("error"));
    let mut interrupted = trace;
    interrupted[1]["attributes"]["output.value"] = r#"{"__interrupt__": [1]}"#.into();
    assert_eq!(one(&interrupted).state(), Some(&TurnState::Parked));
}

#[test]
fn a_langfuse_trace_that_is_open_or_cut_off_has_failed() {
    let trace = |end: Value, reason: &str| {
        let start = "2026-01-01T00:00:00Z";
        one(&json!([
            {"id": "1", "type": "SPAN", "name": "agent", "startTime": start, "endTime": end},
            {"id": "2", "type": "GENERATION", "parentObservationId": "1", "startTime": start,
             "output": {"role": "assistant", "content": "Done."},
             "metadata": {"finish_reason": reason}}
        ]))
    };
    let end = json!("2026-01-01T00:00:09Z");
    assert_eq!(failure(&trace(end.clone(), "stop")), None);
    assert_eq!(failure(&trace(end, "length")), Some(TurnFailure::CUT_OFF));
    assert_eq!(failure(&trace(Value::Null, "stop")), Some("error"));
}

#[test]
fn a_tool_that_threw_and_gave_nothing_has_failed() {
    let mut threw = tool("refund");
    threw["exception.type"] = "ValueError".into();
    assert_eq!(statuses(&one(&dump(&[threw.clone()]))), [CallStatus::Ran]);
    threw["output.value"] = Value::Null;
    assert_eq!(statuses(&one(&dump(&[threw]))), [CallStatus::Failed]);
}

#[test]
fn a_model_call_inside_a_tool_begins_no_step_of_the_agent() {
    let hidden = json!({"openinference.span.kind": "LLM", "output.value": "__REDACTED__"});
    let mut trace = under_an_agent(&[hidden, tool("lookup"), reply(&[]), tool("refund")]);
    let are_one_step = |trace: &Value| {
        let calls = one(trace).trajectory.calls;
        calls[0].step == calls[1].step
    };
    assert!(!are_one_step(&trace));
    trace[4]["parent_id"] = "3".into();
    assert!(are_one_step(&trace));
}
