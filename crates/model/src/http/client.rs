//! One client for every API.

use async_trait::async_trait;
use dryturn_messages::wire::{
    Api, RawRequest, Relay, Service, ServiceRequest, ServiceResponse, WireError, read_usage,
};
use dryturn_messages::{Billing, KeyOrder, Reply, Request, Usage};
use reqwest::{Method, Url};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::endpoint::Endpoint;
use super::json_edit::merge_field;
use super::portable::Portable;
use super::price::Listing;
use super::relay::Upstream;
use super::retry::Fault;
use super::transport::{Body, Transport, failure};
use super::{ConnectError, ModelConfig};
use crate::{Embedder, Embeddings, Model, ModelError, redact_within};

/// A real model. Its key appears in no reply and no error, even if the server sends it back.
pub struct HttpModel {
    config: ModelConfig,
    endpoint: Endpoint,
    transport: Transport,
    removes_secrets: bool,
}

impl HttpModel {
    /// The model that `config` describes, with its key from the environment. It makes no request yet.
    pub fn new(config: ModelConfig) -> Result<Self, ConnectError> {
        Self::with_env(config, &|name| std::env::var(name).ok())
    }

    /// Like [`new`](Self::new), with variables looked up by `env`.
    pub fn with_env(
        config: ModelConfig,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, ConnectError> {
        let endpoint = Endpoint::resolve(&config, env)?;
        let transport = Transport::new(&config, &endpoint)?;
        Ok(Self {
            config,
            endpoint,
            transport,
            removes_secrets: true,
        })
    }

    /// Leaves secrets in its replies, for a caller that checks them before it removes them.
    #[must_use]
    pub fn with_secrets_in_replies(self) -> Self {
        Self {
            removes_secrets: false,
            ..self
        }
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        &self.endpoint.name
    }

    /// A request that is not relayed. An agent's own body goes as it is, if this provider has its API.
    fn body(&self, request: Request<'_>) -> Result<(Api, Value), ModelError> {
        if let Some((api, original)) = request.original {
            if self.accepts(api) {
                let mut body = original.clone();
                if let Some(name) = &self.config.name {
                    body["model"] = name.as_str().into();
                }
                return Ok((api, body));
            }
            if self.config.name.is_none() {
                let why = "the agent speaks another provider's API; set the `provider` of `model` \
                           to that one, or give a `name` to translate for";
                return Err(ModelError(why.to_owned()));
            }
        }
        let api = self.endpoint.api;
        let body = api.request(
            self.name(),
            request,
            self.config.max_tokens,
            self.config.stream,
        );
        Ok((api, body))
    }

    fn accepts(&self, api: Api) -> bool {
        match self.config.api {
            Some(chosen) => api == chosen,
            None => self.endpoint.provider.has_api(api),
        }
    }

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
    async fn relay(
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
        let path = api.path(asked_for, original["stream"] == true);
        // The query is the agent's own.
        let path = path.split('?').next().unwrap_or_default();
        let upstream = self.upstream(Method::POST, self.endpoint.url(path));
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

    /// `reply` with its cost and its model, and without secrets.
    fn completed(&self, mut reply: Reply, asked_for: &str) -> Result<Reply, ModelError> {
        if let Some(usage) = reply.usage {
            let billing = reply.billing.take().unwrap_or_default();
            reply.usage = Some(self.priced(usage, &billing, reply.model.as_deref(), asked_for));
        }
        reply.model.get_or_insert_with(|| asked_for.to_owned());
        if !self.removes_secrets {
            return Ok(reply);
        }
        redact_within(reply)
            .ok_or_else(|| ModelError("the reply held a key that could not be removed".to_owned()))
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

    /// The user's price comes first, then what the server charged, then the table.
    fn priced(
        &self,
        mut usage: Usage,
        billing: &Billing,
        served_by: Option<&str>,
        asked_for: &str,
    ) -> Usage {
        let names = served_by.into_iter().chain([asked_for]);
        let mut listings = names.map(|name| self.listing(name));
        usage.cost = match self.config.price {
            Some(price) => {
                let searches = listings.find_map(|listing| listing.searches(billing));
                searches.map(|fees| fees + price.of(usage))
            }
            None => usage
                .cost
                .or_else(|| listings.find_map(|listing| listing.cost(usage, billing))),
        };
        usage
    }

    fn listing<'a>(&'a self, model: &'a str) -> Listing<'a> {
        Listing {
            model,
            provider: self.endpoint.provider,
            url: self.endpoint.base.as_str(),
        }
    }

    fn read_embeddings(&self, text: &str) -> Result<Embeddings, WireError> {
        #[derive(Deserialize)]
        struct Entry {
            #[serde(default)]
            index: usize,
            embedding: Vec<f64>,
        }
        let unreadable = |cause: serde_json::Error| {
            WireError::new(format!("the response holds no embeddings: {cause}"))
        };
        let mut body: Value = serde_json::from_str(text).map_err(unreadable)?;
        if let Some(error) = WireError::reported(&body) {
            return Err(error);
        }
        let mut entries = Vec::<Entry>::deserialize(&body["data"]).map_err(unreadable)?;
        entries.sort_by_key(|entry| entry.index);
        // Embeddings have no count of output, which `read_usage` needs.
        if let Value::Object(counts) = &mut body["usage"] {
            counts.insert("completion_tokens".to_owned(), 0.into());
        }
        let usage = read_usage(&body["usage"]);
        Ok(Embeddings {
            vectors: entries.into_iter().map(|entry| entry.embedding).collect(),
            usage: usage.map(|usage| self.priced(usage, &Billing::default(), None, self.name())),
            model: self.name().to_owned(),
        })
    }
}

/// `body` as text, with its schemas' properties in the order that the user or the agent gave them.
fn in_written_order(body: &Value, request: Request<'_>) -> String {
    match request.relay {
        Some(relay) => KeyOrder::write(body, &[&KeyOrder::of_json(relay.request.body)]),
        None => KeyOrder::write(body, request.key_orders),
    }
}

fn not_an_object(cause: serde_json::Error) -> ModelError {
    ModelError(format!("the request is not a JSON object: {cause}"))
}

fn read_reply(api: Api, text: &str, is_event_stream: bool) -> Result<Reply, WireError> {
    if is_event_stream {
        api.reply_from_events(text)
    } else {
        api.reply_from_json(text)
    }
}

/// Puts the user's fields in a request. An object is merged with ours, and anything else replaces it.
fn add_params(body: &mut Value, params: &Map<String, Value>) {
    for (key, value) in params {
        match (&mut body[key], value) {
            (Value::Object(ours), Value::Object(theirs)) => ours.extend(theirs.clone()),
            (ours, theirs) => *ours = theirs.clone(),
        }
    }
}

#[async_trait]
impl Model for HttpModel {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        if let Some((api, original)) = request.original
            && let Some(relay) = request.relay
            && self.accepts(api)
        {
            return self.relay(api, original, relay).await;
        }
        let portable = Portable::of(request);
        let tools: Vec<_> = portable.tools.iter().collect();
        let (api, mut body) = self.body(portable.request(request, &tools))?;
        add_params(&mut body, &self.config.params);
        let read = |response: Body| read_reply(api, &response.text, response.is_event_stream);
        let asked_for = body["model"].as_str().unwrap_or(self.name()).to_owned();
        let stream = body["stream"].as_bool().unwrap_or(self.config.stream);
        let url = self.endpoint.url(&api.path(&asked_for, stream));
        api.remove_path_fields(&mut body);
        let body = in_written_order(&body, request);
        let mut reply = self.transport.post(&url, &body, read).await?;
        // An agent's own body went as it is.
        if request.original.is_none_or(|(own, _)| own != api) {
            portable.restore(&mut reply);
        }
        self.completed(reply, &asked_for)
    }

    async fn pass_on(
        &self,
        asked: ServiceRequest<'_>,
    ) -> Result<Option<ServiceResponse>, ModelError> {
        if !self.endpoint.provider.has_api(asked.api) {
            if asked.service == Service::Embeddings {
                let why =
                    "the agent asked for embeddings from another provider than that of `model`";
                return Err(ModelError(why.to_owned()));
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
}

#[async_trait]
impl Embedder for HttpModel {
    async fn embed(&self, texts: &[&str]) -> Result<Embeddings, ModelError> {
        let url = self.endpoint.url("/embeddings");
        let body = json!({"model": self.name(), "input": texts}).to_string();
        let read = |response: Body| self.read_embeddings(&response.text);
        self.transport.post(&url, &body, read).await
    }
}
