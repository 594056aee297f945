//! A real model behind the endpoint, with the same API as the program.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dryturn_bridge::{Bridge, Endpoints, KillPoint};
use dryturn_messages::Reply;
use dryturn_model::{Model, ModelConfig, ModelError, ModelFault, ModelProvider, Request};
use reqwest::Response;
use serde_json::json;
use tokio::task::JoinHandle;

use crate::support::{Payments, client, kill_once, post, serving};
use crate::upstream::{Asked, KEY, Upstream, live};

const JSON: &str = "content-type: application/json\r\n";
const EVENTS: &str = "content-type: text/event-stream\r\n";
const ASKS: &str =
    r#"{"model": "own", "stream": true, "messages": [{"role": "user", "content": "Hi."}]}"#;
const SAYS: &str = r#"{"choices": [{"message": {"content": "Hello."}}]}"#;
const CALLS: &str = "data: {\"choices\": [{\"delta\": {\"tool_calls\": [{\"id\": \"a\", \"function\": \
                     {\"name\": \"refund\", \"arguments\": \"{\\\"pence\\\": 42}\"}}]}}]}\n\n";
const ENDS: &str = "data: {\"choices\": [{\"finish_reason\": \"tool_calls\"}]}\n\ndata: [DONE]\n\n";

fn bridge(config: ModelConfig) -> Bridge {
    serving(Payments::default().tool()).model(live(config))
}

async fn relaying(provider: ModelProvider) -> (Upstream, Endpoints) {
    let upstream = Upstream::start().await;
    let endpoints = bridge(upstream.config(provider)).serve().await.unwrap();
    (upstream, endpoints)
}

fn ask(endpoints: &Endpoints, path: &str, body: &str) -> JoinHandle<Response> {
    let request = client()
        .post(format!("{}{path}", endpoints.url()))
        .header("anthropic-beta", "one,two")
        .header("authorization", "Bearer own-key")
        .body(body.to_owned());
    tokio::spawn(async { request.send().await.unwrap() })
}

async fn exchange(
    upstream: &Upstream,
    response: JoinHandle<Response>,
    status: u16,
    headers: &str,
    body: &str,
) -> (Asked, Response) {
    let mut asked = upstream.asked().await;
    asked.begin(status, headers).await;
    asked.end(body).await;
    (asked, response.await.unwrap())
}

/// A stream of which the program has read `first`, while the provider holds back the rest.
async fn begun(
    upstream: &Upstream,
    response: JoinHandle<Response>,
    first: &str,
) -> (Asked, Response) {
    let mut asked = upstream.asked().await;
    asked.begin(200, EVENTS).await;
    asked.chunk(first).await;
    let mut response = response.await.unwrap();
    let mut seen = Vec::new();
    while seen.len() < first.len() {
        seen.extend(response.chunk().await.unwrap().unwrap());
    }
    assert_eq!(seen, first.as_bytes());
    (asked, response)
}

fn faults(endpoints: &Endpoints) -> String {
    format!("{:?}", endpoints.findings().faults)
}

#[tokio::test]
async fn a_request_and_its_response_pass_as_they_were_written() {
    let (upstream, endpoints) = relaying(ModelProvider::Anthropic).await;
    let body = r#"{ "top_p":1.0e0, "model":"own", "messages":[{"role":"user","content":"\u00e9"}],
        "output_config":{"format":{"schema":{"properties":{"reasoning":{},"answer":{}}}}} }"#;
    for stop in [
        r#""pause_turn""#,
        r#""stop_sequence", "stop_sequence": "END""#,
    ] {
        let reply = format!(
            r#"{{"role":"assistant", "stop_reason": {stop}, "content":[{{"type":"text","text":"So"}}]}}"#
        );
        let headers = format!("{JSON}request-id: r1\r\nset-cookie: a=b\r\n");
        let response = ask(&endpoints, "/v1/messages?beta=true", body);
        let (asked, response) = exchange(&upstream, response, 200, &headers, &reply).await;
        assert_eq!(asked.body, body);
        assert!(asked.head.starts_with("POST /v1/messages?beta=true "));
        assert!(asked.head.contains("anthropic-beta: one,two\r\n"));
        assert!(asked.head.contains(KEY) && !asked.head.contains("own-key"));
        assert_eq!(response.headers()["request-id"], "r1");
        assert!(!response.headers().contains_key("set-cookie"));
        assert_eq!(response.text().await.unwrap(), reply);
    }
    assert_eq!(endpoints.findings().replies, 2);
    assert_eq!(faults(&endpoints), "[]");
}

#[tokio::test]
async fn what_the_scenario_sets_is_changed_in_place() {
    let upstream = Upstream::start().await;
    let mut config = upstream.config(ModelProvider::OpenAi);
    config.name = Some("ours".to_owned());
    let params = json!({"metadata": {"b": 3, "c": 4}, "seed": 7, "stream_options": {}});
    config.params = params.as_object().unwrap().clone();
    let endpoints = bridge(config).serve().await.unwrap();
    let said = r#""messages": [{"role": "user", "content": "model"}]"#;
    let body = format!(r#"{{"metadata": {{"z": 1, "b": 2}}, "model" : "own", {said}}} "#);
    let path = "/openai/deployments/own/chat/completions?api-version=2024-10-21";
    let (asked, _) = exchange(&upstream, ask(&endpoints, path, &body), 200, JSON, SAYS).await;
    assert!(asked.head.starts_with("POST /chat/completions "));
    assert_eq!(
        asked.body,
        format!(r#"{{"metadata": {{"z": 1, "b": 3,"c":4}}, "model" : "ours", {said},"seed":7}} "#)
    );
}

#[tokio::test]
async fn geminis_name_is_changed_in_the_path_and_its_key_leaves_the_query() {
    let upstream = Upstream::start().await;
    let mut config = upstream.config(ModelProvider::Gemini);
    config.name = Some("ours".to_owned());
    let endpoints = bridge(config).serve().await.unwrap();
    let body = r#"{"contents": [{"role": "user", "parts": [{"text": "Hi."}]}]}"#;
    let path = "/v1/models/own:streamGenerateContent?alt=sse&key=own-key";
    let first =
        "data: {\"candidates\": [{\"content\": {\"parts\": [{\"text\": \"So\"}]}}]}\r\n\r\n";
    let last = "data: {\"candidates\": [{\"finishReason\": \"STOP\"}]}\r\n\r\n";
    let (mut asked, response) = begun(&upstream, ask(&endpoints, path, body), first).await;
    assert!(
        asked
            .head
            .starts_with("POST /v1/models/ours:streamGenerateContent?alt=sse ")
    );
    assert_eq!(asked.body, body);
    asked.end(last).await;
    assert_eq!(response.text().await.unwrap(), last);
    assert_eq!(endpoints.findings().replies, 1);
}

#[tokio::test]
#[cfg(unix)]
async fn a_call_that_is_made_in_mid_stream_waits_for_its_reply_to_be_in_the_record() {
    use dryturn_hitl::Session;

    let upstream = Upstream::start().await;
    let mut parked =
        crate::support::Parked::on(bridge(upstream.config(ModelProvider::OpenAi))).await;
    let base = parked.url("").replace("/tools/", "");
    let request = client()
        .post(format!("{base}/v1/chat/completions"))
        .body(ASKS.replace("Hi.", "Pay."));
    let response = tokio::spawn(async { request.send().await.unwrap() });
    let calls = CALLS.replace("42", "7");
    let (mut asked, response) = begun(&upstream, response, &calls).await;
    let refund = tokio::spawn(post(parked.url("refund"), json!({"pence": 7})));
    // Whole requests come and go, so the call has had every chance to run.
    for _ in 0..5 {
        assert_eq!(post(format!("{base}/nothing"), "").await.0, 404);
    }
    assert!(!refund.is_finished());
    asked.end(ENDS).await;
    assert_eq!(response.text().await.unwrap(), ENDS);
    assert_eq!(refund.await.unwrap().0, 200);
    let record = parked.session.record().await.unwrap();
    // The first call is the one under review. The model's and the program's are one more.
    let [_, call] = &record.trajectory.calls[..] else {
        panic!("{record:?}");
    };
    assert!(!call.unasked && call.effects == Some(1), "{call:?}");
}

#[tokio::test]
async fn a_stream_that_breaks_off_or_cannot_be_read_is_a_fault() {
    let (upstream, endpoints) = relaying(ModelProvider::OpenAi).await;
    let (asked, response) = begun(
        &upstream,
        ask(&endpoints, "/v1/chat/completions", ASKS),
        CALLS,
    )
    .await;
    drop(asked);
    assert!(response.text().await.is_err());
    assert_eq!(endpoints.findings().faults.len(), 1);

    for (headers, body) in [(EVENTS, CALLS), (JSON, "<html>")] {
        let response = ask(&endpoints, "/v1/chat/completions", ASKS);
        let (_, response) = exchange(&upstream, response, 200, headers, body).await;
        assert_eq!(response.text().await.unwrap(), body);
    }
    // A later success does not undo them, since the program has seen what the record has not.
    exchange(
        &upstream,
        ask(&endpoints, "/v1/chat/completions", ASKS),
        200,
        JSON,
        SAYS,
    )
    .await;
    assert_eq!(endpoints.findings().faults.len(), 3);
    assert_eq!(endpoints.findings().replies, 1);
}

#[tokio::test]
async fn an_error_passes_as_it_is_and_is_a_fault_until_the_same_request_succeeds() {
    let (upstream, endpoints) = relaying(ModelProvider::OpenAi).await;
    let ask = |body: &str| ask(&endpoints, "/v1/chat/completions", body);
    let error = r#"{"error": {"message": "Busy."} }"#;
    let (_, response) = exchange(&upstream, ask(ASKS), 503, "retry-after: 7\r\n", error).await;
    assert_eq!(response.status(), 503);
    assert_eq!(response.headers()["retry-after"], "7");
    assert_eq!(response.text().await.unwrap(), error);
    exchange(
        &upstream,
        ask(&ASKS.replace("Hi.", "Bye.")),
        200,
        JSON,
        SAYS,
    )
    .await;
    assert!(faults(&endpoints).contains("Busy."));
    exchange(&upstream, ask(ASKS), 200, JSON, SAYS).await;
    assert_eq!(faults(&endpoints), "[]");
}

#[tokio::test]
async fn with_retries_set_the_program_does_not_see_a_passing_error() {
    let upstream = Upstream::start().await;
    let mut config = upstream.config(ModelProvider::OpenAi);
    config.retries = Some(1);
    let endpoints = bridge(config).serve().await.unwrap();
    let response = ask(&endpoints, "/v1/chat/completions", ASKS);
    let mut first = upstream.asked().await;
    first.begin(503, "retry-after-ms: 1\r\n").await;
    first.end("Busy.").await;
    let (_, response) = exchange(&upstream, response, 200, JSON, SAYS).await;
    assert_eq!(response.text().await.unwrap(), SAYS);
}

#[tokio::test]
async fn the_key_does_not_come_back_to_the_program() {
    let (upstream, endpoints) = relaying(ModelProvider::OpenAi).await;
    let ask = || ask(&endpoints, "/v1/chat/completions", ASKS);
    for status in [401, 200] {
        let headers = format!("x-echo: {KEY}\r\n");
        let (_, response) = exchange(
            &upstream,
            ask(),
            status,
            &headers,
            &SAYS.replace("Hello.", KEY),
        )
        .await;
        assert!(!response.status().is_success());
        assert!(!format!("{response:?}").contains(KEY));
        assert!(!response.text().await.unwrap().contains(KEY));
    }
    let (mut asked, mut response) = begun(&upstream, ask(), CALLS).await;
    let (start, end) = KEY.split_at(10);
    asked.chunk(&format!("data: {start}")).await;
    asked.end(&format!("{end}\n\n")).await;
    assert!(response.chunk().await.is_err());
    assert!(faults(&endpoints).contains("provider's key") && !faults(&endpoints).contains(KEY));
}

#[tokio::test]
async fn a_program_that_is_killed_before_a_reply_gets_none_of_its_stream() {
    let upstream = Upstream::start().await;
    let bridge = bridge(upstream.config(ModelProvider::OpenAi));
    let (bridge, mut killed) = kill_once(bridge, KillPoint::BeforeReply { number: 1 });
    let endpoints = bridge.serve().await.unwrap();
    let lost = ask(&endpoints, "/v1/chat/completions", ASKS);
    let mut asked = upstream.asked().await;
    asked.begin(200, EVENTS).await;
    killed.recv().await.unwrap();
    asked.end(&format!("{CALLS}{ENDS}")).await;
    exchange(
        &upstream,
        ask(&endpoints, "/v1/chat/completions", ASKS),
        200,
        JSON,
        SAYS,
    )
    .await;
    assert!(!lost.is_finished());
    assert_eq!(endpoints.findings().replies, 1);
}

#[tokio::test]
async fn a_request_that_continues_a_response_is_passed_on() {
    let (upstream, endpoints) = relaying(ModelProvider::OpenAi).await;
    let call =
        json!({"type": "function_call", "call_id": "a", "name": "refund", "arguments": "{}"});
    let done = json!({"type": "response.completed", "response": {"id": "r1", "status": "completed", "output": [call]}});
    let first = ask(
        &endpoints,
        "/v1/responses",
        r#"{"input": "Hi.", "stream": true}"#,
    );
    let (mut streaming, _) = begun(&upstream, first, &format!("data: {done}\n\n")).await;
    let body = r#"{"previous_response_id": "r1", "input": [{"type": "function_call_output", "call_id": "a", "output": "1"}]}"#;
    let second = ask(&endpoints, "/v1/responses", body);
    post(format!("{}/nothing", endpoints.url()), "").await;
    streaming.end("\n").await;
    let (asked, _) = exchange(&upstream, second, 200, JSON, r#"{"output": []}"#).await;
    assert_eq!(asked.body, body);
    assert_eq!(endpoints.findings().replies, 2);
}

#[tokio::test]
async fn models_embeddings_and_counts_are_the_providers() {
    use ModelProvider::{Anthropic, Gemini, OpenAi};

    for (provider, path, upstream_path) in [
        (OpenAi, "/v1/embeddings", "/embeddings"),
        (
            OpenAi,
            "/v1/responses/input_tokens",
            "/responses/input_tokens",
        ),
        (
            Anthropic,
            "/messages/count_tokens",
            "/v1/messages/count_tokens",
        ),
        (
            Gemini,
            "/v1beta/models/m:countTokens",
            "/v1beta/models/m:countTokens",
        ),
    ] {
        let (upstream, endpoints) = relaying(provider).await;
        let (asked, response) =
            exchange(&upstream, ask(&endpoints, path, "{ }"), 200, JSON, "[1 ]").await;
        assert!(asked.head.starts_with(&format!("POST {upstream_path} ")));
        assert_eq!(asked.body, "{ }");
        assert_eq!(response.text().await.unwrap(), "[1 ]");
    }

    let (upstream, endpoints) = relaying(OpenAi).await;
    let request = client().get(format!("{}/v1/models", endpoints.url()));
    let response = tokio::spawn(async { request.send().await.unwrap() });
    let (asked, _) = exchange(&upstream, response, 200, JSON, "{}").await;
    assert!(asked.head.starts_with("GET /models "));
    exchange(
        &upstream,
        ask(&endpoints, "/v1/embeddings", "{}"),
        500,
        JSON,
        "{}",
    )
    .await;
    assert!(faults(&endpoints).contains("HTTP 500"));

    let (_upstream, endpoints) = relaying(Anthropic).await;
    ask(&endpoints, "/v1/embeddings", "{}").await.unwrap();
    assert!(faults(&endpoints).contains("another provider"));
}

/// Gives 429 in place of the first reply of a real model, once the provider has sent that.
struct LimitsOnce(Arc<dyn Model>, AtomicBool);

#[async_trait::async_trait]
impl Model for LimitsOnce {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let reply = self.0.reply(request).await?;
        if self.1.swap(true, Ordering::Relaxed) {
            return Ok(reply);
        }
        Err(ModelFault::Status(429).into())
    }
}

#[tokio::test]
async fn a_fault_that_a_layer_injects_replaces_the_providers_response_and_is_no_outage() {
    let upstream = Upstream::start().await;
    let model = live(upstream.config(ModelProvider::OpenAi));
    let layer = Arc::new(LimitsOnce(model, AtomicBool::new(false)));
    let bridge = serving(Payments::default().tool()).model(layer);
    let endpoints = bridge.serve().await.unwrap();
    for (status, says) in [(429, "rate_limit_exceeded"), (200, "Hello.")] {
        let asking = ask(&endpoints, "/v1/chat/completions", ASKS);
        let (_, response) = exchange(&upstream, asking, 200, JSON, SAYS).await;
        assert_eq!(response.status(), status);
        assert!(response.text().await.unwrap().contains(says));
        assert_eq!(endpoints.findings().faults, []);
    }
    assert_eq!(endpoints.findings().injected_faults, 1);
}
