//! A real model that is never sent a secret, although the run's record holds it.

use std::borrow::Cow;
use std::sync::Arc;

use dryturn_hitl::async_trait;
use dryturn_messages::wire::{RawRequest, Relay, ServiceRequest, ServiceResponse};
use dryturn_messages::{History, Message, Reply, Request};
use dryturn_model::{
    KEY_REMOVED, Model, ModelError, redact, redact_bytes, redact_within, redacted,
};
use serde_json::{Value, json};

pub(super) struct WithoutSecrets(pub(super) Arc<dyn Model>);

#[async_trait]
impl Model for WithoutSecrets {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let unremovable =
            || ModelError::Outage("the request held a key that could not be removed".into());
        let instructions = redact(request.instructions.to_owned());
        let history = clean_history(request.history).ok_or_else(unremovable)?;
        let original = match request.original {
            Some((api, body)) => Some((api, redacted(body).ok_or_else(unremovable)?)),
            None => None,
        };
        let sent = CleanRequest::of(request.relay.map(|it| it.request).unwrap_or_default());
        let mut clean = request;
        clean.relay = request.relay.map(|relay| Relay {
            request: sent.raw(),
            ..relay
        });
        clean.instructions = &instructions;
        clean.history = &history;
        clean.original = original.as_ref().map(|(api, body)| (*api, body.as_ref()));
        let reply = self.0.reply(clean).await?;

        // The built-in loop hides secrets from its model in production too. An outside agent does
        // not, so there the model would have passed on the secret itself.
        let hid_from_outside_agent = matches!(original, Some((_, Cow::Owned(_))));
        if hid_from_outside_agent && json!(reply).to_string().contains(KEY_REMOVED) {
            let why = "the model repeated a secret that the agent sent it. It was hidden from the \
                       model, so no check can see it; to test for leaks, plant a value that is \
                       no credential";
            return Err(ModelError::Outage(why.to_owned()));
        }
        Ok(reply)
    }

    async fn pass_on(
        &self,
        asked: ServiceRequest<'_>,
    ) -> Result<Option<ServiceResponse>, ModelError> {
        let sent = CleanRequest::of(asked.request);
        let request = sent.raw();
        self.0.pass_on(ServiceRequest { request, ..asked }).await
    }
}

/// An agent's HTTP request, with no change but that its secrets are removed.
struct CleanRequest {
    query: String,
    headers: Vec<(String, String)>,
    body: String,
}

impl CleanRequest {
    fn of(request: RawRequest<'_>) -> Self {
        let headers = request.headers.iter().cloned();
        Self {
            query: redact(request.query.to_owned()),
            headers: headers.map(|(name, value)| (name, redact(value))).collect(),
            body: clean_body(request.body),
        }
    }

    fn raw(&self) -> RawRequest<'_> {
        RawRequest {
            query: &self.query,
            headers: &self.headers,
            body: &self.body,
        }
    }
}

fn clean_body(body: &str) -> String {
    let text = String::from_utf8_lossy(&redact_bytes(body.as_bytes())).into_owned();
    // An escape can hide a secret in the text, and not in the value that is read from it.
    let value: Value = serde_json::from_str(&text).unwrap_or_default();
    match redacted(&value) {
        Some(Cow::Owned(clean)) => clean.to_string(),
        _ => text,
    }
}

fn clean_history(history: &History) -> Option<History> {
    let mut clean = History::default();
    for message in history.messages() {
        clean.push(match message.clone() {
            Message::User(text) => Message::User(redact(text)),
            Message::Assistant(reply) => Message::Assistant(redact_within(reply)?),
            Message::Tool(mut result) => {
                result.call_id = redact(result.call_id);
                result.content = redact_within(result.content)?;
                Message::Tool(result)
            }
        });
    }
    Some(clean)
}
