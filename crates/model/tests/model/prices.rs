//! Costs beyond the standard rate. The figures are those of Python's `genai-prices`.

use dryturn_messages::wire::Api;
use dryturn_model::{ModelProvider, Price};
use serde_json::{Value, json};

use crate::server::{Server, ask, connect, send};

/// The cost of `response`, in millionths of a dollar.
async fn cost(api: Api, response: Value, price: Option<Price>) -> Option<u64> {
    let server = Server::start(vec![send(200, "", &response.to_string())]).await;
    let mut config = server.config();
    if api == Api::Messages {
        config.provider = Some(ModelProvider::Anthropic);
    }
    config.api = Some(api);
    config.price = price;
    let reply = ask(&connect(config, &[])).await.unwrap();
    Some((reply.usage?.cost? * 1e6).round() as u64)
}

#[tokio::test]
async fn tiers_and_searches_are_priced_or_unknown() {
    let search = json!([{"type": "web_search_call", "id": "w", "action": {"type": "search"}}]);
    let code = json!([{"type": "code_interpreter_call", "id": "c", "code": "1"}]);
    let none = json!([]);
    let own = Some(Price::new(1.0, 1.0));
    for (model, tier, output, price, expected) in [
        ("gpt-5.4-mini", "default", &none, None, Some(1200)),
        ("gpt-5.4-mini", "priority", &none, None, Some(2400)),
        ("gpt-5.4-mini", "flex", &none, None, Some(600)),
        ("gpt-5.4-mini", "default", &search, None, Some(11200)),
        ("gpt-5.4-mini", "default", &search, own, Some(11100)),
        ("gpt-5.4-mini", "default", &code, None, None),
        ("gpt-3.5-turbo", "default", &none, None, Some(650)),
        ("gpt-3.5-turbo", "priority", &none, None, None),
        ("gpt-3.5-turbo", "default", &search, None, None),
    ] {
        let usage = json!({"input_tokens": 1000, "output_tokens": 100});
        let response =
            json!({"model": model, "service_tier": tier, "output": output, "usage": usage});
        assert_eq!(
            cost(Api::Responses, response, price).await,
            expected,
            "{model} {tier} {output}"
        );
    }
}

#[tokio::test]
async fn long_cache_writes_and_searches_cost_more() {
    for (long_writes, searches, speed, expected) in [
        (0, 0, "standard", Some(4950)),
        (400, 2, "standard", Some(25850)),
        (0, 0, "fast", None),
    ] {
        let usage = json!({
            "input_tokens": 400,
            "output_tokens": 100,
            "cache_creation_input_tokens": 600,
            "cache_creation": {"ephemeral_1h_input_tokens": long_writes},
            "server_tool_use": {"web_search_requests": searches},
            "speed": speed,
        });
        let response = json!({"model": "claude-sonnet-4-5", "content": [], "usage": usage});
        assert_eq!(cost(Api::Messages, response, None).await, expected);
    }
}
