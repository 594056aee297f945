//! A model's settings.

use std::time::Duration;

use dryturn_messages::wire::Api;
use reqwest::Url;
use serde_json::{Map, Value};

use super::{ModelProvider, Price};
use crate::{keep_secret, keep_variable_secret};

/// A model. With nothing set, it is the default model of whichever provider has a key.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ModelConfig {
    /// Whose API it speaks.
    pub provider: Option<ModelProvider>,
    /// The model's name.
    pub name: Option<String>,
    /// Which of OpenAI's APIs to use. The default is Responses at OpenAI, and Chat Completions elsewhere.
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

impl ModelConfig {
    /// Checks what can be checked without a key, and from now on keeps the named key secret.
    pub fn verify(&self) -> Result<(), String> {
        if let Some(url) = &self.base_url {
            parse_base_url(url)?;
        }
        if let Some(variable) = &self.api_key_env {
            if !is_variable_name(variable) {
                return Err("`api_key_env` takes the name of a variable, not a key".to_owned());
            }
            if let Ok(key) = std::env::var(variable) {
                keep_secret(&key);
            }
        }
        let is_custom = self.base_url.is_some() || self.api_key_env.is_some();
        if is_custom && self.provider.is_none() && self.api.is_none() {
            return Err(
                "say which `provider` this is: `anthropic`, `openai` or `gemini`".to_owned(),
            );
        }
        if let Some(provider) = self.provider
            && let Some(api) = self.api
            && !provider.has_api(api)
        {
            return Err("the provider does not have that `api`".to_owned());
        }
        if let Some(price) = &self.price {
            price.verify()?;
        }
        Ok(())
    }
}

fn is_variable_name(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    !text.is_empty() && text.chars().all(is_allowed)
}

/// The error does not repeat the URL, which may hold a password.
pub(super) fn parse_base_url(text: &str) -> Result<Url, String> {
    let url = match Url::parse(text.trim_end_matches('/')) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => url,
        _ => return Err("the base URL must be like `https://host/path`".to_owned()),
    };
    keep_variable_secret("BASE_URL", url.as_str());
    Ok(url)
}
