//! One client for every API.

use async_trait::async_trait;
use dryturn_messages::wire::{Api, WireError, read_usage};
use dryturn_messages::{Reply, Request, Usage};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::endpoint::Endpoint;
use super::transport::{Body, Transport};
use super::{ConnectError, ModelConfig, price};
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

    /// An agent's own request goes as it is, if this provider has its API. Any other is written out.
    fn body(&self, request: Request<'_>) -> Result<(Api, Value), ModelError> {
        if let Some((api, original)) = request.original {
            if self.accepts(api) {
                return Ok((api, self.relayed_body(api, original)));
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

    fn relayed_body(&self, api: Api, original: &Value) -> Value {
        let mut body = original.clone();
        if let Some(name) = &self.config.name {
            body["model"] = name.as_str().into();
        }
        // A stream of Chat Completions has no usage unless that is asked for.
        if api == Api::Chat && body["stream"] == true {
            body["stream_options"] = json!({"include_usage": true});
        }
        body
    }

    /// The user's price comes first, then what the server charged, then the table.
    fn priced(&self, usage: Usage, served_by: Option<&str>, asked_for: &str) -> Usage {
        let Endpoint { provider, base, .. } = &self.endpoint;
        let listed = |name| price::listed(name, *provider, base.as_str(), usage);
        let cost = match self.config.price {
            Some(price) => Some(price.of(usage)),
            None => usage
                .cost
                .or_else(|| served_by.and_then(listed))
                .or_else(|| listed(asked_for)),
        };
        let mut priced = usage;
        priced.cost = cost;
        priced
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
            usage: usage.map(|usage| self.priced(usage, None, self.name())),
            model: self.name().to_owned(),
        })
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
        let (api, mut body) = self.body(request)?;
        add_params(&mut body, &self.config.params);
        let read = |response: Body| {
            if response.is_event_stream {
                api.reply_from_events(&response.text)
            } else {
                api.reply_from_json(&response.text)
            }
        };
        let asked_for = body["model"].as_str().unwrap_or(self.name()).to_owned();
        let stream = body["stream"].as_bool().unwrap_or(self.config.stream);
        let url = self.endpoint.url(&api.path(&asked_for, stream));
        api.remove_path_fields(&mut body);
        let mut reply = self.transport.post(&url, &body, read).await?;
        if let Some(usage) = reply.usage {
            reply.usage = Some(self.priced(usage, reply.model.as_deref(), &asked_for));
        }
        reply.model.get_or_insert(asked_for);
        if !self.removes_secrets {
            return Ok(reply);
        }
        redact_within(reply)
            .ok_or_else(|| ModelError("the reply held a key that could not be removed".to_owned()))
    }
}

#[async_trait]
impl Embedder for HttpModel {
    async fn embed(&self, texts: &[&str]) -> Result<Embeddings, ModelError> {
        let url = self.endpoint.url("/embeddings");
        let body = json!({"model": self.name(), "input": texts});
        let read = |response: Body| self.read_embeddings(&response.text);
        self.transport.post(&url, &body, read).await
    }
}
