//! Google's `generateContent`.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use dryturn_messages::wire::{Api, Incoming, Route};
use dryturn_messages::{History, Message, Reply, Request, Stop, ToolResult};
use serde_json::{Value, json};

fn response(parts: Value, reason: Option<&str>) -> Value {
    json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}]})
}

fn read(response: &Value) -> Reply {
    Api::Gemini.reply_from_json(&response.to_string()).unwrap()
}

fn events(chunks: &[Value]) -> String {
    let event = |chunk| format!("data: {chunk}\r\n\r\n");
    chunks.iter().map(event).collect()
}

fn call(order: u32) -> Value {
    json!({"functionCall": {"name": "lookup", "args": {"order": order}}})
}

/// The contents that follow `reply` when its calls are answered, last call first.
fn sent_back(reply: Reply) -> Value {
    let mut history = History::default();
    history.push(Message::Assistant(reply.clone()));
    for (position, call) in reply.calls.iter().enumerate().rev() {
        history.push(Message::Tool(ToolResult {
            call_id: call.id.clone(),
            content: position.into(),
            is_error: position == 1,
            ..ToolResult::default()
        }));
    }
    Api::Gemini.request("m", Request::new(&history), None, false)["contents"].take()
}

#[test]
fn signatures_go_back_exactly_and_results_in_the_order_of_calls_without_ids() {
    let thought = json!({"text": "Hmm.", "thought": true});
    let mut signed = call(1);
    signed["thoughtSignature"] = "a+/b==".into();
    let trailing = json!({"text": "", "thoughtSignature": "c"});
    let parts = json!([thought, signed, call(2), trailing]);
    let chunks = [
        response(json!([thought]), None),
        response(json!([signed, call(2)]), None),
        response(json!([trailing, {"text": ""}]), Some("STOP")),
    ];
    let replies = [
        read(&response(parts.clone(), Some("STOP"))),
        read(&json!(chunks)),
        Api::Gemini.reply_from_events(&events(&chunks)).unwrap(),
    ];
    for reply in replies {
        assert_eq!(reply.text, "");
        let results = json!([
            {"functionResponse": {"name": "lookup", "response": {"output": 0}}},
            {"functionResponse": {"name": "lookup", "response": {"error": 1}}},
        ]);
        assert_eq!(
            sent_back(reply),
            json!([{"role": "model", "parts": parts}, {"role": "user", "parts": results}])
        );
    }
    let cut = Api::Gemini.reply_from_events(&events(&chunks[..2]));
    assert!(cut.unwrap_err().is_transient());
}

#[test]
fn a_call_from_another_model_says_that_it_has_no_signature() {
    let mut reply = Reply::call("lookup", json!({}));
    reply.calls[0].id = "a".to_owned();
    let sent = sent_back(reply);
    assert!(sent[0]["parts"][0]["thoughtSignature"].is_string());
    assert_eq!(sent[1]["parts"][0]["functionResponse"]["id"], "a");
}

#[test]
fn only_stop_finishes_a_reply() {
    for (reason, stop) in [
        ("STOP", Stop::Finished),
        ("MAX_TOKENS", Stop::CutOff),
        ("MALFORMED_FUNCTION_CALL", Stop::CutOff),
        ("UNEXPECTED_TOOL_CALL", Stop::CutOff),
        ("NOT_INVENTED_YET", Stop::CutOff),
        ("SAFETY", Stop::Refused),
        ("RECITATION", Stop::Refused),
    ] {
        let bare = json!({"candidates": [{"finishReason": reason}]});
        assert_eq!(read(&bare).stop, stop, "{reason}");
        let with_call = response(json!([call(1)]), Some(reason));
        assert_eq!(read(&with_call).stop, stop, "{reason}");
    }
    let blocked = json!({"promptFeedback": {"blockReason": "OTHER"}});
    assert_eq!(read(&blocked).stop, Stop::Refused);
    let streamed = Api::Gemini.reply_from_events(&events(&[blocked]));
    assert_eq!(streamed.unwrap().stop, Stop::Refused);
}

#[test]
fn a_response_that_may_hide_a_call_is_an_error() {
    let in_pieces = json!({"functionCall": {"name": "refund", "willContinue": true}});
    let second = json!({"content": {"parts": [call(1)]}});
    for unreadable in [
        json!({"candidates": []}),
        json!({"candidates": [{"finishReason": "STOP"}, second]}),
        response(json!([{"newKind": call(1)}]), Some("STOP")),
        response(json!([in_pieces]), Some("STOP")),
    ] {
        let read = Api::Gemini.reply_from_json(&unreadable.to_string());
        assert!(read.is_err(), "{unreadable}");
    }
}

#[test]
fn thoughts_count_as_output_and_an_error_gives_its_delay() {
    let mut body = response(json!([{"text": "Hi."}]), Some("STOP"));
    body["usageMetadata"] =
        json!({"promptTokenCount": 9, "cachedContentTokenCount": 4, "thoughtsTokenCount": 5});
    let usage = read(&body).usage.unwrap();
    assert_eq!(usage.uncached_input_tokens(), 5);
    assert_eq!([usage.output_tokens, usage.reasoning_tokens], [5, 5]);

    let error = json!({"error": {"code": 429, "message": "Slow.", "details": [{}, {"retryDelay": "1.5s"}]}});
    let error = Api::Gemini.reply_from_json(&error.to_string()).unwrap_err();
    assert!(error.is_throttled());
    assert_eq!(error.retry_after, Some(Duration::from_millis(1500)));
}

#[test]
fn the_url_names_the_model_and_the_form_of_the_response() {
    let vertex = "/v1/projects/p/locations/l/publishers/google/models/m:generateContent";
    for (path, start) in [
        (&*Api::Gemini.path("m", false), "{"),
        (&*Api::Gemini.path("models/m", true), "data: {"),
        ("/v1/models/m:streamGenerateContent", "[{"),
        (vertex, "{"),
    ] {
        let route = Route::of_gemini(path).unwrap();
        let asked = Incoming::read(route, r#"{"contents": [{"parts": [{"text": "Hi."}]}]}"#);
        let body = asked.unwrap().respond(&Reply::text("Hello."));
        assert!(body.starts_with(start), "{path}: {body}");
        assert!(body.contains(r#""modelVersion":"m""#), "{path}: {body}");
    }
    assert_eq!(Route::of_gemini("/v1/models/m:countTokens"), None);
}

#[test]
fn a_request_is_read_in_snake_case_and_in_googles_dialect_of_schemas() {
    let own =
        json!({"type": "OBJECT", "properties": {"type": {"type": "STRING", "nullable": true}}});
    let mut body = json!({
        "system_instruction": {"parts": {"text": "Be brief."}},
        "tools": [{"function_declarations": [{"name": "lookup", "parameters": own}]}],
        "generation_config": {"response_schema": own},
        "contents": [
            {"role": "model", "parts": [{"function_call": {"name": "lookup"}}]},
            {"role": "user", "parts": [{"function_response": {"name": "lookup", "response": {}}}]},
        ],
    });
    let asked = Incoming::read(Api::Gemini, &body.to_string()).unwrap();
    let converted = json!({"type": "object", "properties": {"type": {"type": ["string", "null"]}}});
    assert_eq!(asked.instructions, "Be brief.");
    assert_eq!(asked.tools[0].parameters, converted);
    assert_eq!(asked.answer_schema(), Some(&converted));

    body["contents"][1]["parts"][0]["function_response"]["name"] = "refund".into();
    let why = Incoming::read(Api::Gemini, &body.to_string()).unwrap_err();
    assert_eq!(why, "the result for `refund` follows no such call");
}
