//! A stand-in for OpenAI on loopback.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

pub(crate) struct Provider {
    server: MockServer,
    runtime: tokio::runtime::Runtime,
}

/// A reply with this message, of 100 tokens.
pub(crate) fn reply(message: Value) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(json!({"choices": [{"message": message}], "usage": {"prompt_tokens": 90, "completion_tokens": 10}}))
}

pub(crate) fn says(text: &str) -> ResponseTemplate {
    reply(json!({"content": text}))
}

impl Provider {
    /// Answers with `respond`, which is given the request's number, from 1.
    pub(crate) fn start(
        respond: impl Fn(usize, &Request) -> ResponseTemplate + Send + Sync + 'static,
    ) -> Self {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let count = AtomicUsize::new(0);
        let server = runtime.block_on(MockServer::builder().start());
        let numbered =
            move |request: &Request| respond(count.fetch_add(1, Ordering::SeqCst) + 1, request);
        runtime.block_on(
            Mock::given(matchers::method("POST"))
                .respond_with(numbered)
                .mount(&server),
        );
        Self { server, runtime }
    }

    pub(crate) fn url(&self) -> String {
        self.server.uri()
    }

    /// As `model` or `judge` takes it, at a cent a reply.
    pub(crate) fn yaml(&self, more: &str) -> String {
        format!(
            "{{provider: openai, name: m, base_url: '{}', retries: 0, price: {{input: 100, output: 100}}, {more}}}",
            self.url()
        )
    }

    pub(crate) fn requests(&self) -> Vec<Value> {
        self.runtime
            .block_on(self.server.received_requests())
            .unwrap()
            .iter()
            .map(|request| request.body_json().unwrap())
            .collect()
    }
}
