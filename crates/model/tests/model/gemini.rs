//! What is particular to Google's API.

use dryturn_model::ModelConfig;
use serde_json::json;

use crate::server::*;

const KEY: &str = "AIza-test-key-0123456789";

fn named(name: &str) -> ModelConfig {
    let mut config = ModelConfig::default();
    config.name = Some(name.to_owned());
    config
}

#[tokio::test]
async fn the_key_goes_in_a_header_and_the_model_in_the_path() {
    let body = json!({
        "candidates": [{"content": {"parts": [{"text": "Hi."}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1_000_000, "thoughtsTokenCount": 1_000_000},
    });
    for (variable, stream, method) in [
        ("GEMINI_API_KEY", false, "generateContent"),
        ("GOOGLE_API_KEY", true, "streamGenerateContent?alt=sse"),
    ] {
        let server = Server::start(vec![send(200, "", &body.to_string())]).await;
        let mut config = named("gemini-2.5-flash");
        config.stream = stream;
        let env = [(variable, KEY), ("GOOGLE_GEMINI_BASE_URL", &server.url)];
        let reply = ask(&connect(config, &env)).await.unwrap();
        let head = &server.requests()[0].1;
        let line = format!("POST /v1beta/models/gemini-2.5-flash:{method} HTTP/1.1");
        assert!(head.starts_with(&line), "{head}");
        assert!(head.contains(&format!("x-goog-api-key: {KEY}")));
        let cost = reply.usage.unwrap().cost.unwrap();
        assert!((cost - 2.8).abs() < 1e-6, "{cost}");
    }
}

#[tokio::test]
async fn the_delay_in_an_error_is_the_wait() {
    let error =
        json!({"error": {"code": 429, "message": "Quota.", "details": [{"retryDelay": "900s"}]}});
    let server = Server::start(vec![send(429, "", &error.to_string())]).await;
    let env = [
        ("GEMINI_API_KEY", KEY),
        ("GOOGLE_GEMINI_BASE_URL", &server.url),
    ];
    let why = ask(&connect(named("gemini-x"), &env)).await.unwrap_err();
    assert!(why.contains("it asks for a wait of over"), "{why}");
    assert_eq!(server.requests().len(), 1);
}
