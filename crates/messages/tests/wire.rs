//! Requests and streams, for each API.
#![allow(clippy::unwrap_used)]

use dryturn_messages::wire::{Api, WireError};
use dryturn_messages::{Arguments, History, Message, Reply, Request, Stop, ToolResult, ToolSpec};
use serde_json::{Value, json};

fn events(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| format!(": comment\r\ndata: {event}\r\n\r\n"))
        .collect()
}

fn chunk(calls: Value, finish: Option<&str>) -> Value {
    json!({"choices": [{"delta": {"tool_calls": calls}, "finish_reason": finish}]})
}

fn calls(reply: &Reply) -> Vec<String> {
    reply
        .calls
        .iter()
        .map(|call| format!("{} {} {}", call.id, call.name, call.arguments))
        .collect()
}

#[test]
fn whole_calls_that_share_an_index_stay_apart() {
    for (ids, expected) in [
        (["a", "b"], ["a f {\"n\":1}", "b f {\"n\":2}"]),
        (["", ""], ["call_0 f {\"n\":1}", "call_1 f {\"n\":2}"]),
    ] {
        let call = |id, n| {
            chunk(
                json!([{"index": 0, "id": id, "function": {"name": "f", "arguments": format!("{{\"n\":{n}}}")}}]),
                None,
            )
        };
        let reply = Api::Chat
            .reply_from_events(&events(&[
                call(ids[0], 1),
                call(ids[1], 2),
                chunk(json!(null), Some("stop")),
            ]))
            .unwrap();
        assert_eq!(calls(&reply), expected);
    }
}

fn anthropic_stream() -> Vec<Value> {
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let call = |index, id| {
        start(
            index,
            json!({"type": "tool_use", "id": id, "name": "f", "input": {}}),
        )
    };
    let delta =
        |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let piece = |index, text| {
        delta(
            index,
            json!({"type": "input_json_delta", "partial_json": text}),
        )
    };
    vec![
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 5, "cache_read_input_tokens": 10, "output_tokens": 1}}}),
        start(
            0,
            json!({"type": "thinking", "thinking": "", "signature": ""}),
        ),
        delta(0, json!({"type": "thinking_delta", "thinking": "Hm."})),
        delta(0, json!({"type": "signature_delta", "signature": "sig"})),
        call(1, "a"),
        call(2, "b"),
        piece(1, "{\"n\":"),
        piece(2, "{\"n\":"),
        piece(2, "2}"),
        piece(1, "1}"),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9}}),
        json!({"type": "message_stop"}),
    ]
}

#[test]
fn interleaved_fragments_join_their_own_calls_and_reasoning_is_echoed_whole() {
    let reply = Api::Messages
        .reply_from_events(&events(&anthropic_stream()))
        .unwrap();
    assert_eq!(calls(&reply), ["a f {\"n\":1}", "b f {\"n\":2}"]);
    assert_eq!(
        reply
            .usage
            .map(|usage| (usage.input_tokens, usage.output_tokens)),
        Some((15, 9))
    );

    let mut history = History::default();
    history.push(Message::Assistant(reply));
    let sent = Api::Messages.request("m", Request::new(&history), None, false);
    assert_eq!(
        sent["messages"][0]["content"][0],
        json!({"type": "thinking", "thinking": "Hm.", "signature": "sig"})
    );
    assert_eq!(sent["messages"][0]["content"][1]["input"], json!({"n": 1}));
}

#[test]
fn a_stream_that_stops_anywhere_or_reports_an_error_is_no_reply() {
    let text = json!({"choices": [{"delta": {"content": "Half"}}]});
    let completed =
        json!({"type": "response.completed", "response": {"status": "completed", "output": []}});
    for (api, whole) in [
        (Api::Messages, anthropic_stream()),
        (Api::Chat, vec![text, chunk(json!([]), Some("stop"))]),
        (Api::Responses, vec![completed]),
    ] {
        let stream = events(&whole);
        assert!(api.reply_from_events(&stream).is_ok());
        for end in 0..stream.trim_end().len() {
            assert_eq!(
                api.reply_from_events(&stream[..end]).unwrap_err().codes,
                [WireError::CUT_SHORT],
                "{}",
                &stream[..end]
            );
        }
        let failing = stream
            + &events(&[
                json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
            ]);
        assert_eq!(
            api.reply_from_events(&failing).unwrap_err().message,
            "Overloaded"
        );
    }
}

#[test]
fn refusals_and_cut_off_replies_are_not_answers_and_junk_is_not_a_reply() {
    let chat =
        |message, finish| json!({"choices": [{"message": message, "finish_reason": finish}]});
    for (api, body, stop) in [
        (
            Api::Chat,
            chat(json!({"role": "assistant", "refusal": "No."}), "stop"),
            Stop::Refused,
        ),
        (
            Api::Chat,
            chat(json!({"content": ""}), "length"),
            Stop::CutOff,
        ),
        (
            Api::Messages,
            json!({"content": [], "stop_reason": "refusal"}),
            Stop::Refused,
        ),
        (
            Api::Messages,
            json!({"content": [], "stop_reason": "schema_enforcement_failed"}),
            Stop::CutOff,
        ),
        (
            Api::Responses,
            json!({"status": "incomplete", "output": [{"type": "reasoning"}]}),
            Stop::CutOff,
        ),
    ] {
        assert_eq!(
            api.reply_from_json(&body.to_string()).unwrap().stop,
            stop,
            "{body}"
        );
    }
    for junk in [
        "<html>",
        "{}",
        "[]",
        "null",
        r#"{"choices": [], "status": "failed", "output": []}"#,
    ] {
        for api in [Api::Chat, Api::Responses, Api::Messages] {
            assert!(api.reply_from_json(junk).is_err(), "{api:?}: {junk}");
        }
    }
    let twice = r#"{"content": [{"type": "tool_use", "id": "a", "name": "f", "input": {"p": 9999, "p": 1}}]}"#;
    assert!(matches!(
        Api::Messages.reply_from_json(twice).unwrap().calls[0].arguments,
        Arguments::Unreadable(_)
    ));
}

#[test]
fn each_api_gets_its_own_request() {
    let mut reply = Reply::call("f", json!({"n": 1})).and_call("f", json!("{"));
    reply.calls[0].id = "a".into();
    reply.calls[1].id = "b".into();
    let result = |id: &str, is_error| {
        Message::Tool(ToolResult {
            call_id: id.into(),
            content: "x".into(),
            is_error,
            ..ToolResult::default()
        })
    };
    let mut history = History::default();
    history.push(Message::User("Hi".into()));
    history.push(Message::Assistant(reply));
    history.push(result("a", false));
    history.push(result("b", true));
    let tool = ToolSpec {
        name: "f".into(),
        description: "Does f.".into(),
        parameters: json!({"type": "object"}),
    };
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}});
    let tools = [&tool];
    let mut request = Request::new(&history);
    request.instructions = "Be kind.";
    request.tools = &tools;
    request.answer_schema = Some(&schema);
    let sent = [Api::Chat, Api::Responses, Api::Messages].map(|api| {
        let mut body = api.request("m", request, None, true);
        body.sort_all_objects();
        body.to_string()
    });
    insta::assert_snapshot!(sent.join("\n\n"));
}
