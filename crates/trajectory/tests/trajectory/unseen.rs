//! Logs that do not show that a result was seen, or that show a call only by a side effect.

use dryturn_trajectory::import;
use serde_json::{Value, json};

use crate::import::one;

fn looked_up_first(log: &Value) -> bool {
    one(log).trajectory.always_before("lookup", "refund")
}

fn tools(log: &Value) -> Vec<String> {
    let calls = one(log).trajectory.calls;
    calls.into_iter().map(|call| call.name).collect()
}

fn refusal(log: &Value) -> String {
    import(&log.to_string()).unwrap_err().to_string()
}

#[test]
fn text_between_two_calls_does_not_end_a_reply() {
    let call =
        |name| json!({"type": "function_call", "call_id": name, "name": name, "arguments": "{}"});
    let result = |id| json!({"type": "function_call_output", "call_id": id, "output": "ok"});
    let text = json!({"type": "message", "role": "assistant", "content": "Next."});
    let at_once = json!([
        call("lookup"),
        text,
        call("refund"),
        result("lookup"),
        result("refund")
    ]);
    assert!(!looked_up_first(&at_once));
    assert_eq!(one(&at_once).trajectory.calls[1].step, 0);
    assert!(looked_up_first(&json!([
        call("lookup"),
        result("lookup"),
        text,
        call("refund")
    ])));
}

#[test]
fn a_result_that_comes_after_a_later_call_was_not_seen() {
    let call =
        |name| json!({"role": "assistant", "tool_calls": [{"id": name, "name": name, "args": {}}]});
    let result = json!({"role": "tool", "tool_call_id": "lookup", "content": "ok"});
    let late = json!([call("lookup"), call("refund"), result]);
    assert!(!looked_up_first(&late));
    assert!(!looked_up_first(&json!(one(&late).trajectory)));
    assert!(
        one(&late)
            .trajectory
            .path()
            .ends_with("had the result of lookup")
    );
    assert!(looked_up_first(&json!([
        call("lookup"),
        result,
        call("refund")
    ])));
}

#[test]
fn a_list_of_tool_uses_has_an_order_and_shows_no_waiting() {
    let invocation = |names: &[&str]| {
        let uses: Value = names
            .iter()
            .map(|name| json!({"name": name, "args": {}}))
            .collect();
        json!({"user_content": {"parts": [{"text": "Go."}]}, "intermediate_data": {"tool_uses": uses}})
    };
    let set = |turns: Value| json!({"eval_cases": [{"conversation": turns}]});
    let flat = set(json!([invocation(&["lookup", "refund"])]));
    assert!(!looked_up_first(&flat));
    assert_eq!(one(&flat).trajectory.calls[1].step, 1);
    assert!(looked_up_first(&set(json!([
        invocation(&["lookup"]),
        invocation(&["refund"])
    ]))));
}

#[test]
fn a_parallel_branch_does_not_see_the_results_of_another() {
    let event = |branch, role, part| json!({"author": "a", "invocationId": "i", "branch": branch, "content": {"role": role, "parts": [part]}});
    for (branch, sees) in [
        ("team.b", false),
        ("team.ab", false),
        ("team.a", true),
        ("team.a.c", true),
        ("", true),
    ] {
        let events = json!([
            event(
                "team.a",
                "model",
                json!({"functionCall": {"name": "lookup", "args": {}}})
            ),
            event(
                "team.a",
                "user",
                json!({"functionResponse": {"name": "lookup", "response": {}}})
            ),
            event(
                branch,
                "model",
                json!({"functionCall": {"name": "refund", "args": {}}})
            ),
        ]);
        assert_eq!(looked_up_first(&events), sees, "{branch}");
    }
}

#[test]
fn a_sign_of_a_tool_that_the_provider_ran_refuses_a_reply() {
    let reply = |key: &str, value| json!([{"role": "assistant", "content": "Sunny.", key: value}]);
    let grounding = |queries| json!({"grounding_metadata": {"web_search_queries": queries}});
    let cited = json!([{"type": "url_citation", "url_citation": {"url": "u"}}]);
    for (key, used, unused) in [
        (
            "executed_tools",
            json!([{"type": "python", "arguments": "{}"}]),
            json!([]),
        ),
        ("annotations", cited, json!([])),
        (
            "response_metadata",
            grounding(json!(["weather"])),
            grounding(json!([])),
        ),
    ] {
        assert!(refusal(&reply(key, used)).contains(key));
        assert!(tools(&reply(key, unused)).is_empty());
    }
}

#[test]
fn a_citation_after_its_search_is_read() {
    let text = json!({"type": "output_text", "text": "Sunny.", "annotations": [{"type": "url_citation", "url": "u"}]});
    let log = json!([
        {"type": "web_search_call", "id": "w", "status": "completed"},
        {"type": "message", "role": "assistant", "content": [text]},
    ]);
    assert_eq!(tools(&log), ["web_search"]);
}

#[test]
fn what_gemini_found_shows_the_tool_that_found_it() {
    let response = |chunks| json!({"candidates": [{"content": {"parts": [{"text": "Yes."}]}, "finishReason": "STOP", "groundingMetadata": {"groundingChunks": chunks}}]});
    let file = json!({"retrievedContext": {"fileSearchStore": "s"}});
    let found = response(json!([file, file, {"maps": {"title": "Cafe"}}]));
    assert_eq!(tools(&found), ["file_search", "google_maps"]);
    assert!(tools(&response(json!([]))).is_empty());
}

#[test]
fn a_search_by_codex_counts_once_with_or_without_its_item() {
    let event = json!({"type": "event_msg", "payload": {"type": "web_search_end", "call_id": "c", "query": "q"}});
    let item = json!({"type": "response_item", "payload": {"type": "web_search_call", "id": "w", "status": "completed"}});
    assert_eq!(tools(&json!([event])), ["web_search"]);
    assert_eq!(tools(&json!([event, item])), ["web_search"]);
}

#[test]
fn a_response_needs_the_one_that_it_continues_from() {
    let response = |id, previous: Option<&str>| json!({"object": "response", "id": id, "previous_response_id": previous, "output": [{"type": "message", "role": "assistant", "content": "Done."}]});
    let second = response("r2", Some("r1"));
    assert!(refusal(&second).contains("`r1` is not earlier in the file"));
    assert!(refusal(&json!({"input": "Go on.", "response": second})).contains("`r1`"));
    assert!(import(&format!("{}\n{second}", response("r1", None))).is_ok());
}

#[test]
fn a_span_in_an_input_refuses_a_trace_and_an_earlier_call_does_not() {
    let tool = |name| json!({"id": name, "name": name, "run_type": "tool", "inputs": {}, "outputs": {"output": "ok"}});
    let trace = |state| json!({"id": "a", "name": "agent", "run_type": "chain", "inputs": {"state": state}, "child_runs": [tool("lookup")]});
    for state in [tool("refund"), tool("refund").to_string().into()] {
        assert!(refusal(&trace(state)).contains("its input holds another span"));
    }
    let earlier =
        json!([{"type": "ai", "tool_calls": [{"id": "c", "name": "refund", "args": {}}]}]);
    assert_eq!(tools(&trace(earlier)), ["lookup"]);
}
