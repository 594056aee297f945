//! One client for every API.

use async_trait::async_trait;
use dryturn_messages::wire::{Api, ServiceRequest, ServiceResponse, WireError, read_usage};
use dryturn_messages::{Billing, KeyOrder, Reply, Request, Usage};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::endpoint::Endpoint;
use super::portable::Portable;
use super::price::Listing;
use super::transport::{Body, Transport};
use super::{ConnectError, ModelConfig};
use crate::{Embedder, Embeddings, Model, ModelError, redact_within};

/// A real model. Its key appears in no reply and no error, even if the server sends it back.
///
/// ```
/// use dryturn_model::{HttpModel, ModelConfig, ModelProvider};
///
/// let mut config = ModelConfig::default();
/// config.provider = Some(ModelProvider::OpenAi);
/// config.name = Some("qwen3".into());
/// config.base_url = Some("http://localhost:11434/v1".into());
/// config.api_key_env = Some("MY_KEY".into());
///
/// // No request is made yet, but a missing key shows now.
/// assert!(HttpModel::with_env(config.clone(), &|_| None).is_err());
/// let key = |name: &str| (name == "MY_KEY").then(|| "an-example-key".to_owned());
/// assert_eq!(HttpModel::with_env(config, &key)?.name(), "qwen3");
/// # Ok::<(), dryturn_model::ConnectError>(())
/// ```
pub struct HttpModel {
    pub(super) config: ModelConfig,
    pub(super) endpoint: Endpoint,
    pub(super) transport: Transport,
    pub(super) removes_secrets: bool,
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
                return Err(ModelError::Outage(why.to_owned()));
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

    /// `reply` with its cost and its model, and without secrets.
    pub(super) fn completed(&self, mut reply: Reply, asked_for: &str) -> Result<Reply, ModelError> {
        if let Some(usage) = reply.usage {
            let billing = reply.billing.take().unwrap_or_default();
            reply.usage = Some(self.priced(usage, &billing, reply.model.as_deref(), asked_for));
        }
        reply.model.get_or_insert_with(|| asked_for.to_owned());
        if !self.removes_secrets {
            return Ok(reply);
        }
        redact_within(reply).ok_or_else(|| {
            ModelError::Outage("the reply held a key that could not be removed".to_owned())
        })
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
            Some(_) if billing.used_another_model => None,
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

    pub(super) fn listing<'a>(&'a self, model: &'a str) -> Listing<'a> {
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

pub(super) fn read_reply(api: Api, text: &str, is_event_stream: bool) -> Result<Reply, WireError> {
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
            return self.relay_reply(api, original, relay).await;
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
        self.relay_service(asked).await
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
