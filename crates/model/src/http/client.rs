//! One client for all three APIs.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use dryturn_messages::wire::{Api, WireError, read_usage};
use dryturn_messages::{Reply, Request, Usage};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Url};
use serde::Deserialize;
use serde_json::{Value, json};

use super::config::Endpoint;
use super::retry::{Fault, LONGEST_WAIT, Throttle};
use super::{ConnectError, ModelConfig, price};
use crate::{Embedder, Embeddings, Model, ModelError, redact, redact_within};

const MAX_RESPONSE_BYTES: usize = 64 << 20;

/// A real model. Its key appears in no reply and no error, even if the server sends it back.
pub struct HttpModel {
    config: ModelConfig,
    endpoint: Endpoint,
    client: Client,
    throttle: Arc<Throttle>,
}

/// A successful response: whether it is a stream of events, and its text.
struct Body(bool, String);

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
        let endpoint = config.endpoint(env)?;
        let mut client = Client::builder()
            .default_headers(endpoint.headers.clone())
            .user_agent(concat!("dryturn/", env!("CARGO_PKG_VERSION")))
            // A redirect would take the key somewhere that it was not meant for.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(config.timeout.unwrap_or(Duration::from_secs(600)));
        if endpoint.base.scheme() == "http" {
            client = client.tls_certs_only([]);
        }
        if ["localhost", "127.0.0.1", "[::1]"]
            .contains(&endpoint.base.host_str().unwrap_or_default())
        {
            client = client.no_proxy();
        }
        let client = client
            .build()
            .map_err(|cause| ConnectError::Invalid(causes(&cause)))?;
        Ok(Self {
            throttle: Throttle::of(&endpoint.base),
            config,
            endpoint,
            client,
        })
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        &self.endpoint.name
    }

    /// An agent's own request goes as it is, if this provider has its API. Any other is written out.
    fn body(&self, request: Request<'_>) -> Result<(Api, Value), ModelError> {
        let (
            ours,
            ModelConfig {
                name,
                api: chosen,
                max_tokens,
                stream,
                ..
            },
        ) = (self.endpoint.api, &self.config);
        match request.original {
            Some((api, body)) if api == ours || (chosen.is_none() && ![api, ours].contains(&Api::Messages)) => {
                let mut body = body.clone();
                name.iter().for_each(|name| body["model"] = name.as_str().into());
                if api == Api::Chat && body["stream"] == true {
                    body["stream_options"] = json!({"include_usage": true});
                }
                Ok((api, body))
            }
            Some(_) if name.is_none() => Err(ModelError("the agent speaks another provider's API; set the `provider` of `model` to that one, or give a `name` to translate for".to_owned())),
            _ => Ok((ours, ours.request(self.name(), request, *max_tokens, *stream))),
        }
    }

    /// Posts until `read` takes a response, a fault is not worth retrying, or the retries run out.
    async fn post<T>(
        &self,
        path: &str,
        body: &Value,
        read: impl Fn(Body) -> Result<T, WireError>,
    ) -> Result<T, ModelError> {
        let mut url = self.endpoint.base.clone();
        url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
        let mut retries = 0;
        loop {
            self.throttle.wait().await;
            let fault = match self
                .attempt(url.clone(), body)
                .await
                .and_then(|body| read(body).map_err(Fault::in_body))
            {
                Ok(read) => return Ok(read),
                Err(fault) => fault,
            };
            let pause = fault.pause(retries);
            let worth_waiting = fault.transient && pause <= LONGEST_WAIT;
            if worth_waiting && fault.throttled {
                self.throttle.hold(pause);
            }
            if !worth_waiting || retries >= self.config.retries.unwrap_or(3) {
                let tried = match retries {
                    _ if fault.transient && !worth_waiting => {
                        format!(" (it asks for a wait of over {LONGEST_WAIT:?})")
                    }
                    0 => String::new(),
                    _ => format!(" (after {} attempts)", retries + 1),
                };
                return Err(ModelError(redact(format!(
                    "{}{}: {}{tried}",
                    url.origin().ascii_serialization(),
                    url.path(),
                    fault.message
                ))));
            }
            tokio::time::sleep(pause).await;
            retries += 1;
        }
    }

    async fn attempt(&self, url: Url, body: &Value) -> Result<Body, Fault> {
        let broken = |error: reqwest::Error| {
            Fault::new(
                if error.is_timeout() {
                    "it timed out".to_owned()
                } else {
                    causes(&error.without_url())
                },
                true,
            )
        };
        let mut response = self
            .client
            .post(url)
            .header(CONTENT_TYPE, "application/json")
            .body(body.to_string())
            .send()
            .await
            .map_err(broken)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_RESPONSE_BYTES {
                return Err(Fault::new(
                    format!(
                        "the response is over the limit of {} MiB",
                        MAX_RESPONSE_BYTES >> 20
                    ),
                    false,
                ));
            }
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        if !response.status().is_success() {
            return Err(Fault::of_status(
                response.status(),
                response.headers(),
                &text,
            ));
        }
        let content_type = response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|value| value.to_str().ok());
        Ok(Body(
            content_type
                .is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream")),
            text,
        ))
    }

    /// The user's price comes first, then what the server charged, then the table.
    fn priced(&self, usage: Usage, served_by: Option<&str>, asked_for: &str) -> Usage {
        let listed = |name| {
            price::listed(
                name,
                self.endpoint.provider,
                self.endpoint.base.as_str(),
                usage,
            )
        };
        let cost = self
            .config
            .price
            .map(|price| price.of(usage))
            .or(usage.cost)
            .or_else(|| served_by.and_then(listed))
            .or_else(|| listed(asked_for));
        Usage { cost, ..usage }
    }
}

fn causes(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source())
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

#[async_trait]
impl Model for HttpModel {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let (api, mut body) = self.body(request)?;
        for (key, value) in &self.config.params {
            match (&mut body[key], value) {
                (Value::Object(ours), Value::Object(theirs)) => ours.extend(theirs.clone()),
                (ours, theirs) => *ours = theirs.clone(),
            }
        }
        let read = |Body(streamed, text): Body| {
            if streamed {
                api.reply_from_events(&text)
            } else {
                api.reply_from_json(&text)
            }
        };
        let mut reply = self.post(api.path(), &body, read).await?;
        let asked_for = body["model"].as_str().unwrap_or(self.name());
        reply.usage = reply
            .usage
            .map(|usage| self.priced(usage, reply.model.as_deref(), asked_for));
        reply.model.get_or_insert_with(|| asked_for.to_owned());
        redact_within(reply)
            .ok_or_else(|| ModelError("the reply held a key that could not be removed".to_owned()))
    }
}

#[async_trait]
impl Embedder for HttpModel {
    async fn embed(&self, texts: &[&str]) -> Result<Embeddings, ModelError> {
        #[derive(Deserialize)]
        struct Entry {
            #[serde(default)]
            index: usize,
            embedding: Vec<f64>,
        }
        let read = |Body(_, text): Body| {
            let unreadable = |cause: serde_json::Error| WireError {
                message: format!("the response holds no embeddings: {cause}"),
                codes: Vec::new(),
            };
            let mut body: Value = serde_json::from_str(&text).map_err(unreadable)?;
            WireError::reported(&body).map_or(Ok(()), Err)?;
            let mut entries = Vec::<Entry>::deserialize(&body["data"]).map_err(unreadable)?;
            entries.sort_by_key(|entry| entry.index);
            let usage = body["usage"].as_object_mut().and_then(|usage| {
                usage.insert("completion_tokens".to_owned(), 0.into());
                read_usage(&usage.clone().into())
            });
            Ok(Embeddings {
                vectors: entries.into_iter().map(|entry| entry.embedding).collect(),
                usage: usage.map(|usage| self.priced(usage, None, self.name())),
                model: self.name().to_owned(),
            })
        };
        self.post(
            "/embeddings",
            &json!({"model": self.name(), "input": texts}),
            read,
        )
        .await
    }
}
