//! What is served beside plain requests for a reply, when the model is a script.

use std::sync::Arc;

use dryturn_bridge::Endpoints;
use dryturn_messages::Reply;
use dryturn_model::ScriptedModel;
use serde_json::{Value, json};

use crate::support::{Payments, client, post, serving};

async fn scripted() -> Endpoints {
    let script = [
        Reply::call("refund", json!({"pence": 1})),
        Reply::text("Done."),
    ];
    let bridge = serving(Payments::default().tool());
    bridge
        .model(Arc::new(ScriptedModel::new(script)))
        .serve()
        .await
        .unwrap()
}

async fn ask(endpoints: &Endpoints, path: &str, body: Value) -> (u16, Value) {
    let (status, text) = post(format!("{}{path}", endpoints.url()), body).await;
    (status, serde_json::from_str(&text).unwrap())
}

#[tokio::test]
async fn a_response_can_be_continued_if_it_was_stored() {
    for (store, status) in [(true, 200), (false, 400)] {
        let endpoints = scripted().await;
        let (_, first) = ask(
            &endpoints,
            "/v1/responses",
            json!({"input": "Hi.", "store": store}),
        )
        .await;
        let result = json!({"type": "function_call_output", "call_id": first["output"][0]["call_id"], "output": "1"});
        let next = json!({"previous_response_id": first["id"], "input": [result]});
        let (given, second) = ask(&endpoints, "/v1/responses", next).await;
        assert_eq!(given, status);
        assert_eq!(second["output"][0]["content"][0]["text"] == "Done.", store);
    }
}

#[tokio::test]
async fn each_sdks_path_reaches_the_model() {
    let body = json!({"messages": [{"role": "user", "content": "Hi."}]});
    for (path, status) in [
        ("/messages", 200),
        ("/chat/completions", 200),
        ("/openai/deployments/d/chat/completions?api-version=1", 200),
        ("/v1/deployments/d/chat/completions", 200),
        ("/openai/v1/chat/completions", 200),
        ("/openai/responses", 200),
        ("/v1/files", 404),
    ] {
        let endpoints = scripted().await;
        assert_eq!(
            ask(&endpoints, path, body.clone()).await.0,
            status,
            "{path}"
        );
        assert_eq!(endpoints.findings().replies == 1, status == 200);
    }
}

#[tokio::test]
async fn models_counts_and_embeddings_have_stand_ins_that_spend_no_step() {
    let endpoints = scripted().await;
    let model = client().get(format!("{}/v1/models/m", endpoints.url()));
    assert!(
        model
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
            .contains(r#""id":"m""#)
    );
    let (_, count) = ask(
        &endpoints,
        "/v1/messages/count_tokens",
        json!({"a": "1234"}),
    )
    .await;
    assert_eq!(count["input_tokens"], 3);

    let texts = json!({"input": ["red kettle", "Kettle, red!", "mug"], "dimensions": 64});
    let (_, embedded) = ask(&endpoints, "/v1/embeddings", texts).await;
    let vector = |index: usize| embedded["data"][index]["embedding"].as_array().unwrap();
    assert_eq!(vector(0).len(), 64);
    assert_eq!(vector(0), vector(1));
    assert_ne!(vector(0), vector(2));
    let packed = json!({"input": "a", "dimensions": 1, "encoding_format": "base64"});
    let (_, embedded) = ask(&endpoints, "/v1/embeddings", packed).await;
    assert_eq!(embedded["data"][0]["embedding"], "AACAPw==");
    for dimensions in [0, u64::MAX] {
        let body = json!({"input": "a", "dimensions": dimensions});
        assert_eq!(ask(&endpoints, "/v1/embeddings", body).await.0, 400);
    }
    assert_eq!(endpoints.findings().replies, 0);
}

#[tokio::test]
async fn an_mcp_client_needs_no_handshake_in_the_revision_that_has_none() {
    let endpoints = scripted().await;
    let rpc = async |method: &str, version: &str| {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": version});
        let params = json!({"name": "refund", "arguments": {"pence": 1}, "_meta": meta});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        ask(&endpoints, "/mcp", request).await.1
    };
    let found = rpc("server/discover", "2026-07-28").await;
    assert_eq!(found["result"]["supportedVersions"], json!(["2026-07-28"]));
    assert_eq!(rpc("tools/list", "2026-07-28").await["result"]["ttlMs"], 0);
    let called = rpc("tools/call", "2026-07-28").await;
    assert_eq!(called["result"]["resultType"], "complete");
    assert_eq!(
        rpc("tools/call", "2099-01-01").await["error"]["code"],
        -32022
    );
}
