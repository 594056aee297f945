//! Names and schemas, as they reach a provider.

use dryturn_messages::wire::{Api, RawRequest, RawResponse, Relay, ResponseSink};
use dryturn_messages::{History, KeyOrder, Message, Reply, Request, ToolSpec};
use dryturn_model::{Model, ModelProvider};
use serde_json::{Value, json};

use crate::server::{Server, answer, connect, send};

fn tool(name: &str, parameters: Value) -> ToolSpec {
    ToolSpec {
        name: name.to_owned(),
        description: String::new(),
        parameters,
    }
}

fn sent(server: &Server) -> Value {
    serde_json::from_str(&server.bodies()[0]).unwrap()
}

#[tokio::test]
async fn a_name_that_providers_refuse_is_changed_and_changed_back() {
    let call = |name| json!({"id": name, "function": {"name": name, "arguments": "{}"}});
    let calls = [call("orders_look_up_2"), call("orders_look_up")];
    let response = json!({"choices": [{"message": {"tool_calls": calls}}]});
    let server = Server::start(vec![send(200, "", &response.to_string())]).await;
    let mut history = History::default();
    history.push(Message::Assistant(Reply::call("orders.look up", json!({}))));
    let spaced = tool("orders.look up", json!({"oneOf": [{"required": ["id"]}]}));
    let plain = tool("orders_look_up", json!({}));
    let tools = [&spaced, &plain];
    let mut request = Request::new(&history);
    request.tools = &tools;

    let reply = connect(server.config(), &[]).reply(request).await.unwrap();
    assert_eq!(reply.calls[0].name, "orders.look up");
    assert_eq!(reply.calls[1].name, "orders_look_up");
    assert!(!server.bodies()[0].contains("orders.look up"));
    let parameters = &sent(&server)["tools"][0]["function"]["parameters"];
    assert_eq!(parameters.get("oneOf"), None);
    assert!(
        parameters["description"]
            .as_str()
            .unwrap()
            .contains("oneOf")
    );
}

#[tokio::test]
async fn a_list_with_definitions_is_asked_for_in_an_object_with_defs() {
    let server = Server::start(vec![answer(r#"{"value": ["a"]}"#)]).await;
    let schema = json!({
        "type": "array",
        "items": {"$ref": "#/definitions/Id"},
        "definitions": {"Id": {"type": "string"}},
    });
    let history = History::default();
    let mut request = Request::new(&history);
    request.answer_schema = Some(&schema);

    let reply = connect(server.config(), &[]).reply(request).await.unwrap();
    assert_eq!(reply.text, r#"["a"]"#);
    let expected = json!({
        "type": "object",
        "properties": {"value": {"type": "array", "items": {"$ref": "#/$defs/Id"}}},
        "required": ["value"],
        "additionalProperties": false,
        "$defs": {"Id": {"type": "string"}},
    });
    assert_eq!(
        sent(&server)["response_format"]["json_schema"]["schema"],
        expected
    );
}

#[tokio::test]
async fn properties_keep_their_order_in_every_api() {
    let written =
        r#"{"properties": {"why": {"minLength": 1}, "act": {}}, "required": ["act", "why"]}"#;
    let order = KeyOrder::of_json(written);
    let orders = [&order];
    let schema: Value = serde_json::from_str(written).unwrap();
    let unordered = tool(
        "t",
        json!({"properties": {"to": {}, "from": {}}, "required": ["to", "from"]}),
    );
    let tools = [&unordered];
    let history = History::default();
    let mut request = Request::new(&history);
    request.answer_schema = Some(&schema);
    request.tools = &tools;
    request.key_orders = &orders;
    for (provider, api) in [
        (ModelProvider::OpenAi, Api::Chat),
        (ModelProvider::OpenAi, Api::Responses),
        (ModelProvider::Anthropic, Api::Messages),
        (ModelProvider::Gemini, Api::Gemini),
    ] {
        let server = Server::start(vec![send(400, "", "{}")]).await;
        let mut config = server.config();
        config.provider = Some(provider);
        config.api = Some(api);
        connect(config, &[]).reply(request).await.unwrap_err();
        let body = &server.bodies()[0];
        let place = |key: &str| body.find(&format!("\"{key}\":")).unwrap();
        assert!(place("why") < place("act"), "{body}");
        assert!(place("to") < place("from"), "{body}");
    }
}

/// The way back to an agent, which a translated reply does not take.
struct Unused;

impl ResponseSink for Unused {
    fn begin_stream(&self, _: &RawResponse) {}
    fn write(&self, _: &str) {}
    fn finish(&self, _: RawResponse) {}
    fn finished(&self) -> Option<&RawResponse> {
        None
    }
}

#[tokio::test]
async fn a_translated_request_keeps_the_order_of_the_agent() {
    let body =
        r#"{"tools": [{"name": "t", "input_schema": {"properties": {"why": {}, "act": {}}}}]}"#;
    let original: Value = serde_json::from_str(body).unwrap();
    let offered = tool("t", original["tools"][0]["input_schema"].clone());
    let tools = [&offered];
    let history = History::default();
    let mut request = Request::new(&history);
    request.tools = &tools;
    request.original = Some((Api::Messages, &original));
    request.relay = Some(Relay {
        path: "v1/messages",
        request: RawRequest {
            body,
            ..RawRequest::default()
        },
        sink: &Unused,
    });
    let server = Server::start(vec![answer("Done.")]).await;
    connect(server.config(), &[]).reply(request).await.unwrap();
    let sent = &server.bodies()[0];
    assert!(
        sent.contains(r#""parameters":{"properties":{"why":{},"act":{}}"#),
        "{sent}"
    );
}
