//! Which model to use, where it is, and which key may go there.

use std::time::Duration;

use dryturn_messages::wire::Api;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Price;
use crate::keep_secret;
use crate::secrets::{ANTHROPIC_KEY, ANTHROPIC_TOKEN, OPENAI_KEY};

/// Whose API a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ModelProvider {
    /// Anthropic's.
    Anthropic,
    /// OpenAI's, as do Ollama, vLLM, llama.cpp and OpenRouter.
    OpenAi,
}

/// A model. With nothing set, it is the default model of whichever provider has a key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelConfig {
    /// Whose API it speaks.
    pub provider: Option<ModelProvider>,
    /// The model's name.
    pub name: Option<String>,
    /// Which of OpenAI's APIs to use. The default is Chat Completions.
    pub api: Option<Api>,
    /// As the provider's SDK takes it. No key is then needed, and none is sent unless named.
    pub base_url: Option<String>,
    /// The variable that holds the key.
    pub api_key_env: Option<String>,
    /// Whether to ask for a stream. A reply is decoded by its content type either way.
    pub stream: bool,
    /// The most that one reply may have.
    pub max_tokens: Option<u32>,
    /// How long the server may stay silent. The default is ten minutes.
    pub timeout: Option<Duration>,
    /// How often to try again. The default is 3.
    pub retries: Option<u32>,
    /// Its price, in place of the built-in table's.
    pub price: Option<Price>,
    /// Further fields for every request, such as `temperature`.
    pub params: Map<String, Value>,
}

/// A model that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConnectError {
    /// Its key is not set, which is usual on a keyless gate.
    #[error("{0} is not set")]
    NoKey(String),
    /// Its settings are wrong.
    #[error("{0}")]
    Invalid(String),
}

pub(super) struct Endpoint {
    pub(super) provider: ModelProvider,
    pub(super) api: Api,
    pub(super) name: String,
    pub(super) base: Url,
    pub(super) headers: HeaderMap,
}

impl ModelProvider {
    /// Its key variables, its variable for the base URL, its own URL, and its default model.
    fn defaults(
        self,
    ) -> (
        &'static [&'static str],
        &'static str,
        &'static str,
        &'static str,
    ) {
        match self {
            Self::Anthropic => (
                &[ANTHROPIC_KEY, ANTHROPIC_TOKEN],
                "ANTHROPIC_BASE_URL",
                "https://api.anthropic.com",
                "claude-sonnet-5-5",
            ),
            Self::OpenAi => (
                &[OPENAI_KEY],
                "OPENAI_BASE_URL",
                "https://api.openai.com/v1",
                "gpt-5.4-mini",
            ),
        }
    }
}

impl ModelConfig {
    /// Checks what can be checked without a key, and from now on keeps the named key secret.
    pub fn verify(&self) -> Result<(), String> {
        self.base_url.as_deref().map(url).transpose()?;
        let is_a_name = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        };
        if let Some(variable) = &self.api_key_env {
            if !is_a_name(variable) {
                return Err("`api_key_env` takes the name of a variable, not a key".to_owned());
            }
            std::env::var(variable)
                .iter()
                .for_each(|key| keep_secret(key));
        }
        match (self.provider, self.api) {
            (None, None) if self.base_url.is_some() || self.api_key_env.is_some() => {
                Err("say which `provider` this is: `anthropic` or `openai`".to_owned())
            }
            (Some(ModelProvider::Anthropic), Some(Api::Chat | Api::Responses))
            | (Some(ModelProvider::OpenAi), Some(Api::Messages)) => {
                Err("the provider does not have that `api`".to_owned())
            }
            _ => self.price.as_ref().map_or(Ok(()), Price::verify),
        }
    }

    fn provider(
        &self,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> Result<ModelProvider, ConnectError> {
        let of = |anthropic| {
            if anthropic {
                ModelProvider::Anthropic
            } else {
                ModelProvider::OpenAi
            }
        };
        let implied = self.api.map(|api| of(api == Api::Messages)).or(self
            .name
            .as_ref()
            .map(|name| of(name.starts_with("claude"))));
        let keyed = || {
            [ModelProvider::Anthropic, ModelProvider::OpenAi]
                .into_iter()
                .find(|provider| provider.defaults().0.iter().any(|key| env(key).is_some()))
        };
        self.provider
            .or(implied)
            .or_else(keyed)
            .ok_or_else(|| ConnectError::NoKey(format!("{ANTHROPIC_KEY} or {OPENAI_KEY}")))
    }

    pub(super) fn endpoint(
        &self,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Endpoint, ConnectError> {
        let env = |name: &str| {
            env(name)
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        self.verify().map_err(ConnectError::Invalid)?;
        let provider = self.provider(&env)?;
        let (usual_keys, url_variable, own_url, default_name) = provider.defaults();
        // The usual key belongs with the usual place: the provider's own, or the one beside it in the environment.
        let usual = url(&env(url_variable).unwrap_or(own_url.to_owned()))
            .map_err(|why| ConnectError::Invalid(format!("{url_variable}: {why}")))?;
        let base = self
            .base_url
            .as_deref()
            .map_or(Ok(usual.clone()), url)
            .map_err(ConnectError::Invalid)?;
        let named = self.api_key_env.as_deref().map(|variable| vec![variable]);
        let variables = named
            .or((base == usual).then(|| usual_keys.to_vec()))
            .unwrap_or_default();
        let key = variables
            .iter()
            .find_map(|variable| Some((*variable, env(variable)?)));
        if key.is_none()
            && let Some(variable) = variables.first()
            && (self.base_url.is_none()
                || self.api_key_env.is_some()
                || base.as_str().starts_with(own_url))
        {
            return Err(ConnectError::NoKey((*variable).to_owned()));
        }

        let mut headers = HeaderMap::new();
        let mut send = |name: HeaderName, value: String, from: &str| {
            let mut value = HeaderValue::try_from(value).map_err(|_| {
                ConnectError::Invalid(format!("{from} has a character that cannot be sent"))
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
            Ok(())
        };
        if let Some((variable, key)) = key {
            keep_secret(&key);
            match provider {
                ModelProvider::Anthropic if variable != ANTHROPIC_TOKEN => {
                    send(HeaderName::from_static("x-api-key"), key, variable)?
                }
                _ => send(AUTHORIZATION, format!("Bearer {key}"), variable)?,
            }
            for (header, from) in [
                ("openai-organization", "OPENAI_ORG_ID"),
                ("openai-project", "OPENAI_PROJECT_ID"),
            ] {
                env(from)
                    .filter(|_| variable == OPENAI_KEY)
                    .map_or(Ok(()), |value| {
                        send(HeaderName::from_static(header), value, from)
                    })?;
            }
        }
        if provider == ModelProvider::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        let api = if provider == ModelProvider::Anthropic {
            Api::Messages
        } else {
            self.api.unwrap_or(Api::Chat)
        };
        Ok(Endpoint {
            provider,
            api,
            name: self.name.clone().unwrap_or(default_name.to_owned()),
            base,
            headers,
        })
    }
}

/// The error does not repeat the URL, which may hold a password.
fn url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text.trim_end_matches('/'))
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.ok_or("the base URL must be like `https://host/path`")?;
    url.password().into_iter().for_each(keep_secret);
    Ok(url)
}
