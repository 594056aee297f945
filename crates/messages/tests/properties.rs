//! What is written is what is read, whatever the text.
#![allow(clippy::unwrap_used)]

use dryturn_messages::wire::{Api, Incoming};
use dryturn_messages::{
    Arguments, History, Message, Reply, Request, ToolCall, ToolResult, parse_json,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const TEXT: &str = "(data: |\\[DONE\\]|event: error|[\"\\\\\r\n{}]|\\PC){0,8}";

fn object() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<u64>().prop_map(Value::from),
        TEXT.prop_map(Value::from)
    ];
    let fields = |inner| prop::collection::btree_map(TEXT, inner, 0..3).prop_map(Value::from_iter);
    let value = scalar.prop_recursive(3, 9, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            fields(inner)
        ]
    });
    fields(value.boxed())
}

fn reply() -> impl Strategy<Value = Reply> {
    (TEXT, prop::collection::vec(("[a-z_]{1,6}", object()), 0..4)).prop_map(|(text, calls)| {
        let call = |(at, (name, arguments)): (usize, (String, Value))| {
            ToolCall::new(format!("c{at}"), name, arguments)
        };
        let mut reply = Reply::text(format!("<{text}>"));
        reply.calls = calls.into_iter().enumerate().map(call).collect();
        reply
    })
}

fn api() -> impl Strategy<Value = Api> {
    prop::sample::select(vec![Api::Chat, Api::Responses, Api::Messages])
}

fn received(api: Api, messages: &[Message], stream: bool) -> Incoming {
    let mut history = History::default();
    for message in messages {
        history.push(message.clone());
    }
    let body = api.request("m", Request::new(&history), None, stream);
    Incoming::read(api, &body.to_string()).unwrap()
}

fn result_of(call: &ToolCall, content: &str) -> Message {
    Message::Tool(ToolResult {
        call_id: call.id.clone(),
        content: content.into(),
        ..ToolResult::default()
    })
}

/// An event of a Chat Completions stream, with a piece of one call.
fn chunk(call: Value, finish: Option<&str>) -> String {
    let choice = json!({"delta": {"tool_calls": [call]}, "finish_reason": finish});
    format!("data: {}\n\n", json!({"choices": [choice]}))
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Config::default() })]

    #[test]
    fn arguments_read_back_unless_a_key_is_repeated(value in object(), key in TEXT) {
        prop_assert_eq!(Arguments::parse(&format!("{value:#}")), Arguments::Object(value.clone()));
        let twice = format!(r#"{{"a": [{{{key}: 1, {key}: {value}}}]}}"#, key = json!(key));
        prop_assert!(parse_json(&twice).is_err() && Arguments::parse(&twice).object().is_err());
    }

    #[test]
    fn a_response_reads_back_as_its_reply(api in api(), reply in reply(), stream: bool) {
        let body = received(api, &[Message::User("Hi.".to_owned())], stream).respond(&reply);
        let read = if stream { api.reply_from_events(&body) } else { api.reply_from_json(&body) }.unwrap();
        prop_assert_eq!((read.text, read.calls), (reply.text, reply.calls));
    }

    #[test]
    fn a_gemini_response_reads_back_as_its_reply(reply in reply()) {
        let body = received(Api::Gemini, &[Message::User("Hi.".to_owned())], false).respond(&reply);
        let read = Api::Gemini.reply_from_json(&body).unwrap();
        prop_assert_eq!((read.text, read.calls), (reply.text, reply.calls));
    }

    #[test]
    fn a_request_reads_back_as_its_conversation(api in api(), reply in reply(), said in TEXT) {
        let text = format!("<{said}>");
        let mut messages = vec![Message::User(text.clone()), Message::Assistant(reply.clone())];
        messages.extend(reply.calls.iter().map(|call| result_of(call, &text)));
        let read = received(api, &messages, false);
        prop_assert_eq!(read.history.messages(), messages);
    }

    #[test]
    fn arguments_join_however_a_stream_splits_them(value in object(), size in 1..9_usize) {
        let letters: Vec<char> = value.to_string().chars().collect();
        let mut stream = chunk(json!({"index": 0, "id": "a", "function": {"name": "f"}}), None);
        for piece in letters.chunks(size) {
            let arguments = String::from_iter(piece);
            stream += &chunk(json!({"index": 0, "function": {"arguments": arguments}}), None);
        }
        prop_assert!(Api::Chat.reply_from_events(&stream).is_err());

        stream += &chunk(json!({"index": 0}), Some("tool_calls"));
        let read = Api::Chat.reply_from_events(&stream).unwrap();
        let call = ToolCall::new("a", "f", value);
        prop_assert_eq!(read.calls, [call]);
    }
}
