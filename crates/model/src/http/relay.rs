//! An outside agent's own requests: what the user's settings change in them, and what is read from
//! a copy of each response.

use dryturn_messages::wire::{Api, RawRequest, Relay, Service, ServiceRequest, ServiceResponse};
use dryturn_messages::{Billing, Reply, Usage};
use reqwest::{Method, Url};
use serde_json::Value;

use super::client::{HttpModel, read_reply};
use super::json_edit::merge_field;
use super::retry::Fault;
use super::transport::failure;
use super::upstream::Upstream;
use crate::ModelError;

impl HttpModel {
    fn upstream(&self, method: Method, url: Url) -> Upstream<'_> {
        Upstream {
            transport: &self.transport,
            endpoint: &self.endpoint,
            method,
            url,
            removes_secrets: self.removes_secrets,
        }
    }

    /// Passes an agent's request on and the response back, and reads the reply from a copy.
    pub(super) async fn relay_reply(
        &self,
        api: Api,
        original: &Value,
        relay: Relay<'_>,
    ) -> Result<Reply, ModelError> {
        let mut body = self.with_name(api, relay.request.body)?;
        for (key, value) in &self.config.params {
            // OpenAI refuses this field in a request that is not streamed.
            if key != "stream_options" || original["stream"] == true {
                body = merge_field(&body, key, value).map_err(not_an_object)?;
            }
        }
        let request = RawRequest {
            body: &body,
            ..relay.request
        };
        let asked_for = self.config.name.as_deref().or(original["model"].as_str());
        let asked_for = asked_for.unwrap_or(self.name());
        let path = api.relayed_path(relay.path, asked_for, original["stream"] == true);
        let upstream = self.upstream(Method::POST, self.endpoint.url(&path));
        let relayed = upstream.send(request, Some(relay.sink)).await?;
        let response = relayed.response;
        let read = match relayed.error {
            Some(error) => Err(error),
            None => read_reply(api, &response.body, response.is_event_stream())
                .map_err(|error| failure(&upstream.url, &Fault::in_body(error), "")),
        };
        relay.sink.finish(response);
        self.completed(read?, asked_for)
    }

    /// An agent's `body`, with the model's name in place of its own if the user gave one. Gemini's
    /// has no name.
    fn with_name(&self, api: Api, body: &str) -> Result<String, ModelError> {
        match &self.config.name {
            Some(name) if api != Api::Gemini => {
                merge_field(body, "model", &name.as_str().into()).map_err(not_an_object)
            }
            _ => Ok(body.to_owned()),
        }
    }

    /// Passes on a request that is not for a reply, if it is meant for this provider.
    pub(super) async fn relay_service(
        &self,
        asked: ServiceRequest<'_>,
    ) -> Result<Option<ServiceResponse>, ModelError> {
        if !self.endpoint.provider.has_api(asked.api) {
            if asked.service == Service::Embeddings {
                let why =
                    "the agent asked for embeddings from another provider than that of `model`";
                return Err(ModelError::Outage(why.to_owned()));
            }
            return Ok(None);
        }
        let body = match asked.service {
            Service::TokenCount => self.with_name(asked.api, asked.request.body)?,
            _ => asked.request.body.to_owned(),
        };
        let method = match asked.service {
            Service::Models => Method::GET,
            _ => Method::POST,
        };
        let request = RawRequest {
            body: &body,
            ..asked.request
        };
        let upstream = self.upstream(method, self.endpoint.url(asked.path));
        let response = upstream.send(request, None).await?.response;
        let usage = if asked.service == Service::Embeddings && response.is_success() {
            self.embeddings_usage(&response.body)
        } else {
            Some(Usage::NONE)
        };
        Ok(Some(ServiceResponse { response, usage }))
    }

    /// What an agent's embeddings cost. The user's `price` is that of another model.
    fn embeddings_usage(&self, response: &str) -> Option<Usage> {
        let body: Value = serde_json::from_str(response).ok()?;
        let mut usage = Usage::new(body["usage"]["prompt_tokens"].as_u64()?, 0);
        if let Some(name) = body["model"].as_str() {
            usage.cost = self.listing(name).cost(usage, &Billing::default());
        }
        Some(usage)
    }
}

fn not_an_object(cause: serde_json::Error) -> ModelError {
    ModelError::Outage(format!("the request is not a JSON object: {cause}"))
}
